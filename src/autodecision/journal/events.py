"""Makes the journal's events from a finished run, and stores each once."""

from datetime import UTC
from typing import Any

from pydantic import ConfigDict, RootModel

from autodecision.analysis.brief.tags import without_tags
from autodecision.analysis.text.words import wording
from autodecision.errors import DamagedFile
from autodecision.schemas.base import File
from autodecision.schemas.brief import BRIEF, Brief
from autodecision.schemas.compare import COMPARISON, Comparison
from autodecision.schemas.consensus import CONSENSUS_RESULT, ConsensusResult
from autodecision.schemas.debate import DEBATE_RESULT, DebateResult
from autodecision.schemas.journal import (
    AnyEvent,
    Decided,
    JournalAssumption,
    JournalEffect,
    JournalForecast,
)
from autodecision.schemas.runs import RunConfig, RunState
from autodecision.store.base import Store
from autodecision.store.parsing import parse_stored
from autodecision.store.runs import RunFolder

EVENTS = "journal"
_SUFFIX = ".json"
Concluded = Brief | DebateResult | ConsensusResult | Comparison
_UNRECORDED = ("tribunal", "review")
_MOST_EFFECTS = 5
_MOST_ASSUMPTIONS = 7
_RESULTS: dict[str, File[Any]] = {
    "debate": DEBATE_RESULT,
    "consensus": CONSENSUS_RESULT,
    "compare": COMPARISON,
}


class _Event(RootModel):  # type: ignore[type-arg]
    model_config = ConfigDict(defer_build=True)
    root: AnyEvent


async def append(store: Store, event: AnyEvent) -> bool:
    """False if an event with this id is there already."""
    return await store.create(_key(event.id), event.model_dump_json().encode())


async def event_ids(store: Store) -> list[str]:
    names = await store.children(EVENTS)
    return [name[: -len(_SUFFIX)] for name in names if name.endswith(_SUFFIX) and name[0] != "."]


async def read_event(store: Store, event_id: str) -> AnyEvent:
    place = store.location(_key(event_id))
    event = parse_event(await store.get(_key(event_id)) or b"", place)
    if event.id != event_id:
        raise DamagedFile(f"{place} is damaged: it holds another event.")
    return event


def parse_event(data: bytes, place: str) -> AnyEvent:
    return parse_stored(_Event, data, lambda: place).root


def _key(event_id: str) -> str:
    return f"{EVENTS}/{event_id}{_SUFFIX}"


def joins_journal(config: RunConfig) -> bool:
    """At its end. A comparison is one entry, or it would fill all of a later run's recall."""
    return can_be_reviewed(config) and not config.is_side


def can_be_reviewed(config: RunConfig) -> bool:
    return not config.policy.background and config.protocol not in _UNRECORDED


def is_local(config: RunConfig) -> bool:
    return all(model.is_local for model in config.casting.everyone)


def may_be_told(config: RunConfig, earlier: RunConfig | Decided) -> bool:
    """Whether anything of the earlier run may enter this one."""
    was_local = earlier.local if isinstance(earlier, Decided) else is_local(earlier)
    return not earlier.confidential and (is_local(config) or not was_local)


def decided(
    config: RunConfig, state: RunState, result: Concluded | None, *, correction: str | None = None
) -> Decided:
    """The id follows from the run, so that recording it twice leaves one event."""
    entry = f"{config.name}.{config.created.astimezone(UTC):%Y%m%d%H%M%S%f}"
    summary = {"question": config.question, "recommendation": " ".join(state.summary)}
    return Decided(
        id=f"decision.{entry}.{correction}" if correction else f"decision.{entry}",
        entry=entry,
        run=config.name,
        at=state.updated,
        protocol=config.protocol,
        started=config.created,
        local=is_local(config),
        confidential=config.confidential,
        **summary | _findings(result),
    )


def _findings(result: Concluded | None) -> dict[str, Any]:
    match result:
        case Brief():
            return _of_brief(result)
        case DebateResult():
            return _of_debate(result)
        case ConsensusResult():
            return _of_consensus(result)
        case Comparison():
            return _of_comparison(result)
    return {}


def _of_debate(result: DebateResult) -> dict[str, Any]:
    """A person's ruling stands over the moderator's, and a tie recommends nothing."""
    courses = {"a": result.framing.a.title, "b": result.framing.b.title}
    if result.moderation:
        courses["hybrid"] = "The moderator's hybrid"
    found: dict[str, Any] = {"hypotheses": {k: without_tags(v) for k, v in courses.items()}}
    if result.rulings:
        course, text = result.rulings[-1].course, result.rulings[-1].text
    elif result.binding and result.is_settled:
        course, text = result.binding.course, result.binding.decision
    else:
        return found
    advice = without_tags(text or courses.get(course or "", ""))
    return found | {"recommended": course, "recommendation": advice}


def _of_consensus(result: ConsensusResult) -> dict[str, Any]:
    if result.decision is None:
        return {}
    assumed = {
        wording(each.claim): each.claim
        for each in result.claims
        if each.status == "assumption" and each.claim
    }
    consequences = filter(None, result.decision.consequences[:_MOST_EFFECTS])
    return {
        "recommendation": result.decision.decision,
        "top_effects": [JournalEffect(description=each) for each in consequences],
        # Results are stored under these ids, which must not change when the stemmer does.
        "assumptions": [
            JournalAssumption(id="_".join(text.casefold().split()), statement=text)
            for text in list(assumed.values())[:_MOST_ASSUMPTIONS]
        ],
    }


def _of_comparison(result: Comparison) -> dict[str, Any]:
    sides: dict[str, str] = {each.label: without_tags(each.title) for each in result.sides}
    advice = sides.get(result.leaning, result.leaning.capitalize()).rstrip(".")
    return {
        "hypotheses": sides,
        "recommended": result.leaning if result.leaning in sides else None,
        "recommendation": f"{advice}. {without_tags(result.reasoning)}".strip(),
    }


def _of_brief(brief: Brief) -> dict[str, Any]:
    sensitive = [each for each in brief.assumptions if each.sensitivity == "HIGH"]
    bearing = {each.assumption_id: each.text for each in (*brief.load_bearing, *sensitive)}
    return {
        "question": brief.question,
        "recommendation": without_tags(brief.recommendation.action),
        "recommended": brief.recommendation.hypothesis_id,
        "confidence": brief.confidence.level,
        "hypotheses": {each.hypothesis_id: without_tags(each.title) for each in brief.hypotheses},
        "top_effects": [
            JournalEffect(description=without_tags(each.description), probability=each.probability)
            for each in brief.effects[:_MOST_EFFECTS]
        ],
        "assumptions": [
            JournalAssumption(id=known, statement=without_tags(text))
            for known, text in list(bearing.items())[:_MOST_ASSUMPTIONS]
        ],
        "boundaries": [without_tags(each.text) for each in brief.boundaries],
        "review_date": brief.review_date,
        "forecasts": [
            JournalForecast.model_validate(each, from_attributes=True) for each in brief.forecasts
        ],
    }


async def concluded(folder: RunFolder, protocol: str) -> Concluded | None:
    result: Concluded | None = await folder.find(_RESULTS.get(protocol, BRIEF))
    return result
