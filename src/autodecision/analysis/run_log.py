"""Builds a run's log from its state, its ledger and its notes."""

from collections.abc import Iterable

from autodecision.schemas.runs import RunState
from autodecision.schemas.steps import LedgerEntry, LogLine, StepNote


def run_log(
    state: RunState, entries: Iterable[LedgerEntry], notes: Iterable[StepNote]
) -> list[LogLine]:
    lines = [
        LogLine(at=state.created, step="run", message=f"Started as {state.protocol}"),
        *map(_call, entries),
        *(LogLine(at=n.at, level="warning", step=n.step, message=n.message) for n in notes),
        *(
            LogLine(at=each.at, step=each.gate_id, message=f"{each.by} chose: {each.label}")
            for each in state.course.decisions
        ),
    ]
    lines.sort(key=lambda line: line.at)
    if state.status != "running":
        reason = state.gate.question if state.gate else state.error or f"Spent {state.spent}"
        lines.append(
            LogLine(
                at=state.updated,
                level="error" if state.status == "failed" else "info",
                step="run",
                message=f"{state.status.capitalize()}. {reason}",
            )
        )
    return lines


def _call(entry: LedgerEntry) -> LogLine:
    head = f"{entry.model}, attempt {entry.attempt}, {entry.seconds:.1f} s"
    if entry.reply is None:
        message = f"{head}: {entry.error}"
        if entry.failure in ("broken", "unanswered"):
            message += f" It counts at its worst case, {entry.cost}."
    else:
        usage = entry.reply.usage
        tokens = f"{usage.tokens - usage.output_tokens:,} tokens in, {usage.output_tokens:,} out"
        message = f"{head}: {entry.reply.stop}, {tokens}, {entry.cost}"
    fine = entry.reply is not None and entry.reply.stop in ("complete", "paused")
    return LogLine(
        at=entry.started, level="info" if fine else "warning", step=entry.call, message=message
    )
