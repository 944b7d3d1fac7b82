"""Pools the estimates and evaluates the model, as part of the converge step."""

import asyncio
from collections.abc import Sequence

from autodecision.activities.runtime import StepContext
from autodecision.activities.signatures.numbers import ESTIMATE
from autodecision.analysis.decision_model.result import against, model_result
from autodecision.analysis.decision_model.text import write_model
from autodecision.calls.stored import stored_reply
from autodecision.schemas.case import CASE
from autodecision.schemas.decision_model import MODEL_RESULT, MODEL_YAML, ModelResult
from autodecision.schemas.modelling import MODEL_DRAFT, EstimatesReply, ModelDraft
from autodecision.schemas.steps import place_of
from autodecision.store.runs import RunFolder

_QUICK_CHARACTERS = 2000
"""A model with no more formula text than this is evaluated without a thread."""


async def settle_model(step: StepContext, hypotheses: Sequence[str]) -> None:
    """`hypotheses` are the ids of all so far. After the first iteration only they can change."""
    folder = step.folder
    if step.iteration > 1 and (stored := await folder.find(MODEL_RESULT)):
        if (result := against(stored, hypotheses)).unvalued != stored.unvalued:
            await folder.save(MODEL_RESULT, result)
        return
    draft = await folder.find(MODEL_DRAFT)
    result = against(await estimated(folder, draft, step.config.seed), hypotheses)
    if result.model:
        await folder.write(MODEL_YAML, write_model(result.model))
    await folder.save(MODEL_RESULT, result)


async def estimated(folder: RunFolder, draft: ModelDraft | None, seed: int) -> ModelResult:
    """The draft, evaluated with the estimates that the ledger holds."""
    replies = {}
    for persona in (await folder.load(CASE)).personas if draft and draft.to_estimate else ():
        call = place_of(ESTIMATE.name, 1, persona.id)
        if reply := await stored_reply(folder, call, EstimatesReply):
            replies[persona.id] = reply
    model = draft and draft.model
    formulas = [*model.derived.values(), *model.options.values()] if model else []
    if sum(map(len, formulas)) > _QUICK_CHARACTERS:
        return await asyncio.to_thread(model_result, draft, replies, seed)
    return model_result(draft, replies, seed)
