from collections import Counter

import pytest

from autodecision.analysis.council.judge import insights
from autodecision.analysis.council.scrutiny import (
    anonymous_letters,
    attack,
    key_assumptions,
    peer_review,
    sensitivity,
)
from autodecision.analysis.council.summary import summary
from autodecision.analysis.text.tokens import count_tokens
from autodecision.schemas.loop.picture import Iteration, Picture
from autodecision.schemas.loop.replies import AdversaryReply, CritiqueReply, SensitivityReply
from autodecision.schemas.loop.scrutiny import Critique
from autodecision.schemas.models import Model
from autodecision.schemas.runs import Thresholds
from tests.support.council import COUNCIL, adversary_reply, effect, pool_of, seat_reply, slate_of


def reviewer(ranking):
    empty = {"assessments": [], "flaws": [], "blind_spots": [], "opposed_effects": []}
    return CritiqueReply(ranking=list(ranking), key_disagreement="", **empty)


def test_a_reviewer_that_prefers_what_it_reads_first_favours_no_persona():
    reply = reviewer("ABCDE")
    wins = Counter(
        peer_review(reply, anonymous_letters(COUNCIL, s, 1)).ranking[0] for s in range(2000)
    )
    assert all(340 < wins[persona] < 460 for persona in COUNCIL)


def test_a_spoiled_review_ranks_nobody():
    review = peer_review(reviewer("BBF"), anonymous_letters(COUNCIL, 1, 1))
    assert (review.ballot.spoiled, review.ranking) == (True, [])


def test_only_a_scenario_that_says_something_is_an_attack():
    reply = adversary_reply("H1", "H2", "H9")
    reply["worst_cases"][1] |= {"title": "", "description": ""}
    found = attack(AdversaryReply(**reply), ["H1", "H2", "H3"])
    assert (found.attacked, found.dropped) == (["H1"], 2)


def test_a_later_attack_replaces_an_earlier_one_on_the_same_hypothesis_only():
    pool = pool_of(seat_reply(), seat_reply(ranking=["H1", "H3", "H2"]))
    attacks = [attack(AdversaryReply(**adversary_reply(*t)), t) for t in (["H1", "H2"], ["H1"])]
    picture = Picture([Iteration(slate_of(), pool, adversary=each) for each in attacks])
    ids = [each.scenario_id for each in picture.adversary.worst_cases]
    assert (sorted(ids), picture.unattacked) == (["h1_worst_case_1", "h2_worst_case_1"], ["H3"])


def varied(pool, if_false=(), best="H1", assumption="price_sensitivity"):
    shifts = [
        {"effect": each.key, "probability_if_false": probability}
        for each, probability in zip(pool.effects, if_false, strict=False)
    ]
    test = {"assumption": assumption, "boundary": "Below one in ten", "shifts": shifts}
    test |= {"best_if_false": best, "fragility": "LOW"}
    return sensitivity(SensitivityReply(assumptions=[test]), pool)


@pytest.mark.parametrize(
    ("if_false", "best", "level"),
    [
        ((), "H2", "HIGH"),
        ((59, 59, 59), "H1", "HIGH"),
        ((59, 59, 60), "H1", "MEDIUM"),
        ((70, 70, 70), "H1", "LOW"),
        ((), "H9", "LOW"),
    ],
)
def test_code_classes_sensitivity(if_false, best, level):
    pool = pool_of(seat_reply(*(effect(f"e{n}", 80, text=f"Effect {n}") for n in range(3))))
    assert varied(pool, if_false, best).assumptions[0].sensitivity == level


def test_tested_assumptions_rank_before_the_rest():
    own = effect("thinner_margin", 5, assumptions=["NEW-1"])
    pool = pool_of(seat_reply(), seat_reply(own, assumes=[("costs", "Costs are fixed")]))
    picture = Picture([Iteration(slate_of(), pool, sensitivity=varied(pool, assumption="costs"))])
    ranked = [(k.assumption.assumption_id, len(k.effects)) for k in key_assumptions(picture)]
    assert ranked == [("costs", 1), ("price_sensitivity", 4)]


def voted(*probabilities):
    return pool_of(*(seat_reply(effect("more_signups", each)) for each in probabilities))


@pytest.mark.parametrize(
    ("before", "now", "kinds"),
    [
        ((60, 60, 60), (50, 69, 80), ["stable"]),
        ((60, 60, 60), (70, 70, 70), []),
        ((60, 60, 60), (50, 60, 81), ["fragile"]),
        ((60, 60, 60), (60, 60), ["fragile"]),
    ],
)
def test_stable_and_fragile_insights(before, now, kinds):
    picture = Picture([Iteration(slate_of(), voted(*each)) for each in (before, now)])
    assert [each.kind for each in insights(picture, Thresholds())] == kinds


@pytest.mark.parametrize(("move", "now", "stable"), [(0.2, 75, 1), (0.02, 65, 0), (0, 60, 1)])
def test_what_is_stable_follows_the_judges_setting(move, now, stable):
    picture = Picture([Iteration(slate_of(), voted(*[each] * 3)) for each in (60, now)])
    assert [each.kind for each in insights(picture, Thresholds(move=move))] == ["stable"] * stable


def test_an_effect_on_a_high_assumption_is_fragile_and_has_its_boundary():
    pool = voted(60, 60, 60)
    picture = Picture([Iteration(slate_of(), pool, sensitivity=varied(pool, best="H2"))])
    (found,) = insights(picture, Thresholds())
    assert (found.kind, found.boundary) == ("fragile", "Below one in ten")


def test_the_summary_is_short_and_names_no_persona():
    wordy = Critique(flaws=[f"{n} {'価格' * 400}" for n in range(30)], blind_spots=["Tax"])
    picture = Picture([Iteration(slate_of(), voted(20, 50, 90), critique=wordy)])
    text = summary(picture, Model(provider="openai", name="m").profile.summary_tokens)
    assert count_tokens(text) <= 500
    assert "H1 leading" in text and "from 20% to 90%" in text and "Tax" in text
    assert not any(persona in text for persona in COUNCIL)
