"""A batch. A row's run is named after what it asks, which is how a later batch finds it done."""

import hashlib
import json
import os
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
from autodecision.journal.erasure import erase_under, readable
from autodecision.prompts.library import is_file_name
from autodecision.protocols.base import Design, DocumentCache
from autodecision.protocols.colleagues import check_paths, own_name
from autodecision.protocols.earlier_runs import neutral_name
from autodecision.protocols.loop import template_and_tilt
from autodecision.registry import ProtocolSpec, Rows
from autodecision.schemas.base import File, describe
from autodecision.schemas.batch import (
    BATCH_PAGE,
    BATCH_TABLE,
    MAX_ROWS,
    Batch,
    BatchRow,
    BatchTable,
    BatchTerms,
)
from autodecision.schemas.deletion import DELETED_MEMBER, DeletedMember, Tombstone
from autodecision.schemas.loop.requests import Decide, Quick
from autodecision.schemas.runs import CONFIG, STATE, RunConfig, RunState
from autodecision.session import Session
from autodecision.store.runs import MEMBERS, RunFolder

_MODES: dict[str, type[Quick]] = {"run": Decide, "full": Decide, "quick": Quick}
_SHARED = {"model", "local", "search", "effort", "stopping", "template", "tilt"}
_SHARED |= {"confidential", "recall"}
_BETWEEN_ITEMS = re.compile(r"\s*[;|\n]\s*")
_CALLS_OF_A_RUN, _CALLS_OF_A_QUICK_RUN = 25, 8
# A row that needs a person gives its turn to the next, or a few such would hold up the batch.
_GATE_SECONDS = 1


async def design(session: Session, request: Batch) -> Design:
    entries = read_entries(request.file, session.notify)
    if len(entries) > MAX_ROWS:
        raise BadInput(f"{request.file} has {len(entries):,} rows; the limit is {MAX_ROWS:,}.")
    if (live := await live_batch(session, request.file)) and live.name != request.name:
        raise BadInput(f"{live.name} is still at this file. First: autodecision watch {live.name}")
    namer, asked, rows = _Namer(session), dict[str, Quick](), list[BatchRow]()
    document_cache = DocumentCache(session.notify)
    for entry in entries:
        try:
            member = namer.named(_member(session, request, entry.cells))
            name = check_name(member.name or "")
            if asked.setdefault(name, member) != member:
                raise BadInput(f"An earlier row has the name {name!r}.")
            if asked[name] is not member:
                session.notify(f"{request.file}, line {entry.line} repeats a row, and runs once.")
                continue
            done = await _is_done(session, name, member, document_cache)
        except BadInput as error:
            raise BadInput(f"{request.file}, line {entry.line}: {error}") from None
        rows.append(BatchRow(line=entry.line, question=member.question, run=name, skipped=done))
    # A row's own mode wins over --quick, so the flag may still have a full run to shape.
    if request.iterations and not any(isinstance(each, Decide) for each in asked.values()):
        raise BadInput("Every row is a quick run, which has no iterations. Leave out --iterations.")
    pending = [asked[row.run] for row in rows if not row.skipped]
    if skipped := len(rows) - len(pending):
        session.notify(f"Done already, and skipped: {skipped} of {len(rows)}.")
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
        on_start=lambda config: _note_batch(session, request.file, config.name),
    )


def _member(session: Session, batch: Batch, cells: Mapping[str, str]) -> Quick:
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
    check_paths(session, member)
    template_and_tilt(session, member.template, member.tilt)
    return member


def _items(cells: Mapping[str, str], field: str) -> list[str]:
    return list(filter(None, _BETWEEN_ITEMS.split(cells.get(field, ""))))


class _Namer:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._hash_of = cache(content_hash)

    def named(self, member: Quick) -> Quick:
        fields = member.model_dump(mode="json", exclude={"context"}, exclude_defaults=True)
        asked = json.dumps(fields, sort_keys=True)
        digest = _digest(member.protocol, asked, *map(self._hash_of, member.context))
        telling = f"{slug(member.question)}-{digest}"
        name = neutral_name(member.protocol, digest) if member.confidential else telling
        return member.model_copy(update={"name": own_name(self._session, member.name or name)})


async def _is_done(
    session: Session, name: str, member: Quick, document_cache: DocumentCache
) -> bool:
    from autodecision.protocols.prepare import prepare

    folder = RunFolder(session.store, name)
    if (config := await folder.find(CONFIG)) is None:
        return False
    wanted = await prepare(
        session, member, install=False, assignment=config.casting, document_cache=document_cache
    )
    if wanted.config.fingerprint != config.fingerprint:
        raise BadInput(f"The name {name!r} belongs to another request. Give the row another name.")
    state = await folder.find(STATE)
    return state is not None and state.status == "done"


def _digest(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:8]


async def _note_batch(session: Session, file: Path, run: str) -> None:
    await session.store.put(f"{_batches_of(file)}/{run}", b"")


async def live_batch(session: Session, file: Path) -> RunState | None:
    """Returns an unfinished batch that has this file's name and shares a row with it."""
    for name in await session.store.children(_batches_of(file)):
        state = await RunFolder(session.store, name).find(STATE)
        is_live = state and state.protocol == Batch.protocol and not state.finished
        if (
            is_live
            and await session.may_see(name)
            and await _shares_a_row(RunFolder(session.store, name), file)
        ):
            return state
    return None


async def _shares_a_row(batch: RunFolder, file: Path) -> bool:
    """Compares rows, and not a path or a hash, since a file may be moved or edited."""
    rows = (await batch.load(BATCH_TABLE)).rows
    questions, runs = {row.question for row in rows}, {row.run for row in rows}
    return any(
        entry.cells.get("question") in questions or entry.cells.get("name") in runs
        for entry in read_entries(file, lambda _: None)
    )


def _batches_of(file: Path) -> str:
    return f"batches/{hashlib.sha256(os.fsencode(file.name)).hexdigest()[:16]}"


async def _json_fields(folder: RunFolder) -> dict[str, Any]:
    return {"runs": (await folder.load(BATCH_TABLE)).rows}


async def _was_told_of_others(folder: RunFolder) -> bool:
    return (await folder.load(CONFIG)).recall


async def _row_names(batch: RunFolder) -> list[str]:
    table = await readable(batch, BATCH_TABLE)
    return [row.run for row in table.rows] if table else []


async def _remove_rows(batch: RunFolder, rows: Mapping[str, Tombstone]) -> None:
    """Leaves a batch that `retry` can go on with, and whose budget still counts those rows."""
    from autodecision.reports.batch import batch_outline, tally
    from autodecision.reports.markdown import to_markdown

    config, table = await readable(batch, CONFIG), await readable(batch, BATCH_TABLE)
    if not config or not table:
        return
    for seat in await batch.store.children(batch.key(MEMBERS)):
        mark = DELETED_MEMBER.at(key=seat)
        member = await readable(batch, File(f"{MEMBERS}/{seat}/{CONFIG.path}", RunConfig))
        if member and member.name in rows:
            await batch.save(mark, DeletedMember(spent=rows[member.name].spent))
        if await readable(batch, mark):
            seat_folder, _, name = mark.path.rpartition("/")
            await erase_under(batch.store, batch.key(seat_folder), keep=[name])
    table = BatchTable(rows=[row for row in table.rows if row.run not in rows])
    await batch.save(BATCH_TABLE, table)
    for path in await batch.store.walk(batch.key(), drafts=True):
        # Documents for people are named in capitals, and drafts begin with a dot.
        if path != BATCH_PAGE and not path[0].islower():
            await batch.store.delete(batch.key(path))
    if await batch.read_text(BATCH_PAGE) is not None:
        await batch.write(BATCH_PAGE, to_markdown(batch_outline(config.question, table)))
    if state := await readable(batch, STATE):
        # A failed batch's error quotes one of its rows.
        error = f"{tally(table)} See {BATCH_PAGE}" if state.status == "failed" else state.error
        summary = [tally(table)] if state.summary else []
        await batch.set_state(state.model_copy(update={"error": error, "summary": summary}))


PROTOCOL = ProtocolSpec(
    request=Batch,
    design=design,
    document=BATCH_PAGE,
    result=BATCH_TABLE,
    json_fields=_json_fields,
    journal="listed",
    members_keep_contract=lambda _: True,
    was_told_of_others=_was_told_of_others,
    rows=Rows(_row_names, _remove_rows),
)
