"""Finds the stored reply that counts for a call. Whether a reply was usable never changes.

To change a reply's schema, let it still read the old replies: with an alias, or a validator of
mode "before". A reply that was usable and no longer fits is an error, and is never asked for again.
"""

from collections.abc import Sequence

from autodecision.calls.format_1 import fitted_in_format_1
from autodecision.calls.reading import ReplyT, read_reply
from autodecision.errors import DamagedFile
from autodecision.schemas.brief.writer import WriterReply
from autodecision.schemas.look_ups import LookUpsReply
from autodecision.schemas.models import ModelReply
from autodecision.schemas.replies import Reply
from autodecision.schemas.steps import LEDGER_ENTRY, LedgerEntry
from autodecision.store.ledger import attempts_at
from autodecision.store.runs import RunFolder


class UnreadableReply(DamagedFile):
    """A reply was usable when it was stored, and does not fit its schema now."""

    def __init__(self, entry: LedgerEntry, complaint: str) -> None:
        self.path = LEDGER_ENTRY.at(call=entry.call, attempt=entry.attempt).path
        self.problem = (
            f"was usable when it was stored, and no longer fits its schema ({complaint})."
            " Restore the file if it was edited, or use the version of autodecision that"
            " config.json names"
        )
        super().__init__(f"The run's {self.path} {self.problem}.")


def name_if_it_fits(reply: ModelReply, schema: type[Reply] | None, *, or_look_ups: bool) -> str:
    """Returns what a new entry stores as `fitted`. An answer wins over look-ups beside it."""
    if schema and not isinstance(read_reply(reply, schema), str):
        return schema.__name__
    asked = read_reply(reply, LookUpsReply) if or_look_ups else ""
    return "" if isinstance(asked, str) or not asked.look_ups else LookUpsReply.__name__


def asks_for_look_ups(entry: LedgerEntry) -> bool:
    return entry.fitted == LookUpsReply.__name__


def schema_fitted(entry: LedgerEntry) -> str:
    """Names the schema that the entry's reply fitted when it was stored, or else returns ""."""
    if entry.reply is None:
        return ""
    return fitted_in_format_1(entry.call, entry.reply) if entry.fitted is None else entry.fitted


def reread(entry: LedgerEntry, schema: type[ReplyT]) -> ReplyT | None:
    """Returns the entry's reply, if it was usable. Raises `UnreadableReply` if it no longer is."""
    if entry.reply is None or not schema_fitted(entry):
        return None
    if not isinstance(reading := read_reply(entry.reply, schema), str):
        return reading
    # A writer also had to choose among its call's candidates, which format 1's shapes cannot say.
    by_old_writer = entry.fitted is None and issubclass(schema, WriterReply)
    if by_old_writer and not isinstance(read_reply(entry.reply, WriterReply), str):
        return None
    raise UnreadableReply(entry, reading)


def usable_reply(entries: Sequence[LedgerEntry], schema: type[ReplyT]) -> ReplyT | None:
    """Returns a call's first usable mended reply, or else its first usable reply."""
    for entry in sorted(entries, key=lambda entry: not entry.mends):
        if not asks_for_look_ups(entry) and (reply := reread(entry, schema)):
            return reply
    return None


async def stored_reply(folder: RunFolder, call: str, schema: type[ReplyT]) -> ReplyT | None:
    """Returns the reply that counts for a call, from the run's ledger."""
    return usable_reply(await attempts_at(folder, call), schema)
