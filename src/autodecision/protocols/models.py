"""Chooses the models for a new run."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, get_args

from autodecision.errors import BadInput, ServiceUnavailable
from autodecision.providers.catalog import DEFAULTS, look_up, split_id
from autodecision.providers.credentials import missing_key
from autodecision.schemas.models import Model, ProviderName, may_be_local
from autodecision.schemas.runs import ModelAssignment, Role
from autodecision.settings import Settings

if TYPE_CHECKING:
    from autodecision.service.local_model import LocalModels

_QUICK_ROLES: tuple[Role, ...] = ("extractor", "tribunal")
_WAYS_FORWARD = (
    "No model to use. Set ANTHROPIC_API_KEY, OPENAI_API_KEY or OPENROUTER_API_KEY, name a model"
    " with --model PROVIDER:NAME, or add --local to run one on this machine, with no key."
    " To see a recorded run instead: autodecision example"
)


async def assign_models(
    settings: Settings,
    asked: Sequence[str],
    *,
    local: bool,
    install: bool,
    notify: Callable[[str], None],
    only_role: Role | None = None,
) -> ModelAssignment:
    """Chooses a model for each seat and role, from the flags, the settings and the keys.

    Without `install`, as in a dry run, nothing is fetched or started and no key is needed.
    A run that calls `only_role` gets no other model, and a model that is `asked` for plays it.
    """
    finder = _ModelFinder(settings, notify, local=local, install=install)
    roles, seats = settings.roles, settings.seats
    if local:
        asked = [_with_provider(each) for each in asked]
        if hosted := [each for each in asked if not _is_local(each)]:
            raise _not_local(hosted[0])
        ids = list(asked) or [each for each in settings.model if _is_local(each)]
        roles = {role: each for role, each in roles.items() if _is_local(each)}
        seats = {seat: each for seat, each in seats.items() if _is_local(each)}
    else:
        ids = list(asked or settings.model)
        if not asked and (provider := await finder.provider_by_key()):
            usual, quick = DEFAULTS[provider]
            ids, roles = [usual], dict.fromkeys(_QUICK_ROLES, quick) | roles
    if only_role:
        ids = [roles[only_role]] if only_role in roles and not asked else ids[:1]
        roles, seats = {}, {}
    wanted = dict.fromkeys([*ids, *roles.values(), *seats.values()])
    models = {each: await finder.model(each) for each in wanted}
    return ModelAssignment(
        models=[models[each] for each in ids] or [await finder.unnamed_model()],
        roles={role: models[each] for role, each in roles.items()},
        seats={seat: models[each] for seat, each in seats.items()},
    )


@dataclass(frozen=True)
class _ModelFinder:
    settings: Settings
    notify: Callable[[str], None]
    local: bool
    install: bool

    async def provider_by_key(self) -> str | None:
        """Returns the provider whose key chooses the models, when no flag has."""
        if self._claude_comes_first():
            return "anthropic"
        # An address alone names a server of one's own, which has none of the default models.
        keyed = [each for each in DEFAULTS if os.environ.get(f"{each.upper()}_API_KEY", "").strip()]
        # Other programs use these keys too, so they take no run away from a running Ollama.
        if not keyed or self.settings.model or await self._local_models().running():
            return None
        return keyed[0]

    def _claude_comes_first(self) -> bool:
        """Returns whether Claude's key wins. It yields to a variable, and to a Claude in a file."""
        configured = self.settings.model
        if missing_key("anthropic", os.environ):
            return False
        if not configured:
            return True
        from_file = self.settings.sources.get("model") in ("user", "project")
        if not from_file or any(split_id(each)[0] == "anthropic" for each in configured):
            return False
        self.notify(
            f"Using Claude, because ANTHROPIC_API_KEY is set. For {configured[0]}, give --model."
        )
        return True

    async def model(self, model_id: str) -> Model:
        provider, name = split_id(model_id)
        if provider == "ollama":
            return await self._ollama_model(name)
        if (variable := missing_key(provider, os.environ)) and self._must_work_here():
            raise BadInput(
                f"{model_id} needs {variable}, which is not set. Set it, or use --local."
            )
        return look_up(model_id, self.settings)

    async def unnamed_model(self) -> Model:
        if self.local:
            return await self._local_models().provide()
        if model := await self._local_models().running():
            return model
        raise BadInput(_WAYS_FORWARD)

    async def _ollama_model(self, name: str) -> Model:
        if self.local:
            if not (model := await self._local_models().provide_named(name)).is_local:
                raise _not_local(model.id)
            return model
        try:
            return await self._local_models().named(name)
        except ServiceUnavailable:
            if self._must_work_here():
                raise BadInput(
                    f"ollama:{name} needs Ollama, which does not answer."
                    " Start it, check OLLAMA_HOST, or add --local."
                ) from None
        return look_up(f"ollama:{name}", self.settings)

    def _must_work_here(self) -> bool:
        """Returns whether this host needs the key or server. A cluster's workers have theirs."""
        from autodecision.cluster import configured_address

        return self.install and not configured_address()

    def _local_models(self) -> "LocalModels":
        from autodecision.service.local_model import LocalModels

        return LocalModels(self.settings, self.notify, install=self.install)


def _with_provider(model_id: str) -> str:
    """Prefixes a bare name with `ollama:`, since a name is enough under --local."""
    named = model_id.strip().partition(":")[0] in get_args(ProviderName)
    return model_id if named else f"ollama:{model_id.strip()}"


def _is_local(model_id: str) -> bool:
    return may_be_local(*split_id(model_id))


def _not_local(model_id: str) -> BadInput:
    return BadInput(f"--local keeps a run on this machine, and {model_id} is not on it.")
