"""`Design`, which a protocol's `design` returns, and the cache of the documents that it read."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from autodecision.decoding import system_path
from autodecision.errors import BadInput
from autodecision.protocols.earlier_runs import Privacy
from autodecision.schemas.base import Record
from autodecision.schemas.documents import DOCUMENT, TABLE_ROWS, TABLES, Document, SqlTables
from autodecision.schemas.requests import USUAL_TURNS, PlannedPhase, Request
from autodecision.schemas.runs import ModelAssignment, Role, RunConfig


@dataclass(frozen=True)
class Design:
    """A protocol's plan for one run, from which `prepare` makes the run's configuration."""

    question: str
    terms: Record
    """The workflow's own argument. It enters the history, so long text goes in `files`."""
    phases: Callable[[RunConfig], Sequence[PlannedPhase]]
    config: Mapping[str, Any] = field(default_factory=dict)
    """Further fields of `RunConfig`, such as personas, or a `casting` that is already chosen."""
    policy: Mapping[str, Any] = field(default_factory=dict)
    documents: Sequence[Document] = ()
    """Attached before those of `--context`."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Written into the run's folder before it starts."""
    models: Sequence[str] = ()
    """Takes the place of the request's models."""
    only_role: Role | None = None
    """The one role that the run calls. It gets no other model, and needs no other key."""
    inherited: Privacy = field(default_factory=Privacy)
    """Of the runs that this one builds on."""
    builds_on: Sequence[RunConfig] = ()
    """Runs whose endpoints this one keeps, unless its request names a model."""
    private_runs: Sequence[str] = ()
    """Runs that this one builds on, and that only local models may see."""
    searches: bool = True
    recalls: bool = False
    """It gathers its facts anew, so earlier decisions can be among them."""
    name: str | None = None
    """The stem of the name that is made up, where the question would give a poor one."""
    members: Mapping[str, Request] = field(default_factory=dict)
    """Runs that this one starts under its own budget, by the seat of their `MEMBER` step."""
    member_config: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Fields of a member's `RunConfig` that its request cannot set."""
    member_policy: Mapping[str, Any] = field(default_factory=dict)
    """Fields of every member's `Policy`."""
    for_models: Callable[[ModelAssignment], "Design"] | None = None
    """The final design, where that depends on the models."""
    document_cache: "DocumentCache | None" = None
    """Holds the documents that were read for the design."""
    on_start: Callable[[RunConfig], Awaitable[None]] | None = None
    """Called once the run has its name, by the client that starts it."""


@dataclass(frozen=True)
class CachedDocument:
    document: Document

    @cached_property
    def characters(self) -> int:
        return sum(len(passage.text) for passage in self.document.passages)

    @cached_property
    def stored(self) -> bytes:
        return self.document.model_dump_json(exclude={"tables"}).encode()

    @cached_property
    def stored_tables(self) -> bytes:
        return SqlTables(tables=self.document.sql_tables).model_dump_json().encode()

    def files(self, number: int) -> dict[str, bytes]:
        """Returns what a run stores of its attachment with this number, by path."""
        files = {DOCUMENT.at(number=number).path: self.stored}
        if self.document.sql_tables:
            files[TABLES.at(number=number).path] = self.stored_tables
        for at, table in enumerate(self.document.sql_tables, start=1):
            if table.is_long:
                files[TABLE_ROWS.at(number=number, table=at).path] = table.parquet
        return files


class DocumentCache:
    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._held: dict[str, CachedDocument] = {}

    def take(self, document: Document) -> CachedDocument:
        for note in document.notes:
            self._notify(f"{document.name}: {note}")
        return CachedDocument(document)

    async def read(self, paths: Sequence[Path]) -> list[CachedDocument]:
        """Reads one run's documents, in order. The limits count those from the cache too."""
        if not paths:
            return []
        from autodecision.documents.limits import MAX_DOCUMENTS, check_unpacked
        from autodecision.documents.reading import read_documents

        if len(paths) > MAX_DOCUMENTS:
            raise BadInput(f"{len(paths)} documents are over the limit of {MAX_DOCUMENTS}.")
        # Unlike `Path.resolve`, this leaves a loop of links for the reader to refuse.
        wanted = {os.path.realpath(system_path(path)): path for path in paths}
        if new := {place: path for place, path in wanted.items() if place not in self._held}:
            documents = await asyncio.to_thread(read_documents, list(new.values()), keep_rows=False)
            self._held |= zip(new, map(self.take, documents), strict=True)
        found = [self._held[place] for place in wanted]
        check_unpacked(sum(each.characters for each in found), "The text of the documents")
        return found


def checking_phases(config: RunConfig, role: Role) -> list[PlannedPhase]:
    """Plans the sentence check of what this role wrote. Repairs are not counted."""
    if not config.casting.role(role).profile.advises:
        return []
    return [PlannedPhase(phase="check", calls=1, role=role, input_tokens=6000)]


def paper_phases(config: RunConfig) -> list[PlannedPhase]:
    """Plans the paper, and the sentence checks of it and of the brief. A small model has none."""
    if not (checks := checking_phases(config, "writer")):
        return []
    if config.is_side:  # Nobody asked for its paper, so code builds it.
        return checks
    paper = PlannedPhase(
        phase="paper",
        calls=1,
        role="writer",
        input_tokens=14_000,
        output_tokens=3500,
        look_up_turns=USUAL_TURNS,
    )
    return [paper, checks[0].model_copy(update={"calls": 2})]
