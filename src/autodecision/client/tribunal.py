"""Puts questions to the tribunal: one at a time, from a git range, or from a Claude Code hook."""

import asyncio
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from autodecision.analysis.tribunal.tally import rule
from autodecision.errors import AutodecisionError, BadInput, ServiceUnavailable, not_one_of
from autodecision.protocols.git import PLAIN_DIFF, read_git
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
MAX_COMMITS = 50
_MESSAGE_BYTES = 4000
_DIFF_BYTES = 12_000
_SNAPSHOT_BYTES = 10 << 20
"""Less than other runs get, since every hearing stores a copy."""
_STATED = re.compile(r"^[-* ]*Deci(?:sion|ded): *(\S.*)", re.IGNORECASE | re.MULTILINE)
# "Yes" or "No, keep it", and not "No tests" or "Yesterday's".
_YES_OR_NO = re.compile(r"(yes|no)\s*($|[,.:;!(–—]|- )", re.IGNORECASE)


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
            commit=_end_of(revisions, project),
            base=_parent_of(found[0].commit, project),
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


@dataclass(frozen=True)
class CommitDecision:
    commit: str
    decision: str
    question: TribunalQuestion


def decisions_in(revisions: str, repository: Path) -> list[CommitDecision]:
    """Returns each commit's `Decision:` lines, or else its subject, the oldest first."""
    # A...B would also list what A has gained since the merge base.
    listing = ["rev-list", "--no-merges", "--right-only", "--abbrev-commit"]
    listing.append(f"--max-count={MAX_COMMITS + 1}")
    commits = read_git(repository, *listing, "--end-of-options", revisions, "--").split()
    if len(commits) > MAX_COMMITS:
        raise BadInput(f"{revisions} holds over {MAX_COMMITS} commits. Give a shorter range.")
    return [each for commit in reversed(commits) for each in _of(commit, repository)]


def _parent_of(commit: str, repository: Path) -> str:
    """Returns the commit itself if it is the first."""
    return read_git(repository, "rev-list", "--parents", "--max-count=1", commit, "--").split()[:2][
        -1
    ]


def _end_of(revisions: str, repository: Path) -> str:
    """Returns the range's newest commit, which may be a merge."""
    newest = ["rev-list", "--right-only", "--topo-order", "--max-count=1", "--end-of-options"]
    return read_git(repository, *newest, revisions, "--")


@dataclass(frozen=True)
class TwoWayQuestion:
    text: str
    labels: Mapping[str, str]
    """The label of the option that means yes, and of the one that means no."""
    question: TribunalQuestion


def two_way_questions(event: Mapping[str, Any]) -> list[TwoWayQuestion]:
    """Returns the event's questions if each has two options, since a hook cannot answer a part."""
    if event.get("tool_name") != "AskUserQuestion":
        return []
    if event.get("hook_event_name", "PreToolUse") != "PreToolUse":
        return []
    asked = event["tool_input"]["questions"]
    found = {each.text: each for each in map(_two_way, asked) if each}
    return list(found.values()) if len(found) == len(asked) else []


def hook_output(
    event: Mapping[str, Any], asked: Sequence[TwoWayQuestion], verdicts: Sequence[TribunalVerdict]
) -> dict[str, Any] | None:
    """Returns the answers if every verdict binds, and else what the seats said, if they sat."""
    if not verdicts or not all(verdict.binding for verdict in verdicts):
        advice = [_advice(*each) for each in zip(asked, verdicts, strict=True) if each[1].seats]
        return {"systemMessage": "\n".join(advice)} if advice else None
    answers = {
        each.text: each.labels[verdict.verdict]
        for each, verdict in zip(asked, verdicts, strict=True)
    }
    reasons = " ".join(verdict.reasoning for verdict in verdicts)
    return {
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": "allow",
            "permissionDecisionReason": f"Answered by the tribunal. {reasons}",
            "updatedInput": {**event["tool_input"], "answers": answers},
        }
    }


def _advice(asked: TwoWayQuestion, verdict: TribunalVerdict) -> str:
    from autodecision.logs import printable

    label = asked.labels.get(verdict.verdict)
    view = f"advises “{label}”" if label else "leaves it to you"
    return printable(f"On “{asked.text}” the tribunal {view}. {verdict.reasoning}")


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


def _of(commit: str, repository: Path) -> list[CommitDecision]:
    show = ["show", *PLAIN_DIFF, commit]
    message = read_git(repository, *show, "--no-patch", "--format=%B", most=_MESSAGE_BYTES)
    diff = read_git(repository, *show, "--stat", "--patch", "--format=", most=_DIFF_BYTES)
    parts = {"The commit's message": message, "Its changes": diff}
    context = "\n".join(f"{title}:\n{_fenced(text)}" for title, text in parts.items() if text)
    return [
        CommitDecision(
            commit,
            decision,
            TribunalQuestion(question=f"Should this decision stand: {decision}?", context=context),
        )
        for decision in _STATED.findall(message) or message.splitlines()[:1] or ["(no message)"]
    ]


def _fenced(text: str) -> str:
    """Fences the text. Its own ``` lines are changed, or the screen would end the fence there."""
    text = re.sub(r"(?m)^```", "~~~", text)
    fence = max(["``", *re.findall("`+", text)], key=len) + "`"
    return f"{fence}\n{text}\n{fence}"


def _two_way(asked: Mapping[str, Any]) -> TwoWayQuestion | None:
    """Yes stands for the first option, unless a label says that it is the other way round."""
    labels = [option["label"] for option in asked["options"]]
    if asked.get("multiSelect") or len(labels) != 2 or labels[0] == labels[1]:
        return None
    said = [match[1].lower() if (match := _YES_OR_NO.match(e.strip())) else None for e in labels]
    if said[0] and said[0] == said[1]:
        return None
    votes = ("no", "yes") if said[0] == "no" or said[1] == "yes" else ("yes", "no")
    lines = [f"Topic: {asked['header']}"] if asked.get("header") else []
    for vote, option in zip(votes, asked["options"], strict=True):
        told = filter(None, map(option.get, ("label", "description", "preview")))
        lines.append(f"{vote.capitalize()} means: {'. '.join(told)}")
    return TwoWayQuestion(
        text=asked["question"],
        labels=dict(zip(votes, labels, strict=True)),
        question=TribunalQuestion(question=asked["question"], context="\n\n".join(lines)),
    )
