"""What a new run keeps to this machine, by its request and by the runs that it builds on."""

import secrets
from dataclasses import dataclass

from autodecision.analysis.journal.recording import is_local
from autodecision.errors import BadInput
from autodecision.providers.catalog import split_id
from autodecision.providers.search.choice import WEB_SERVICES
from autodecision.schemas.models import may_be_local
from autodecision.schemas.requests import Request
from autodecision.schemas.runs import RunConfig
from autodecision.settings import Settings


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
