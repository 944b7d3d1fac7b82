"""The flags and arguments that commands have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from cyclopts import App, Parameter

from autodecision.cli.output import tell
from autodecision.errors import BadInput

_T = TypeVar("_T")
Json = Annotated[bool, Parameter(name="--json", negative=(), help="Print one JSON document.")]
Yes = Annotated[bool, Parameter(name="--yes", negative=(), help="Agree without being asked.")]
RunName = Annotated[str, Parameter(help="A run's name, or a unique start of it.")]


def command_app(name: str, help: str | None = None) -> App:
    """Returns a command's parser. Each flag's help says its default in words."""
    plain = Parameter(negative=(), show_default=False)
    return App(name=f"autodecision {name}", help=help, default_parameter=plain, version_flags=[])


def read_pins(given: list[str]) -> dict[str, str]:
    """Returns the values of `--set`, by name."""
    if odd := [each for each in given if "=" not in each]:
        raise BadInput(f"--set takes NAME=VALUE, not {odd[0]!r}.")
    return {name.strip(): value for name, _, value in (each.partition("=") for each in given)}


@Parameter(name="*", group="Run")
@dataclass(frozen=True, kw_only=True)
class RunFlags:
    name: str | None = None
    """A name for the run. By default it is made from the question."""
    model: list[str] | None = None
    """The model, as PROVIDER:NAME. Repeat it to share the council's seats among several."""
    local: bool = False
    """Use a model on this machine, installing one if need be. No web search without --search."""
    confidential: bool = False
    """Give the run a neutral name, and keep its text from other runs, webhooks and web search."""
    recall: bool = False
    """Tell the models of similar earlier decisions and their outcomes. The brief quotes them."""
    context: Annotated[list[Path] | None, Parameter(consume_multiple=True)] = None
    """Files or folders to take as evidence. It takes every word up to the next flag."""
    search: str | None = None
    """Where to search: auto (the default), anthropic, tavily, searxng, ddgs, folder:DIR or none."""
    approve_queries: bool = False
    """Let models that have seen your documents search the web, without asking you first."""
    max_cost: float | None = None
    """The limit in dollars; 5 by default. The run asks you before a call could pass it."""
    dry_run: bool = False
    """Print the planned calls and an estimate of their cost, and call nothing."""
    detach: bool = False
    """Start the run in the background, and print its name."""
    unattended: bool = False
    """Ask you only when the run cannot go on. Short for --ask until-blocked."""
    effort: str | None = None
    """How hard it works: minimal, balanced (the default), thorough or exhaustive."""
    stopping: str | None = None
    """When it stops: criteria-met (the default), diminishing-returns, budget or user-anytime."""
    ask: str | None = None
    """When it asks you: forks-only (the default), every-step or until-blocked."""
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
    """Show at most this many; 20 by default."""
    all: bool = False
    """Show all of them."""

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
