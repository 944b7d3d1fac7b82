"""A quick run: one grounded analyst and a decision model."""

from dataclasses import replace

from autodecision.protocols import loop
from autodecision.protocols.base import Design, paper_phases
from autodecision.protocols.loop import framing_phases, model_phases, opening_for, template_and_tilt
from autodecision.schemas.loop.requests import Quick, QuickTerms
from autodecision.schemas.personas import Persona
from autodecision.schemas.requests import USUAL_TURNS, PlannedPhase
from autodecision.schemas.runs import RunConfig
from autodecision.session import Session

ANALYST = Persona(
    id="analyst",
    name="Analyst",
    pursues="An even-handed view of the gains, the risks, and how customers and rivals answer",
    misses="Whatever a second opinion would have caught",
    must_answer="What is the strongest case against your first choice?",
)


def quick_phases(config: RunConfig, *, own_model: bool = False) -> list[PlannedPhase]:
    return [
        PlannedPhase(phase="simulate", calls=1, output_tokens=6000, look_up_turns=USUAL_TURNS),
        *model_phases(config, own=own_model, council=False),
        PlannedPhase(
            phase="decide", calls=1, role="writer", input_tokens=8000, look_up_turns=USUAL_TURNS
        ),
        *paper_phases(config),
    ]


async def design(session: Session, request: Quick) -> Design:
    opening = opening_for(session, request, skip_elicit=True)
    return Design(
        question=request.question,
        terms=QuickTerms(opening=opening, full_model=True),
        phases=lambda config: [*framing_phases(config, opening), *quick_phases(config)],
        config=template_and_tilt(session, request.template, request.tilt) | {"personas": [ANALYST]},
        recalls=True,
    )


PROTOCOL = replace(loop.PROTOCOL, request=Quick, design=design)
