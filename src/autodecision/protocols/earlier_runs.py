"""Finds the runs that a request builds on, and the privacy and endpoints that it inherits."""

import hashlib
import os
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from autodecision.errors import BadInput
from autodecision.journal.events import is_local
from autodecision.providers.catalog import split_id
from autodecision.providers.credentials import endpoint
from autodecision.providers.registry import endpoints_here
from autodecision.providers.search.choice import WEB_SERVICES
from autodecision.schemas.models import may_be_local
from autodecision.schemas.requests import Request
from autodecision.schemas.runs import CONFIG, STATE, ModelAssignment, RunConfig, RunState
from autodecision.session import ClientCore
from autodecision.settings import Settings
from autodecision.store.endpoints import endpoints_of
from autodecision.store.runs import RunFolder

if TYPE_CHECKING:
    from autodecision.schemas.brief import Brief


async def finished_run(client: ClientCore, run: str) -> tuple[RunFolder, RunState]:
    folder = await client._folder(run)
    state = await client._own_state(folder)
    if state.status not in ("done", "unresolved"):
        verb = "retry" if state.finished else "watch"
        raise BadInput(
            f"{state.name} is {state.status} and has no result."
            f" First: autodecision {verb} {state.name}"
        )
    return folder, state


async def finished_brief(client: ClientCore, run: str) -> tuple[RunFolder, "Brief"]:
    from autodecision.schemas.brief import BRIEF

    folder, state = await finished_run(client, run)
    if (brief := await folder.find(BRIEF)) is None:
        raise BadInput(f"{state.name} is a {state.protocol} run, which has no decision brief.")
    return folder, brief


async def recalled_in_private(folder: RunFolder) -> bool:
    """Whether a run may have been told of decisions that are kept from hosted models."""
    from autodecision.journal.events import is_local

    return is_local(await folder.load(CONFIG)) and await was_told_of_others(folder)


async def was_told_of_others(folder: RunFolder) -> bool:
    """Whether earlier decisions' text is among the facts of a run, or of those that it gathers."""
    from autodecision.schemas.case import CASE
    from autodecision.schemas.compare import COMPARED_BRIEF

    if (config := await folder.load(CONFIG)).protocol == "batch":
        return config.recall
    compared = [await folder.find(COMPARED_BRIEF.at(side=side)) for side in "ab"]
    held = [each.facts for each in (await folder.find(CASE), *compared) if each]
    return any(fact.kind == "journal" for facts in held for fact in facts)


async def note_batch(client: ClientCore, file: Path, run: str) -> None:
    await client._store.put(f"{_batches_of(file)}/{run}", b"")


async def live_batch(client: ClientCore, file: Path) -> RunState | None:
    """An unfinished batch of a file of this name, which a second would race for some row."""
    for name in await client._store.children(_batches_of(file)):
        state = await RunFolder(client._store, name).find(STATE)
        is_live = state and state.protocol == "batch" and not state.finished
        if is_live and await _shares_a_row(RunFolder(client._store, name), file):
            return state
    return None


async def _shares_a_row(batch: RunFolder, file: Path) -> bool:
    """Rows tell two files apart where a path or a hash cannot: a file may be moved or edited."""
    from autodecision.documents.batch import read_entries
    from autodecision.schemas.batch import BATCH_TABLE

    rows = (await batch.load(BATCH_TABLE)).rows
    questions, runs = {row.question for row in rows}, {row.run for row in rows}
    return any(
        entry.cells.get("question") in questions or entry.cells.get("name") in runs
        for entry in read_entries(file, lambda _: None)
    )


def _batches_of(file: Path) -> str:
    return f"batches/{hashlib.sha256(os.fsencode(file.name)).hexdigest()[:16]}"


@dataclass(frozen=True)
class Privacy:
    local: bool = False
    confidential: bool = False

    @classmethod
    def of(cls, *runs: RunConfig) -> "Privacy":
        """The strictest among these runs."""
        return cls(any(map(is_local, runs)), any(run.confidential for run in runs))

    def passed_to(self, request: Request) -> "Privacy":
        """What was local stays local unless a hosted model is named. Confidential stays so."""
        # Under --local a model may be named without its provider, so the names are not read.
        names_hosted = not request.local and not all(
            may_be_local(*split_id(each)) for each in request.model
        )
        return Privacy(
            local=request.local or (self.local and not names_hosted),
            confidential=request.confidential or self.confidential,
        )

    def allowed_search(self, standing: str) -> str:
        """What is left of a search that was not named for this run."""
        goes_out = standing == "auto" or standing in WEB_SERVICES
        return "none" if goes_out and (self.local or self.confidential) else standing

    def search_for(self, request: Request, settings: Settings) -> str:
        """The search to use, which may be `auto`. Raises if it contradicts `confidential`."""
        # An argument of `Client` names a search as a flag does. A file or a variable does not.
        named = request.search or (
            settings.search if settings.sources.get("search") == "flag" else None
        )
        if named not in WEB_SERVICES:
            return self.allowed_search(named or settings.search)
        if self.confidential:
            why = "is confidential" if request.confidential else "builds on a confidential one"
            raise BadInput(
                f"This run {why}, and --search {named} would send its queries out."
                " Leave out --search, or search your own documents with --search folder:DIR."
            )
        return named


def neutral_name(protocol: str, mark: str | None = None) -> str:
    return f"{protocol}-{mark or secrets.token_hex(4)}"


async def first_endpoints(
    client: ClientCore, casting: ModelAssignment, builds_on: Sequence[RunConfig]
) -> dict[str, str]:
    """Those of the runs that it builds on, and else this shell's.

    A cluster's client does not know the workers' endpoints, so the first call binds the rest.
    """
    here = {} if client._access.cluster else endpoints_here(casting.everyone, client.settings)
    earlier = [await endpoints_of(RunFolder(client._store, run.name)) for run in builds_on]
    inherited = {name: url for bound in earlier for name, url in bound.items()}
    chosen = {name: url for name, url in (here | inherited).items() if name in _providers(casting)}
    for run, bound in zip(builds_on, earlier, strict=True):
        to_others = _providers(casting) - _providers(run.casting)
        for name, url in bound.items():
            is_private = url != endpoint(name, {})
            if chosen.get(name, url) != url or (is_private and to_others):
                raise BadInput(
                    f"{run.name} was sent to {url}, and this run would send its text elsewhere."
                    " To allow that, name a model with --model."
                )
    return chosen


def _providers(casting: ModelAssignment) -> set[str]:
    return {model.provider for model in casting.everyone}
