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
from autodecision.protocols.git import read_git
from autodecision.schemas.runs import Run, TribunalMode
from autodecision.schemas.tribunal import (
    Docket,
    HearingRequest,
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
MAX_RULES = 30_000
_MESSAGE_BYTES = 4000
_DIFF_BYTES = 12_000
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
) -> "TribunalVerdict":
    """Answers a yes/no question. Any failure is a defer; with `wait`, a person answers that."""
    return await _ask(
        client,
        question,
        _tribunal_mode(client, mode),
        wait=wait,
        model=model,
        local=local,
        confidential=confidential,
    )


async def tribunal_review(
    client: "Client",
    revisions: str,
    *,
    repository: str | Path | None = None,
    rules: Sequence[Path] = (),
    mode: str | None = None,
    model: Sequence[str] = (),
) -> "list[ReviewedDecision]":
    """Puts each decision in a git range to the tribunal. `rules` are text files to judge by."""
    from autodecision.decoding import read_text
    from autodecision.schemas.tribunal import ReviewedDecision

    mode, turns = _tribunal_mode(client, mode), asyncio.Semaphore(_HEARINGS_AT_ONCE)

    async def review(found: CommitDecision) -> ReviewedDecision:
        async with turns:
            verdict = await client.tribunal(found.question, mode=mode, model=model)
        return ReviewedDecision(
            commit=found.commit,
            decision=found.decision,
            routed=bool(verdict.seats),
            **verdict.model_dump(include=set(ReviewedDecision.model_fields)),
        )

    text = "\n\n".join(map(read_text, rules))
    repository = repository or client.session.project_directory()
    found = await asyncio.to_thread(decisions_in, revisions, Path(repository), text)
    return await asyncio.gather(*map(review, found))


async def answer_hook(
    client: "Client", event: Mapping[str, Any], *, mode: str | None = None
) -> dict[str, Any] | None:
    """Answers a Claude Code `PreToolUse` event, or returns None to let the person be asked."""
    asked = two_way_questions(event)
    verdicts = await asyncio.gather(*(client.tribunal(one.question, mode=mode) for one in asked))
    return hook_output(event, asked, verdicts)


@dataclass(frozen=True)
class CommitDecision:
    commit: str
    decision: str
    question: TribunalQuestion


def decisions_in(revisions: str, repository: Path, rules: str) -> list[CommitDecision]:
    """Returns each commit's `Decision:` lines, or else its subject, the oldest first."""
    if len(rules) > MAX_RULES:
        raise BadInput(f"The rules are over the limit of {MAX_RULES:,} characters.")
    # A...B would also list what A has gained since the merge base.
    listing = ["rev-list", "--no-merges", "--right-only", "--abbrev-commit"]
    listing.append(f"--max-count={MAX_COMMITS + 1}")
    commits = read_git(repository, *listing, "--end-of-options", revisions, "--").split()
    if len(commits) > MAX_COMMITS:
        raise BadInput(f"{revisions} holds over {MAX_COMMITS} commits. Give a shorter range.")
    return [each for commit in reversed(commits) for each in _of(commit, repository, rules)]


@dataclass(frozen=True)
class TwoWayQuestion:
    text: str
    labels: Mapping[str, str]
    """The label of the option that means yes, and of the one that means no."""
    question: TribunalQuestion


def two_way_questions(event: Mapping[str, Any]) -> list[TwoWayQuestion]:
    """Returns the event's questions if all are yes/no, since a hook cannot answer a part."""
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
    if not verdicts or not all(verdict.binding for verdict in verdicts):
        return None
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


def _tribunal_mode(client: "Client", given: str | None) -> TribunalMode:
    modes: tuple[TribunalMode, ...] = get_args(TribunalMode)
    for mode in modes:
        if mode == (given or client.settings.tribunal):
            return mode
    raise not_one_of("mode", given, modes)


async def _ask(
    client: "Client",
    question: TribunalQuestion,
    mode: TribunalMode,
    *,
    wait: bool,
    model: Sequence[str],
    local: bool,
    confidential: bool,
) -> TribunalVerdict:
    docket = _docket(question, mode, wait=wait)
    entry = None
    if docket.sits or wait:
        request = HearingRequest(
            name=docket.run,
            docket=docket,
            wait=wait,
            model=list(model),
            local=local,
            confidential=confidential,
        )
        try:
            entry = await _hear(client, request)
        except Exception as error:
            docket = _obstructed(docket, error, client.settings.tribunal_seconds)
    entry = entry or await _defer(client, docket)
    return TribunalVerdict(**{name: getattr(entry, name) for name in TribunalVerdict.model_fields})


def _docket(question: TribunalQuestion, mode: TribunalMode, *, wait: bool) -> Docket:
    now, mark = datetime.now(UTC), os.urandom(4).hex()
    docket = Docket(**dict(question), id=f"{now:%Y%m%d-%H%M%S}-{mark}", asked=now, mode=mode)
    # With the tribunal off, only a gate needs to know whether the action can be undone.
    if mode != "off" or wait:
        from autodecision.analysis.tribunal.irreversibility import screened

        docket = screened(docket)
    if mode == "off":
        docket = docket.model_copy(update={"obstacle": "The tribunal is off.", "context": ""})
    return docket.model_copy(update={"run": f"tribunal-{mark}"}) if docket.sits or wait else docket


async def _hear(client: "Client", request: HearingRequest) -> TribunalLogEntry:
    if request.local:
        from autodecision.protocols.prepare import prepare

        # Installing a model is no part of the time limit.
        await prepare(client.session, request)
    async with asyncio.timeout(client.settings.tribunal_seconds):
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


def _of(commit: str, repository: Path, rules: str) -> list[CommitDecision]:
    show = ["show", "--no-color", "--no-ext-diff", "--no-textconv", "--no-show-signature", commit]
    message = read_git(repository, *show, "--no-patch", "--format=%B", most=_MESSAGE_BYTES)
    diff = read_git(repository, *show, "--stat", "--patch", "--format=", most=_DIFF_BYTES)
    parts = {"The project's rules": rules, "The commit's message": message, "Its changes": diff}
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
    options = {
        match[1].lower(): option
        for option in asked["options"]
        if (match := _YES_OR_NO.match(option["label"].strip()))
    }
    if asked.get("multiSelect") or len(asked["options"]) != 2 or len(options) != 2:
        return None
    context = "\n\n".join(
        f"Option: {option['label']}. {option.get('description', '')}" for option in options.values()
    )
    return TwoWayQuestion(
        text=asked["question"],
        labels={vote: option["label"] for vote, option in options.items()},
        question=TribunalQuestion(question=asked["question"], context=context),
    )
