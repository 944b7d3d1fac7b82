"""Simulate: one seat's analysis, blind to the others, and the pooling of them all."""

from autodecision.activities.decision_model import slate_of
from autodecision.activities.look_ups.session import LOCAL_TOOLS, LookUps
from autodecision.activities.look_ups.tool import Tool
from autodecision.activities.look_ups.web import FETCH_PAGE, WEB_TOOLS, held_queries, needs_approval
from autodecision.activities.runtime import StepContext, implements
from autodecision.analysis.council.finding_out import finds_out
from autodecision.analysis.council.judge import planned_iterations
from autodecision.analysis.council.model_view import model_view
from autodecision.analysis.council.pooling import has_quorum, pool
from autodecision.analysis.council.seats import own_votes, seat_analysis, shown_effects, statements
from autodecision.analysis.text.tokens import reply_tokens
from autodecision.prompts.compose import compose
from autodecision.schemas.case import LATER_FACTS, Case
from autodecision.schemas.loop.effects import EFFECTS, SEAT_ANALYSIS, Pool
from autodecision.schemas.loop.finding_out import HELD_BY_SEAT
from autodecision.schemas.loop.hypotheses import HYPOTHESES
from autodecision.schemas.loop.picture import Iteration
from autodecision.schemas.loop.replies import NEW, NEW_ASSUMPTIONS, seat_reply_for
from autodecision.schemas.loop.scrutiny import Critique
from autodecision.schemas.loop.steps import POOL, SIMULATE
from autodecision.schemas.model_results import MODEL_RESULT
from autodecision.schemas.models import Model
from autodecision.schemas.opening import Queries
from autodecision.schemas.steps import Nothing, place_of
from autodecision.store.case import load_case
from autodecision.store.finding_out import load_directions, load_rounds
from autodecision.store.runs import RunFolder


@implements(SIMULATE)
async def simulate(step: StepContext, _: Nothing) -> Nothing:
    case, slate = await _case_before_the_council(step), await slate_of(step.folder, step.iteration)
    position = [persona.id for persona in case.personas].index(step.key)
    model, template = step.config.casting.seat(step.key, position), step.config.template
    to_vote = statements(slate) if model.profile.reads_detail else []
    known = shown_effects(slate, model.profile.listed_items, voting=bool(to_vote))
    assumptions = slate.assumptions[: model.profile.listed_items]
    citable = [assumption.assumption_id for assumption in assumptions]
    look_ups = await LookUps.open(step, model, case, _tools(step, case))
    reply = await step.models.ask(
        model,
        compose(
            "loop/simulate",
            case=case,
            model=model,
            slate=slate,
            known=known,
            voting=bool(to_vote),
            assumptions=assumptions,
            persona=case.personas[position],
            party=case.parties.get(step.key, ""),
            note=template.persona_notes.get(step.key, "") if template else "",
            tilt=step.config.tilt,
            directions=await load_directions(step.folder),
            rounds=await load_rounds(step.folder, step.iteration - 1)
            if model.profile.reads_detail
            else [],
            **await _since_last_time(step, case, model, to_vote),
        ),
        seat_reply_for(len(case.personas), voting=bool(to_vote)),
        choices={
            "hypothesis": list(known),
            "statement": to_vote,
            "effect": [*(effect.effect_id for shown in known.values() for effect in shown), NEW],
            "assumption": [*citable, *(NEW_ASSUMPTIONS if model.profile.adds_assumptions else ())],
        },
        max_tokens=reply_tokens(model, 14_000),
        look_ups=look_ups,
    )
    seen = [fact.tag for fact in (await look_ups.keep_cited(reply)).facts]
    if held := held_queries(look_ups.held):
        where = HELD_BY_SEAT.at(iteration=step.iteration, persona=step.key)
        await step.folder.save(where, Queries(queries=held))
    file = SEAT_ANALYSIS.at(iteration=step.iteration, persona=step.key)
    # A run that starts again from the top has a case that has grown since the seat answered.
    if stored := await step.folder.find(file):
        seen = seen if stored.facts_seen is None else stored.facts_seen
    analysis = seat_analysis(reply, slate, step.key, model.id)
    await step.folder.save(file, analysis.model_copy(update={"facts_seen": seen}))
    return Nothing()


def _tools(step: StepContext, case: Case) -> tuple[Tool, ...]:
    """Offers a search that needs approval only where a gate is planned to follow."""
    config = step.config
    if not finds_out(config):
        return LOCAL_TOOLS
    is_last = step.iteration >= planned_iterations(
        config.policy.contract, config.terms["iterations"]
    )
    in_vain = is_last and needs_approval(config, case.facts)
    return (*LOCAL_TOOLS, FETCH_PAGE) if in_vain else (*LOCAL_TOOLS, *WEB_TOOLS)


@implements(POOL)
async def pool_seats(step: StepContext, _: Nothing) -> Nothing:
    await store_pool(step.folder, step.iteration)
    return Nothing()


async def store_pool(
    folder: RunFolder, iteration: int, critique: Critique | None = None
) -> Iteration | None:
    """Pools the seats that have answered and stores the result. Returns None without a quorum."""
    council = [persona.id for persona in (await load_case(folder)).personas]
    files = (SEAT_ANALYSIS.at(iteration=iteration, persona=seat) for seat in council)
    analyses = [analysis for file in files if (analysis := await folder.find(file))]
    if not has_quorum(len(analyses), len(council)):
        return None
    slate = await slate_of(folder, iteration)
    pooled = pool(slate, analyses, council, await _pool_before(folder, iteration), critique)
    await folder.save(EFFECTS.at(iteration=iteration), pooled)
    if iteration > 1:
        # Last, since this file is what makes an iteration part of the picture.
        await folder.save(HYPOTHESES.at(iteration=iteration), slate)
    return Iteration(slate, pooled)


async def _since_last_time(
    step: StepContext, case: Case, model: Model, to_vote: list[str]
) -> dict[str, object]:
    """Returns the prompt's values for the seat's own earlier answer and what is new since."""
    folder, before = step.folder, await _pool_before(step.folder, step.iteration)
    if before is None or not model.profile.reads_detail:
        return {"earlier": None, "numbers": None}
    earlier = await folder.find(SEAT_ANALYSIS.at(iteration=before.iteration, persona=step.key))
    seen = earlier.facts_seen if earlier else None
    return {
        "earlier": earlier,
        "own_votes": own_votes(before, step.key, to_vote),
        "new_facts": [
            f.tag for f in case.facts_for(model) if seen is not None and f.tag not in seen
        ],
        "numbers": model_view(await folder.find(MODEL_RESULT), model, with_definition=False),
    }


async def _case_before_the_council(step: StepContext) -> Case:
    """Leaves out what this iteration's seats have looked up, so that a slow seat is blind too."""
    case, theirs = await load_case(step.folder), set[str]()
    for persona in case.personas:
        file = LATER_FACTS.at(key=place_of(SIMULATE.name, step.iteration, persona.id))
        if found := await step.folder.find(file):
            theirs |= {fact.tag for fact in found.facts}
    return case.without(theirs)


async def _pool_before(folder: RunFolder, iteration: int) -> Pool | None:
    return await folder.load(EFFECTS.at(iteration=iteration - 1)) if iteration > 1 else None
