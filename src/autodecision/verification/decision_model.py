"""Rebuilds a run's decision model from its ledger, and compares it with what is stored."""

from collections.abc import Callable
from typing import Any

from autodecision.activities.decision_model import (
    amendments,
    completion_schema,
    estimated,
    slate_of,
)
from autodecision.analysis.brief.limits import ruled_out
from autodecision.analysis.council.movement import option_values
from autodecision.analysis.decision_model import drafting
from autodecision.analysis.decision_model.drafting import Context
from autodecision.analysis.decision_model.takeover import own_draft
from autodecision.analysis.decision_model.text import write_model
from autodecision.calls.stored import stored_reply
from autodecision.schemas.case import Case
from autodecision.schemas.loop.hypotheses import Slate
from autodecision.schemas.loop.judge import JUDGE_SCORE
from autodecision.schemas.model_results import MODEL_RESULT, MODEL_YAML, ModelResult
from autodecision.schemas.modelling import (
    AMENDED_DRAFT,
    DRAFT_MODEL,
    MEND_MODEL,
    MODEL_DRAFT,
    OWN_MODEL,
    REVIEW_MODEL,
    AmendmentReply,
    ModelDraft,
    ModelDraftReply,
    ModelReviewReply,
)
from autodecision.schemas.runs import CONFIG
from autodecision.schemas.steps import place_of
from autodecision.store.case import load_case
from autodecision.store.picture import load_picture
from autodecision.store.runs import RunFolder
from autodecision.verification.audit import FROM_REPLIES, Audit


async def check_decision_model(audit: Audit) -> None:
    if (stored := await audit.folder.find(MODEL_RESULT)) is None:
        return
    iterations = (await load_picture(audit.folder)).iterations
    judged, result = [each for each in iterations if each.score], None
    for each in judged or iterations[:1]:  # A quick run has no judge.
        result = await recompute_model(audit.folder, each.slate, result)
        if score := each.score:
            file = JUDGE_SCORE.at(iteration=score.iteration)
            audit.compare(file.path, score.values, option_values(result), FROM_REPLIES)
            if each.pool:
                passed_over = each.pool.passed_over(ruled_out(result))
                audit.compare(file.path, score.passed_over, passed_over, FROM_REPLIES)
    if judged:
        result = await recompute_model(audit.folder, judged[-1].slate, result, after=True)
    assert result
    audit.compare(MODEL_RESULT.path, stored, result, FROM_REPLIES)
    if result.model:
        await audit.compare_text(MODEL_YAML, write_model(result.model), FROM_REPLIES)
        inputs = len(result.model.inputs)
        audit.checked.append(f"Inputs of the decision model, pooled and evaluated anew: {inputs}")


async def recompute_model(
    folder: RunFolder, slate: Slate, earlier: ModelResult | None = None, *, after: bool = False
) -> ModelResult:
    """Works out the decision model anew from the stored replies, up to this slate's iteration."""
    case = await load_case(folder)
    draft = await _first_draft(folder, case)
    for step, iteration in amendments(slate.iteration):
        place = place_of(step.name, iteration)
        if not (draft and (stored := await folder.find(AMENDED_DRAFT.at(place=place)))):
            continue
        context = _as_it_was(case, await slate_of(folder, iteration), stored)
        how: dict[str, tuple[Any, Callable[..., ModelDraft]]] = {
            REVIEW_MODEL.name: (ModelReviewReply, drafting.reviewed),
            MEND_MODEL.name: (AmendmentReply, drafting.mended),
        }
        schema, read = how.get(step.name, (completion_schema(draft, context), drafting.completed))
        if reply := await stored_reply(folder, place, schema):
            draft = read(draft, reply, context)
    return await estimated(
        folder, draft, slate, (await folder.load(CONFIG)).seed, earlier, after=after
    )


async def _first_draft(folder: RunFolder, case: Case) -> ModelDraft | None:
    if (stored := await folder.find(MODEL_DRAFT)) is None:
        return None
    slate = await slate_of(folder, 1)
    if own := await folder.find(OWN_MODEL):
        return own_draft(own, Context(case, slate).titles)
    # A draft of another run is not in this ledger, and one of format 1 was read by other rules.
    if stored.unknown_tags is None:
        return stored
    reply = await stored_reply(folder, place_of(DRAFT_MODEL.name, 1), ModelDraftReply)
    context = _as_it_was(case, slate, stored)
    return drafting.read_draft(reply, context, stored.pins) if reply else None


def _as_it_was(case: Case, slate: Slate, stored: ModelDraft) -> Context:
    """Leaves out the facts that a reply named before anybody had looked them up."""
    too_early = set(stored.unknown_tags or ())
    facts = [fact for fact in case.facts if fact.tag not in too_early]
    return Context(case.model_copy(update={"facts": facts}), slate)
