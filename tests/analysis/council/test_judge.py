import pytest

from autodecision.analysis.council.hypotheses import next_slate
from autodecision.analysis.council.judge import judge
from autodecision.schemas.loop.effects import SeatRanking
from autodecision.schemas.loop.hypotheses import Assumption
from autodecision.schemas.loop.picture import Iteration, Picture
from autodecision.schemas.loop.scrutiny import Critique, Opposition, PeerReview
from autodecision.schemas.runs import Thresholds
from tests.support.council import PRICE_SENSITIVITY, effect, pool_of, seat_reply, slate_of

BELIEFS = [Assumption(assumption_id=f"a{n}", text=f"Belief {n}") for n in range(10)]


def score(first, second, *, before=None, now=None, **thresholds):
    """Two iterations, in each of which three seats give the same reply."""
    slate = slate_of()
    slate = slate.model_copy(update={"assumptions": [*slate.assumptions, *BELIEFS]})
    pool = pool_of(*[first] * 3, slate=slate)
    later = next_slate(slate, pool, "")
    iterations = [
        Iteration(slate, pool, **before or {}),
        Iteration(later, pool_of(*[second] * 3, slate=later), **now or {}),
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


def test_the_effects_delta_is_of_first_order_effects_and_is_only_reported():
    child = effect("cuts", text="Jobs are cut")
    found = score(seat_reply(), seat_reply(effect("thinner_margin", then=[child])))
    assert (found.effects_delta, found.converged, len(found.warnings)) == (4, True, 1)


def test_the_effective_delta_is_a_hard_cap():
    replies = seat_reply(), seat_reply(effect("thinner_margin"))
    assert score(*replies, effective_delta=4).converged
    assert score(*replies, effective_delta=3).state == "not-converged"


@pytest.mark.parametrize(
    ("kept", "state"), [(9, "converged"), (8, "trending"), (7, "not-converged")]
)
def test_stability_must_be_over_its_threshold(kept, state):
    found = score(citing(10), citing(kept))
    assert (found.assumption_stability, found.state) == (kept / 10, state)
    assert found.converged is (state == "converged")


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
    assert (found.contradictions, found.converged) == (now, passes)


def test_code_checks_each_nomination():
    lone = effect("lone", text="Only one seat sees it", direction="bad")
    other = effect("slow_decline", on="H3", direction="bad")
    both = seat_reply(*opposing(1)["effects"], other)
    pool = pool_of(both, both, seat_reply(lone))
    pairs = ["H1.bad_0", "H1.bad_0", "H1.thinner_margin", "H3.slow_decline", "H1.lone", "H1.gone"]
    found = judge(Picture([Iteration(slate_of(), pool, **nominating(*pairs))]), Thresholds())
    assert [pair.second for pair in found.contradicting] == ["H1.bad_0"]


def test_ranking_flips_only_warn():
    def reviewed(order):
        cast = SeatRanking(given=list(order), spoiled=False)
        return {"review": PeerReview(letters={}, ballot=cast, ranking=list(order))}

    found = score(seat_reply(), seat_reply(), before=reviewed("abc"), now=reviewed("cba"))
    assert (found.ranking_flips, found.converged, len(found.warnings)) == (3, True, 1)
