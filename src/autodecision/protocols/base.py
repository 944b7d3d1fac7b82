"""Turns a request into a run that is ready to start. Nothing here costs money."""

import asyncio
import hashlib
import json
import os
import secrets
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from autodecision import __version__
from autodecision.analysis.text.names import check_name, slug
from autodecision.decoding import system_path
from autodecision.errors import BadInput
from autodecision.prompts.compose import prompts_hash
from autodecision.protocols.autonomy import contract_for
from autodecision.protocols.earlier_runs import Privacy, first_endpoints, neutral_name
from autodecision.protocols.models import assign_models
from autodecision.providers.search.choice import WEB_SERVICES, choose_search
from autodecision.schemas.base import Record
from autodecision.schemas.documents import DOCUMENT, Attachment, Document
from autodecision.schemas.models import Spend
from autodecision.schemas.requests import PlannedPhase, Request
from autodecision.schemas.runs import CONFIG, ModelAssignment, Policy, Role, RunConfig
from autodecision.session import ClientCore
from autodecision.store.endpoints import binding_files
from autodecision.store.runs import MEMBERS


@dataclass(frozen=True)
class CachedDocument:
    document: Document

    @cached_property
    def characters(self) -> int:
        return sum(len(passage.text) for passage in self.document.passages)

    @cached_property
    def stored(self) -> bytes:
        # Its passages hold the tables' text, and no step reads more.
        return self.document.model_dump_json(exclude={"tables"}).encode()


class DocumentCache:
    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._held: dict[str, CachedDocument] = {}

    def take(self, document: Document) -> CachedDocument:
        for note in document.notes:
            self._notify(f"{document.name}: {note}")
        return CachedDocument(document)

    async def read(self, paths: Sequence[Path]) -> list[CachedDocument]:
        """One run's documents, in order. The limits count those that were read before, too."""
        if not paths:
            return []
        from autodecision.documents.base import MAX_DOCUMENTS, check_unpacked
        from autodecision.documents.reading import read_documents

        if len(paths) > MAX_DOCUMENTS:
            raise BadInput(f"{len(paths)} documents are over the limit of {MAX_DOCUMENTS}.")
        # Unlike `Path.resolve`, this leaves a loop of links for the reader to refuse.
        wanted = {os.path.realpath(system_path(path)): path for path in paths}
        if new := {place: path for place, path in wanted.items() if place not in self._held}:
            documents = await asyncio.to_thread(read_documents, list(new.values()))
            self._held |= zip(new, map(self.take, documents), strict=True)
        found = [self._held[place] for place in wanted]
        check_unpacked(sum(each.characters for each in found), "The text of the documents")
        return found


@dataclass(frozen=True)
class Design:
    """What a protocol makes of its request."""

    question: str
    terms: Record
    """The workflow's own argument. It enters the history, so long text goes in `files`."""
    phases: Callable[[RunConfig], Sequence[PlannedPhase]]
    config: Mapping[str, Any] = field(default_factory=dict)
    """Further fields of `RunConfig`, such as personas, or a `casting` that is already settled."""
    policy: Mapping[str, Any] = field(default_factory=dict)
    documents: Sequence[Document] = ()
    """Attached before those of `--context`."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Written into the run's folder before it starts."""
    models: Sequence[str] = ()
    """Takes the place of the request's models."""
    only_role: Role | None = None
    """The one role that the run calls. It gets no other model, and needs no other key."""
    inherited: Privacy = field(default_factory=Privacy)
    """Of the runs that this one builds on."""
    builds_on: Sequence[RunConfig] = ()
    """Runs whose endpoints this one keeps, unless its request names a model."""
    private_runs: Sequence[str] = ()
    """Runs that this one builds on, and that only local models may see."""
    searches: bool = True
    recalls: bool = False
    """It gathers its facts anew, so earlier decisions can be among them."""
    name: str | None = None
    """The stem of the name that is made up, where the question would give a poor one."""
    members: Mapping[str, Request] = field(default_factory=dict)
    """Runs that this one starts under its own budget, by the seat of their `MEMBER` step."""
    member_config: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Fields of a member's `RunConfig` that its request cannot set."""
    member_policy: Mapping[str, Any] = field(default_factory=dict)
    """Fields of every member's `Policy`."""
    for_models: Callable[[ModelAssignment], "Design"] | None = None
    """The final design, where that depends on the models."""
    document_cache: DocumentCache | None = None
    """Holds the documents that were read for the design."""
    on_start: Callable[[RunConfig], Awaitable[None]] | None = None
    """Called once the run has its name, by the client that starts it."""


@dataclass(frozen=True)
class Prepared:
    config: RunConfig
    phases: Sequence[PlannedPhase]
    files: Mapping[str, bytes]
    """All that the run's folder starts with, beside its configuration."""
    named: bool
    """The caller chose the name, so it gets no suffix."""
    on_start: Callable[[RunConfig], Awaitable[None]] | None


async def prepare(
    client: ClientCore,
    request: Request,
    *,
    install: bool = True,
    casting: ModelAssignment | None = None,
    document_cache: DocumentCache | None = None,
) -> Prepared:
    """Check everything and freeze it. Without `install`, no local model is fetched or started."""
    if request.name is not None:
        check_name(request.name)
    settings = client.settings
    module = "loop" if request.protocol == "run" else request.protocol
    protocol = import_module(f"autodecision.protocols.{module}")
    design: Design = await protocol.design(client, request)
    if request.recall and not design.recalls:
        raise BadInput(
            f"--recall adds to the facts of a new decision, and this {request.protocol} gathers"
            " none of its own. Leave it out."
        )
    is_member = casting is not None
    privacy = design.inherited.passed_to(request)
    # A run that never searches contradicts only a search that its own request names.
    heeded = design.searches or request.search
    wanted_search = privacy.search_for(request, settings) if heeded else "none"
    if not is_member and design.searches and not request.search:
        _tell_of_unused_search(client, wanted_search, privacy)
    document_cache = document_cache or design.document_cache or DocumentCache(client.notify)
    attached = [
        *map(document_cache.take, design.documents),
        *await document_cache.read(request.context),
    ]
    documents = [each.document for each in attached]
    casting = (
        casting
        or design.config.get("casting")
        or await _cast(client, request, design, install=install)
    )
    _keep_from_hosted(design.private_runs, casting)
    design = design.for_models(casting) if design.for_models else design
    _check_images(documents, casting, client.notify)
    search = "none"
    if design.searches:
        # On a cluster only the workers need a search service's key.
        here = install and not client._access.cluster
        search = choose_search(wanted_search, casting, settings, keys_are_here=here)
    name = slug(design.name or design.question)
    fields = {
        "name": request.name or (neutral_name(request.protocol) if privacy.confidential else name),
        "protocol": request.protocol,
        "question": design.question,
        "created": datetime.now(UTC),
        "seed": secrets.randbits(31),
        "fingerprint": _fingerprint(request, design, documents),
        "version": __version__,
        "prompts_hash": prompts_hash(),
        "casting": casting,
        "policy": _policy(client, request).model_copy(update=design.policy),
        "attempts": settings.attempts,
        "call_timeout_seconds": settings.call_timeout_seconds,
        "outage_seconds": settings.outage_seconds,
        "search": search,
        "attachments": [_attachment(n, each) for n, each in enumerate(attached, start=1)],
        "thresholds": settings.judge,
        "confidential": privacy.confidential,
        "recall": request.recall,
        "terms": design.terms.model_dump(mode="json"),
    }
    config = RunConfig.model_validate(fields | dict(design.config))
    phases, files = list(design.phases(config)), dict(design.files)
    if not is_member:  # A member takes its parent's.
        builds_on = () if request.model or request.local else design.builds_on
        files |= binding_files(await first_endpoints(client, config.casting, builds_on))
    for number, each in enumerate(attached, start=1):
        files[DOCUMENT.at(number=number).path] = each.stored
    for seat, asked in design.members.items():
        alike = asked.model_copy(update={"confidential": privacy.confidential})
        member = await prepare(
            client, alike, install=install, casting=casting, document_cache=document_cache
        )
        phases += member.phases
        files |= _member_files(config, design, seat, member)
    return Prepared(config, phases, files, named=request.name is not None, on_start=design.on_start)


async def _cast(
    client: ClientCore, request: Request, design: Design, *, install: bool
) -> ModelAssignment:
    settings, named, local = client.settings, design.models or request.model, request.local
    if design.inherited.local and not local:
        # Of what was local, a hosted model sees nothing unless the request itself names it.
        if named:
            settings = settings.model_copy(update={"roles": {}, "seats": {}})
        else:
            local = True
    return await assign_models(
        settings,
        named,
        local=local,
        install=install,
        notify=client.notify,
        only_role=design.only_role,
    )


def _tell_of_unused_search(client: ClientCore, search: str, privacy: Privacy) -> None:
    if search == "none" and (usual := client.settings.search) in WEB_SERVICES:
        client.notify(
            f"A confidential run does not search the web, so {usual} is not used."
            if privacy.confidential
            else f"A local run searches the web only when told to. For that: --search {usual}"
        )


def _member_files(
    parent: RunConfig, design: Design, seat: str, member: Prepared
) -> dict[str, bytes]:
    shared = {"shares_budget": True, "background": parent.policy.background, **design.member_policy}
    policy = member.config.policy.model_copy(update=shared)
    changes = design.member_config.get(seat, {})
    name = member.config.name if member.named else ""
    config = member.config.model_copy(update={"name": name, "policy": policy, **changes})
    files = {**member.files, CONFIG.path: config.model_dump_json().encode()}
    return {f"{MEMBERS}/{seat}/{path}": content for path, content in files.items()}


def _policy(client: ClientCore, request: Request) -> Policy:
    settings = client.settings
    usd = request.max_cost or settings.max_cost
    return Policy(
        contract=contract_for(settings, request),
        limit=Spend(usd=usd, unpriced_tokens=settings.max_unpriced_tokens),
        tribunal=settings.tribunal,
        tribunal_seconds=settings.tribunal_seconds,
        gate_timeout_seconds=settings.gate_timeout_seconds,
        retry_seconds=settings.retry_seconds,
        # A cluster's workers may have a webhook that its clients know nothing of.
        announce=bool(settings.webhook_url or client._access.cluster),
    )


def _keep_from_hosted(private_runs: Sequence[str], casting: ModelAssignment) -> None:
    """Dropping the recalled facts would not do: hypotheses and briefs may repeat them."""
    hosted = [model.id for model in casting.everyone if not model.is_local]
    if private_runs and hosted:
        raise BadInput(
            f"{private_runs[0]} ran on local models and was told of earlier decisions, which may"
            f" not be shown to {hosted[0]}. Use --local, or start a new run with that model."
        )


def _check_images(
    documents: Sequence[Document], casting: ModelAssignment, notify: Callable[[str], None]
) -> None:
    for document in (each for each in documents if each.image or each.pictures):
        if (reader := casting.role("extractor")).profile.sees_images:
            return
        if not document.passages:
            raise BadInput(
                f"{document.name} is {'an image' if document.image else 'only scans or pictures'},"
                f" and {reader.id} cannot see. Choose a model that can, or attach its text."
            )
        for note in document.unread_pictures(f"{reader.id} cannot see"):
            notify(f"{document.name}: {note}")


def _attachment(number: int, cached: CachedDocument) -> Attachment:
    document = cached.document
    return Attachment(
        number=number,
        name=document.name,
        sha256=document.sha256,
        characters=cached.characters,
        is_image=document.image is not None,
        pictures=len(document.pictures),
    )


def _fingerprint(request: Request, design: Design, documents: Sequence[Document]) -> str:
    asked = request.model_dump(mode="json", exclude={"name", "context"}, exclude_defaults=True)
    parts = [request.protocol, design.question, asked, [each.sha256 for each in documents]]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]
