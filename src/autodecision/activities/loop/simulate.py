"""Simulate: one seat's analysis, blind to the others, and the pooling of them all."""

from autodecision.activities.look_ups.session import LookUps
from autodecision.activities.runtime import StepContext, implements
from autodecision.analysis.council.pooling import pool
from autodecision.analysis.council.seats import seat_analysis
from autodecision.analysis.text.tokens import reply_tokens
from autodecision.prompts.compose import compose
from autodecision.schemas.case import LATER_FACTS, Case
from autodecision.schemas.loop.effects import EFFECTS, SEAT_ANALYSIS
from autodecision.schemas.loop.hypotheses import HYPOTHESES, NEXT_HYPOTHESES, Slate
from autodecision.schemas.loop.picture import Iteration
from autodecision.schemas.loop.replies import NEW, NEW_ASSUMPTIONS, SeatReply
from autodecision.schemas.loop.steps import POOL, SIMULATE
from autodecision.schemas.steps import Nothing, place_of
from autodecision.store.case import load_case
from autodecision.store.runs import RunFolder

_MOST_KNOWN_EFFECTS = 24


@implements(SIMULATE)
async def simulate(step: StepContext, _: Nothing) -> Nothing:
    case, slate = await _case_before_the_council(step), await _slate(step.folder, step.iteration)
    position = [persona.id for persona in case.personas].index(step.key)
    model, template = step.config.casting.seat(step.key, position), step.config.template
    listed = model.profile.listed_items
    each = min(_MOST_KNOWN_EFFECTS, max(1, listed // len(slate.hypotheses)))
    known = {h.hypothesis_id: h.expected_effects[:each] for h in slate.hypotheses}
    assumptions = slate.assumptions[:listed]
    citable = [assumption.assumption_id for assumption in assumptions]
    look_ups = await LookUps.open(step, model, case)
    reply = await step.models.ask(
        model,
        compose(
            "loop/simulate",
            case=case,
            model=model,
            slate=slate,
            known=known,
            assumptions=assumptions,
            persona=case.personas[position],
            note=template.persona_notes.get(step.key, "") if template else "",
            tilt=step.config.tilt,
        ),
        SeatReply,
        choices={
            "hypothesis": list(known),
            "effect": [*(effect.effect_id for shown in known.values() for effect in shown), NEW],
            "assumption": [*citable, *(NEW_ASSUMPTIONS if model.profile.adds_assumptions else ())],
        },
        max_tokens=reply_tokens(model, 14_000),
        look_ups=look_ups,
    )
    await look_ups.keep_cited(reply)
    file = SEAT_ANALYSIS.at(iteration=step.iteration, persona=step.key)
    await step.folder.save(file, seat_analysis(reply, slate, step.key, model.id))
    return Nothing()


@implements(POOL)
async def pool_seats(step: StepContext, _: Nothing) -> Nothing:
    await store_pool(step.folder, step.iteration)
    return Nothing()


async def store_pool(folder: RunFolder, iteration: int) -> Iteration | None:
    """Pools the seats that have answered and stores the result. Returns None without a quorum."""
    council = [persona.id for persona in (await load_case(folder)).personas]
    files = (SEAT_ANALYSIS.at(iteration=iteration, persona=seat) for seat in council)
    analyses = [analysis for file in files if (analysis := await folder.find(file))]
    if len(analyses) * 2 <= len(council):
        return None
    slate = await _slate(folder, iteration)
    pooled = pool(slate, analyses, council)
    await folder.save(EFFECTS.at(iteration=iteration), pooled)
    if iteration > 1:
        # Last, since this file is what makes an iteration part of the picture.
        await folder.save(HYPOTHESES.at(iteration=iteration), slate)
    return Iteration(slate, pooled)


async def _case_before_the_council(step: StepContext) -> Case:
    """Leaves out what this iteration's seats have looked up, so that a slow seat is blind too."""
    case, theirs = await load_case(step.folder), set[str]()
    for persona in case.personas:
        file = LATER_FACTS.at(key=place_of(SIMULATE.name, step.iteration, persona.id))
        if found := await step.folder.find(file):
            theirs |= {fact.tag for fact in found.facts}
    return case.model_copy(update={"facts": [f for f in case.facts if f.tag not in theirs]})


async def _slate(folder: RunFolder, iteration: int) -> Slate:
    if iteration == 1:
        return await folder.load(HYPOTHESES.at(iteration=1))
    return await folder.load(NEXT_HYPOTHESES.at(iteration=iteration - 1))
