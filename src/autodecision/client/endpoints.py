"""The endpoints that a new run is bound to from its start."""

from collections.abc import Sequence

from autodecision.client.core import ClientCore
from autodecision.errors import BadInput
from autodecision.providers.credentials import endpoint
from autodecision.providers.registry import endpoints_here
from autodecision.schemas.runs import Casting, RunConfig
from autodecision.store.endpoints import endpoints_of
from autodecision.store.runs import RunFolder


async def first_endpoints(
    client: ClientCore, casting: Casting, builds_on: Sequence[RunConfig]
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


def _providers(casting: Casting) -> set[str]:
    return {model.provider for model in casting.everyone}
