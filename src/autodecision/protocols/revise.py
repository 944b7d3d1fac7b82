"""A revision of a finished run."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from autodecision.analysis.decision_model.drafting import Context
from autodecision.analysis.decision_model.readable import input_in_words
from autodecision.analysis.decision_model.setting import pinned
from autodecision.analysis.decision_model.takeover import matched_options
from autodecision.analysis.decision_model.text import read_model
from autodecision.analysis.revise import carried_slate, change_in, restart_point
from autodecision.errors import BadInput
from autodecision.protocols import loop
from autodecision.protocols.autonomy import contract_for
from autodecision.protocols.base import Design
from autodecision.protocols.earlier_runs import Privacy, finished_brief, recalled_in_private
from autodecision.protocols.loop import HYPOTHESIZING, loop_phases
from autodecision.protocols.numbers_only import (
    evaluated_result,
    numbers_only_files,
    numbers_only_phases,
)
from autodecision.protocols.opening import opening_phases
from autodecision.protocols.own_model import (
    checked_own_model,
    option_titles,
    own_model_files,
    read_own_model,
)
from autodecision.protocols.people import Carried
from autodecision.protocols.quick import quick_phases
from autodecision.schemas.amounts import amount
from autodecision.schemas.brief import Brief
from autodecision.schemas.case import OWN_QUESTION, Case, Scope
from autodecision.schemas.contract import ContractLayer
from autodecision.schemas.decision_model import DecisionModel
from autodecision.schemas.loop.hypotheses import Slate
from autodecision.schemas.loop.requests import LoopTerms
from autodecision.schemas.model_results import MODEL_YAML
from autodecision.schemas.modelling import OWN_MODEL, Pins
from autodecision.schemas.opening import OpeningTerms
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
    if request.numbers_only:
        await evaluated_result(folder)
    parent, case = await folder.load(CONFIG), await load_case(folder)
    picture, before = await load_picture(folder), LoopTerms.model_validate(parent.terms)
    slate = carried_slate(picture.iterations[0].slate, picture.slate)
    earlier = brief.decision_model.model if brief.decision_model else None
    own, about_own = await _own_model(session, folder, request, earlier)
    pins, stated = _read_pins(brief, own or earlier, request.pins)
    titles, council_files = Context(case, slate).titles, {}
    people = (await Carried.of(folder, with_late=request.late_answers)).without(
        pinned=parent.terms.get("pins", {}) | pins,
        replaced=own.inputs if own and about_own else (),
    )
    if request.numbers_only:
        new = own if about_own else None
        council_files = await numbers_only_files(
            folder, brief, titles, request.pins, new, people.late
        )
    change = change_in(request)
    changes = _listed(request, parent, [*about_own, *stated, *people.changes])
    own = pinned(own, request.pins) if own else None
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
            options=option_titles(own) if own else [],
            reconciles=bool(change or request.context),
            queries_approved=session.settings.approve_queries,
        ),
        iterations=before.iterations,
        full_model=True,
        finds_out=True,
        parent=parent.name,
        quick=brief.circumstances.mode == "quick",
        change=change,
        # A change in words is drafted anew, and earlier pins reach that draft as facts.
        pins=parent.terms.get("pins", {}) | pins if pins or not change else {},
        has_documents=bool(request.context),
        has_new_options=own is not None and len(matched_options(own, titles)) < len(own.options),
        searches=(request.search or search) != "none",
        incumbent=_incumbent(brief, slate),
        changes=changes,
        numbers_only=request.numbers_only,
    )
    files = await inheritance(folder, _carried_case(case, terms, earlier, own)) | {
        EARLIER_BRIEF.path: brief.model_dump_json().encode(),
        EARLIER_HYPOTHESES.path: slate.model_dump_json(indent=2).encode(),
        OWN_QUESTION.path: (await _own_question(folder, parent, case)).model_dump_json().encode(),
    }
    files |= own_model_files(own, earlier) | council_files | people.files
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
        phases=lambda settled: (
            numbers_only_phases(settled, case.language)
            if request.numbers_only
            else _phases(settled, terms, own_model=own is not None)
        ),
        config=config,
        policy={"contract": contract_for(session.settings, asked)},
        files=files,
        searches="search" not in config,
        inherited=inherited,
        builds_on=[parent],
        private_runs=[parent.name] if await recalled_in_private(folder) else [],
    )


def _carried_case(
    case: Case, terms: RevisionTerms, earlier: DecisionModel | None, own: DecisionModel | None
) -> Case:
    """Leaves out the values and options that a new setting or the person's model replaces."""
    labels = [each.rpartition(_SET_TO)[0] for each in terms.opening.facts]
    if earlier and own:
        changed = [name for name, each in earlier.inputs.items() if own.inputs.get(name) != each]
        labels += map(earlier.input_label, changed)
    if earlier and terms.has_new_options:
        options = [each for each in case.options if each not in option_titles(earlier)]
        case = case.model_copy(update={"options": options})
    replaced = tuple(label + _SET_TO for label in labels)
    gone = [f for f in case.facts if f.kind == "user" and f.claim.startswith(replaced)]
    if terms.numbers_only:  # The council's words may cite them, so their tags must stay unused.
        case = case.model_copy(update={"withdrawn": [*case.withdrawn, *gone]})
    return case.without([fact.tag for fact in gone])


async def _own_question(folder: RunFolder, parent: RunConfig, case: Case) -> Scope:
    """Returns the case's question, unless a model worded it with documents in view."""
    decisions = (await folder.load(STATE)).course.decisions
    by_model = parent.attachments and any(d.kind == d.option == "reword" for d in decisions)
    own = Scope(question=parent.question if by_model else case.question)
    return await folder.find(OWN_QUESTION) or own


async def _own_model(
    session: Session, folder: RunFolder, request: Revise, earlier: DecisionModel | None
) -> tuple[DecisionModel | None, list[str]]:
    """Returns the person's model, if there is one, and what is new about it.

    It is the file that they give, else the run's `model.yaml` if they have edited it, else the
    model that they gave that run.
    """
    if path := request.decision_model:
        return await read_own_model(path), [f"The decision model is the person's own: {path.name}"]
    text = await folder.read_text(MODEL_YAML)
    with suppress(BadInput):
        if text is None or earlier is None or read_model(text) == earlier:
            given = await folder.find(OWN_MODEL)
            return given.model if given else None, []
    edited = await checked_own_model(folder.location(MODEL_YAML), text or "")
    session.notify(f"{MODEL_YAML} of {folder.name} was edited. This run uses it as it is.")
    return edited, [f"The decision model is {MODEL_YAML} as the person corrected it"]


def _read_pins(
    brief: Brief, model: DecisionModel | None, given: Mapping[str, float | str]
) -> tuple[Pins, list[str]]:
    """Returns the inputs by name, and as facts, since the seats do not see the decision model."""
    if not given:
        return {}, []
    if model is None:
        raise BadInput(f"{brief.run} has no decision model to set a value in. Describe the change.")
    model, pins, stated = pinned(model, given), Pins(), []
    for name in given:
        held = model.inputs[name]
        value = held.value if held.bernoulli is None else held.bernoulli
        pins[name] = held if value is None else value
        shown = input_in_words(held) if value is None else amount(value, model.input_unit(name))
        stated.append(f"{model.input_label(name)}{_SET_TO}{shown}")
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


def _phases(config: RunConfig, terms: RevisionTerms, *, own_model: bool) -> list[PlannedPhase]:
    """Plans the calls. A change of unknown kind is priced as the dearest: new data."""
    kind = (terms.change.kind or "data") if terms.change else None
    restart = restart_point(kind, terms)
    looks_up = terms.opening.model_copy(update={"searches": terms.searches and kind == "data"})
    phases = opening_phases(config, looks_up)
    if terms.change and not terms.change.kind:
        sorting = PlannedPhase(
            phase="sort the change", calls=1, role="extractor", output_tokens=100
        )
        phases.insert(0, sorting)
    if restart != "simulate":
        phases.append(HYPOTHESIZING)
    if terms.quick:
        return [*phases, *quick_phases(config, own_model=own_model)]
    return [*phases, *loop_phases(config, terms.iterations, own_model=own_model)]


async def _json_fields(folder: RunFolder) -> dict[str, Any]:
    return {"revision": await folder.load(REVISION_DIFF)}


def _checks() -> "Checks":
    from autodecision.verification.revise import revision_checks

    return revision_checks()


PROTOCOL = replace(
    loop.PROTOCOL, request=Revise, design=design, json_fields=_json_fields, checks=_checks
)
