"""A revision of a finished run."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from autodecision.analysis.decision_model.setting import pinned
from autodecision.analysis.revise import carried_slate, change_in, restart_point
from autodecision.errors import BadInput
from autodecision.protocols import loop
from autodecision.protocols.autonomy import contract_for
from autodecision.protocols.base import Design
from autodecision.protocols.earlier_runs import Privacy, finished_brief, recalled_in_private
from autodecision.protocols.loop import HYPOTHESIZING, loop_phases
from autodecision.protocols.opening import opening_phases
from autodecision.protocols.quick import quick_phases
from autodecision.schemas.amounts import amount
from autodecision.schemas.brief import Brief
from autodecision.schemas.case import OWN_QUESTION, Case, OpeningTerms, Scope
from autodecision.schemas.contract import ContractLayer
from autodecision.schemas.loop.hypotheses import Slate
from autodecision.schemas.loop.requests import LoopTerms
from autodecision.schemas.requests import PlannedPhase
from autodecision.schemas.revise import (
    EARLIER_BRIEF,
    EARLIER_HYPOTHESES,
    REVISION_DIFF,
    Revise,
    RevisionTerms,
)
from autodecision.schemas.runs import CONFIG, STATE, RunConfig
from autodecision.session import Session
from autodecision.store.case import load_case
from autodecision.store.picture import load_picture
from autodecision.store.runs import RunFolder, inheritance

if TYPE_CHECKING:
    from autodecision.verification.audit import Checks

_SET_TO = " is set to "
_LONGEST_TITLE = 2000
_STEM_OF_NAME = 38


async def design(session: Session, request: Revise) -> Design:
    folder, brief = await finished_brief(session, request.run)
    parent, case = await folder.load(CONFIG), await load_case(folder)
    picture, before = await load_picture(folder), LoopTerms.model_validate(parent.terms)
    slate = carried_slate(picture.iterations[0].slate, picture.slate)
    pins, stated = _read_pins(brief, request.pins)
    change, changes = change_in(request), _listed(request, parent, stated)
    inherited = Privacy.of(parent)
    search = inherited.passed_to(request).allowed_search(parent.search)
    if search != parent.search and change and not request.search:
        session.notify(f"{parent.name} searched with {parent.search}. This run keeps off the web.")
    terms = RevisionTerms(
        opening=OpeningTerms(
            inherits=True,
            searches=False,
            skip_elicit=True,
            private=before.opening.private,
            facts=stated,
            reconciles=bool(change or request.context),
            queries_approved=session.settings.approve_queries,
        ),
        iterations=before.iterations,
        parent=parent.name,
        quick=brief.circumstances.mode == "quick",
        change=change,
        # A change in words is drafted anew, and earlier pins reach that draft as facts.
        pins=parent.terms.get("pins", {}) | pins if pins or not change else {},
        has_documents=bool(request.context),
        searches=(request.search or search) != "none",
        incumbent=_incumbent(brief, slate),
        changes=changes,
    )
    # A value that is set again takes the place of the one that an earlier revision set.
    replaced = tuple(each.rpartition(_SET_TO)[0] + _SET_TO for each in stated)
    unset = [f.tag for f in case.facts if f.kind == "user" and f.claim.startswith(replaced)]
    files = await inheritance(folder, case.without(unset)) | {
        EARLIER_BRIEF.path: brief.model_dump_json().encode(),
        EARLIER_HYPOTHESES.path: slate.model_dump_json(indent=2).encode(),
        OWN_QUESTION.path: (await _own_question(folder, parent, case)).model_dump_json().encode(),
    }
    config: dict[str, Any] = {
        "parent": parent.name,
        "personas": case.personas,
        "template": parent.template,
        "tilt": request.tilt or parent.tilt,
        "thresholds": parent.thresholds,
    }
    recast = bool(request.model or request.local)
    if not recast:
        config["casting"] = parent.casting
    # The model service's own search may be out of another model's reach.
    if not (request.search or (recast and search == "anthropic")):
        config["search"] = search
    asked = ContractLayer(
        effort=request.effort or parent.policy.contract.effort,
        stopping=request.stopping or parent.policy.contract.stopping,
        ask=request.ask,
    )
    return Design(
        question=case.question,
        name=f"{parent.name[:_STEM_OF_NAME]} revised",
        terms=terms,
        phases=lambda settled: _phases(settled, terms),
        config=config,
        policy={"contract": contract_for(session.settings, asked)},
        files=files,
        searches="search" not in config,
        inherited=inherited,
        builds_on=[parent],
        private_runs=[parent.name] if await recalled_in_private(folder) else [],
    )


async def _own_question(folder: RunFolder, parent: RunConfig, case: Case) -> Scope:
    """Returns the case's question, unless a model worded it with documents in view."""
    decisions = (await folder.load(STATE)).course.decisions
    by_model = parent.attachments and any(d.kind == d.option == "reword" for d in decisions)
    own = Scope(question=parent.question if by_model else case.question)
    return await folder.find(OWN_QUESTION) or own


def _read_pins(
    brief: Brief, given: Mapping[str, float | str]
) -> tuple[dict[str, float], list[str]]:
    """Returns the values by name, and as facts, since the seats do not see the decision model."""
    if not given:
        return {}, []
    if not (brief.decision_model and brief.decision_model.model):
        raise BadInput(f"{brief.run} has no decision model to set a value in. Describe the change.")
    model, pins, stated = pinned(brief.decision_model.model, given), {}, []
    for name in given:
        held = model.inputs[name]
        pins[name] = value = held.value or held.bernoulli or 0.0
        stated.append(f"{model.input_label(name)}{_SET_TO}{amount(value, model.input_unit(name))}")
    return pins, stated


def _listed(request: Revise, parent: RunConfig, stated: list[str]) -> list[str]:
    changes = [*filter(None, [request.change]), *stated]
    changes += [f"A new document: {path.name}" for path in request.context]
    if request.tilt not in (None, parent.tilt):
        changes.append(f"The tilt is {request.tilt}, and was {parent.tilt}")
    if not changes:
        raise BadInput(f"Nothing is changed: the tilt of {parent.name} is {parent.tilt} already.")
    return changes


def _incumbent(brief: Brief, slate: Slate) -> str | None:
    chosen = slate.by_id.get(brief.recommendation.hypothesis_id or "")
    return chosen.title[:_LONGEST_TITLE] if chosen and chosen.origin != "doing-nothing" else None


def _phases(config: RunConfig, terms: RevisionTerms) -> list[PlannedPhase]:
    """Plans the calls. A change of unknown kind is priced as the dearest: new data."""
    kind = (terms.change.kind or "data") if terms.change else None
    restart = restart_point(kind, has_documents=terms.has_documents)
    looks_up = terms.opening.model_copy(update={"searches": terms.searches and kind == "data"})
    phases = opening_phases(config, looks_up)
    if terms.change and not terms.change.kind:
        sorting = PlannedPhase(
            phase="sort the change", calls=1, role="extractor", output_tokens=100
        )
        phases.insert(0, sorting)
    if restart != "simulate":
        phases.append(HYPOTHESIZING)
    return [
        *phases,
        *(quick_phases(config) if terms.quick else loop_phases(config, terms.iterations)),
    ]


async def _json_fields(folder: RunFolder) -> dict[str, Any]:
    return {"revision": await folder.load(REVISION_DIFF)}


def _checks() -> "Checks":
    from autodecision.verification.loop import brief_checks

    return brief_checks(with_summary=False)


PROTOCOL = replace(
    loop.PROTOCOL, request=Revise, design=design, json_fields=_json_fields, checks=_checks
)
