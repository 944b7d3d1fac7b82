from dataclasses import replace

import pytest

from autodecision.analysis.council.hypotheses import next_slate
from autodecision.analysis.council.judge import judge, verdict
from autodecision.schemas.loop.effects import SeatRanking
from autodecision.schemas.loop.hypotheses import Assumption
from autodecision.schemas.loop.judge import OptionValue
from autodecision.schemas.loop.picture import Iteration, Picture
from autodecision.schemas.loop.scrutiny import Critique, Opposition, PeerReview
from autodecision.schemas.runs import Thresholds
from autodecision.workflows.loop import iteration_gate
from tests.support.council import PRICE_SENSITIVITY, effect, pool_of, seat_reply, slate_of, voting

BELIEFS = [Assumption(assumption_id=f"a{n}", text=f"Belief {n}") for n in range(10)]


def score(first, second, *, before=None, now=None, **thresholds):
    """Two iterations, in each of which three seats give the same reply."""
    slate = slate_of()
    slate = slate.model_copy(update={"assumptions": [*slate.assumptions, *BELIEFS]})
    pool = pool_of(*[first] * 3, slate=slate)
    later = next_slate(slate, pool, "")
    iterations = [
        Iteration(slate, pool, **before or {}),
        Iteration(later, pool_of(*[second] * 3, slate=later, before=pool), **now or {}),
    ]
    return judge(Picture(iterations), Thresholds(**thresholds))


def citing(count):
    return seat_reply(effect("more_signups", assumptions=[f"a{n}" for n in range(count)]))


def test_the_first_iteration_has_no_check():
    found = judge(Picture([Iteration(slate_of(), pool_of(seat_reply()))]), Thresholds())
    assert (found.state, found.converged, found.effects_delta) == ("baseline", False, None)


def test_an_unchanged_map_has_converged():
    found = score(seat_reply(), seat_reply())
    assert (found.converged, found.same_leader, found.effects_delta) == (True, True, 0)
    assert (found.assumption_stability, found.ranking_flips) == (1, None)


@pytest.mark.parametrize(("old", "new", "delta"), [(30, 40, 0), (80, 70, 0), (30, 41, 1)])
def test_exactly_a_tenth_is_no_move(old, new, delta):
    replies = (seat_reply(effect("more_signups", each)) for each in (old, new))
    assert score(*replies).effects_delta == delta


def test_new_effects_are_reported_and_only_their_cap_blocks():
    child = effect("cuts", text="Jobs are cut")
    replies = (
        seat_reply(),
        seat_reply(*seat_reply()["effects"], effect("thinner_margin", then=[child])),
    )
    assert score(*replies, effective_delta=1).effects_delta == 1
    assert score(*replies, effective_delta=1).converged
    assert score(*replies, effective_delta=0).state == "not-converged"


@pytest.mark.parametrize(
    ("kept", "state"), [(9, "converged"), (8, "trending"), (7, "not-converged")]
)
def test_stability_must_be_over_its_threshold(kept, state):
    doubts = voting({"H1.more_signups": 60}, doubted_assumptions=[f"a{n}" for n in range(kept, 10)])
    for second in (citing(kept), doubts):
        found = score(citing(10), second)
        assert (found.assumption_stability, found.state) == (kept / 10, state)


def test_a_new_leader_has_not_converged():
    found = score(seat_reply(), seat_reply(ranking=["H2", "H1", "H3"]))
    assert (found.converged, found.failures) == (False, ["The lead passed from H1 to H2"])


def test_one_large_move_blocks_only_under_the_two_best_hypotheses():
    steady = {"H1.more_signups": 60, "H2.learning": 80, "H3.slow_decline": 50}
    assert score(seat_reply(), voting(steady | {"H3.slow_decline": 75})).converged
    found = score(seat_reply(), voting(steady | {"H1.more_signups": 35}))
    assert found.failures == ["One main effect of H1 moved by more than 20 points"]
    assert [(m.effect, m.before, m.now) for m in found.moving] == [("H1.more_signups", 0.6, 0.35)]


@pytest.mark.parametrize(
    ("first", "second", "failure"),
    [(105, 50, ""), (150, 50, "value of H1 still moves"), (100, 101, "prefers another option")],
)
def test_the_models_values_must_hold_still(first, second, failure):
    def values(one, other):
        pairs = {"H1": one, "H2": other}.items()
        return {k: OptionValue(expected=v, width=80, best=v == max(one, other)) for k, v in pairs}

    slate, pool = slate_of(), pool_of(*[seat_reply()] * 3)
    before = Iteration(slate, pool)
    before = replace(before, score=judge(Picture([before]), Thresholds(), values=values(100, 50)))
    found = judge(
        Picture([before, Iteration(slate, pool)]), Thresholds(), values=values(first, second)
    )
    assert found.converged is (not failure) and failure in " ".join(found.failures)


def test_renaming_is_not_change():
    renamed = effect("signup_growth", text="Sign-ups rise", assumptions=["NEW-1"])
    found = score(
        seat_reply(effect("more_signups")),
        seat_reply(renamed, assumes=[("price_sensitive", PRICE_SENSITIVITY)]),
    )
    assert (found.assumption_stability, found.effects_delta) == (1, 0)


def test_a_new_hypothesis_counts_against_neither_stability_nor_the_cap():
    usual = effect("more_signups")
    of_the_new = effect("upsell", on="H4", text="Free users upgrade", assumptions=["a1", "a2"])
    found = score(seat_reply(usual, proposes=["Go freemium"]), seat_reply(usual, of_the_new))
    assert (found.effects_delta, found.effective_delta, found.assumption_stability) == (1, 0, 1)


def opposing(count):
    bad = [effect(f"bad_{n}", text=f"Loss {n}", direction="bad") for n in range(count)]
    return seat_reply(effect("more_signups"), effect("thinner_margin"), *bad)


def nominating(*others):
    pairs = [Opposition(first="H1.more_signups", second=other) for other in others]
    return {"critique": Critique(oppositions=pairs)}


@pytest.mark.parametrize(("was", "now", "passes"), [(1, 1, True), (2, 2, False), (3, 2, True)])
def test_contradictions_pass_if_at_most_one_or_fewer_than_before(was, now, passes):
    nominated = nominating("H1.bad_0", "H1.bad_1", "H1.bad_2")
    found = score(opposing(was), opposing(now), before=nominated)
    blocked = any("contradictions" in each for each in found.failures)
    assert (found.contradictions, blocked) == (now, not passes)


def test_code_checks_each_nomination():
    lone = effect("lone", text="Only one seat sees it", direction="bad")
    other = effect("slow_decline", on="H3", direction="bad")
    both = seat_reply(*opposing(1)["effects"], other)
    pool = pool_of(both, both, seat_reply(lone))
    pairs = ["H1.bad_0", "H1.bad_0", "H1.thinner_margin", "H3.slow_decline", "H1.lone", "H1.gone"]
    found = judge(Picture([Iteration(slate_of(), pool, **nominating(*pairs))]), Thresholds())
    assert [pair.second for pair in found.contradicting] == ["H1.bad_0"]


@pytest.mark.parametrize(("chance", "count"), [(25, 0), (40, 0), (45, 1)])
def test_outcomes_that_exclude_each_other_contradict_only_above_one_in_all(chance, count):
    lost = effect("lost", chance, text="The bid is lost", direction="bad")
    pool = pool_of(*[seat_reply(effect("more_signups", 60), lost)] * 3)
    picture = Picture([Iteration(slate_of(), pool, **nominating("H1.lost"))])
    assert judge(picture, Thresholds()).contradictions == count


@pytest.mark.parametrize(("needed_by", "stability"), [("H3", 1), ("H1", 0.5)])
def test_doubting_what_only_a_rejected_option_needed_is_no_instability(needed_by, stability):
    def reply(*cited):
        hope = effect("waiver", on=needed_by, text="A waiver comes", assumptions=list(cited))
        return seat_reply(effect("more_signups"), hope, assumes=[("bank", "The bank agrees")])

    assert score(reply("NEW-1"), reply()).assumption_stability == stability


def test_ranking_flips_only_warn():
    def reviewed(order):
        cast = SeatRanking(given=list(order), spoiled=False)
        return {"review": PeerReview(letters={}, ballot=cast, ranking=list(order))}

    found = score(seat_reply(), seat_reply(), before=reviewed("abc"), now=reviewed("cba"))
    assert (found.ranking_flips, found.converged, len(found.warnings)) == (3, True, 1)


def test_the_lead_is_judged_among_the_hypotheses_that_are_not_ruled_out():
    def judged(*rankings, out):
        slate, iterations = slate_of(), []
        for ranking in rankings:
            before = iterations[-1].pool if iterations else None
            slate = next_slate(slate, before, "") if before else slate
            pool = pool_of(*[seat_reply(ranking=ranking)] * 3, slate=slate, before=before)
            found = judge(
                Picture([*iterations, Iteration(slate, pool)]), Thresholds(), ruled_out=out
            )
            iterations.append(Iteration(slate, pool, score=found))
        gate = iteration_gate(
            verdict(Picture(iterations), found, Thresholds(), out), "", planned=True
        )
        return found, gate.question

    first, swapped = ["H1", "H2", "H3"], ["H1", "H3", "H2"]
    found, asked = judged(first, swapped, out=["H1"])
    assert (found.converged, found.failures) == (False, ["The lead passed from H2 to H3"])
    assert "H3 leads, with H1 ruled out." in asked
    found, asked = judged(first, first, out=["H3"])
    assert found.converged and "H1 leads." in asked
    assert "Every hypothesis breaks a hard constraint." in judged(first, first, out=first)[1]
