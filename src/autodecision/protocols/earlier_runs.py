"""Finds the runs that a request builds on, and the privacy that it inherits from them."""

import secrets
from dataclasses import dataclass
from typing import TYPE_CHECKING

from autodecision.errors import BadInput
from autodecision.journal.events import is_local
from autodecision.providers.catalog import split_id
from autodecision.providers.search.choice import WEB_SERVICES
from autodecision.registry import find_protocol
from autodecision.schemas.models import may_be_local
from autodecision.schemas.requests import Request
from autodecision.schemas.runs import CONFIG, RunConfig, RunState
from autodecision.session import Session
from autodecision.settings import Settings
from autodecision.store.case import find_case
from autodecision.store.runs import RunFolder

if TYPE_CHECKING:
    from autodecision.schemas.brief import Brief


async def finished_run(session: Session, run: str) -> tuple[RunFolder, RunState]:
    folder = await session.folder(run)
    state = await session.own_state(folder)
    if state.status not in ("done", "unresolved"):
        verb = "retry" if state.finished else "watch"
        raise BadInput(
            f"{state.name} is {state.status} and has no result."
            f" First: autodecision {verb} {state.name}"
        )
    return folder, state


async def finished_brief(session: Session, run: str) -> tuple[RunFolder, "Brief"]:
    from autodecision.schemas.brief import BRIEF

    folder, state = await finished_run(session, run)
    if (brief := await folder.find(BRIEF)) is None:
        raise BadInput(f"{state.name} is a {state.protocol} run, which has no decision brief.")
    return folder, brief


async def recalled_in_private(folder: RunFolder) -> bool:
    """Tells whether a run may have been told of decisions that are kept from hosted models."""
    return is_local(await folder.load(CONFIG)) and await was_told_of_others(folder)


async def was_told_of_others(folder: RunFolder) -> bool:
    """Tells whether earlier decisions' text is among the facts of a run or of its parts."""

    spec = find_protocol((await folder.load(CONFIG)).protocol)
    if spec and spec.was_told_of_others and await spec.was_told_of_others(folder):
        return True
    case = await find_case(folder)
    return case is not None and any(fact.kind == "journal" for fact in case.facts)


@dataclass(frozen=True)
class Privacy:
    local: bool = False
    confidential: bool = False

    @classmethod
    def of(cls, *runs: RunConfig) -> "Privacy":
        """Returns the strictest privacy among these runs."""
        return cls(any(map(is_local, runs)), any(run.confidential for run in runs))

    def passed_to(self, request: Request) -> "Privacy":
        """Returns a new run's privacy: local unless it names a hosted model; confidential stays."""
        # Under --local a model may be named without its provider, so the names are not read.
        names_hosted = not request.local and not all(
            may_be_local(*split_id(each)) for each in request.model
        )
        return Privacy(
            local=request.local or (self.local and not names_hosted),
            confidential=request.confidential or self.confidential,
        )

    def allowed_search(self, standing: str) -> str:
        """Returns a search from the settings, or "none" if it would send private queries out."""
        goes_out = standing == "auto" or standing in WEB_SERVICES
        return "none" if goes_out and (self.local or self.confidential) else standing

    def search_for(self, request: Request, settings: Settings) -> str:
        """Returns the search to use, maybe `auto`. Raises if it contradicts `confidential`."""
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
