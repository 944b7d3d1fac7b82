"""The documents of a request and its members. Each is read and held once."""

import asyncio
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from autodecision.decoding import system_path
from autodecision.errors import BadInput
from autodecision.schemas.documents import Document


@dataclass(frozen=True)
class Shelved:
    document: Document

    @cached_property
    def characters(self) -> int:
        return sum(len(passage.text) for passage in self.document.passages)

    @cached_property
    def stored(self) -> bytes:
        # Its passages hold the tables' text, and no step reads more.
        return self.document.model_dump_json(exclude={"tables"}).encode()


class Shelf:
    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._held: dict[str, Shelved] = {}

    def take(self, document: Document) -> Shelved:
        for note in document.notes:
            self._notify(f"{document.name}: {note}")
        return Shelved(document)

    async def read(self, paths: Sequence[Path]) -> list[Shelved]:
        """One run's documents, in order. The limits count those that were read before, too."""
        if not paths:
            return []
        from autodecision.documents.limits import MAX_DOCUMENTS, check_unpacked
        from autodecision.documents.reading import read_documents

        if len(paths) > MAX_DOCUMENTS:
            raise BadInput(f"{len(paths)} documents are over the limit of {MAX_DOCUMENTS}.")
        # Unlike `Path.resolve`, this leaves a loop of links for the reader to refuse.
        wanted = {os.path.realpath(system_path(path)): path for path in paths}
        if new := {place: path for place, path in wanted.items() if place not in self._held}:
            documents = await asyncio.to_thread(read_documents, list(new.values()))
            self._held |= zip(new, map(self.take, documents), strict=True)
        found = [self._held[place] for place in wanted]
        check_unpacked(sum(each.characters for each in found), "The text of the documents")
        return found
