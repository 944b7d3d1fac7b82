"""Turns the state of one of a batch's runs into its row."""

from autodecision.schemas.batch import RowStatus
from autodecision.schemas.runs import RunState


def row_status(state: RunState) -> tuple[RowStatus, str]:
    """Returns a row's status, with its recommendation, its error or its unanswered question."""
    last = state.course.decisions[-1] if state.course.decisions else None
    if state.status == "cancelled" and last and last.decider == "timeout":
        return "needs a person", last.question
    advice = " ".join(line for line in state.summary if line.startswith("Recommendation:"))
    return state.status, state.error or advice
