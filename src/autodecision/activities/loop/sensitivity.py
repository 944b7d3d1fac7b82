"""Sensitivity: the assumptions that carry the most are supposed false, one at a time."""

from autodecision.activities.runtime import StepContext, implements
from autodecision.analysis.brief.limits import ruled_out
from autodecision.analysis.council.model_view import model_view
from autodecision.analysis.council.scrutiny import assumptions_by_weight, sensitivity
from autodecision.analysis.text.tokens import reply_tokens
from autodecision.prompts.compose import compose
from autodecision.schemas.loop.effects import EFFECTS
from autodecision.schemas.loop.hypotheses import HYPOTHESES
from autodecision.schemas.loop.replies import SensitivityReply
from autodecision.schemas.loop.scrutiny import SENSITIVITY
from autodecision.schemas.loop.steps import VARY_ASSUMPTIONS
from autodecision.schemas.model_results import MODEL_RESULT
from autodecision.schemas.steps import Nothing
from autodecision.store.case import load_case


@implements(VARY_ASSUMPTIONS)
async def vary_assumptions(step: StepContext, _: Nothing) -> Nothing:
    folder, at, model = step.folder, step.iteration, step.config.casting.role("reviewer")
    slate = await folder.load(HYPOTHESES.at(iteration=at))
    pool = await folder.load(EFFECTS.at(iteration=at))
    varied = assumptions_by_weight(slate, pool)[: model.profile.tested_assumptions]
    if not varied:
        return Nothing()
    resting = {key for each in varied for key in each.effects}
    effects = [each for each in pool.effects if each.key in resting][: model.profile.listed_items]
    case, result = await load_case(folder), await folder.find(MODEL_RESULT)
    reply = await step.models.ask(
        model,
        compose(
            "loop/sensitivity",
            case=case,
            model=model,
            slate=slate,
            pool=pool,
            out=ruled_out(result),
            numbers=model_view(result, model, with_definition=False),
            varied=[each.assumption for each in varied],
            effects=effects,
            tilt=step.config.tilt,
        ),
        SensitivityReply,
        choices={
            "assumption": [each.assumption.assumption_id for each in varied],
            "effect": [effect.key for effect in effects],
            "hypothesis": list(slate.by_id),
            "source": case.citable_by(model),
        },
        max_tokens=reply_tokens(model, 6000),
    )
    await folder.save(SENSITIVITY.at(iteration=at), sensitivity(reply, pool, ruled_out(result)))
    return Nothing()
