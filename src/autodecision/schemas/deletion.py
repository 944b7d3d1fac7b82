"""Deleting a run."""

from autodecision.schemas.base import File, Record, Stored
from autodecision.schemas.models import Spend
from autodecision.schemas.rights import HOME_OWNER


class Deletion(Record):
    """What `delete` erases and what it cannot reach. It is shown first, and returned afterwards."""

    run: str
    question: str = ""
    with_runs: list[str] = []
    """Erased with it: the runs that it started, and readings of its outcome."""
    batches: list[str] = []
    """The batches that lose a row."""
    held_by: list[str] = []
    """Other runs that hold some of its text, and stay."""
    not_reached: list[str] = []
    """Copies outside the store, each in a sentence."""
    deleted: bool = False


class Tombstone(Stored):
    """Lies in a folder while it is being erased, so that deleting again can finish the work."""

    deletion: Deletion
    owner: str = HOME_OWNER
    question: str
    spent: Spend = Spend()


class DeletedMember(Stored):
    """All that a batch keeps of a deleted row: what it took from the budget."""

    spent: Spend


TOMBSTONE = File("deleting.json", Tombstone)
DELETED_MEMBER = File("members/{key}/deleted.json", DeletedMember)
