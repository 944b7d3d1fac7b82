"""The checks of `doctor`. Each uses what a run would use."""

import os
import sys
import uuid
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from autodecision import __version__
from autodecision.client.casting import cast
from autodecision.client.service.programs import TEMPORAL, find_program
from autodecision.cluster import configured_address
from autodecision.errors import AutodecisionError
from autodecision.logs import redact
from autodecision.providers.credentials import missing_key
from autodecision.providers.ollama.address import managed_ollama, own_ollama_url
from autodecision.providers.ollama.api import OllamaApi
from autodecision.providers.search.choice import choose_search
from autodecision.schemas.runs import Casting
from autodecision.schemas.service import Finding, Verdict
from autodecision.store.base import open_store

if TYPE_CHECKING:
    from autodecision.client.operating import Operating


async def examine(client: "Operating", *, live: bool = False) -> list[Finding]:
    checks: dict[str, Callable[[Operating], Awaitable[Verdict]]] = {
        "home": _home,
        "store": _store,
        "temporal": _temporal,
        "model": partial(_model, live=live),
        "search": _search,
    }
    findings = [Finding(subject="version", level="ok", detail=__version__)]
    for subject, check in checks.items():
        try:
            level, detail = await check(client)
        except AutodecisionError as error:
            level, detail = "problem", redact(str(error))
        findings.append(Finding(subject=subject, level=level, detail=detail))
    return [*findings, *await _live(client, findings)] if live else findings


async def _live(client: "Operating", findings: list[Finding]) -> list[Finding]:
    from autodecision.client.service.live_checks import try_services

    try:
        casting, store = await _casting(client, lambda _: None), open_store(client.settings)
    except AutodecisionError:
        detail = "Nothing was called. Mend the problems above first."
        return [Finding(subject="cost", level="warning", detail=detail, cost_usd=0)]
    sound = {each.subject: each.detail for each in findings if each.level == "ok"}
    return await try_services(client.settings, store, casting, sound.get("search"))


async def _home(client: "Operating") -> Verdict:
    home = client.settings.home
    if home.exists() and not home.is_dir():
        return "problem", f"{home} is not a folder. Set AUTODECISION_HOME to one."
    if sys.platform != "win32" and home.exists() and home.stat().st_mode & 0o077:
        return "warning", f"Other users can open {home}. Run: chmod 700 {home}"
    return "ok", str(home)


async def _store(client: "Operating") -> Verdict:
    store, key = open_store(client.settings), f".doctor-{uuid.uuid4().hex}"
    try:
        exclusive = await store.create(key, b"first") and not await store.create(key, b"second")
    finally:
        await store.delete(key)
    place = store.location(key).removesuffix(f"/{key}")
    if not exclusive:
        return "problem", f"{place} ignores conditional writes, so two runs could share a name."
    return "ok", f"{place} can be written"


async def _temporal(client: "Operating") -> Verdict:
    status = await client.status()
    if not status.local and not status.workers:
        return "problem", f"No worker polls {status.address}. Start one: autodecision worker"
    if status.stalls:
        return "warning", f"{status.stalls[0].run} is held up: {status.stalls[0].reason}"
    if status.address:
        return "ok", f"{status.address} answers, and has a worker"
    if program := find_program(TEMPORAL, client.settings.cache_folder):
        return "ok", f"not running; the first run starts {program}"
    return "ok", f"not installed; the first run downloads it (about {TEMPORAL.megabytes} MB)"


async def _model(client: "Operating", *, live: bool) -> Verdict:
    models = (await _casting(client, client.notify)).everyone
    managed = managed_ollama(client.settings)
    # On a cluster, keys and servers are the workers' own.
    for model in () if configured_address() else models:
        if variable := missing_key(model.provider, os.environ):
            return "problem", f"{model.id} needs {variable}, which is not set."
        if model.provider == "ollama" and not (managed and model.name in managed.models):
            await OllamaApi(own_ollama_url()).names()
    if unpriced := [model.id for model in models if model.price is None]:
        return "warning", f"The price of {', '.join(unpriced)} is unknown; a token limit applies."
    return "ok", ", ".join(model.id for model in models) + ("" if live else " (not called)")


async def _search(client: "Operating") -> Verdict:
    try:
        casting = await _casting(client, lambda _: None)
    except AutodecisionError:
        return "warning", f"{client.settings.search}, not checked until there is a model"
    settings, here = client.settings, not configured_address()
    return "ok", choose_search(settings.search, casting, settings, keys_are_here=here)


async def _casting(client: "Operating", notify: Callable[[str], None]) -> Casting:
    return await cast(client.settings, (), local=False, install=False, notify=notify)
