import random
from statistics import median

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autodecision.analysis.council.hypotheses import next_slate
from autodecision.analysis.council.rankings import ballot, flips, standings
from autodecision.analysis.council.seats import own_votes, statements
from autodecision.calls.wire_schema import wire_schema
from autodecision.schemas.loop.replies import SeatReply
from autodecision.schemas.loop.scrutiny import Critique
from tests.support.council import (
    COUNCIL,
    PRICE_SENSITIVITY,
    course,
    effect,
    pool_of,
    seat_reply,
    slate_of,
    voting,
)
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
        "H2.more_signups": (0.2, True),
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
        assert 1 <= len(each.votes) <= each.council_agreement <= 5
        assert each.description and set(each.assumptions) <= assumptions
        assert all(effects[f"{each.hypothesis_id}.{child}"].order == 2 for child in each.children)


def coining_one_id(*claims):
    seats = (
        seat_reply(effect("revenue_impact", 70 + 10 * n, text=text, direction=direction))
        for n, (text, direction) in enumerate(claims)
    )
    return pool_of(*seats)


def test_one_coined_id_never_joins_different_claims():
    pool = coining_one_id(
        ("Revenue rises", "good"), ("Margin rises", "good"), ("revenue rises.", "good")
    )
    assert {each.description: each.votes for each in pool.effects} == {
        "Revenue rises": {"optimist": 0.7, "competitor": 0.9},
        "Margin rises": {"pessimist": 0.8},
    }


def test_a_listed_id_with_another_claim_is_a_new_effect():
    (pooled,) = pool_of(seat_reply(effect("more_signups", text="Sign-ups fall"))).effects
    assert (pooled.effect_id, pooled.description, pooled.offered) == (
        "more_signups_2",
        "Sign-ups fall",
        False,
    )


WORDINGS = ["Rivals match the cut", "A price war starts", "Others follow", "We are undercut"]


def nominated(*replies, **nominations):
    return pool_of(*replies, critique=Critique(**nominations))


def test_nominated_wordings_are_one_effect_whose_votes_share_a_horizon():
    horizons = ["3-12 months"] * 3 + ["over 3 years"]
    replies = [
        seat_reply(effect(f"war_{n}", 40 + 10 * n, text=text, direction="bad", timeframe=horizon))
        for n, (text, horizon) in enumerate(zip(WORDINGS, horizons, strict=True))
    ]
    assert len(pool_of(*replies).effects) == 4
    (war,) = nominated(*replies, same_effects=[[f"H1.war_{n}" for n in range(4)]]).effects
    assert (war.description, war.council_agreement, war.tier) == (WORDINGS[0], 4, "high-confidence")
    assert (war.probability, list(war.votes), war.offered) == (0.5, COUNCIL[:3], False)
    assert war.other_wordings[-1].votes == {"regulator": 0.7}


def test_code_refuses_to_join_opposites_other_hypotheses_or_a_cause_and_its_consequence():
    reply = seat_reply(*seat_reply()["effects"], effect("thinner_margin", direction="bad"))
    group = ["H1.more_signups", "H1.thinner_margin", "H2.learning", "H1.referrals", "H1.gone"]
    assert nominated(reply, same_effects=[group]) == pool_of(reply)


def test_the_planners_wording_and_horizon_stand():
    planned = course("Cut prices", [("more_signups", "Sign-ups rise")])
    planned["expected_effects"][0]["timeframe"] = "0-3 months"
    own = effect("growth", 20, text="More people join", timeframe="0-3 months")
    (pooled,) = pool_of(
        seat_reply(own),
        seat_reply(effect("more_signups", 40, timeframe="1-3 years")),
        slate=slate_of(first_course=planned),
        critique=Critique(same_effects=[["H1.growth", "H1.more_signups"]]),
    ).effects
    assert (pooled.effect_id, pooled.timeframe, pooled.offered) == (
        "more_signups",
        "0-3 months",
        True,
    )
    assert pooled.probability == 0.3


def test_code_multiplies_a_consequence_by_the_councils_chance_of_its_cause():
    sure = seat_reply(effect("more_signups", 90, then=[effect("queues", 80, text="Queues grow")]))
    doubtful = seat_reply(effect("more_signups", 20))
    queues = by_key(pool_of(sure, doubtful, doubtful))["H1.queues"]
    assert (queues.probability, queues.cause) == (0.16, "more_signups")
    assert queues.given_cause == {"optimist": 0.8}


@pytest.mark.parametrize(("together", "pooled"), [(30, 0.3), (90, 0.6)])
def test_a_consequence_of_format_1_is_not_multiplied_twice(together, pooled):
    cause = effect("more_signups", 60) | {
        "second_order": [effect("queues", together, text="Queues")]
    }
    assert by_key(pool_of(seat_reply(cause)))["H1.queues"].probability == pooled


def test_what_a_fact_makes_certain_is_not_forecast_unless_the_seats_doubt_it():
    fee = effect("fee", 95, text="The exit fee is due", then=[effect("loan", 40, text="We borrow")])
    reply = seat_reply(fee, effect("more_signups", 50))
    pool = nominated(reply, certain_effects={"H1.fee": "D1", "H1.more_signups": "D1"})
    assert [(each.key, each.source) for each in pool.certainties] == [("H1.fee", "D1")]
    assert {e.effect_id: (e.order, e.probability) for e in pool.effects} == {
        "more_signups": (1, 0.5),
        "loan": (1, 0.4),
    }
    assert "H1.fee" not in statements(next_slate(slate_of(), pool, ""))


def test_later_votes_do_not_add_to_those_who_raised_an_effect():
    war = effect(
        "war", 30, text="Rivals match the cut", then=[effect("exit", 50, text="One quits")]
    )
    first = pool_of(seat_reply(war), seat_reply(), seat_reply())
    slate = next_slate(slate_of(), first, "")
    picking = seat_reply(effect("war", 60))
    second = pool_of(
        *[voting({"H1.war": 60, "H1.exit": 20})] * 4, picking, slate=slate, before=first
    )
    war, follows = by_key(second)["H1.war"], by_key(second)["H1.exit"]
    assert (war.named_by, war.council_agreement, war.since, len(war.votes)) == (
        ["optimist"],
        1,
        1,
        5,
    )
    assert (war.probability, follows.probability) == (0.6, 0.12)
    assert own_votes(second, "optimist", statements(slate)) == {"H1.war": 0.6, "H1.exit": 0.2}


def test_what_is_not_put_to_a_vote_keeps_its_earlier_votes():
    first = pool_of(seat_reply(*(effect(f"e{n}", 90 - n, text=f"Effect {n}") for n in range(10))))
    slate = next_slate(slate_of(), first, "")
    second = pool_of(voting(dict.fromkeys(statements(slate), 10)), slate=slate, before=first)
    assert {e.effect_id: e.probability for e in second.effects if e.carried} == {
        f"e{n}": (90 - n) / 100 for n in range(5, 10)
    }
