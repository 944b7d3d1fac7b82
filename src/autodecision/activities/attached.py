"""Loads a run's documents, for steps that show them whole and not as facts."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from autodecision.schemas.documents import DOCUMENT, Document
from autodecision.schemas.runs import RunConfig
from autodecision.store.runs import RunFolder

_T = TypeVar("_T")
_LONG = 50_000


async def load_documents(folder: RunFolder, config: RunConfig) -> list[Document]:
    return [await folder.load(DOCUMENT.at(number=each.number)) for each in config.attachments]


async def in_thread_if_long(config: RunConfig, work: Callable[[], _T]) -> _T:
    """Runs work that grows with the documents, in a thread if they are long."""
    if sum(each.characters for each in config.attachments) > _LONG:
        return await asyncio.to_thread(work)
    return work()
