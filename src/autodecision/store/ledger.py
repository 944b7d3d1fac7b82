"""The call ledger: every request that a run made, keyed by its place and not by its text."""

from autodecision.errors import DamagedFile
from autodecision.schemas.base import File
from autodecision.schemas.deletion import DELETED_MEMBER
from autodecision.schemas.models import Spend
from autodecision.schemas.runs import ResumeState
from autodecision.schemas.steps import LEDGER_ENTRY, SENT_CALL, LedgerEntry, SentCall, place_of
from autodecision.store.runs import MEMBERS, RunFolder, member_states

_ENTRIES, _MARKS = "calls", "sent"


async def attempts_at(folder: RunFolder, call: str, after: int = 0) -> list[LedgerEntry]:
    """Returns a call's entries in order, but for the first `after`."""
    entries: list[LedgerEntry] = []
    while entry := await folder.find(LEDGER_ENTRY.at(call=call, attempt=after + len(entries) + 1)):
        entries.append(entry)
    return entries


async def cost_of(folder: RunFolder, call: str) -> Spend:
    """Returns what one call has cost, without listing the ledger. A mark counts at its worst."""
    entries = await attempts_at(folder, call)
    sent = await folder.find(SENT_CALL.at(call=call, attempt=len(entries) + 1))
    # A mark is removed only after its entry is stored, so one of the two is seen.
    entries += await attempts_at(folder, call, len(entries)) or ([sent.entry] if sent else [])
    return sum((entry.cost for entry in entries), Spend())


async def calls_of(folder: RunFolder, step: str) -> list[str]:
    """Lists the calls that a step has stored or marked."""
    files = [*await folder.paths(_MARKS), *await folder.paths(_ENTRIES)]
    calls = {path.partition("/")[2].rsplit(".", 2)[0] for path in files}
    return sorted(call for call in calls if call == step or call.startswith(f"{step}--"))


def mark_of(sent: SentCall) -> File[SentCall]:
    return SENT_CALL.at(call=sent.entry.call, attempt=sent.entry.attempt)


async def is_taken(folder: RunFolder, entry: LedgerEntry) -> bool:
    """Says if another try of the step has stored an entry with this number."""
    return await folder.find(LEDGER_ENTRY.at(call=entry.call, attempt=entry.attempt)) is not None


async def append(folder: RunFolder, entry: LedgerEntry) -> None:
    """Stores an entry once, under its own number or else the next free one."""
    while not await folder.create(
        file := LEDGER_ENTRY.at(call=entry.call, attempt=entry.attempt), entry
    ):
        if (there := await folder.load(file)).started == entry.started:
            if there.reply or not entry.reply:
                return
            # Its worker was given up for dead, and the call has been counted at its worst.
            entry = entry.model_copy(update={"cost": Spend()})
        entry = entry.model_copy(update={"attempt": entry.attempt + 1})


async def all_entries(folder: RunFolder) -> list[LedgerEntry]:
    """Returns every attempt that was sent. One with no stored outcome counts at its worst."""
    # Marks first, since each is removed only after its entry is stored.
    marks = [await folder.find(File(path, SentCall)) for path in await folder.paths(_MARKS)]
    entries = [await folder.load(File(path, LedgerEntry)) for path in await folder.paths(_ENTRIES)]
    stored = {(entry.call, entry.started) for entry in entries}
    marked = (sent.entry for sent in marks if sent)
    entries += [entry for entry in marked if (entry.call, entry.started) not in stored]
    return sorted(entries, key=lambda entry: entry.started)


async def paid_by_member(folder: RunFolder) -> dict[str, Spend]:
    """Returns what each member run has cost, by the place of its step."""
    paid = {}
    for key in await folder.store.children(folder.key(MEMBERS)):
        if deleted := await folder.find(DELETED_MEMBER.at(key=key)):
            paid[place_of("member", key=key)] = deleted.spent
    for key, state in (await member_states(folder)).items():
        spent = state.spent
        if state.status not in ("done", "unresolved"):  # Its state may be older than its calls.
            spent = await spent_in_all(RunFolder(folder.store, state.name), spent)
        paid[place_of("member", key=key)] = spent
    return paid


async def paid_by_step(folder: RunFolder) -> dict[str, Spend]:
    """Returns all that the run has paid, by the place of the step that was charged."""
    paid = await paid_by_member(folder)
    for entry in await all_entries(folder):
        paid[entry.step] = paid.get(entry.step, Spend()) + entry.cost
    return paid


async def spent_in_all(folder: RunFolder, reported: Spend) -> Spend:
    """Returns the cost of a run that ended early, whose last steps may have reported nothing."""
    try:
        in_ledger = sum((await paid_by_step(folder)).values(), Spend())
    except DamagedFile:
        return reported
    return reported if reported.covers(in_ledger) else in_ledger


async def resumed(folder: RunFolder, state: ResumeState) -> ResumeState:
    """Adds all that was paid to the state from which a workflow starts again."""
    return state.model_copy(update={"paid": await paid_by_step(folder)})
