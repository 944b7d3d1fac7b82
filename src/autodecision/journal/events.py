"""Makes the journal's events from a finished run, and stores each once."""

from contextlib import suppress
from datetime import UTC, date
from typing import TypedDict

from pydantic import BaseModel, ConfigDict, RootModel

from autodecision.errors import DamagedFile
from autodecision.registry import find_protocol
from autodecision.schemas.journal import (
    AnyEvent,
    Decided,
    JournalAssumption,
    JournalEffect,
    JournalForecast,
    JournalMetric,
)
from autodecision.schemas.runs import CONFIG, RunConfig, RunState
from autodecision.store.base import Store
from autodecision.store.parsing import parse_stored
from autodecision.store.runs import RunFolder

EVENTS = "journal"
_SUFFIX = ".json"
_REVISE = "revise"
MOST_EFFECTS = 5
MOST_ASSUMPTIONS = 7


class Findings(TypedDict, total=False):
    """The fields of a `Decided` event that a protocol fills in from its result."""

    question: str
    recommendation: str
    recommended: str | None
    """The key in `hypotheses` of the recommended course."""
    confidence: str
    hypotheses: dict[str, str]
    """The titles of the courses, by the id that `review --chose` takes."""
    top_effects: list[JournalEffect]
    assumptions: list[JournalAssumption]
    boundaries: list[str]
    review_date: date | None
    forecasts: list[JournalForecast]
    metrics: list[JournalMetric]


class _Event(RootModel):  # type: ignore[type-arg]
    model_config = ConfigDict(defer_build=True)
    root: AnyEvent


async def append(store: Store, event: AnyEvent) -> bool:
    """Stores an event. Returns False if one with this id is there already."""
    return await store.create(_key(event.id), event.model_dump_json().encode())


async def event_ids(store: Store) -> list[str]:
    names = await store.children(EVENTS)
    return [name[: -len(_SUFFIX)] for name in names if name.endswith(_SUFFIX) and name[0] != "."]


async def read_event(store: Store, event_id: str) -> AnyEvent:
    place = store.location(_key(event_id))
    event = parse_event(await store.get(_key(event_id)) or b"", place)
    if event.id != event_id:
        raise DamagedFile(f"{place} is damaged: it holds another event.")
    if isinstance(event, Decided) and event.protocol == _REVISE and not event.revises:
        # Format 1 kept a revision's parent only in the run's folder.
        with suppress(DamagedFile):
            config = await RunFolder(store, event.run).find(CONFIG)
            return event.model_copy(update={"revises": config and config.parent})
    return event


def parse_event(data: bytes, place: str) -> AnyEvent:
    return parse_stored(_Event, data, lambda: place).root


def _key(event_id: str) -> str:
    return f"{EVENTS}/{event_id}{_SUFFIX}"


def joins_journal(config: RunConfig) -> bool:
    """Tells whether the run's end enters it. A comparison is one entry, and its sides none."""
    return can_be_reviewed(config) and not config.is_side


def can_be_reviewed(config: RunConfig) -> bool:
    """Tells whether a person can record an outcome for the run."""
    spec = find_protocol(config.protocol)
    left_out = config.policy.background or config.example
    return not left_out and not (spec and spec.journal == "left out")


def can_be_recalled(event: Decided) -> bool:
    """Tells whether later runs may find this decision among the similar ones."""
    spec = find_protocol(event.protocol)
    return not event.confidential and (spec is None or spec.journal == "recalled")


def is_local(config: RunConfig) -> bool:
    return all(model.is_local for model in config.casting.everyone)


def may_be_told(config: RunConfig, earlier: RunConfig | Decided) -> bool:
    """Tells whether anything of the earlier run may enter this one."""
    was_local = earlier.local if isinstance(earlier, Decided) else is_local(earlier)
    return (
        earlier.owner == config.owner
        and not earlier.confidential
        and (is_local(config) or not was_local)
    )


def decided(
    config: RunConfig, state: RunState, result: BaseModel | None, *, correction: str | None = None
) -> Decided:
    """Makes a run's event. Its id follows from the run, so storing it twice leaves one."""
    entry = f"{config.name}.{config.created.astimezone(UTC):%Y%m%d%H%M%S%f}"
    findings = Findings(question=config.question, recommendation=" ".join(state.summary))
    if result and (spec := find_protocol(config.protocol)) and spec.findings:
        findings |= spec.findings(result)
    return Decided(
        id=f"decision.{entry}.{correction}" if correction else f"decision.{entry}",
        entry=entry,
        run=config.name,
        at=state.updated,
        protocol=config.protocol,
        started=config.created,
        owner=config.owner,
        by=config.started_by,
        local=is_local(config),
        confidential=config.confidential,
        revises=config.parent if config.protocol == _REVISE else None,
        **findings,
    )


async def concluded(folder: RunFolder, protocol: str) -> BaseModel | None:
    """Returns the run's result, if its protocol takes findings from one."""
    spec = find_protocol(protocol)
    return await folder.find(spec.result) if spec and spec.result and spec.findings else None
