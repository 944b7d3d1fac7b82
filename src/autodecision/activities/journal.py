"""The steps that read the journal for a run, enter a run in it, and read an outcome."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import cast

import structlog

from autodecision.activities.runtime import Services, StepContext, implements
from autodecision.analysis.brief.tags import without_tags
from autodecision.errors import DamagedFile
from autodecision.journal.events import append, concluded, decided, is_local, joins_journal
from autodecision.journal.outcomes import open_claims, open_courses, proposals_of
from autodecision.journal.reading import Journal
from autodecision.journal.recall import Memory
from autodecision.journal.retelling import as_fact, entry_hash, may_recall, recalled
from autodecision.prompts.compose import compose
from autodecision.providers.embedding import model_folder
from autodecision.schemas.base import File
from autodecision.schemas.evidence import FINDINGS, SOURCE, Evidence
from autodecision.schemas.journal import (
    SIMILAR,
    JournalAssumption,
    JournalEntry,
    SimilarDecisions,
    TrackRecord,
)
from autodecision.schemas.loop.hypotheses import Assumption
from autodecision.schemas.review import PROPOSALS, READ_OUTCOME, REVIEWED, UNKNOWN, ReviewReply
from autodecision.schemas.runs import Outcome, RunState
from autodecision.schemas.steps import Nothing
from autodecision.store.base import Store

RECALLED = FINDINGS.at(key="journal")
TAKEN = FINDINGS.at(key="journal-taken")

_log = structlog.get_logger()


def journal_of(services: Services) -> Journal:
    """Returns the worker's one journal, so that its runs take turns at indexing."""
    return _journal(cast(Hashable, services.store), services.settings.home)


async def enter_in_journal(step: StepContext, state: RunState) -> None:
    if not joins_journal(step.config):
        return
    try:
        result = await concluded(step.folder, step.config.protocol)
    except DamagedFile as error:
        result = None
        await step.note(f"The journal gets only this run's summary. {error}")
    await append(step.services.store, decided(step.config, state, result))


def prepare_recall(step: StepContext, question: str) -> None:
    """Prepares the search for similar decisions, while the step waits for a model anyway."""
    if may_recall(step.config):
        _memory_of(step.services).expect(question)


async def recall(step: StepContext, question: str) -> Evidence:
    """Returns similar decisions as facts, if the run was started with `recall`."""
    # A run of format 1 may hold them unasked, and its tags must stay as they were.
    if stored := await step.folder.find(RECALLED):
        return stored
    if not step.config.recall:
        return Evidence()
    return await _store_recalled(step, RECALLED, await _similar(step, question))


async def offer_similar(step: StepContext, question: str) -> list[str]:
    """Returns the labels of the similar decisions that a person may take, the same each time."""
    if await step.folder.find(RECALLED):
        return []
    if await step.folder.find(SIMILAR) is None:
        hashes = [entry_hash(each.decision.entry) for each in await _similar(step, question)]
        by_label = {f"S{number}": each for number, each in enumerate(hashes, start=1)}
        await step.folder.create(SIMILAR, SimilarDecisions(by_label=by_label))
    return list((await step.folder.load(SIMILAR)).by_label)


async def take_similar(step: StepContext, labels: Collection[str]) -> Evidence:
    """Returns the offered decisions that a person took, as facts."""
    if not labels:
        return Evidence()
    if stored := await step.folder.find(TAKEN):
        return stored
    offered = await _owners_journal(step).on_offer(await step.folder.load(SIMILAR))
    entries = [entry for label, entry in offered.items() if label in labels]
    gone = "An earlier decision that was taken at elicit is no longer in the journal."
    return await _store_recalled(
        step, TAKEN, entries, [gone] if set(labels) - offered.keys() else []
    )


async def track_records(
    step: StepContext, assumptions: Iterable[Assumption]
) -> dict[str, TrackRecord]:
    """Returns how the run's own assumptions fared in earlier decisions, by id."""
    if step.config.policy.background:
        return {}
    own = [
        JournalAssumption(id=e.assumption_id, statement=without_tags(e.text)) for e in assumptions
    ]
    records = await _owners_journal(step).records(own, with_local=is_local(step.config))
    return {
        each.id: TrackRecord(used=record.used, held=record.held, failed=record.failed)
        for each, record in zip(own, records, strict=True)
        if record
    }


async def _similar(step: StepContext, question: str) -> list[JournalEntry]:
    if step.config.policy.background:
        return []
    memory = _memory_of(step.services)
    # What was kept from hosted models when it was decided is kept from them now.
    entries = await memory.recall(
        question, with_local=is_local(step.config), account=step.config.owner
    )
    memory.catch_up()
    return entries


async def _store_recalled(
    step: StepContext,
    file: File[Evidence],
    entries: Sequence[JournalEntry],
    notes: Sequence[str] = (),
) -> Evidence:
    """Copies the decisions and their assumptions' records into the run. The first copy stands."""
    assumed = [each for entry in entries for each in entry.decision.assumptions]
    records = await _owners_journal(step).records(assumed, with_local=is_local(step.config))
    sources = recalled(entries, list(filter(None, records)), step.config.created)
    for source in sources:
        await step.folder.create(SOURCE.at(id=source.origin.id), source)
    evidence = Evidence(facts=[as_fact(source) for source in sources], notes=list(notes))
    return evidence if await step.folder.create(file, evidence) else await step.folder.load(file)


def _owners_journal(step: StepContext) -> Journal:
    return journal_of(step.services).seen_by(step.config.owner)


def _memory_of(services: Services) -> Memory:
    return _memory(journal_of(services), model_folder(services.settings))


@lru_cache(maxsize=1)
def _journal(store: Hashable, home: Path) -> Journal:
    return Journal(cast(Store, store), home, cache(_log.warning))


@lru_cache(maxsize=1)
def _memory(journal: Journal, model: Path | None) -> Memory:
    return Memory(journal, model)


@implements(READ_OUTCOME)
async def read_outcome(step: StepContext, _: Nothing) -> Outcome:
    entry, model = (await step.folder.load(REVIEWED)).entry, step.config.casting.role("extractor")
    reply = await step.models.ask(
        model,
        compose("review/outcome", entry=entry, model=model),
        ReviewReply,
        choices={"claim": list(open_claims(entry)), "course": [UNKNOWN, *open_courses(entry)]},
        max_tokens=3000,
        thinking=False,
    )
    proposals = proposals_of(entry, reply)
    await step.folder.save(PROPOSALS, proposals)
    return Outcome(summary=[f"{each.label}: {each.result}" for each in proposals.results])
