import pytest

from autodecision.analysis.revise import carried_slate, change_in, restart_point, revision_diff
from autodecision.schemas.loop.hypotheses import Hypothesis
from autodecision.schemas.revise import Revise, RevisionTerms
from tests.support.briefs import sample_brief
from tests.support.council import slate_of


@pytest.mark.parametrize(
    ("fields", "kind", "restart"),
    [
        ({"change": "Assume that churn doubles"}, "assumption", "simulate"),
        ({"change": "Add an option: license it"}, "option", "hypothesize"),
        ({"change": "New data shows 6% churn"}, "data", "ground"),
        ({"change": "Assume nothing", "change_kind": "data"}, "data", "ground"),
        ({"change": "Cash is short", "tilt": "risk"}, "assumption", "simulate"),
        (
            {"change": "License it", "change_kind": "option", "context": ["a.md"]},
            "option",
            "ground",
        ),
    ],
)
def test_code_places_what_flags_or_first_words_make_plain(fields, kind, restart):
    request = Revise(run="r", **fields)
    assert change_in(request).kind == kind
    terms = RevisionTerms.model_construct(has_documents=bool(request.context))
    assert restart_point(kind, terms) == restart


def test_other_words_are_left_to_a_model():
    assert change_in(Revise(run="r", change="Options are running out")).kind is None


def test_a_hypothesis_that_seats_added_is_carried_over():
    first = slate_of()
    added = Hypothesis(hypothesis_id="H4", title="License", origin="proposed", since=2, new=True)
    last = first.model_copy(update={"hypotheses": [*first.hypotheses, added]})
    carried = carried_slate(first, last).by_id["H4"]
    assert (carried.title, carried.since, carried.new) == ("License", 1, False)


def test_a_move_is_more_than_the_threshold_and_a_renaming_is_none():
    before = sample_brief()
    moved, steady, renamed, gone, *rest = before.effects
    effects = [
        moved.model_copy(update={"probability": moved.probability - 0.11}),
        steady.model_copy(update={"probability": steady.probability - 0.1}),
        renamed.model_copy(update={"effect_id": "another_name"}),
        *rest,
    ]
    diff = revision_diff(before, before.model_copy(update={"effects": effects}), [], "ground", 0.1)

    assert [each.after is None for each in diff.effects] == [False, True]
    assert diff.effects[1].subject.endswith(gone.description.split()[-1])
    assert diff.steady_effects == len(before.effects) - 2
    assert diff.held
