"""The command that scores a model on the cases, against scripted replies."""

from datetime import UTC, datetime, timedelta

import pytest

from autodecision.providers.catalog import DEFAULT_MODEL
from autodecision.schemas.models import ModelReply, Usage
from autodecision.schemas.steps import LedgerEntry
from benchmarks.cases import main
from benchmarks.sequence import Shape, shape_of
from tests.support.cases import CASES


def entry(call, start, fitted="SeatReply"):
    return LedgerEntry(
        step=call,
        call=call,
        attempt=1,
        round=1,
        model="any",
        started=datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=start),
        seconds=1,
        max_tokens=1,
        reply=ModelReply(text="", stop="complete", usage=Usage()),
        fitted=fitted,
    )


def test_turns_and_repairs_are_counted_apart_from_the_calls_in_sequence():
    ledger = [
        *(entry("reconcile", 0, "LookUpsReply"), entry("reconcile", 2)),
        *(entry("seat-a", 4, ""), entry("seat-a", 6), entry("seat-b", 4.5)),
        entry("mend-model-1", 8),
        *(entry("decide--paper-mend", 10), entry("decide--paper-recheck-1", 12)),
    ]
    assert shape_of(ledger) == Shape(calls=4, in_sequence=3, look_up_turns=1, repairs=3, path=7)


@pytest.mark.parametrize(
    ("name", "points", "files", "constraints"),
    [("warehouse", 12, 5, 2), ("supplier", 11, 6, 3), ("pricing", 12, 6, 3)],
)
def test_a_case_is_read_whole(name, points, files, constraints):
    case, request = CASES[name], CASES[name].request()
    assert (len(case.points), len(request.context)) == (points, files)
    assert len(request.constraint) == constraints and "#" not in request.question


def test_nothing_is_spent_unasked(world):
    with pytest.raises(SystemExit, match="Add --yes"):
        main(["--model", DEFAULT_MODEL, "--home", str(world.home)])
    assert not world.server.calls and not (world.home / "runs").exists()


def test_a_paper_is_graded_point_by_point_and_no_run_sees_the_key(world, capsys):
    points = [
        {"point": n, "found": f"Of {n}.", "met": n not in "47"} for n in CASES["warehouse"].points
    ]
    whole = {"points": points, "recommends": "Renew.", "recommendation": "right"}
    replies = iter([whole | {"points": points[1:]}, whole])
    world.server.on("GradeReply", lambda _: next(replies))
    words = ["--model", DEFAULT_MODEL, "--case", "warehouse", "--quick", "--yes"]

    with pytest.raises(SystemExit) as ended:
        main([*words, "--home", str(world.home)])

    printed = capsys.readouterr().out
    assert ended.value.code == 1 and "MISSED score, 10 of 12: 83%" in printed
    assert "met    the recommendation is right: Renew." in printed
    assert "missed 4, Leverage on buying: Of 4." in printed and "--dry-run said $" in printed
    ran = [call for call in world.server.calls if call.title != "GradeReply"]
    assert (
        f"tokens: {1000 * len(ran):,} in, of which 0 cached, and {200 * len(ran):,} out" in printed
    )
    assert not any("Answer key" in call.prompt for call in ran)
    assert world.read("warehouse", "DECISION-PAPER.md").strip() in world.server.calls[-1].prompt
