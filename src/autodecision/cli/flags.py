"""The flags that commands have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from cyclopts import Parameter

from autodecision.cli.output import tell
from autodecision.errors import BadInput

_T = TypeVar("_T")
Json = Annotated[bool, Parameter(name="--json", negative=(), help="Print one JSON document.")]
Yes = Annotated[bool, Parameter(name="--yes", negative=(), help="Agree without being asked.")]


@Parameter(name="*", group="Run")
@dataclass(frozen=True, kw_only=True)
class RunFlags:
    name: str | None = None
    """The run's name. By default made from the question."""
    model: list[str] | None = None
    """PROVIDER:NAME. Given several times, seats are dealt among the models."""
    local: bool = False
    """Use a model on this machine, installing one if need be. No web search without --search."""
    confidential: bool = False
    """Give the run a neutral name, and keep its text from other runs, webhooks and web search."""
    recall: bool = False
    """Tell the models of similar earlier decisions and their outcomes. The brief quotes them."""
    context: Annotated[list[Path] | None, Parameter(consume_multiple=True)] = None
    """Documents to attach."""
    search: str | None = None
    """auto, anthropic, tavily, searxng, ddgs, folder:DIR or none."""
    approve_queries: bool = False
    """Let models that have seen your documents search the web, without asking you first."""
    max_cost: float | None = None
    """Dollars; 5 by default. Reaching it opens a gate."""
    dry_run: bool = False
    """Print the phases, calls, models and cost, and call nothing."""
    detach: bool = False
    """Print the run's name and return."""
    unattended: bool = False
    """Short for --ask until-blocked."""
    effort: str | None = None
    """minimal, balanced, thorough or exhaustive."""
    stopping: str | None = None
    """criteria-met, diminishing-returns, budget or user-anytime."""
    ask: str | None = None
    """forks-only, every-step or until-blocked."""
    json: Json = False

    def request_fields(self) -> dict[str, Any]:
        """Returns the fields of `Request` that were given."""
        own = ("approve_queries", "dry_run", "detach", "unattended", "json")
        fields = {key: value for key, value in vars(self).items() if key not in own}
        fields["ask"] = self.ask or ("until-blocked" if self.unattended else None)
        return {key: value for key, value in fields.items() if value is not None}


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Length:
    limit: int = 20
    """Show at most this many."""
    all: bool = False
    """Show all."""

    @property
    def to_fetch(self) -> int | None:
        """The number to fetch: one more than is shown, which tells whether there are more."""
        if not 1 <= self.limit <= 10**9:
            raise BadInput("--limit takes a number from 1 up. For no limit, give --all.")
        return None if self.all else self.limit + 1

    def cut(self, found: Sequence[_T]) -> Sequence[_T]:
        if self.all or len(found) <= self.limit:
            return found
        tell(f"These are the newest {self.limit}. For more: --limit N, or --all.")
        return found[: self.limit]


USUAL_LENGTH = Length()
