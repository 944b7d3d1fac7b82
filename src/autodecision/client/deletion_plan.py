"""Works out what goes with a run, and what holds its text and stays. Changes nothing."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from autodecision.errors import BadInput
from autodecision.journal.erasure import any_of, readable
from autodecision.journal.index import read_each
from autodecision.journal.plugin_runs import plugin_state
from autodecision.registry import Rows, find_protocol
from autodecision.schemas.base import File
from autodecision.schemas.brief import BRIEF
from autodecision.schemas.case import CASE
from autodecision.schemas.deletion import TOMBSTONE, Deletion, Tombstone
from autodecision.schemas.delivery import DELIVERY
from autodecision.schemas.evidence import FINDINGS
from autodecision.schemas.models import Spend
from autodecision.schemas.publishing import Receipt
from autodecision.schemas.runs import CONFIG, STATE, RunConfig
from autodecision.schemas.schedules import SCHEDULES
from autodecision.session import Session
from autodecision.store.base import Store
from autodecision.store.rights import owner_of, uploads_of
from autodecision.store.runs import RUNS, RunFolder

_ELSEWHERE = (
    "Whatever was exported, rendered, published or backed up outside the store, and whatever was"
    " sent to a model, a search service or a webhook."
)
_IN_UNSENT_FORMS = (
    "Files attached to start forms that started no run. The web app erases them after a day."
)
_ON_A_CLUSTER = (
    "The cluster's database files, archive and backups, and the logs and journal indexes of other"
    " machines. Temporal removes the workflows within minutes."
)
_ON_A_BUCKET = "Earlier versions of its files, if the bucket keeps versions."
# The files in which any run keeps what it took from another.
_COPIED_FILES = (
    *(CONFIG.path, CASE.path, BRIEF.path),
    *(FINDINGS.at(key=key).path for key in ("journal", "journal-taken")),
)


@dataclass(frozen=True)
class Survey:
    """Every run of the store, by what says whose it is."""

    store: Store
    configs: dict[str, RunConfig]
    tombstones: dict[str, Tombstone]

    @classmethod
    async def of(cls, store: Store) -> "Survey":
        survey = cls(store, {}, {})

        async def look(name: str) -> None:
            if config := await readable(RunFolder(store, name), CONFIG):
                survey.configs[name] = config
            elif tombstone := await readable(RunFolder(store, name), TOMBSTONE):
                survey.tombstones[name] = tombstone

        await read_each(await store.children(RUNS), look)
        return survey

    async def family(self, run: str) -> list[str]:
        """Returns the run, and after it those that go with it."""
        names = [run]
        names += [n for n, each in self.tombstones.items() if each.deletion.run == run and n != run]
        owners = {n: each.parent for n, each in self.configs.items() if each.policy.shares_budget}
        for name, config in self.configs.items():
            if (spec := find_protocol(config.protocol)) and spec.belongs_to:
                owners[name] = await spec.belongs_to(RunFolder(self.store, name))
        while more := [n for n, of in owners.items() if of in names and n not in names]:
            names += sorted(more)
        return names


async def plan_deletion(session: Session, run: str) -> Deletion:
    """Raises if the run cannot go without its parent, or while a batch that lists it is live."""
    store = session.store
    if begun := await readable(RunFolder(store, run), TOMBSTONE):
        return begun.deletion
    survey = await Survey.of(store)
    _check_parent(survey, run)
    names = await survey.family(run)
    batches = await _batches_listing(survey, names)
    questions = [await question_of(session, name) for name in names]
    copies = [copy for name in names for copy in await _copies(RunFolder(store, name))]
    uploads = await store.walk(uploads_of(await owner_of(RunFolder(store, run))))
    copies += [_IN_UNSENT_FORMS] * bool(uploads)
    copies += [_ON_A_CLUSTER] * bool(session.cluster)
    copies += [_ON_A_BUCKET] * ("://" in store.location(RUNS))
    return Deletion(
        run=run,
        question=questions[0],
        with_runs=names[1:],
        batches=batches,
        held_by=await _holders(survey, names, questions),
        not_reached=[*copies, _ELSEWHERE],
    )


async def tombstone_for(session: Session, deletion: Deletion, run: str) -> Tombstone:
    state = await readable(RunFolder(session.store, run), STATE)
    question = await question_of(session, run)
    owner, spent = await owner_of(RunFolder(session.store, run)), state.spent if state else Spend()
    return Tombstone(deletion=deletion, owner=owner, question=question, spent=spent)


async def question_of(session: Session, run: str) -> str:
    folder = RunFolder(session.store, run)
    record = await readable(folder, CONFIG) or await readable(folder, STATE)
    if record := record or await plugin_state(folder):
        return record.question
    entries = await session.journal().of_run(run)
    return entries[0].decision.question if entries else ""


def _rows_of(config: RunConfig) -> Rows | None:
    spec = find_protocol(config.protocol)
    return spec.rows if spec else None


def _check_parent(survey: Survey, run: str) -> None:
    config = survey.configs.get(run)
    parent = survey.configs.get(config.parent or "") if config else None
    if config and config.policy.shares_budget and parent and not _rows_of(parent):
        raise BadInput(
            f"{run} is a part of {parent.name}, whose own files hold its text."
            f" To delete both: autodecision delete {parent.name}"
        )


async def _batches_listing(survey: Survey, runs: Collection[str]) -> list[str]:
    found = []
    # Another person's batch may have a row of the same name, which never was this run.
    owners = {survey.configs[name].owner for name in runs if name in survey.configs}
    for name, config in sorted(survey.configs.items()):
        folder = RunFolder(survey.store, name)
        is_anothers = owners and config.owner not in owners
        if name in runs or is_anothers or not (rows := _rows_of(config)):
            continue
        if row := next((each for each in await rows.names(folder) if each in runs), None):
            if (state := await readable(folder, STATE)) and not state.finished:
                raise BadInput(
                    f"{row} is a row of {name}, which is {state.status}. Let that end, or run"
                    f" `autodecision cancel {name}`, delete the row, and retry the batch."
                )
            found.append(name)
    return found


async def _holders(survey: Survey, runs: Collection[str], questions: list[str]) -> list[str]:
    """Returns the other runs that name one of these, or share a question or a document."""
    configs = [config for name in runs if (config := survey.configs.get(name))]
    texts = [*filter(None, questions), *(file.sha256 for c in configs for file in c.attachments)]
    taken = rb'(?:"(?:parent|run)": ?"|Earlier decision )%b"' % any_of(runs)
    pattern = re.compile(rb"%b|%b" % (taken, any_of(texts)) if texts else taken)

    async def holds(name: str) -> str | None:
        spec = find_protocol(survey.configs[name].protocol)
        for path in (*_COPIED_FILES, *(spec.copied_files if spec else ())):
            key = RunFolder(survey.store, name).key(path)
            if pattern.search(await survey.store.get(key) or b""):
                return name
        return None

    return await read_each(sorted(survey.configs.keys() - set(runs)), holds)


async def _copies(folder: RunFolder) -> list[str]:
    receipts = [await readable(folder, File(at, Receipt)) for at in await folder.paths("published")]
    copies = [f"Published at {post.url}" for each in receipts if each for post in each.posts]
    if handover := await readable(folder, DELIVERY):
        copies.append(f"Saved to {handover.path}")
    schedule = folder.name.rpartition(".")[0]
    if schedule and await folder.store.get(f"{SCHEDULES}/{schedule}/{CONFIG.path}"):
        copies.append(f"The schedule {schedule}, from which it was made.")
    return copies
