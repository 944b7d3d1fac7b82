"""Lists and loads a run's documents."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from autodecision.schemas.documents import DOCUMENT, Attachment, Document
from autodecision.schemas.evidence import INHERITED_ATTACHMENTS
from autodecision.schemas.runs import RunConfig
from autodecision.store.runs import RunFolder

_T = TypeVar("_T")
_LONG = 50_000


async def all_attachments(folder: RunFolder, config: RunConfig) -> list[Attachment]:
    """Returns the inherited documents and then the run's own, so that tables keep their names."""
    inherited = await folder.find(INHERITED_ATTACHMENTS)
    return inherited.before(config.attachments) if inherited else config.attachments


async def load_documents(folder: RunFolder, config: RunConfig) -> list[Document]:
    return [await folder.load(DOCUMENT.at(number=each.number)) for each in config.attachments]


async def in_thread_if_long(config: RunConfig, work: Callable[[], _T]) -> _T:
    """Runs work that grows with the documents, in a thread if they are long."""
    if sum(each.characters for each in config.attachments) > _LONG:
        return await asyncio.to_thread(work)
    return work()
