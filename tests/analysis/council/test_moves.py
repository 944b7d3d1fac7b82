import pytest

from autodecision.analysis.contract import steered
from autodecision.analysis.council.judge import is_full, next_move, to_attack, what_remains
from autodecision.schemas.contract import Contract
from autodecision.schemas.loop.ending import Ending
from autodecision.schemas.loop.judge import Verdict
from autodecision.schemas.loop.picture import Iteration, Picture
from tests.support.council import pool_of, seat_reply, slate_of


def after(iteration, *findings):
    flags = {each: each in findings for each in ("converged", "settled")}
    return Verdict(iteration=iteration, unattacked=[], **flags)


@pytest.mark.parametrize(
    ("fields", "asked_for", "verdict", "move"),
    [
        ({}, None, after(1), "go-on"),
        ({}, None, after(2, "converged"), "converged"),
        ({}, None, after(2, "settled"), "offer-more"),
        ({}, None, after(4), "offer-more"),
        ({}, None, after(5), "last-iteration"),
        ({}, 1, after(1), "single-pass"),
        ({}, 4, after(2), "seek-approval"),
        ({}, 4, after(2, "converged"), "converged"),
        ({"effort": "minimal"}, None, after(1), "single-pass"),
        ({"effort": "minimal"}, 2, after(1), "go-on"),
        ({"effort": "thorough"}, None, after(2), "seek-approval"),
        ({"effort": "thorough"}, None, after(3), "offer-more"),
        ({"effort": "exhaustive"}, None, after(4), "seek-approval"),
        ({"stopping": "diminishing-returns"}, None, after(2, "settled"), "diminishing-returns"),
        ({"stopping": "diminishing-returns"}, None, after(4, "converged"), "seek-approval"),
        ({"stopping": "budget"}, None, after(4, "converged", "settled"), "seek-approval"),
        ({"stopping": "budget"}, None, after(5, "converged"), "converged"),
        ({"stopping": "budget"}, 2, after(2, "converged"), "converged"),
        ({"stopping": "user-anytime"}, None, after(1), "go-on"),
        ({"stopping": "user-anytime"}, 3, after(2, "converged"), "converged"),
    ],
)
def test_the_next_move(fields, asked_for, verdict, move):
    assert next_move(Contract(**fields), asked_for, verdict) == move


def test_wrapping_up_cuts_short_only_a_run_that_would_have_gone_on():
    contract = steered(Contract(), "wrap up")
    assert next_move(contract, None, after(1)) == "wrap-up"
    assert next_move(contract, None, after(2, "converged")) == "converged"


def test_the_first_iteration_is_full_and_so_is_one_after_a_failed_check():
    before = [None, after(1), after(2), after(2, "converged")]
    assert [is_full(each) for each in before] == [True, False, True, False]


def test_what_remains():
    picture = Picture([Iteration(slate_of(), pool_of(seat_reply()))])
    assert what_remains(picture, Ending(reason="declined", planned=3)) == []
    assert what_remains(picture, Ending(reason="wrap-up", planned=3)) == [
        "The peer review of the analyses",
        "The sensitivity analysis of the assumptions",
        "The adversary's attack on H1, H2",
        "Iterations 2 to 3, to check that the picture holds",
    ]


@pytest.mark.parametrize(
    ("ruled_out", "targets"),
    [
        ([], ["H1", "H2"]),
        (["H1"], ["H1", "H2"]),
        (["H1", "H2"], ["H1", "H2", "H3"]),
        (["H1", "H2", "H3"], ["H1", "H2"]),
    ],
)
def test_an_eliminated_option_is_attacked_if_no_other_is_allowed(ruled_out, targets):
    picture = Picture([Iteration(slate_of(), pool_of(seat_reply(), seat_reply()))])
    assert to_attack(picture, ruled_out) == targets
