"""Whether convergence and HIGH can be had by chance. All replies are scripted or random."""

import random
from dataclasses import replace

from autodecision.analysis.brief.assembly import draft_brief
from autodecision.analysis.council.hypotheses import next_slate
from autodecision.analysis.council.judge import judge
from autodecision.analysis.council.seats import statements
from autodecision.calls.wire_schema import wire_schema
from autodecision.schemas.loop.picture import Iteration, Picture
from autodecision.schemas.loop.replies import SeatReply, VotingSeatReply
from autodecision.schemas.loop.scrutiny import Adversary, AssumptionTest, Critique, Sensitivity
from autodecision.schemas.model_results import ModelResult
from autodecision.schemas.runs import Thresholds
from tests.support.briefs import sample_dossier
from tests.support.council import effect, pool_of, seat_reply, slate_of, voting
from tests.support.random_replies import random_value

SEEDS = range(200)
SLATE = slate_of()
LISTED = [(h.hypothesis_id, e.effect_id) for h in SLATE.hypotheses for e in h.expected_effects]
ODDS = dict(zip(LISTED, (75, 85, 80, 30), strict=True))
HARMLESS = AssumptionTest(
    assumption_id="price_sensitivity",
    sensitivity="LOW",
    fragility="LOW",
    boundary="",
    leader_if_false=None,
    flips_leader=False,
)
DOSSIER = replace(sample_dossier(numbers=False), decision_model=ModelResult(status="declined"))


def two_iterations(first, second, critique=None):
    """`first` and `second` give a seat's reply from its number and the slate."""
    pool = pool_of(*(first(n, SLATE) for n in range(5)), critique=critique)
    slate = next_slate(SLATE, pool, "")
    later = pool_of(*(second(n, slate) for n in range(5)), slate=slate, before=pool)
    # Nothing but the seats' replies stands between these runs and HIGH.
    scrutiny = {
        "adversary": Adversary(attacked=list(SLATE.by_id)),
        "sensitivity": Sensitivity(assumptions=[HARMLESS]),
    }
    iterations = [Iteration(SLATE, pool, **scrutiny), Iteration(slate, later)]
    score = judge(Picture(iterations), Thresholds())
    picture = Picture([iterations[0], replace(iterations[1], score=score)])
    return score, draft_brief(replace(DOSSIER, picture=picture)).confidence.cap


def listing(odds):
    return seat_reply(*(effect(name, chance, on=on) for (on, name), chance in odds.items()))


def assert_seldom_converge_and_never_get_high(outcomes):
    assert sum(score.converged for score, _ in outcomes) <= 0.05 * len(SEEDS)
    assert "HIGH" not in {cap for _, cap in outcomes}


def test_replies_that_are_random_throughout():
    def run(rng):
        def reply(_, slate):
            choices = {
                "hypothesis": list(slate.by_id),
                "statement": statements(slate),
                "effect": ["NEW", *(name for _, name in LISTED)],
                "assumption": ["price_sensitivity", "NEW-1"],
            }
            schema = wire_schema(
                VotingSeatReply if slate.iteration > 1 else SeatReply, choices, tight=False
            )
            ranking = rng.sample(list(slate.by_id), len(slate.by_id))
            return random_value(schema, rng, 0, (1, 4)) | {"ranking": ranking, "proposals": []}

        return two_iterations(reply, reply)

    assert_seldom_converge_and_never_get_high([run(random.Random(seed)) for seed in SEEDS])


def test_random_probabilities_under_a_unanimous_and_steady_ranking():
    def run(rng):
        return two_iterations(
            lambda *_: listing({each: rng.randint(0, 100) for each in LISTED}),
            lambda _, slate: voting({key: rng.randint(0, 100) for key in statements(slate)}),
        )

    assert_seldom_converge_and_never_get_high([run(random.Random(seed)) for seed in SEEDS])


def test_a_reversal_of_every_probability_does_not_converge():
    reversal = {f"{on}.{name}": 100 - chance for (on, name), chance in ODDS.items()}
    score, cap = two_iterations(lambda *_: listing(ODDS), lambda *_: voting(reversal))
    assert (score.converged, score.same_leader, cap) == (False, True, "MEDIUM")


def test_steady_conclusions_in_other_words_converge_and_get_high():
    def run(rng):
        def near(chance):
            return chance + rng.randint(-5, 5)

        def first(n, _):
            own = effect(
                f"war_{n}", near(40), text=f"Rivals answer, in wording {n}", direction="bad"
            )
            usual = listing({each: near(chance) for each, chance in ODDS.items()})
            return seat_reply(*usual["effects"], own)

        def second(n, slate):
            odds = {f"{on}.{name}": chance for (on, name), chance in ODDS.items()} | {
                "H1.war_0": 40
            }
            assert set(statements(slate)) == set(odds)
            again = effect(
                f"again_{n}", near(40), text=f"They respond, in wording {n}", assumptions=["NEW-1"]
            )
            side = [{"assumption_id": f"side_{n}", "text": f"Side assumption {n}"}]
            votes = {key: near(chance) for key, chance in odds.items()}
            return voting(votes, again, new_assumptions=side, reasoning=f"Put another way {n}")

        return two_iterations(
            first, second, Critique(same_effects=[[f"H1.war_{n}" for n in range(5)]])
        )

    outcomes = [run(random.Random(seed)) for seed in range(20)]
    assert {(score.converged, cap) for score, cap in outcomes} == {(True, "HIGH")}
