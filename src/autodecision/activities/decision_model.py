"""The steps of a run's decision model: drafted once, estimated by each seat, evaluated by code."""

import asyncio
from collections.abc import Mapping, Sequence

from autodecision.activities.runtime import StepContext, implements
from autodecision.analysis.brief.wording import Wording
from autodecision.analysis.decision_model.drafting import read_draft
from autodecision.analysis.decision_model.result import against, model_result
from autodecision.analysis.decision_model.text import write_model
from autodecision.calls.stored import stored_reply
from autodecision.prompts.compose import compose
from autodecision.schemas.case import Case
from autodecision.schemas.decision_model import MODEL_RESULT, MODEL_YAML, ModelResult
from autodecision.schemas.loop.hypotheses import HYPOTHESES, Slate
from autodecision.schemas.modelling import (
    DRAFT_MODEL,
    ESTIMATE,
    MODEL_DRAFT,
    NO_SOURCE,
    Drafted,
    DraftOrder,
    EstimatesReply,
    ModelDraft,
    ModelDraftReply,
)
from autodecision.schemas.steps import Nothing, place_of
from autodecision.store.case import load_case
from autodecision.store.runs import RunFolder

_QUICK_CHARACTERS = 2000
"""A model with no more formula text than this is evaluated without a thread."""


@implements(DRAFT_MODEL)
async def draft_model(step: StepContext, order: DraftOrder) -> Drafted:
    case, slate = await load_case(step.folder), await step.folder.load(HYPOTHESES.at(iteration=1))
    titles = option_titles(case, slate)
    last: ModelDraft | None = None

    def read(reply: ModelDraftReply) -> ModelDraft:
        nonlocal last
        if last is None or last.reply is not reply:
            last = read_draft(reply, case.facts, titles, order.pins)
        return last

    reply = await _inherited(step, order.like_run, titles) if order.like_run else None
    if reply is None:
        model = step.config.casting.role("planner")
        tags = case.citable_by(model)
        reply = await step.models.ask(
            model,
            compose("numbers/draft", case=case, model=model, slate=slate),
            ModelDraftReply,
            choices={"hypothesis": list(titles), "source": [NO_SOURCE, *tags]},
            max_tokens=model.profile.draft_tokens,
            flaw_in=lambda reply: " ".join(read(reply).flaws).rstrip(".") or None,
        )
    draft = read(reply)
    await step.folder.save(MODEL_DRAFT, draft)
    if draft.flaws and draft.reason:
        await step.note(draft.reason)
    return Drafted(to_estimate=len(draft.to_estimate))


def option_titles(case: Case, slate: Slate) -> dict[str, str]:
    """Returns the hypotheses' titles as `model.yaml` has them, with their keys printed."""
    wording = Wording.of(case)
    return {each.hypothesis_id: wording.plain(each.title) for each in slate.hypotheses}


async def _inherited(
    step: StepContext, run: str, titles: Mapping[str, str]
) -> ModelDraftReply | None:
    """Returns another run's draft, with its formulas moved to hypotheses of the same title."""
    draft = await RunFolder(step.services.store, run).find(MODEL_DRAFT)
    if draft is None or draft.model is None:
        return None
    ids = {title: key for key, title in titles.items()}
    moved = {old: ids[title] for old, title in draft.model.labels.items() if title in ids}
    options = [
        each.model_copy(update={"hypothesis": moved[each.hypothesis]})
        for each in draft.reply.options
        if each.hypothesis in moved
    ]
    return draft.reply.model_copy(update={"options": options}) if len(moved) > 1 else None


@implements(ESTIMATE)
async def estimate(step: StepContext, _: Nothing) -> Nothing:
    """Asks one seat for its estimates. `evaluate_run_model` pools them from the ledger."""
    case, draft = await load_case(step.folder), await step.folder.load(MODEL_DRAFT)
    position = [persona.id for persona in case.personas].index(step.key)
    model = step.config.casting.seat(step.key, position)
    await step.models.ask(
        model,
        compose(
            "numbers/estimate", case=case, model=model, draft=draft, persona=case.personas[position]
        ),
        EstimatesReply,
        choices={"input": draft.to_estimate},
        max_tokens=model.profile.estimate_tokens,
    )
    return Nothing()


async def evaluate_run_model(step: StepContext, hypotheses: Sequence[str]) -> None:
    """Stores the model's result. After the first iteration, only `hypotheses` (ids) can change."""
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
    """Evaluates the draft with the estimates that the ledger holds."""
    replies = {}
    for persona in (await load_case(folder)).personas if draft and draft.to_estimate else ():
        call = place_of(ESTIMATE.name, 1, persona.id)
        if reply := await stored_reply(folder, call, EstimatesReply):
            replies[persona.id] = reply
    model = draft and draft.model
    formulas = [*model.derived.values(), *model.options.values()] if model else []
    if sum(len(str(each)) for each in formulas) > _QUICK_CHARACTERS:
        return await asyncio.to_thread(model_result, draft, replies, seed)
    return model_result(draft, replies, seed)
