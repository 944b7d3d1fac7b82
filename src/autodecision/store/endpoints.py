"""The endpoint that a run is bound to for each provider. A binding is written once."""

from collections.abc import Mapping
from pathlib import PurePosixPath

from autodecision.schemas.base import File
from autodecision.schemas.runs import CONFIG, RunConfig
from autodecision.schemas.steps import ENDPOINT, Endpoint
from autodecision.store.runs import RunFolder


async def endpoints_of(folder: RunFolder) -> dict[str, str]:
    """Returns the endpoints by provider. A member has its parent's until its own first call."""
    config = await folder.load(CONFIG)
    parent = _payer(folder, config)
    endpoints = await endpoints_of(parent) if parent and await parent.find(CONFIG) else {}
    for provider in {model.provider for model in config.casting.everyone}:
        if bound := await folder.find(ENDPOINT.at(provider=provider)):
            endpoints[provider] = bound.url
    return endpoints


async def own_endpoints(folder: RunFolder) -> dict[str, str]:
    """Returns the bindings in the run's own folder, whatever else of it is damaged or gone."""
    paths = await folder.paths(ENDPOINT.path.partition("/")[0])
    return {PurePosixPath(at).stem: (await folder.load(File(at, Endpoint))).url for at in paths}


async def bind(folder: RunFolder, config: RunConfig, provider: str, url: str) -> str:
    """Returns the run's endpoint for a provider, which becomes `url` if it has none yet."""
    file = ENDPOINT.at(provider=provider)
    if bound := await folder.find(file):
        return bound.url
    # All members get the same one, whichever of them calls first.
    if (parent := _payer(folder, config)) and (its_config := await parent.find(CONFIG)):
        url = await bind(parent, its_config, provider, url)
    return url if await folder.create(file, Endpoint(url=url)) else (await folder.load(file)).url


def binding_files(endpoints: Mapping[str, str]) -> dict[str, bytes]:
    """Returns the files that bind a new run from its start."""
    return {
        ENDPOINT.at(provider=provider).path: Endpoint(url=url).model_dump_json(indent=2).encode()
        for provider, url in endpoints.items()
    }


def _payer(folder: RunFolder, config: RunConfig) -> RunFolder | None:
    is_member = config.policy.shares_budget
    return RunFolder(folder.store, config.parent) if is_member and config.parent else None
