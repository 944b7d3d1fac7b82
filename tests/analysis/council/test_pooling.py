import random
from statistics import median

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autodecision.analysis.council.rankings import ballot, flips, standings
from autodecision.calls.wire_schema import wire_schema
from autodecision.schemas.loop.replies import SeatReply
from tests.support.council import PRICE_SENSITIVITY, effect, pool_of, seat_reply
from tests.support.random_replies import random_value


def by_key(pool):
    return {each.key: each for each in pool.effects}


def test_the_median_the_range_and_the_agreement():
    pool = pool_of(*(seat_reply(effect("more_signups", p)) for p in (20, 90, 40, 50)))
    (pooled,) = pool.effects
    assert (pooled.probability, pooled.probability_range) == (0.45, (0.2, 0.9))
    assert (pooled.council_agreement, pooled.votes["pessimist"]) == (4, 0.9)
    assert pool.lost_seats == ["customer"]


def test_a_persona_that_names_an_effect_twice_has_one_vote():
    again = effect("signup_growth", 99, text="Sign-ups rise")
    twice = seat_reply(effect("more_signups", 10, then=[again]), effect("more_signups", 95), again)
    (pooled,) = pool_of(twice).effects
    assert (pooled.votes, pooled.children) == ({"optimist": 0.1}, [])


def test_the_same_id_under_two_hypotheses_is_two_effects():
    elsewhere = effect("more_signups", 20, on="H2")
    effects = by_key(pool_of(seat_reply(effect("more_signups", 70), elsewhere)))
    assert {key: (each.probability, each.offered) for key, each in effects.items()} == {
        "H1.more_signups": (0.7, True),
        "H2.more_signups": (0.2, False),
    }


def test_an_offered_effect_that_nobody_takes_up_is_not_on_the_map():
    assert "H1.thinner_margin" not in by_key(pool_of(seat_reply(), seat_reply()))


def test_two_seats_that_coin_ids_for_one_thing_agree_and_the_match_is_recorded():
    def coining(effect_id, assumption_id):
        raised = effect(effect_id, text="Rivals match the cut", assumptions=["NEW-1"])
        return seat_reply(raised, assumes=[(assumption_id, "Rivals have cash")])

    pool = pool_of(coining("price_war", "rich_rivals"), coining("Rival Match", "deep_pockets"))
    (pooled,) = pool.effects
    assert (pooled.council_agreement, pooled.offered) == (2, False)
    assert pooled.assumptions == ["rich_rivals"]
    assert {(each.persona, each.coined, each.known) for each in pool.renamings} == {
        ("pessimist", "rival_match", "price_war"),
        ("pessimist", "deep_pockets", "rich_rivals"),
    }


def test_a_new_id_for_a_known_assumption_is_the_known_assumption():
    renamed = effect("more_signups", assumptions=["NEW-1"])
    pool = pool_of(seat_reply(renamed, assumes=[("price_sensitive", PRICE_SENSITIVITY)]))
    assert [each.assumption_id for each in pool.assumptions] == ["price_sensitivity"]
    assert [each.coined for each in pool.renamings] == ["price_sensitive"]


def test_what_cannot_be_used_is_dropped_and_counted():
    dangling = effect("more_signups", assumptions=["NEW-2"])
    pool = pool_of(seat_reply(dangling, effect("unheard_of"), effect("learning", on="H9")))
    assert [(each.key, each.assumptions) for each in pool.effects] == [
        ("H1.more_signups", ["price_sensitivity"])
    ]
    assert pool.dropped == 3


def test_tiers():
    shared, pair = effect("more_signups"), effect("thinner_margin", in_my_field=True)
    expert = effect("audit", text="An audit follows", in_my_field=True)
    guess = effect("fame", text="The press takes notice")
    pool = pool_of(
        seat_reply(shared, pair), seat_reply(shared, pair), seat_reply(shared, expert, guess)
    )
    assert {each.effect_id: each.tier for each in pool.effects} == {
        "more_signups": "high-confidence",
        "thinner_margin": "exploratory",
        "audit": "specialist",
        "fame": "exploratory",
    }


def placed(*rankings, choices="ABCD"):
    ballots = {str(n): ballot(each, list(choices)) for n, each in enumerate(rankings)}
    return {p.hypothesis_id: (p.rank, p.points, p.status) for p in standings(ballots, choices)}


def test_status_follows_from_the_rankings():
    assert placed("ABCD", "ABCD", "BACD") == {
        "A": (1, 8, "leading"),
        "B": (2, 7, "supported"),
        "C": (3, 3, "weakened"),
        "D": (4, 0, "eliminated"),
    }


def test_a_tie_is_a_tie():
    pool = pool_of(seat_reply(), seat_reply(ranking=["H2", "H1", "H3"]))
    assert pool.leaders == ["H1", "H2"]
    assert [(each.rank, each.tied) for each in pool.standings] == [(1, True), (1, True), (3, False)]


@pytest.mark.parametrize("spoiled", ["BBF", "BB", "BF", ""])
def test_a_spoiled_ranking_gives_nobody_a_vote(spoiled):
    assert ballot(spoiled, list("ABCDE")).spoiled
    assert placed("CA", spoiled, choices="ABCDE") == placed("CA", choices="ABCDE")


def test_spoiled_rankings_are_named_and_alone_they_choose_nothing():
    pool = pool_of(seat_reply(ranking=["H2", "H2", "H6"]))
    assert (pool.spoiled_rankings, pool.leaders) == (["optimist"], ["H1", "H2", "H3"])


def test_flips_count_reversed_pairs_that_both_rankings_hold():
    assert [flips("ABC", after) for after in ("ABC", "BAC", "CBA", "CXA")] == [0, 1, 3, 1]


@given(st.integers(0, 10**6))
def test_any_replies_that_fit_the_schema_give_a_sound_pool(seed):
    offered = {
        "hypothesis": ["H1", "H2", "H3"],
        "effect": ["more_signups", "learning", "NEW"],
        "assumption": ["price_sensitivity", "NEW-1", "NEW-2"],
    }
    schema, rng = wire_schema(SeatReply, offered, tight=False), random.Random(seed)
    pool = pool_of(*(random_value(schema, rng, 0.6, (0, 4)) for _ in range(5)))
    effects, assumptions = by_key(pool), {each.assumption_id for each in pool.assumptions}
    assert len(effects) == len(pool.effects)
    for each in pool.effects:
        low, high = each.probability_range
        assert 0 <= low <= each.probability <= high <= 1
        assert each.probability == pytest.approx(median(each.votes.values()))
        assert 1 <= each.council_agreement == len(each.votes) <= 5
        assert each.description and set() < set(each.assumptions) <= assumptions
        assert all(effects[f"{each.hypothesis_id}.{child}"].order == 2 for child in each.children)


def coining_one_id(*claims):
    seats = (
        seat_reply(effect("revenue_impact", 70 + 10 * n, text=text, direction=direction))
        for n, (text, direction) in enumerate(claims)
    )
    return pool_of(*seats)


def test_blind_seats_that_coin_one_id_for_opposite_effects_do_not_agree():
    pool = coining_one_id(
        ("Revenue rises", "good"), ("Revenue falls", "bad"), ("Total revenue drops", "bad")
    )
    assert {each.description: each.votes for each in pool.effects} == {
        "Revenue rises": {"optimist": 0.7},
        "Revenue falls": {"pessimist": 0.8, "competitor": 0.9},
    }
    assert [each.persona for each in pool.renamings] == ["competitor"]


@pytest.mark.parametrize(
    ("first", "second", "direction", "agree"),
    [
        ("Revenue rises", "We earn more from each account", "good", True),
        ("Revenue rises", "Revenue rises by 10% as churn falls", "good", True),
        ("Revenue rises", "Revenue rises.", "bad", True),
        ("Revenue rises", "Revenue is falling", "good", False),
        ("Revenue rises", "Revenue doesn't rise", "good", False),
        ("Revenue rises by 10%", "Revenue rises by 50%", "good", False),
        ("Der Umsatz steigt", "Der Umsatz sinkt", "bad", False),
    ],
)
def test_one_coined_id_joins_seats_unless_they_conflict(first, second, direction, agree):
    assert len(coining_one_id((first, "good"), (second, direction)).effects) == (1 if agree else 2)


def test_one_coined_id_for_opposite_assumptions_is_two_assumptions():
    texts = ["Demand is elastic", "Demand is inelastic", "Demand is highly elastic"]
    cites = effect("more_signups", assumptions=["NEW-1"])
    pool = pool_of(*(seat_reply(cites, assumes=[("demand", text)]) for text in texts))
    said = {each.assumption_id: each.text for each in pool.assumptions}
    assert [said[each] for each in pool.effects[0].assumptions] == texts[:2]
