"""From scripted replies to a run's result. They measure no model's accuracy."""

import random
from datetime import UTC, datetime
from pathlib import Path

import pytest
import yaml
from pytest import approx

from autodecision.analysis.computed_facts import computed_fact
from autodecision.analysis.decision_model.drafting import completed, mended, read_draft, reviewed
from autodecision.analysis.decision_model.estimates import estimates_flaw
from autodecision.analysis.decision_model.evaluation import evaluate
from autodecision.analysis.decision_model.result import model_result, result_with
from autodecision.analysis.decision_model.takeover import inherited_draft
from autodecision.analysis.decision_model.text import read_model, write_model
from autodecision.calls.wire_schema import wire_schema
from autodecision.errors import BadInput
from autodecision.schemas.decision_model import DecisionModel
from autodecision.schemas.evidence import Computation
from autodecision.schemas.model_results import ModelResult
from autodecision.schemas.modelling import (
    AmendmentReply,
    EstimatesReply,
    ModelDraftReply,
    ModelReviewReply,
)
from tests.support.decision_models import (
    context_of,
    draft_reply,
    drafted_input,
    estimates_reply,
    fact,
    judgement,
)
from tests.support.random_replies import random_value

TITLES = {"H1": "Hold", "H2": "Cut", "H3": "Add a tier"}
PLAIN = context_of(TITLES)
WAREHOUSE = Path(__file__).parents[3] / "examples" / "warehouse.yaml"


def drafted(context=PLAIN, pins=None, **changes):
    return read_draft(ModelDraftReply(**draft_reply(list(TITLES), **changes)), context, pins)


def amendment(**parts):
    return AmendmentReply(**draft_reply([], inputs=[], derived=[]) | parts)


def result_of(draft, replies=None, context=PLAIN):
    return model_result(draft, replies or {}, context.case, list(context.titles), 1)


def table(tag, columns, units, rows):
    computation = Computation(kind="query", text="", columns=columns, units=units, rows=rows)
    made, _ = computed_fact("Table", computation, datetime(2026, 1, 1, tzinfo=UTC))
    return made.model_copy(update={"tag": tag})


def sourced(name, reference, unit=""):
    return {"name": name, "about": name, "reference": reference, "unit": unit}


def measure(name, formulas, **fields):
    by_option = [{"hypothesis": key, "formula": each} for key, each in formulas.items()]
    return {"name": name, "about": name, "unit": "", "by_option": by_option} | fields


def estimate_of(*triple, name="x"):
    given = dict(zip(("low", "middle", "high"), triple, strict=True))
    return EstimatesReply(estimates=[{"input": name, "basis": ""} | given])


def one_input(kind, triple=(0.1, 0.2, 0.3), **more):
    each = drafted_input("x", kind, *triple, **more)
    return drafted(inputs=[each], derived=[], formulas=["x", "1", "2"])


def pool(draft, *triples):
    return result_of(draft, {(1, f"seat{n}"): estimate_of(*t) for n, t in enumerate(triples)})


def percentiles(result):
    estimate = result.model.inputs["x"].estimate
    return estimate.p10, estimate.p50, estimate.p90


def capped(formulas):
    """The guess `x` is 0.2 in the base case, and above 0.3 one time in ten."""
    limit = measure("load", dict(zip(TITLES, formulas, strict=True)), at_most="cap")
    parts = {"inputs": [drafted_input("x", "share", 0.1, 0.2, 0.3)], "measures": [limit]}
    return drafted(derived=[{"name": "cap", "formula": "0.3"}], formulas=["x", "1", "2"], **parts)


def test_guesses_alone_never_rule_out_every_option():
    first, *others = TITLES
    result = result_of(capped(["x", "1", "1"]))
    assert (result.evaluation.best, result.ruled_out) == (first, others)
    assert [each.verdict for each in result.verdicts if each.option == first] == ["unclear"]
    assert "more likely than not: load" in result.notes[-1]
    assert result_with(result, TITLES).notes == result.notes


def test_a_tolerance_stands_if_an_option_is_left_or_it_is_the_persons_own():
    first, second, third = TITLES
    draft = capped(["x", "0", "1"])
    assert result_of(draft).ruled_out == [first, third]
    assert result_of(capped(["x + 0.2", "1", "1"])).ruled_out == [first, second, third]
    own = result_with(result_of(draft), TITLES, own=capped(["x", "1", "1"]).model)
    assert own.ruled_out == [first, second, third]


SOURCES = context_of(
    TITLES,
    [
        fact("D1", "Sales fell by 5%, to $4.2M."),
        fact("D2", "Other firms lost 3% to 8%."),
        fact("D3", "It is 9.", flaw="it is not in the source"),
        table("Q1", ["month", "cash", "rate"], ["", "$k", "%"], [["a", 43, 2], ["b", 45, None]]),
    ],
)


def referring(reference, unit=""):
    parts = {"inputs": [], "derived": [], "sourced": [sourced("x", reference, unit)]}
    series = [{"name": "y", "formula": "x + t"}]
    return drafted(SOURCES, periods=3, series=series, formulas=["sum(y)", "1", "2"], **parts)


@pytest.mark.parametrize(
    ("reference", "unit", "wanted", "source"),
    [
        ("D1.1", "%", {"value": 0.05}, "D1"),
        ("-D1.1", "share", {"value": -0.05}, "D1"),
        ("1 - {D1.1}", "share", {"value": 0.95}, "D1"),
        ("D1.2", "$k", {"value": 4200}, "D1"),
        ("chance D1.1", "", {"bernoulli": 0.05}, "D1"),
        (
            "D2.1..D2.2",
            "share",
            {"estimate": {"p10": 0.03, "p50": 0.055, "p90": 0.08, "min": 0}},
            "D2",
        ),
        ("D1.1, D2.2 then 0", "share", {"by_period": [0.05, 0.08], "then": 0}, "D1, D2"),
        ("Q1[cash] then last", "$", {"by_period": [43_000, 45_000], "then": "last"}, "Q1"),
        ("Q1[row 1] then repeat", "", {"by_period": [43_000, 0.02], "then": "repeat"}, "Q1"),
    ],
)
def test_a_sourced_input_is_the_figure_that_it_refers_to(reference, unit, wanted, source):
    draft = referring(reference, unit)
    found = draft.model.inputs["x"]
    assert found.model_dump(exclude={"unit", "about", "source"}, exclude_none=True) == wanted
    assert (found.source, draft.to_estimate, draft.flaws) == (source, [], [])


@pytest.mark.parametrize(
    ("reference", "error"),
    [
        ("0.05", "sourced.x: '0.05' is no reference"),
        ("D1.9", "sourced.x: no figure has the key D1.9"),
        ("D3.1", "no figure has the key D3.1"),
        ("D1[cash]", "no computed fact"),
        ("Q1[csah]", "It has: month, cash, rate"),
        ("Q1[rate] then last", "lacks a number in some row"),
        ("Q1[cash]", "inputs.x.by_period: 2 numbers for 3 periods"),
        ("chance D1.2", "from 0 to 1"),
    ],
)
def test_a_bad_reference_is_named(reference, error):
    draft = referring(reference)
    assert draft.model is None
    assert error in draft.flaws[0]


def warehouse_draft():
    """The example's file as a reply would give it, with each known input by reference."""
    file, ids = read_model(WAREHOUSE.read_text()), {"renew": "H1", "buy": "H2", "outsource": "H3"}
    known = {name: each for name, each in file.inputs.items() if each.value is not None}
    lists = {name: each for name, each in file.inputs.items() if each.by_period}
    rows = list(zip(*(each.by_period for each in lists.values()), strict=True))
    facts = [
        table("Q1", [*lists], [each.unit for each in lists.values()], rows),
        table(
            "Q2", [*known], [e.unit for e in known.values()], [[e.value for e in known.values()]]
        ),
        fact("D1", "Keep $1.5 million."),
    ]
    given = [sourced(n, f"Q1[{n}] then {each.then}", each.unit) for n, each in lists.items()]
    given += [sourced(n, f"Q2.{at}", known[n].unit) for at, n in enumerate(known, start=1)]
    limits = {
        "leverage": {"at_most": "covenant", "constraints": ["LIMIT-1"]},
        "cash": {"at_least": "floor", "constraints": ["LIMIT-2"]},
    }
    reply = draft_reply(
        list(ids.values()),
        list(file.options.values()),
        goal="minimize",
        unit="$k",
        periods=90,
        period_length="month",
        first_day="2027-01-01",
        sourced=[*given, sourced("floor", "D1.1", "$k")],
        inputs=[
            drafted_input("inflation", "signed", 0.02, 0.03, 0.045, unit="share"),
            drafted_input("resale", "amount", 9500, 11_400, 14_000, unit="$k", asker=True),
        ],
        derived=[{"name": name, "formula": each} for name, each in file.derived.items()],
        series=[{"name": name, "formula": each} for name, each in file.series.items()],
        measures=[
            measure(name, {ids[k]: f for k, f in each.by_option.items()}, unit=each.unit)
            | {"when": each.when or ""}
            | limits.get(name, {})
            for name, each in file.measures.items()
        ],
    )
    context = context_of(TITLES, facts, ["Keep the covenant [Q2]", "Keep the cash [D1]"])
    return read_draft(ModelDraftReply(**reply), context), context


def test_the_warehouse_as_a_draft_keeps_its_limits_and_rules_two_options_out():
    draft, context = warehouse_draft()
    assert (draft.flaws, draft.notes, draft.to_estimate) == ([], [], ["inflation"])
    result = result_of(draft, context=context)
    assert result.model.period_labels == read_model(WAREHOUSE.read_text()).period_labels
    assert (result.evaluation.best, result.ruled_out) == ("H1", ["H2", "H3"])
    assert result.only_asker_knows == ["resale"]
    assert [(each.verdict, each.basis, each.source) for each in result.verdicts] == [
        (verdict, "computed", source)
        for source, row in (("Q2", "holds breaks holds"), ("D1", "holds breaks breaks"))
        for verdict in row.split()
    ]
    leverage = result.verdicts[1]
    assert leverage.reason == (
        "leverage is 3.68x in Jun 2027, the first breach, and 4.00x in Sep 2027 at worst,"
        " against a limit of 3.00x."
    )
    assert "covenant above 4.00x" in leverage.to_allow
    assert result.evaluation.options["H2"].measures["cash"].periods[5].expected == approx(422)

    waived = result_with(result, TITLES, {"covenant": 4, "floor": "-$2M"})
    assert waived.ruled_out == []
    assert {each.verdict for each in waived.verdicts} == {"holds"}


TERMS = context_of(TITLES, [fact("D1", "No rise above 4%.")], ["Keep the terms [D1]"])
BREACH = [
    judgement("LIMIT-1", ["H1", "H3"], "holds"),
    judgement("LIMIT-1", ["H2"], "breaks", "It exceeds {D1.1}.", "Each customer's consent."),
]


def test_an_option_that_is_judged_to_break_a_constraint_sets_nothing():
    formulas = ["margin", "10 * margin + 100 * churn - 8", "0.5 + tier_uptake"]
    assert result_of(drafted(formulas=formulas)).evaluation.best == "H2"
    result = result_of(drafted(TERMS, formulas=formulas, verdicts=BREACH), context=TERMS)
    evaluation, breach = result.evaluation, result.verdicts[1]
    assert (evaluation.best, result.ruled_out) == ("H1", ["H2"])
    assert (breach.basis, breach.reason, breach.source) == ("judged", "It exceeds 4% [D1].", "D1")
    assert (len(result.verdicts), evaluation.options["H2"].p_best) == (3, 0)
    churn = evaluation.inputs["churn"]
    assert (churn.switches, churn.evppi, churn.swing) == ([], 0, 0)
    assert evaluate(read_model(write_model(result.model))) == evaluation
    assert result_with(result, TITLES, {"churn": "50%..60%"}).evaluation.best == "H1"


@pytest.mark.parametrize("changes", [{"has_numbers": False}, {"formulas": ["1 +", "1", "2"]}])
def test_verdicts_stand_without_a_model_and_a_missing_one_is_unclear(changes):
    result = result_of(drafted(TERMS, verdicts=BREACH[1:], **changes), context=TERMS)
    assert [each.verdict for each in result.verdicts] == ["unclear", "breaks", "unclear"]
    assert (result.model, result.ruled_out, len(result.unmended)) == (None, ["H2"], 1)


TWICE = context_of(
    TITLES, [fact("D1", "No rise above 4%.")], ["Keep our terms.", "No pilots.", "At most 4% [D1]."]
)
NO_PILOTS = judgement("LIMIT-2", list(TITLES), "holds")


def test_a_limit_that_is_stated_twice_is_judged_once_and_its_breach_counts():
    repeats = [{"constraint": "LIMIT-3", "same_as": "LIMIT-1"}]
    said = [judgement("LIMIT-1", ["H1", "H2"], "holds"), NO_PILOTS]
    said.append(judgement("LIMIT-3", ["H2", "H3"], "breaks"))
    draft = drafted(TWICE, repeats=repeats, verdicts=said)
    result, both = result_of(draft, context=TWICE), "Keep our terms. At most 4% [D1]."
    assert draft.flaws == []
    assert [(c.text, c.source) for c in result.constraints] == [(both, "D1"), ("No pilots.", "")]
    verdicts = [each.verdict for each in result.verdicts if each.constraint == both]
    assert (verdicts, result.ruled_out) == (["holds", "breaks", "breaks"], ["H2", "H3"])
    assert result_with(result, TITLES, {"churn": "5%"}).verdicts == result.verdicts


def test_constraints_that_one_measure_tests_get_one_verdict():
    formulas = {"H1": "0", "H2": "2", "H3": "0"}
    rise = measure("rise", formulas, at_most="margin", constraints=["LIMIT-1", "LIMIT-3"])
    result = result_of(drafted(TWICE, measures=[rise], verdicts=[NO_PILOTS]), context=TWICE)
    assert [(each.basis, each.verdict) for each in result.verdicts if each.option == "H2"] == [
        ("computed", "breaks"),
        ("judged", "holds"),
    ]


@pytest.mark.parametrize(
    ("tag", "reference", "retired"),
    [("Q1", "D1.1", ["Q1"]), ("Q1", "Q1.1", []), ("D2", "D1.1", []), ("Q9", "D1.1", [])],
)
def test_only_a_computed_fact_that_the_model_does_not_use_is_superseded(tag, reference, retired):
    parts = {"sourced": [sourced("x", reference)], "formulas": ["x", "1", "2"]}
    draft = drafted(SOURCES, superseded=[{"fact": tag, "reason": "It omits tax."}], **parts)
    assert list(result_of(draft, context=SOURCES).superseded) == retired


@pytest.mark.parametrize(("tolerance", "verdict"), [(0.05, "breaks"), (0.5, "unclear")])
def test_a_limit_that_may_well_be_broken_is_never_said_to_hold(tolerance, verdict):
    limit = measure("lost", {"H1": "churn"}, at_most="0.15", tolerance=tolerance)
    [found] = result_of(drafted(measures=[limit])).verdicts
    assert (found.option, found.verdict) == ("H1", verdict)
    assert "the chance of a breach is 10" in found.reason


def test_a_deviation_is_none_in_the_base_case_whatever_the_seats_estimate():
    given = {"name": "x", "about": "Overrun", "kind": "amount", "unit": "", "is_deviation": True}
    options = [{"hypothesis": key, "formula": "100 + x"} for key in TITLES]
    draft = drafted(
        inputs=[given | {"low": 1, "middle": 5, "high": 9}], derived=[], options=options
    )
    found = result_of(draft, {(1, "a"): estimate_of(10, 20, 30)}).evaluation.options["H1"]
    assert (found.base, found.p50) == (100, approx(120, abs=0.5))


def test_a_later_option_is_added_and_nothing_else_can_change():
    limit = measure("lost", dict.fromkeys(TITLES, "churn"), at_most="0.5", constraints=["LIMIT-1"])
    draft = drafted(TERMS, measures=[limit])
    later = context_of(TITLES | {"H4": "Bundle"}, TERMS.case.facts, TERMS.case.constraints)
    assert result_of(draft, context=later).unvalued == ["H4"]
    reply = amendment(
        goal="minimize",
        inputs=[drafted_input("extra", "share", 0.6, 0.7, 0.8)],
        options=[{"hypothesis": key, "formula": "extra"} for key in ("H1", "H4")],
        measures=[measure("lost", {"H1": "9", "H4": "extra"}, at_most="9")],
    )
    result = result_of(completed(draft, reply, later), context=later)
    assert result.model.options == draft.model.options | {"H4": "extra"}
    assert (result.model.goal, result.unvalued, result.ruled_out) == ("maximize", [], ["H4"])


def test_mending_changes_the_model_and_what_is_not_mended_is_marked():
    found = [{"place": "H1", "problem": each} for each in ("Wrong.", "Taste.", "Missing.")]
    draft = reviewed(drafted(), ModelReviewReply(findings=found), PLAIN)
    answers = [
        {"finding": 1, "answer": "Done.", "outcome": "mended"},
        {"finding": 2, "answer": "It is right.", "outcome": "disputed"},
    ]
    monthly = drafted_input("churn", "share", 0.001, 0.005, 0.01) | {"about": "Monthly churn"}
    good = {"options": [{"hypothesis": "H1", "formula": "churn"}], "inputs": [monthly]}
    replies = {(1, "a"): EstimatesReply(**estimates_reply(["churn", "margin"]))}
    result = result_of(mended(draft, amendment(answers=answers, **good), PLAIN), replies)
    assert result.model.options == draft.model.options | {"H1": "churn"}
    assert [each.outcome for each in result.findings] == ["mended", "disputed", "open"]
    assert (result.unmended, list(result.estimates)) == (["H1: Missing."], ["margin"])

    for parts in ({}, {"options": [{"hypothesis": "H1", "formula": "1 +"}]}):
        result = result_of(mended(draft, amendment(answers=answers, **parts), PLAIN))
        assert result.model.options == draft.model.options
        assert "H1: Wrong." in result.unmended


def test_hindsight_is_doubted_and_a_later_choice_is_not():
    inputs = [drafted_input(n, "signed", -size, 0, size) for n, size in (("d", 128), ("e", 256))]
    parts = {"inputs": inputs, "derived": [{"name": "signal", "formula": "d + e"}]}
    assert "options.H1 uses `max`" in drafted(formulas=["max(d, 0)", "0", "1"], **parts).doubts[0]
    branches = [{"name": "launch", "formula": "d - 5"}, {"name": "stop", "formula": "-5"}]
    choices = [{"name": "pilot", "knowing": ["signal"], "branches": branches}]
    draft = drafted(formulas=["pilot", "0", "1"], choices=choices, **parts)
    assert draft.doubts == []
    assert result_of(draft).evaluation.options["H1"].expected == approx(12.84, rel=0.05)


def test_the_pool_keeps_the_seats_spread_and_a_real_fat_tail():
    draft = one_input("amount", (5, 10, 20))
    assert percentiles(pool(draft, *[(8, 10, 15)] * 5)) == approx((8, 10, 15))
    low, middle, high = percentiles(pool(draft, (9, 10, 11), (19, 20, 21), (39, 40, 41)))
    assert (low < 10, middle, high > 40) == (True, 20, True)
    assert estimates_flaw(draft, estimate_of(8, 12, 50_000)) is None
    result = pool(draft, (15, 8, 10), (8, 10, 15), (8, 12, 50_000))
    assert (len(result.estimates["x"]), result.notes) == (3, [])
    assert percentiles(result)[2] > 10_000


@pytest.mark.parametrize("kind", ["share", "signed", "amount", "event"])
def test_points_for_a_fraction_are_asked_again_and_never_outvote_the_rest(kind):
    draft = one_input(kind, (0.02, 0.05, 0.1), unit="share")
    assert "write 0.05 for 5%" in estimates_flaw(draft, estimate_of(2, 5, 9))
    result = pool(draft, *[(2, 5, 9)] * 3, *[(0.02, 0.05, 0.09)] * 2)
    assert list(result.estimates["x"]) == ["seat3", "seat4"]
    assert "X, by seat0" in result.notes[0]


def test_an_amount_on_another_scale_is_asked_again_and_stays_if_it_is_repeated():
    draft = one_input("amount", (3e6, 4e6, 5e6), unit="$")
    assert "x must be in $" in estimates_flaw(draft, estimate_of(3, 4, 5))
    assert percentiles(pool(draft, (3, 4, 5))) == approx((3, 4, 5))


def test_a_seats_latest_estimate_counts():
    given = {(1, "a"): (0, 0.1, 1), (1, "b"): (0, 0.3, 1), (1, "c"): (0, 0.9, 1)}
    replies = {key: estimate_of(*each) for key, each in given.items()}
    assert result_of(one_input("event"), replies).model.inputs["x"].bernoulli == 0.3
    replies[2, "a"] = estimate_of(0, 0.6, 1)
    assert result_of(one_input("event"), replies).model.inputs["x"].bernoulli == 0.6


def test_without_estimates_the_draft_stands_and_the_result_says_so():
    result = pool(one_input("amount"))
    assert percentiles(result) == (0.1, 0.2, 0.3)
    assert result.notes == ["The range is the drafter's alone for: X."]


@pytest.mark.parametrize(
    ("changes", "status", "reason"),
    [
        ({"has_numbers": False, "reasoning": "It is about trust."}, "declined", "about trust"),
        ({"formulas": ["revenue *", "1", "2"]}, "failed", "options.H1, character 10"),
        ({"formulas": ["1", "2", "3"]}, "failed", "uses an input"),
        ({"formulas": ["1 / rival_matches", "1", "2"]}, "failed", "not finite"),
        ({"formulas": ["log(churn - 0.05)", "1", "2"]}, "failed", "not finite"),
        ({"inputs": [drafted_input("x", "share", 2, 5, 9)]}, "failed", "inputs.x: a share lies"),
        ({"options": []}, "failed", "fewer than two"),
    ],
)
def test_without_a_model_the_reason_is_recorded(changes, status, reason):
    result = result_of(drafted(**changes))
    assert (result.status, result.model, result.unvalued) == (status, None, [])
    assert reason in result.reason
    assert bool(result.unmended) == (status == "failed")


def test_pins_are_not_estimated_and_what_is_dropped_is_named():
    reported = [measure("cost", {"H1": "launch_cost"})]
    pins = {"churn": 0.05, "nonsense": 1}
    draft = drafted(pins=pins, formulas=["churn", "margin", "1"], measures=reported)
    assert draft.to_estimate == ["margin", "launch_cost"]
    assert draft.model.inputs["churn"].value == 0.05
    words = ("revenue, volume_gain", "Churn", "nonsense")
    assert all(word in note for word, note in zip(words, draft.notes, strict=True))


def test_another_runs_draft_is_taken_over_by_title():
    draft = drafted(TERMS, formulas=["churn", "margin", "1"], verdicts=BREACH)
    moved = inherited_draft(draft, {"H1": "Bundle", "H2": "Hold", "H3": "Cut"}, {"churn": 0.05})
    assert moved.model.options == {"H2": "churn", "H3": "margin"}
    assert {each.option: each.verdict for each in moved.judged} == {"H2": "holds", "H3": "breaks"}
    assert (moved.model.inputs["churn"].value, moved.to_estimate) == (0.05, ["margin"])


def test_a_persons_file_takes_the_place_of_the_model_and_borrows_no_source():
    parent = result_of(referring("D1.2"), context=SOURCES)
    text = write_model(parent.model)
    same = result_with(parent, TITLES, own=read_model(text.replace('"sum(y)"', '"-sum(y)"')))
    assert (parent.evaluation.best, same.evaluation.best, same.own_model) == ("H1", "H3", True)
    assert same.model.inputs["x"].source == "D1"
    changed = result_with(parent, TITLES, own=read_model(text.replace("4200000", "1")))
    assert changed.model.inputs["x"].source == ""
    with pytest.raises(BadInput, match="option 'H2'"):
        result_with(parent, TITLES, own=read_model(text.replace("Cut", "Sell")))


def test_the_written_model_gives_the_runs_own_figures():
    draft = drafted()
    seats = {(1, str(n)): EstimatesReply(**estimates_reply(draft.to_estimate, n)) for n in (0.9, 1)}
    result = result_of(draft, seats)
    assert evaluate(read_model(write_model(result.model))) == result.evaluation
    assert ModelResult.model_validate_json(result.model_dump_json()) == result


@pytest.mark.parametrize("usable_formulas", [False, True])
def test_any_replies_that_fit_their_schemas_give_a_result(usable_formulas):
    choices = {"hypothesis": list(TITLES), "constraint": ["LIMIT-1"], "input": ["x"]}
    choices["computed"] = ["D1", "Q1"]

    def reply(schema, rng):
        return schema(**random_value(wire_schema(schema, choices, tight=False), rng, 0.3, (1, 3)))

    statuses = set()
    for rng in map(random.Random, range(40)):
        draft = one_input("amount") if usable_formulas else None
        draft = draft or read_draft(reply(ModelDraftReply, rng), TERMS)
        draft = reviewed(draft, reply(ModelReviewReply, rng), TERMS)
        for amend in (mended, completed):
            draft = amend(draft, reply(AmendmentReply, rng), TERMS)
        result = result_of(draft, {(1, s): reply(EstimatesReply, rng) for s in "abc"}, TERMS)
        assert bool(result.evaluation) != bool(result.reason)
        assert len(result.verdicts) == len(TITLES)
        if result.model:
            assert read_model(write_model(result.model)) == result.model
        statuses.add(result.status)
    assert ("evaluated" if usable_formulas else "failed") in statuses


@pytest.mark.parametrize("text", ["no", "1e3", "a: b # c", 'é "📈" \\ \x85\u2028\n.', "[x]"])
def test_a_written_model_is_the_same_to_any_reader_of_yaml(text):
    inputs = {"on": {"discrete": {"values": [1e-5, 2e22], "probabilities": [0.5, 0.5]}}}
    model = DecisionModel(name=text, inputs=inputs, options={text: "on", "other": "1"})
    written = write_model(model)
    assert yaml.safe_load(written) == {"format": 1, "goal": "maximize"} | model.model_dump(
        exclude_defaults=True
    )


def later(name, launch):
    branches = [{"name": "launch", "formula": launch}, {"name": "stop", "formula": "0"}]
    return {"name": name, "knowing": ["churn"], "branches": branches}


@pytest.mark.parametrize(("name", "outcome"), [("after_trial", "mended"), ("other", "open")])
def test_a_later_choice_that_is_sent_again_is_taken_or_reported(name, outcome):
    draft = drafted(
        formulas=["after_trial", "margin", "0"], choices=[later("after_trial", "churn")]
    )
    assert draft.chooses == {"H1": "after_trial"}
    draft = reviewed(draft, ModelReviewReply(findings=[{"place": "H1", "problem": "No."}]), PLAIN)
    reply = amendment(
        choices=[later(name, "2 * churn")],
        options=[{"hypothesis": "H2", "formula": "2 * margin"}],
        answers=[{"finding": 1, "answer": "Done.", "outcome": "mended"}],
    )
    new, is_taken = mended(draft, reply, PLAIN), outcome == "mended"
    assert new.findings[0].outcome == outcome
    assert new.model.options["H1"].choose["launch"] == ("2 * churn" if is_taken else "churn")
    assert any("choices.other" in each for each in new.flaws) != is_taken
