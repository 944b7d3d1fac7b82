"""The decision loop."""

from functools import partial
from typing import TYPE_CHECKING, Any

from autodecision.analysis.brief.tags import without_tags
from autodecision.analysis.council.finding_out import can_find_out
from autodecision.analysis.council.judge import planned_iterations
from autodecision.errors import BadInput, not_one_of
from autodecision.journal.events import MOST_ASSUMPTIONS, MOST_EFFECTS, Findings
from autodecision.prompts.library import is_file_name, load_personas, load_template
from autodecision.protocols.base import Design, paper_phases
from autodecision.protocols.opening import opening_phases, opening_terms
from autodecision.protocols.own_model import option_titles, own_model_files, read_own_model
from autodecision.registry import ProtocolSpec
from autodecision.schemas.brief import BRIEF, BRIEF_MARKDOWN, Brief
from autodecision.schemas.case import CONSTRAINT
from autodecision.schemas.journal import JournalAssumption, JournalEffect, JournalForecast
from autodecision.schemas.look_ups import TURNS_BY_EFFORT
from autodecision.schemas.loop.requests import Decide, LoopTerms, Quick
from autodecision.schemas.opening import OpeningTerms
from autodecision.schemas.personas import MAX_PERSONAS, Persona, Tilt
from autodecision.schemas.requests import USUAL_TURNS, PlannedPhase
from autodecision.schemas.runs import RunConfig
from autodecision.session import Session
from autodecision.store.runs import RunFolder

if TYPE_CHECKING:
    from autodecision.verification.audit import Checks

HYPOTHESIZING = PlannedPhase(
    phase="hypothesize", calls=1, role="planner", output_tokens=3000, look_up_turns=USUAL_TURNS
)


async def design(session: Session, request: Decide) -> Design:
    own = await read_own_model(request.decision_model) if request.decision_model else None
    if own:
        pinned = list(dict.fromkeys([*option_titles(own), *request.option]))
        request = request.model_copy(update={"option": pinned})
    opening = opening_for(session, request, skip_elicit=request.skip_elicit)

    def phases(config: RunConfig) -> list[PlannedPhase]:
        later = loop_phases(config, request.iterations, own_model=own is not None)
        return [*framing_phases(config, opening), *later]

    return Design(
        question=request.question,
        terms=LoopTerms(
            opening=opening, iterations=request.iterations, full_model=True, finds_out=True
        ),
        files=own_model_files(own, None),
        phases=phases,
        config=template_and_tilt(session, request.template, request.tilt)
        | {"personas": council(session, request)},
        recalls=True,
    )


def opening_for(session: Session, request: Quick, *, skip_elicit: bool) -> OpeningTerms:
    return opening_terms(
        session,
        request,
        skip_elicit=skip_elicit,
        private=request.private,
        options=request.option,
        facts=[CONSTRAINT + each for each in request.constraint],
        **({"inherits": True, "searches": False} if request.inherits else {}),
    )


def council(session: Session, request: Decide) -> list[Persona]:
    known = {each.id: each for each in load_personas(session.settings.home)}
    named = [each.lower() for each in request.persona if isinstance(each, str)]
    if unknown := [each for each in named if each not in known]:
        raise not_one_of(
            "persona", unknown[0], [*known, 'or your own, as "NAME: what they pursue"']
        )
    seats = {each: known[each] for each in named or known}
    seats |= {each.id: each for each in request.persona if isinstance(each, Persona)}
    if len(seats) > MAX_PERSONAS:
        raise BadInput(f"There are {len(seats)} personas; the limit is {MAX_PERSONAS}.")
    return list(seats.values())


def template_and_tilt(session: Session, name: str | None, tilt: Tilt) -> dict[str, Any]:
    """Returns the template and the tilt, as fields of the run's configuration."""
    if name is not None and is_file_name(name):
        session.check_file(name)
    template = None if name is None else load_template(name, session.settings.home)
    return {"template": template, "tilt": tilt}


def framing_phases(config: RunConfig, opening: OpeningTerms) -> list[PlannedPhase]:
    return [*opening_phases(config, opening), HYPOTHESIZING]


def model_phases(
    config: RunConfig, *, own: bool, council: bool, iterations: int = 1
) -> list[PlannedPhase]:
    """Plans the decision model's calls, as if there were faults to mend and options to add."""
    drafts = config.casting.role("planner").profile.drafts_models
    amends = drafts and council and not own
    reviews = config.casting.role("reviewer").profile.drafts_models and (own or amends)
    asking = partial(PlannedPhase, input_tokens=8000, look_up_turns=USUAL_TURNS)
    phases = [
        asking(phase="decision model", calls=drafts, role="planner", output_tokens=5000),
        PlannedPhase(phase="estimates", calls=len(config.personas) * amends),
        asking(phase="model review", calls=reviews, role="reviewer"),
        asking(phase="model mending", calls=amends and reviews, role="planner"),
        asking(phase="new options", calls=(iterations - 1) * drafts, role="planner"),
    ]
    return [phase for phase in phases if phase.calls]


def finding_out_phases(config: RunConfig, planned: int, *, own_model: bool) -> list[PlannedPhase]:
    """Plans the calls between iterations, as if each found something on an estimated input."""
    rounds, seats = (planned - 1) * can_find_out(config), len(config.personas)
    phases = [
        PlannedPhase(
            phase="find out",
            calls=rounds,
            role="planner",
            input_tokens=8000,
            look_up_turns=TURNS_BY_EFFORT,
        ),
        PlannedPhase(
            phase="new estimates", calls=rounds * seats * (not own_model), output_tokens=600
        ),
    ]
    return [phase for phase in phases if phase.calls]


def loop_phases(
    config: RunConfig, asked_for: int | None, *, own_model: bool = False
) -> list[PlannedPhase]:
    """Plans the calls from simulate on, as if every planned iteration ran."""
    planned, seats = planned_iterations(config.policy.contract, asked_for), len(config.personas)
    full = max(1, planned - 1)
    return [
        PlannedPhase(
            phase="simulate",
            calls=seats * planned,
            output_tokens=6000,
            look_up_turns=USUAL_TURNS,
        ),
        PlannedPhase(
            phase="critique",
            calls=full,
            role="reviewer",
            input_tokens=12_000,
            look_up_turns=USUAL_TURNS,
        ),
        PlannedPhase(
            phase="adversary",
            calls=full + 1,
            role="adversary",
            output_tokens=2500,
            look_up_turns=USUAL_TURNS,
        ),
        PlannedPhase(phase="sensitivity", calls=full, role="reviewer", input_tokens=8000),
        *model_phases(config, own=own_model, council=True, iterations=planned),
        *finding_out_phases(config, planned, own_model=own_model),
        PlannedPhase(
            phase="decide",
            calls=1,
            role="writer",
            input_tokens=12_000,
            output_tokens=3000,
            look_up_turns=USUAL_TURNS,
        ),
        *paper_phases(config),
    ]


def brief_findings(brief: Brief) -> Findings:
    sensitive = [each for each in brief.assumptions if each.sensitivity == "HIGH"]
    bearing = {each.assumption_id: each.text for each in (*brief.load_bearing, *sensitive)}
    return {
        "question": brief.question,
        "recommendation": without_tags(brief.recommendation.action),
        "recommended": brief.recommendation.hypothesis_id,
        "confidence": brief.confidence.level,
        "hypotheses": {each.hypothesis_id: without_tags(each.title) for each in brief.hypotheses},
        "top_effects": [
            JournalEffect(description=without_tags(each.description), probability=each.probability)
            for each in brief.effects[:MOST_EFFECTS]
        ],
        "assumptions": [
            JournalAssumption(id=known, statement=without_tags(text))
            for known, text in list(bearing.items())[:MOST_ASSUMPTIONS]
        ],
        "boundaries": [without_tags(each.text) for each in brief.boundaries],
        "review_date": brief.review_date,
        "forecasts": [
            JournalForecast.model_validate(each, from_attributes=True) for each in brief.forecasts
        ],
    }


def _checks() -> "Checks":
    from autodecision.verification.loop import brief_checks

    return brief_checks(with_summary=True)


async def _json_fields(folder: RunFolder) -> dict[str, Any]:
    """Adds none, since `Client.brief` and `brief.json` give the brief."""
    return {}


# `Any` lets the protocols that end in a brief too start from this record.
PROTOCOL: ProtocolSpec[Any, Brief] = ProtocolSpec(
    request=Decide,
    design=design,
    document=BRIEF_MARKDOWN,
    result=BRIEF,
    json_fields=_json_fields,
    checks=_checks,
    findings=brief_findings,
)
