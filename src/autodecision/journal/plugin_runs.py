"""Reads the Claude Code plugin's runs as events. A model wrote them, so any may be faulty."""

import hashlib
import json
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, TypeVar

from autodecision.schemas.journal import (
    AnyEvent,
    ClaimResult,
    Decided,
    Happened,
    JournalAssumption,
    JournalEffect,
    Resolved,
)
from autodecision.schemas.plugin import PLUGIN
from autodecision.schemas.runs import CONFIG, STATE, RunState
from autodecision.store.base import Store
from autodecision.store.runs import RunFolder

PLUGIN_FILES = ("journal.jsonl", "assumptions.jsonl")
_DOCUMENTS = ("DECISION-BRIEF.md", "CHALLENGE-BRIEF.md")
UNDATED = datetime(1970, 1, 1, tzinfo=UTC)
Fields = dict[str, Any]
_EventT = TypeVar("_EventT", Decided, Happened, Resolved)
_RESULTS: dict[str, ClaimResult] = {"held": "yes", "true": "yes", "broke": "no", "false": "no"}


async def read_plugin_journal(store: Store) -> tuple[dict[str, AnyEvent], list[str]]:
    """Returns the plugin's events by id, and a message for each line that cannot be read."""
    return _parsed(*[await store.get(name) or b"" for name in PLUGIN_FILES])


async def plugin_state(folder: RunFolder) -> RunState | None:
    """Returns a state for a run of the plugin's, or None if the folder holds no such run."""
    files = await folder.store.children(folder.key())
    config = fields_of(await folder.store.get(folder.key(CONFIG.path)) or b"") or {}
    if not files or STATE.path in files or "format" in config:
        return None
    events, _ = await read_plugin_journal(folder.store)
    own = (each for each in events.values() if each.run == folder.name)
    decision = next((each for each in own if isinstance(each, Decided)), None)
    created = decision.at if decision and decision.at != UNDATED else moment_of(config)
    document = next((name for name in _DOCUMENTS if name in files), None)
    if not (CONFIG.path in files or decision or document):
        return None  # One of ours that is being copied in, which the index must not take for ended.
    return RunState(
        name=folder.name,
        protocol=PLUGIN,
        question=question_of(config) or (decision.question if decision else folder.name),
        status="done" if document or decision else "unresolved",
        created=created,
        updated=created,
        document=document,
        summary=[decision.recommendation] if decision else [],
    )


def fields_of(text: bytes) -> Fields | None:
    try:
        value = json.loads(text)
        json.dumps(value, ensure_ascii=False).encode()  # Half a surrogate pair cannot be stored.
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def plugin_events(journal: list[Fields], library: list[Fields]) -> list[AnyEvent]:
    statements = {
        _text(line, "key"): text
        for line in library
        if (text := _text(line, "canonical_description", "description"))
    }
    references = [
        {**reference, "key": _text(line, "key")}
        for line in library
        for reference in _list(line, "decisions_referenced", "decision_id")
    ]
    references += [line for line in library if line.get("type") == "validation"]
    keys: dict[str, list[str]] = {}
    for each in references:
        keys.setdefault(_text(each, "decision_id"), []).append(_text(each, "key"))
    events: list[AnyEvent] = []
    for line in journal:
        if run := _text(line, "decision_id", "slug"):
            events += _journal_line(run, line, keys.get(run, []), statements)
    for each in references:
        if result := _RESULTS.get(str(each.get("result", each.get("held"))).lower()):
            run, note = _text(each, "decision_id"), _text(each, "evidence")
            about = {"subject": _text(each, "key"), "result": result, "note": note}
            events.append(_event(Resolved, run, moment_of(each), **about))
    return events


def bare_decision(run: str, question: str, at: datetime) -> Decided:
    """Makes an event for a run that the plugin left out of its journal."""
    return _event(Decided, run, at, protocol=PLUGIN, question=question, started=at)


def question_of(fields: Fields) -> str:
    return _text(fields, "decision_statement", "decision", "question", "action")


def moment_of(fields: Fields, *first: str) -> datetime:
    try:
        at = datetime.fromisoformat(
            _text(fields, *first, "timestamp", "created_at", "started_at", "created", "date")
        )
        return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return UNDATED


@lru_cache(maxsize=1)
def _parsed(*contents: bytes) -> tuple[dict[str, AnyEvent], list[str]]:
    files, damage = [], []
    for name, content in zip(PLUGIN_FILES, contents, strict=True):
        lines = {
            n: fields_of(line) for n, line in enumerate(content.splitlines(), 1) if line.strip()
        }
        damage += [
            f"Line {number} of the plugin's {name} cannot be read, and is left out."
            for number, fields in lines.items()
            if fields is None
        ]
        files.append([fields for fields in lines.values() if fields])
    return {event.id: event for event in plugin_events(*files)}, damage


def _journal_line(
    run: str, line: Fields, keys: list[str], statements: dict[str, str]
) -> Iterator[AnyEvent]:
    if outcome := _text(line, "outcome"):
        yield _event(Happened, run, moment_of(line, "outcome_recorded_at"), text=outcome)
    if line.get("type") in ("outcome", "publish"):
        return
    bearing = [_text(each, "key") for each in _list(line, "load_bearing_assumptions", "key")]
    effects = map(_effect, _list(line, "top_effects", "description"))
    yield _event(
        Decided,
        run,
        moment_of(line),
        protocol=PLUGIN,
        question=question_of(line) or run,
        started=moment_of(line),
        recommendation=_text(line, "recommendation", "revised_recommendation", "verdict"),
        confidence=_text(line, "confidence") or None,
        hypotheses={
            _text(each, "hypothesis_id") or f"H{number}": _text(each, "statement")
            for number, each in enumerate(_list(line, "hypotheses", "statement"), start=1)
        },
        top_effects=[each for each in effects if each.description],
        assumptions=[
            JournalAssumption(id=key, statement=statements.get(key, key.replace("_", " ")))
            for key in dict.fromkeys(filter(None, [*bearing, *keys]))
        ],
        boundaries=[_text(each, "text") for each in _list(line, "decision_boundaries", "text")],
    )


def _effect(fields: Fields) -> JournalEffect:
    share = fields.get("probability")
    return JournalEffect(
        description=_text(fields, "description", "effect_id"),
        probability=share if isinstance(share, float | int) and 0 <= share <= 1 else None,
    )


def _event(kind: type[_EventT], run: str, at: datetime, **fields: Any) -> _EventT:
    """Makes an event whose id follows from its content, since the plugin rewrites its lines."""
    digest = hashlib.sha256(repr((run, at, fields)).encode()).hexdigest()[:24]
    return kind(id=f"{PLUGIN}.{digest}", entry=f"{run}.{PLUGIN}", run=run, at=at, **fields)


def _text(fields: Fields, *names: str) -> str:
    values = (fields.get(name) for name in names)
    return next((each.strip() for each in values if isinstance(each, str) and each.strip()), "")


def _list(fields: Fields, name: str, bare: str) -> list[Fields]:
    """Returns a list of objects, in which a lone string stands for the field `bare`."""
    found = fields.get(name)
    listed = found if isinstance(found, list) else []
    return [each if isinstance(each, dict) else {bare: each} for each in listed]
