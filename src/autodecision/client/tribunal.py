"""Puts questions to the tribunal: one at a time, from a git range, or from a Claude Code hook."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from autodecision.analysis.tribunal.hook import hook_output, two_way_questions
from autodecision.analysis.tribunal.tally import rule
from autodecision.errors import AutodecisionError, BadInput, ServiceUnavailable, not_one_of
from autodecision.protocols.commit_decisions import (
    CommitDecision,
    decisions_in,
    newest_commit,
    parent_of,
)
from autodecision.protocols.standing_rules import read_rules, standing_rules
from autodecision.schemas.requests import MAX_QUESTION
from autodecision.schemas.runs import Run, TribunalMode
from autodecision.schemas.tribunal import (
    Docket,
    HearingRequest,
    MarkedWrong,
    TribunalLog,
    TribunalLogEntry,
    TribunalQuestion,
    TribunalVerdict,
)
from autodecision.store import tribunal_log

if TYPE_CHECKING:
    from autodecision.client.api import Client
    from autodecision.schemas.tribunal import ReviewedDecision

_HEARINGS_AT_ONCE = 4
_RECONNECT_SECONDS = 3
_SNAPSHOT_BYTES = 10 << 20
"""Less than other runs get, since every hearing stores a copy."""


async def tribunal(
    client: "Client",
    question: "TribunalQuestion",
    *,
    mode: str | None = None,
    wait: bool = False,
    model: Sequence[str] = (),
    local: bool = False,
    confidential: bool = False,
    rules: Sequence[str | Path] = (),
) -> "TribunalVerdict":
    """Answers a yes/no question. Any failure is a defer; with `wait`, a person answers that.

    `rules` are text files that take the place of the standing rules.
    """
    given = read_rules([Path(each) for each in rules]) if rules else None
    docket = _docket(question, _tribunal_mode(client, mode), wait=wait, alone=not question.context)
    docket = _with_rules(client, docket, given)
    return await _ask(
        client, docket, wait=wait, model=model, local=local, confidential=confidential
    )


async def tribunal_review(
    client: "Client",
    revisions: str,
    *,
    repository: str | Path | None = None,
    rules: Sequence[Path] = (),
    mode: str | None = None,
    model: Sequence[str] = (),
    no_repository: bool = False,
) -> "list[ReviewedDecision]":
    """Puts each decision in a git range to the tribunal. `rules` replace the standing ones.

    The seats can read the tracked files at the range's end, unless `no_repository` is given.
    """
    from autodecision.protocols.snapshot import offer_repository
    from autodecision.schemas.tribunal import ReviewedDecision

    heard_as, turns = _tribunal_mode(client, mode), asyncio.Semaphore(_HEARINGS_AT_ONCE)

    async def review(found: CommitDecision, docket: Docket) -> ReviewedDecision:
        async with turns:
            if taken and docket.sits:
                docket = docket.model_copy(update={"snapshot_commit": taken.snapshot.commit})
            verdict = await _ask(client, docket, model=model, snapshot_files=files)
        return ReviewedDecision(
            commit=found.commit,
            decision=found.decision,
            routed=bool(verdict.seats),
            **verdict.model_dump(include=set(ReviewedDecision.model_fields)),
        )

    project = Path(repository or client.session.project_directory())
    texts = read_rules(rules) if rules else standing_rules(client.settings, project)
    found = await asyncio.to_thread(decisions_in, revisions, project)
    dockets = [_with_rules(client, _docket(each.question, heard_as), texts) for each in found]
    taken = None
    if any(each.sits for each in dockets) and client.settings.read_repository and not no_repository:
        taken = await asyncio.to_thread(
            offer_repository,
            project,
            client.notify,
            commit=newest_commit(revisions, project),
            base=parent_of(found[0].commit, project),
            most_bytes=_SNAPSHOT_BYTES,
        )
    files = taken.files if taken else {}
    return await asyncio.gather(*map(review, found, dockets))


async def answer_hook(
    client: "Client", event: Mapping[str, Any], *, mode: str | None = None
) -> dict[str, Any] | None:
    """Answers a Claude Code `PreToolUse` event, or advises the person. None says nothing."""
    asked, heard_as = two_way_questions(event), _tribunal_mode(client, mode)
    dockets = [_with_rules(client, _docket(one.question, heard_as, alone=True)) for one in asked]
    verdicts = await asyncio.gather(*(_ask(client, docket) for docket in dockets))
    return hook_output(event, asked, verdicts)


async def read_log(
    client: "Client", limit: int | None = 20, *, only_wrong: bool = False
) -> "TribunalLog":
    """Sums up every verdict, and lists the newest. Needs no server."""
    from autodecision.analysis.tribunal.log import summed_up

    return summed_up(await _entries(client), limit, wrong=only_wrong)


async def log_entry(client: "Client", verdict: str) -> "TribunalLogEntry":
    """Returns a question's entry, given its id, the end of that, or its hearing's name."""
    store, mark = client.session.store, verdict.strip().removeprefix("tribunal-")
    found = [each for each in await tribunal_log.ids(store) if mark and each.endswith(mark)]
    if len(found) != 1 or not (entry := await tribunal_log.find(store, found[0])):
        count = "several verdicts" if len(found) > 1 else "no verdict"
        raise BadInput(f"{verdict!r} names {count}. See: autodecision tribunal log")
    return entry


async def mark_verdict(
    client: "Client", verdict: str, *, wrong: bool = True, note: str = ""
) -> "TribunalLogEntry":
    """Marks a yes or no of the seats as wrong, or takes the mark back. The verdict stays."""
    entry = await log_entry(client, verdict)
    if not entry.settled_by_seats:
        raise BadInput(f"The seats deferred {entry.id}. Only their yes or no can be marked wrong.")
    if len(note) > MAX_QUESTION:
        raise BadInput(f"The note is over the limit of {MAX_QUESTION:,} characters.")
    note = note.encode(errors="replace").decode().strip()
    mark = MarkedWrong(by=client.person, at=datetime.now(UTC), note=note) if wrong else None
    entry = entry.model_copy(update={"wrong": mark})
    await tribunal_log.amend(client.session.store, entry)
    return entry


async def _entries(client: "Client") -> list[TribunalLogEntry]:
    from autodecision.journal.index import read_each

    store = client.session.store
    return await read_each(
        await tribunal_log.ids(store), lambda each: tribunal_log.find(store, each), client.notify
    )


def _tribunal_mode(client: "Client", given: str | None) -> TribunalMode:
    modes: tuple[TribunalMode, ...] = get_args(TribunalMode)
    for mode in modes:
        if mode == (given or client.settings.tribunal):
            return mode
    raise not_one_of("mode", given, modes)


async def _ask(
    client: "Client",
    docket: Docket,
    *,
    wait: bool = False,
    model: Sequence[str] = (),
    local: bool = False,
    confidential: bool = False,
    snapshot_files: Mapping[str, bytes] | None = None,
) -> TribunalVerdict:
    entry = None
    if docket.sits or wait:
        docket = docket.model_copy(update={"run": f"tribunal-{docket.id.rpartition('-')[2]}"})
        request = HearingRequest(
            name=docket.run,
            docket=docket,
            wait=wait,
            model=list(model),
            local=local,
            confidential=confidential,
            snapshot_files=dict(snapshot_files or {}),
        )
        try:
            entry = await _hear(client, request)
        except Exception as error:
            docket = _obstructed(docket, error, request.seconds(client.settings.tribunal_seconds))
    entry = entry or await _defer(client, docket)
    return TribunalVerdict(**{name: getattr(entry, name) for name in TribunalVerdict.model_fields})


def _docket(
    question: TribunalQuestion, mode: TribunalMode, *, wait: bool = False, alone: bool = False
) -> Docket:
    """A question that comes `alone` has no context that could hold what it refers to."""
    now, mark = datetime.now(UTC), os.urandom(4).hex()
    docket = Docket(**dict(question), id=f"{now:%Y%m%d-%H%M%S}-{mark}", asked=now, mode=mode)
    # With the tribunal off, only a gate needs to know whether the action can be undone.
    if mode != "off" or wait:
        from autodecision.analysis.tribunal.irreversibility import refers_elsewhere, screened

        unseen = mode != "off" and alone and refers_elsewhere(question.question)
        docket = screened(docket).model_copy(update={"refers_elsewhere": unseen})
    if mode == "off":
        docket = docket.model_copy(update={"obstacle": "The tribunal is off.", "context": ""})
    return docket


def _with_rules(client: "Client", docket: Docket, given: Mapping[str, str] | None = None) -> Docket:
    """Puts the rules on the docket, since the worker may be on another machine."""
    if not docket.sits:
        return docket
    try:
        files = (
            standing_rules(client.settings, client.session.directory) if given is None else given
        )
    except BadInput as error:
        return docket.model_copy(update={"obstacle": f"The rules cannot be read. {error}"})
    text = "\n\n".join(f"From {name}:\n{text}" for name, text in files.items())
    return docket.model_copy(update={"rule_files": list(files), "rules": text})


async def _hear(client: "Client", request: HearingRequest) -> TribunalLogEntry:
    if request.local:
        from autodecision.protocols.prepare import prepare

        # Installing a model is no part of the time limit.
        await prepare(client.session, request)
    async with asyncio.timeout(request.seconds(client.settings.tribunal_seconds)):
        run = await client.wait(await _start(client, request), timeout=0 if request.wait else None)
    if request.wait and (run := await client.wait(run.name)).gate:
        client.notify(f"Deferred to a person. To answer: autodecision answer {run.name}")
        run = await _answered(client, run.name)
    entry = await tribunal_log.find(client.session.store, request.docket.id)
    if entry is None:
        raise AutodecisionError(run.error or f"{run.name} is {run.status}, with no verdict.")
    return entry


async def _answered(client: "Client", name: str) -> Run:
    """Waits for the run's end, also while the service is down."""
    while True:
        try:
            return await client.wait(name, through_gates=True)
        except ServiceUnavailable:
            await asyncio.sleep(_RECONNECT_SECONDS)


async def _start(client: "Client", request: HearingRequest) -> str:
    try:
        return (await client.start(request)).name
    except BadInput as error:
        if not request.wait:
            raise
        # There is no model to ask, and a person can still answer.
        docket = request.docket.model_copy(update={"obstacle": str(error)})
        return (await client.start(request.model_copy(update={"docket": docket}))).name


def _obstructed(docket: Docket, error: Exception, seconds: float) -> Docket:
    from autodecision.logs import redact

    if isinstance(error, TimeoutError):
        cause = f"The time limit of {seconds:g} s passed. See: autodecision status"
    else:
        cause = str(error) if isinstance(error, AutodecisionError) else f"Unexpected {error!r}"
    return docket.model_copy(update={"obstacle": redact(cause)})


async def _defer(client: "Client", docket: Docket) -> TribunalLogEntry:
    entry = rule(docket)
    try:
        return await tribunal_log.enter(client.session.store, entry)
    except AutodecisionError as error:
        return entry.model_copy(update={"reasoning": f"{entry.reasoning} Not logged: {error}"})
