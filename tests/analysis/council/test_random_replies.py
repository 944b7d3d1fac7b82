import random

from hypothesis import given
from hypothesis import strategies as st

from autodecision.analysis.council.hypotheses import first_slate, next_slate
from autodecision.analysis.council.judge import insights, judge
from autodecision.analysis.council.scrutiny import attack, critique, key_assumptions, sensitivity
from autodecision.analysis.council.seats import statements
from autodecision.analysis.council.summary import summary
from autodecision.calls.wire_schema import wire_schema
from autodecision.schemas.loop import replies
from autodecision.schemas.loop.picture import Iteration, Picture
from autodecision.schemas.runs import Thresholds
from tests.support.council import pool_of
from tests.support.random_replies import random_value


@given(st.integers(0, 10**6))
def test_any_replies_that_fit_their_schemas_carry_through_three_iterations(seed):
    rng = random.Random(seed)

    def reply(kind, **choices):
        return kind(**random_value(wire_schema(kind, choices, tight=False), rng, 0.6, (0, 3)))

    planned = reply(replies.HypothesesReply, source=["G1"], option=["NEW", "OPTION-1"])
    slate, iterations = first_slate(planned, ["Sell up"], ["G1"]), []
    assert slate.hypotheses[0].title == "Sell up"
    assert (slate.hypotheses[-1].origin == "doing-nothing") == bool(planned.doing_nothing)
    assert len(slate.hypotheses) <= 5
    for _ in range(3):
        offered = {
            "hypothesis": list(slate.by_id),
            "effect": ["NEW", *(e.effect_id for h in slate.hypotheses for e in h.expected_effects)],
            "assumption": ["NEW-1", *(each.assumption_id for each in slate.assumptions)],
        }
        offered |= {"statement": statements(slate), "source": ["G1"], "input": []}
        kind = replies.VotingSeatReply if offered["statement"] else replies.SeatReply
        seats = [reply(kind, **offered).model_dump() for _ in range(3)]
        before = Picture(iterations).pool
        pool = pool_of(*seats, slate=slate, before=before)
        offered |= {"effect": [each.key for each in pool.effects], "letter": ["A"]}
        found = {
            "critique": critique(reply(replies.CritiqueReply, **offered), pool, ["G1"]),
            "adversary": attack(reply(replies.AdversaryReply, **offered), pool.standing),
            "sensitivity": sensitivity(reply(replies.SensitivityReply, **offered), pool),
        }
        pool = pool_of(*seats, slate=slate, before=before, critique=found["critique"])
        for each in pool.effects:
            causes = [c.probability for c in pool.effects if each.effect_id in c.children]
            assert set(each.given_cause) != set(each.votes) or each.probability <= max(causes)
        iterations.append(Iteration(slate, pool, **found))
        picture = Picture(list(iterations))
        score = judge(picture, Thresholds())
        assert score.leaders and 0 <= (score.assumption_stability or 0) <= 1
        scenarios = [each.scenario_id for each in picture.adversary.scenarios]
        assert len(set(scenarios)) == len(scenarios)
        ranked = {each.assumption.assumption_id for each in key_assumptions(picture)}
        assert all(
            set(each.effect.assumptions) <= ranked for each in insights(picture, Thresholds())
        )
        slate = next_slate(slate, pool, summary(picture, 500))
