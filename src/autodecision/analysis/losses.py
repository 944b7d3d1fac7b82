"""The lines of a run's summary that say what it went on without."""

from collections.abc import Iterable, Sequence

from autodecision.schemas.runs import LostStep, RunState

_MOST_NAMED = 5


def loss_lines(lost: Sequence[LostStep], members: Iterable[RunState]) -> list[str]:
    lines = [f"Went on without {_places(lost)}. {lost[0].reason}"] if lost else []
    losers = [member for member in members if member.course.lost]
    lines += [
        f"{member.name} went on without {_places(member.course.lost)}."
        for member in losers[:_MOST_NAMED]
    ]
    if len(losers) > _MOST_NAMED:
        lines.append(f"So did {len(losers) - _MOST_NAMED} more of its runs.")
    return lines


def _places(lost: Sequence[LostStep]) -> str:
    more = f" and {len(lost) - _MOST_NAMED} more" if len(lost) > _MOST_NAMED else ""
    return ", ".join(step.place for step in lost[:_MOST_NAMED]) + more
