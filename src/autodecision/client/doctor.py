"""The checks of `doctor`. Each uses what a run would use, and only `--live` calls a service."""

import asyncio
import os
import sys
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from autodecision import __version__
from autodecision.analysis.text.tokens import output_tokens, reply_tokens
from autodecision.calls.caller import within_limits
from autodecision.calls.reading import read_reply
from autodecision.calls.schema_support import adapt, learn, remember_support
from autodecision.calls.wire_schema import wire_schema
from autodecision.cluster import configured_address
from autodecision.errors import AutodecisionError, MissingCredentials, ProviderError, SearchFailed
from autodecision.logs import redact
from autodecision.prompts.compose import compose
from autodecision.protocols.models import assign_models
from autodecision.providers.base import CutStream
from autodecision.providers.credentials import missing_key
from autodecision.providers.ollama_address import managed_ollama, own_ollama_url
from autodecision.providers.ollama_api import OllamaApi
from autodecision.providers.registry import Providers
from autodecision.providers.search.choice import FOLDER, choose_search, researcher
from autodecision.schemas.loop.replies import NEW, NEW_ASSUMPTIONS, SeatReply
from autodecision.schemas.models import Model, ModelReply, ModelRequest, SchemaSupport, Spend
from autodecision.schemas.runs import ModelAssignment
from autodecision.schemas.service import Finding, Verdict
from autodecision.service.programs import TEMPORAL, find_program
from autodecision.settings import Settings
from autodecision.store.base import Store, open_store

if TYPE_CHECKING:
    from autodecision.client.api import Client

_REPLY_TOKENS = 2000
# Hypotheses, effects and assumptions as in a second iteration, where a seat's schema is 10 KB.
_COUNTS, _TIGHT_COUNTS = (5, 80, 25), (3, 9, 9)
_QUERY = "average annual customer churn rate for software companies"
_OTHER_SEARCH = "Choose another with --search or AUTODECISION_SEARCH."


async def examine(client: "Client", *, live: bool = False) -> list[Finding]:
    """Returns a finding for each part of the set-up."""
    checks: dict[str, Callable[[Client], Awaitable[Verdict]]] = {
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


async def _live(client: "Client", findings: list[Finding]) -> list[Finding]:
    try:
        assignment, store = (
            await _default_models(client, lambda _: None),
            open_store(client.settings),
        )
    except AutodecisionError:
        detail = "Nothing was called. Mend the problems above first."
        return [Finding(subject="cost", level="warning", detail=detail, cost_usd=0)]
    sound = {each.subject: each.detail for each in findings if each.level == "ok"}
    return await try_services(client.settings, store, assignment, sound.get("search"))


async def _home(client: "Client") -> Verdict:
    home = client.settings.home
    if home.exists() and not home.is_dir():
        return "problem", f"{home} is not a folder. Set AUTODECISION_HOME to one."
    if sys.platform != "win32" and home.exists() and home.stat().st_mode & 0o077:
        return "warning", f"Other users can open {home}. Run: chmod 700 {home}"
    return "ok", str(home)


async def _store(client: "Client") -> Verdict:
    store, key = open_store(client.settings), f".doctor-{uuid.uuid4().hex}"
    try:
        exclusive = await store.create(key, b"first") and not await store.create(key, b"second")
    finally:
        await store.delete(key)
    place = store.location(key).removesuffix(f"/{key}")
    if not exclusive:
        return "problem", f"{place} ignores conditional writes, so two runs could share a name."
    return "ok", f"{place} can be written"


async def _temporal(client: "Client") -> Verdict:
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


async def _model(client: "Client", *, live: bool) -> Verdict:
    models = (await _default_models(client, client.notify)).everyone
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


async def _search(client: "Client") -> Verdict:
    try:
        assignment = await _default_models(client, lambda _: None)
    except AutodecisionError:
        return "warning", f"{client.settings.search}, not checked until there is a model"
    settings, here = client.settings, not configured_address()
    return "ok", choose_search(settings.search, assignment, settings, keys_are_here=here)


async def _default_models(client: "Client", notify: Callable[[str], None]) -> ModelAssignment:
    return await assign_models(client.settings, (), local=False, install=False, notify=notify)


async def try_services(
    settings: Settings, store: Store, assignment: ModelAssignment, search: str | None
) -> list[Finding]:
    """Calls each model and the search, and returns a finding for each and the total cost."""
    providers = Providers(settings)
    trials = {model.id: _Trial(settings, providers) for model in assignment.everyone}
    checks = [trials[model.id].call(model, store) for model in assignment.everyone]
    if search and search != "none":
        trial = trials[f"{search.partition(':')[0]} search"] = _Trial(settings, providers)
        checks.append(trial.search(search, assignment))
    try:
        verdicts = await asyncio.gather(*checks)
    finally:
        await providers.close()
    findings = [
        Finding(subject=subject, level=level, detail=detail, cost_usd=trial.spent.known_usd)
        for (subject, trial), (level, detail) in zip(trials.items(), verdicts, strict=True)
    ]
    spent = sum((trial.spent for trial in trials.values()), Spend())
    total = f"{spent}, and one of Tavily's searches" if search == "tavily" else str(spent)
    return [*findings, Finding(subject="cost", level="ok", detail=total, cost_usd=spent.known_usd)]


@dataclass
class _Trial:
    settings: Settings
    providers: Providers
    spent: Spend = field(default_factory=Spend)

    async def call(self, model: Model, store: Store) -> Verdict:
        if variable := missing_key(model.provider, os.environ):
            return _without_key(f"It needs {variable}, which is not set.")
        request, support = self._seat_request(model), SchemaSupport()
        try:
            # As in a run, the call is repeated only when it has shown how the schema must be sent.
            while True:
                reply = await self._send(within_limits(adapt(request, support)))
                if (learned := learn(support, request, reply, SeatReply)) == support:
                    break
                support = learned
            await remember_support(store, model, support)
        except AutodecisionError as error:
            return _failed(error, "Check the model's name and address, or choose another model.")
        return self._judge(reply, support)

    async def search(self, service: str, assignment: ModelAssignment) -> Verdict:
        try:
            found = await self._results(service, assignment)
        except MissingCredentials as error:
            return _without_key(str(error))
        except AutodecisionError as error:
            return _failed(error, _OTHER_SEARCH)
        if found or service.startswith(FOLDER):
            return "ok", f"a test query found {found} results{self._price()}"
        return (
            "problem",
            f"A test query found nothing, so runs would have no sources. {_OTHER_SEARCH}",
        )

    def _judge(self, reply: ModelReply, support: SchemaSupport) -> Verdict:
        if isinstance(complaint := read_reply(reply, SeatReply), str):
            if reply.stop == "max_tokens":
                return (
                    "warning",
                    f"It answers, but wrote more than this test allows{self._price()}.",
                )
            return "problem", (
                f"Its reply as a seat is unusable: {redact(complaint)}{self._price()}."
                " Choose another model."
            )
        if support == SchemaSupport():
            return "ok", f"gave a seat's reply{self._price()}"
        fault = "ignores" if support.ignores else "refuses"
        return "warning", (
            f"Its service {fault} a seat's schema. Runs put the schema in the prompt, with which"
            f" it gave a seat's reply{self._price()}."
        )

    async def _results(self, service: str, assignment: ModelAssignment) -> int:
        if service.startswith(FOLDER):
            from autodecision.documents.reading import read_document
            from autodecision.providers.search.folder import search_folder

            folder = Path(service.removeprefix(FOLDER))
            return len((await asyncio.to_thread(search_folder, folder, _QUERY, read_document))[0])
        if service != "anthropic":
            from autodecision.providers.search.web import search_web

            return len(await search_web(service, _QUERY, self.settings))
        model, prompt = researcher(assignment), compose("opening/research", query=_QUERY)
        assert model, "choose_search allows this service only with such a model"
        request = self._request(model, prompt.task)
        reply = await self._send(
            request.model_copy(update={"system": prompt.system, "web_searches": 1})
        )
        if reply.detail and not reply.citations:
            raise SearchFailed(f"Anthropic's web search said: {reply.detail}.")
        return len({citation.url for citation in reply.citations})

    def _seat_request(self, model: Model) -> ModelRequest:
        tight = model.profile.needs_tight_schema
        hypotheses, effects, assumptions = _TIGHT_COUNTS if tight else _COUNTS
        choices = {
            "hypothesis": [f"H{n + 1}" for n in range(hypotheses)],
            "effect": [*(f"an_effect_that_was_foreseen_{n + 1}" for n in range(effects)), NEW],
            "assumption": [
                *(f"a_stated_assumption_{n + 1}" for n in range(assumptions)),
                *NEW_ASSUMPTIONS,
            ],
        }
        schema = wire_schema(SeatReply, choices, tight=tight)
        return self._request(model, compose("doctor").task).model_copy(
            update={"json_schema": schema}
        )

    def _request(self, model: Model, prompt: str) -> ModelRequest:
        reply = reply_tokens(model, _REPLY_TOKENS)
        return ModelRequest(
            model=model,
            prompt=prompt,
            max_tokens=output_tokens(model, reply, "low", thinking=False),
            thinking=False,
            timeout_seconds=self.settings.call_timeout_seconds,
        )

    async def _send(self, request: ModelRequest) -> ModelReply:
        try:
            reply = await self.providers.complete(request)
        except CutStream as cut:
            self.spent += request.model.cost(cut.usage)
            raise
        billed = reply.billed_usd
        self.spent += request.model.cost(reply.usage) if billed is None else Spend(usd=billed)
        return reply

    def _price(self) -> str:
        return "" if self.spent == Spend() else f" (cost: {self.spent})"


def _without_key(what: str) -> Verdict:
    if configured_address():
        return "warning", f"Not tried. {what} Run this check where a worker runs."
    return "problem", what


def _failed(error: AutodecisionError, remedy: str) -> Verdict:
    said = redact(str(error))
    if isinstance(error, ProviderError) and error.transient:
        return "problem", f"{said} Try again later. If it lasts: {remedy}"
    lacks_remedy = type(error) is ProviderError or isinstance(error, SearchFailed)
    return "problem", f"{said} {remedy}" if lacks_remedy else said
