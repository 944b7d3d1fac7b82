"""Sums up the tribunal's log."""

from collections import Counter
from collections.abc import Sequence

from autodecision.schemas.tribunal import TribunalLog, TribunalLogEntry


def summed_up(
    entries: Sequence[TribunalLogEntry], limit: int | None, *, wrong: bool
) -> TribunalLog:
    """Counts all entries, and lists the newest; with `wrong`, only those marked so."""
    decided = [each for each in entries if each.settled_by_seats]
    deferred = [each for each in entries if not each.settled_by_seats]
    listed = [each for each in entries if each.wrong or not wrong]
    return TribunalLog(
        questions=len(entries),
        yes=sum(each.verdict == "yes" for each in decided),
        no=sum(each.verdict == "no" for each in decided),
        binding=sum(each.binding for each in decided),
        wrong=sum(bool(each.wrong) for each in decided),
        wrong_and_binding=sum(bool(each.wrong) and each.binding for each in decided),
        deferred=dict(Counter(map(_cause, deferred)).most_common()),
        answered=sum(each.verdict != "defer" for each in deferred),
        entries=sorted(listed, key=lambda each: (each.asked, each.id), reverse=True)[:limit],
    )


def _cause(entry: TribunalLogEntry) -> str:
    seats = entry.seats
    causes = {
        "the tribunal was off": entry.mode == "off",
        "irreversible or costly": entry.high_blast
        or entry.irreversible
        or any(each.irreversible for each in seats),
        "hidden instructions": entry.injection or any(each.injection for each in seats),
        "refers to something unseen": entry.refers_elsewhere,
        "could not be heard": not seats or any(each.vote is None for each in seats),
        "a matter of taste": any(each.taste for each in seats),
    }
    return next((cause for cause, applies in causes.items() if applies), "the seats were not sure")
