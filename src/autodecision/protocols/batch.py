"""A batch. A row's run is named after what it asks, which is how a later batch finds it done."""

import hashlib
import json
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from autodecision.analysis.text.names import check_name, slug
from autodecision.documents.batch import read_entries
from autodecision.documents.reading import content_hash
from autodecision.errors import BadInput, not_one_of
from autodecision.prompts.library import is_file_name
from autodecision.protocols.base import Design, DocumentCache, prepare
from autodecision.protocols.earlier_runs import live_batch, neutral_name, note_batch
from autodecision.protocols.loop import shaping
from autodecision.schemas.base import describe
from autodecision.schemas.batch import (
    BATCH_TABLE,
    MAX_ROWS,
    Batch,
    BatchRow,
    BatchTable,
    BatchTerms,
)
from autodecision.schemas.loop.requests import Decide, Quick
from autodecision.schemas.runs import CONFIG, STATE
from autodecision.session import ClientCore
from autodecision.store.runs import RunFolder

_MODES: dict[str, type[Quick]] = {"run": Decide, "full": Decide, "quick": Quick}
_SHARED = {"model", "local", "search", "effort", "stopping", "template", "tilt"}
_SHARED |= {"confidential", "recall"}
_BETWEEN_ITEMS = re.compile(r"\s*[;|\n]\s*")
_CALLS_OF_A_RUN, _CALLS_OF_A_QUICK_RUN = 25, 8
# A row that needs a person gives its turn to the next, or a few such would hold up the batch.
_GATE_SECONDS = 1


async def design(client: ClientCore, request: Batch) -> Design:
    entries = read_entries(request.file, client.notify)
    if len(entries) > MAX_ROWS:
        raise BadInput(f"{request.file} has {len(entries):,} rows; the limit is {MAX_ROWS:,}.")
    if (live := await live_batch(client, request.file)) and live.name != request.name:
        raise BadInput(f"{live.name} is still at this file. First: autodecision watch {live.name}")
    namer, asked, rows = _Namer(), dict[str, Quick](), list[BatchRow]()
    document_cache = DocumentCache(client.notify)
    for entry in entries:
        try:
            member = namer.named(_member(client, request, entry.cells))
            name = check_name(member.name or "")
            if asked.setdefault(name, member) != member:
                raise BadInput(f"An earlier row has the name {name!r}.")
            if asked[name] is not member:
                client.notify(f"{request.file}, line {entry.line} repeats a row, and runs once.")
                continue
            done = await _is_done(client, name, member, document_cache)
        except BadInput as error:
            raise BadInput(f"{request.file}, line {entry.line}: {error}") from None
        rows.append(BatchRow(line=entry.line, question=member.question, run=name, skipped=done))
    # A row's own mode wins over --quick, so the flag may still have a full run to shape.
    if request.iterations and not any(isinstance(each, Decide) for each in asked.values()):
        raise BadInput("Every row is a quick run, which has no iterations. Leave out --iterations.")
    pending = [asked[row.run] for row in rows if not row.skipped]
    if skipped := len(rows) - len(pending):
        client.notify(f"Done already, and skipped: {skipped} of {len(rows)}.")
    # With the digest, a changed file under the same --name is refused, not taken for the old one.
    digest = _digest(*(f"{row.run} {row.question}" for row in rows))
    calls = _CALLS_OF_A_QUICK_RUN if request.quick else _CALLS_OF_A_RUN
    return Design(
        question=f"Batch of {len(rows)} from {request.file.name} ({digest})",
        name=f"batch {request.file.stem}",
        terms=BatchTerms(runs=len(pending), at_once=request.at_once, calls_each=calls),
        phases=lambda _: [],
        files={BATCH_TABLE.path: BatchTable(rows=rows).model_dump_json(indent=2).encode()},
        members={str(seat): member for seat, member in enumerate(pending, start=1)},
        member_policy={} if request.wait_at_gates else {"gate_timeout_seconds": _GATE_SECONDS},
        document_cache=document_cache,
        recalls=True,
        on_start=lambda config: note_batch(client, request.file, config.name),
    )


def _member(client: ClientCore, batch: Batch, cells: Mapping[str, str]) -> Quick:
    fields: dict[str, Any] = batch.model_dump(include=_SHARED, exclude_none=True) | dict(cells)
    mode = fields.pop("mode", "quick" if batch.quick else "run").lower()
    if mode not in _MODES:
        raise not_one_of("mode", mode, _MODES)
    if _MODES[mode] is Decide:
        fields = {"iterations": batch.iterations, "skip_elicit": True} | fields
    elif "iterations" in fields:
        raise BadInput("A quick run has no iterations.")
    documents = [batch.file.parent / Path(each).expanduser() for each in _items(cells, "context")]
    fields |= {"option": _items(cells, "option"), "context": [*batch.context, *documents]}
    if is_file_name(template := cells.get("template", "")):
        # In full, so that the row keeps its name from any working directory.
        fields["template"] = str((batch.file.parent / Path(template).expanduser()).resolve())
    if "tilt" in fields:
        fields["tilt"] = slug(fields["tilt"])
    try:
        member = _MODES[mode].model_validate({"question": "", "ask": "until-blocked"} | fields)
    except ValidationError as error:
        raise BadInput(f"{describe(error)}.") from None
    shaping(client, member.template, member.tilt)
    return member


def _items(cells: Mapping[str, str], field: str) -> list[str]:
    return list(filter(None, _BETWEEN_ITEMS.split(cells.get(field, ""))))


class _Namer:
    def __init__(self) -> None:
        self._hash_of = cache(content_hash)

    def named(self, member: Quick) -> Quick:
        fields = member.model_dump(mode="json", exclude={"context"}, exclude_defaults=True)
        asked = json.dumps(fields, sort_keys=True)
        digest = _digest(member.protocol, asked, *map(self._hash_of, member.context))
        telling = f"{slug(member.question)}-{digest}"
        name = neutral_name(member.protocol, digest) if member.confidential else telling
        return member.model_copy(update={"name": member.name or name})


async def _is_done(
    client: ClientCore, name: str, member: Quick, document_cache: DocumentCache
) -> bool:
    folder = RunFolder(client._store, name)
    if (config := await folder.find(CONFIG)) is None:
        return False
    wanted = await prepare(
        client, member, install=False, casting=config.casting, document_cache=document_cache
    )
    if wanted.config.fingerprint != config.fingerprint:
        raise BadInput(f"The name {name!r} belongs to another request. Give the row another name.")
    state = await folder.find(STATE)
    return state is not None and state.status == "done"


def _digest(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:8]
