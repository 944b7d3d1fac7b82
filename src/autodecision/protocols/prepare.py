"""Turns a request into a run that is ready to start. Nothing here costs money."""

import hashlib
import json
import secrets
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from autodecision import __version__
from autodecision.analysis.text.names import check_name, slug
from autodecision.errors import BadInput
from autodecision.prompts.compose import prompts_hash
from autodecision.protocols.autonomy import contract_for
from autodecision.protocols.base import CachedDocument, Design, DocumentCache
from autodecision.protocols.colleagues import check_models, check_paths, check_search, own_name
from autodecision.protocols.earlier_runs import Privacy, neutral_name
from autodecision.protocols.models import assign_models
from autodecision.providers.credentials import endpoint_left
from autodecision.providers.registry import endpoints_here
from autodecision.providers.search.choice import WEB_SERVICES, choose_search
from autodecision.registry import get_protocol
from autodecision.schemas.documents import Attachment, Document
from autodecision.schemas.modelling import OWN_MODEL
from autodecision.schemas.models import Spend
from autodecision.schemas.requests import PlannedPhase, Request
from autodecision.schemas.rights import HOME_OWNER
from autodecision.schemas.runs import CONFIG, ModelAssignment, Policy, RunConfig
from autodecision.session import Session
from autodecision.store.endpoints import binding_files, endpoints_of
from autodecision.store.runs import MEMBERS, RunFolder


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
    session: Session,
    request: Request,
    *,
    install: bool = True,
    assignment: ModelAssignment | None = None,
    document_cache: DocumentCache | None = None,
    as_member: Mapping[str, Any] | None = None,
) -> Prepared:
    """Checks a request and freezes its run. Without `install`, it fetches no local model."""
    if request.name is not None:
        own = check_name(own_name(session, check_name(request.name)))
        request = request.model_copy(update={"name": own})
    check_paths(session, request)
    settings = session.settings
    design = await get_protocol(request.protocol).design(session, request)
    if request.recall and not design.recalls:
        raise BadInput(
            f"--recall adds to the facts of a new decision, and this {request.protocol} gathers"
            " none of its own. Leave it out."
        )
    is_member = assignment is not None
    privacy = design.inherited.passed_to(request)
    # A run that never searches contradicts only a search that its own request names.
    heeded = design.searches or request.search
    wanted_search = privacy.search_for(request, settings) if heeded else "none"
    if not is_member and design.searches and not request.search:
        _tell_of_unused_search(session, wanted_search, privacy)
    document_cache = document_cache or design.document_cache or DocumentCache(session.notify)
    attached = [
        *map(document_cache.take, design.documents),
        *await document_cache.read(request.context),
    ]
    documents = [each.document for each in attached]
    assignment = (
        assignment
        or design.config.get("casting")
        or await _models_for(session, request, design, install=install)
    )
    if any(model.relayed for model in assignment.everyone):
        raise BadInput(
            "An example's replies were recorded, so it has no model to call. Name one with"
            " --model PROVIDER:NAME, or add --local."
        )
    _keep_from_hosted(design.private_runs, assignment)
    design = design.for_models(assignment) if design.for_models else design
    _check_images(documents, assignment, session.notify)
    search = "none"
    if design.searches:
        # On a cluster only the workers need a search service's key.
        here = install and not session.cluster
        search = choose_search(wanted_search, assignment, settings, keys_are_here=here)
    name = own_name(session, slug(design.name or design.question))
    fields = {
        "name": request.name or (neutral_name(request.protocol) if privacy.confidential else name),
        "protocol": request.protocol,
        "question": design.question,
        "created": datetime.now(UTC),
        "seed": secrets.randbits(31),
        "fingerprint": _fingerprint(request, design, documents, session.owner),
        "version": __version__,
        "prompts_hash": prompts_hash(),
        "casting": assignment,
        "policy": _policy(session, request).model_copy(update=design.policy),
        "attempts": settings.attempts,
        "call_timeout_seconds": settings.call_timeout_seconds,
        "outage_seconds": settings.outage_seconds,
        "search": search,
        "attachments": [_attachment(n, each) for n, each in enumerate(attached, start=1)],
        "thresholds": settings.judge,
        "confidential": privacy.confidential,
        "recall": request.recall,
        "owner": session.owner,
        "started_by": session.person,
        "example": any(run.example for run in design.builds_on),
        "terms": design.terms.model_dump(mode="json"),
    }
    config = RunConfig.model_validate(fields | dict(design.config))
    check_search(session, config.search)
    phases, files = list(design.phases(config.model_copy(update=as_member))), dict(design.files)
    if not is_member:  # A member takes its parent's.
        builds_on = () if request.model or request.local else design.builds_on
        files |= binding_files(await _first_endpoints(session, config.casting, builds_on))
    for number, each in enumerate(attached, start=1):
        files |= each.files(number)
    for seat, asked in design.members.items():
        alike = asked.model_copy(update={"confidential": privacy.confidential})
        member = await prepare(
            session,
            alike,
            install=install,
            assignment=assignment,
            document_cache=document_cache,
            as_member=design.member_config.get(seat),
        )
        phases += member.phases
        files |= _member_files(config, design, seat, member)
    return Prepared(config, phases, files, named=request.name is not None, on_start=design.on_start)


async def _models_for(
    session: Session, request: Request, design: Design, *, install: bool
) -> ModelAssignment:
    settings, named, local = session.settings, design.models or request.model, request.local
    check_models(session, named, local=local)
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
        notify=session.notify,
        only_role=design.only_role,
    )


def _tell_of_unused_search(session: Session, search: str, privacy: Privacy) -> None:
    if search == "none" and (usual := session.settings.search) in WEB_SERVICES:
        session.notify(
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


def _policy(session: Session, request: Request) -> Policy:
    settings = session.settings
    usd = request.max_cost or settings.max_cost
    return Policy(
        contract=contract_for(settings, request),
        limit=Spend(usd=usd, unpriced_tokens=settings.max_unpriced_tokens),
        tribunal=settings.tribunal,
        tribunal_seconds=settings.tribunal_seconds,
        gate_timeout_seconds=settings.gate_timeout_seconds,
        retry_seconds=settings.retry_seconds,
        # A cluster's workers may have a webhook that its clients know nothing of.
        announce=bool(settings.webhook_url or session.cluster),
    )


def _keep_from_hosted(private_runs: Sequence[str], assignment: ModelAssignment) -> None:
    """Raises if a hosted model would see a private run, whose brief may repeat its recall."""
    hosted = [model.id for model in assignment.everyone if not model.is_local]
    if private_runs and hosted:
        raise BadInput(
            f"{private_runs[0]} ran on local models and was told of earlier decisions, which may"
            f" not be shown to {hosted[0]}. Use --local, or start a new run with that model."
        )


def _check_images(
    documents: Sequence[Document], assignment: ModelAssignment, notify: Callable[[str], None]
) -> None:
    for document in (each for each in documents if each.image or each.pictures):
        if (reader := assignment.role("extractor")).profile.sees_images:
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
        only_described=document.only_described,
        tables=len(document.sql_tables),
    )


def _fingerprint(
    request: Request, design: Design, documents: Sequence[Document], owner: str
) -> str:
    asked = request.model_dump(mode="json", exclude={"name", "context"}, exclude_defaults=True)
    parts = [request.protocol, design.question, asked, [each.sha256 for each in documents]]
    if own_model := design.files.get(OWN_MODEL.path):
        parts.append(own_model.decode())
    if owner != HOME_OWNER:
        parts.append(owner)
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


async def _first_endpoints(
    session: Session, assignment: ModelAssignment, builds_on: Sequence[RunConfig]
) -> dict[str, str]:
    """Returns the endpoints of the runs that this one builds on, and else this process's.

    A cluster's client does not know the workers' endpoints, so the first call binds the rest.
    """
    here = {} if session.cluster else endpoints_here(assignment.everyone, session.settings)
    earlier = [await endpoints_of(RunFolder(session.store, run.name)) for run in builds_on]
    inherited = {name: url for bound in earlier for name, url in bound.items()}
    chosen = {
        name: url for name, url in (here | inherited).items() if name in _providers(assignment)
    }
    for run, bound in zip(builds_on, earlier, strict=True):
        to_others = _providers(assignment) - _providers(run.casting)
        if url := endpoint_left(bound, chosen, to_others):
            raise BadInput(
                f"{run.name} was sent to {url}, and this run would send its text elsewhere."
                " To allow that, name a model with --model."
            )
    return chosen


def _providers(assignment: ModelAssignment) -> set[str]:
    return {model.provider for model in assignment.everyone}
