"""The steps of a run's decision model: drafted, reviewed, mended, estimated and evaluated."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from autodecision.activities.look_ups.session import LookUps
from autodecision.activities.runtime import StepContext, implements
from autodecision.analysis.council.finding_out import with_rounds
from autodecision.analysis.decision_model import drafting
from autodecision.analysis.decision_model.drafting import Context, unjudged, unvalued
from autodecision.analysis.decision_model.estimates import estimates_flaw
from autodecision.analysis.decision_model.readable import input_in_words, model_lines, result_lines
from autodecision.analysis.decision_model.result import model_result
from autodecision.analysis.decision_model.takeover import inherited_draft, own_draft
from autodecision.analysis.decision_model.text import write_model
from autodecision.analysis.text.tokens import reply_tokens
from autodecision.calls.reading import ReplyT
from autodecision.calls.stored import stored_reply
from autodecision.prompts.compose import compose
from autodecision.schemas.loop.hypotheses import HYPOTHESES, NEXT_HYPOTHESES, Slate
from autodecision.schemas.loop.requests import MAX_ITERATIONS
from autodecision.schemas.model_results import MODEL_RESULT, MODEL_YAML, ModelResult
from autodecision.schemas.modelling import (
    AMENDED_DRAFT,
    COMPLETE_MODEL,
    DRAFT_MODEL,
    ESTIMATE,
    MEND_MODEL,
    MODEL_DRAFT,
    OWN_MODEL,
    REVIEW_MODEL,
    AmendmentReply,
    Drafted,
    DraftOrder,
    EstimateOrder,
    EstimatesReply,
    ModelDraft,
    ModelDraftReply,
    ModelReviewReply,
    VerdictsReply,
)
from autodecision.schemas.runs import Role
from autodecision.schemas.steps import Nothing, Step, place_of
from autodecision.store.case import load_case
from autodecision.store.finding_out import load_rounds
from autodecision.store.people import load_heard
from autodecision.store.runs import RunFolder

_DRAFT_TOKENS, _SHORT_TOKENS = 14_000, 5000
_IF_GRANTED = "If a contract or arithmetic makes it so, and nobody chooses, leave it as it is."
_TOO_SMALL = "The model is too small to draft a decision model."


@implements(DRAFT_MODEL)
async def draft_model(step: StepContext, order: DraftOrder) -> Drafted:
    context = await _context(step)
    # A stored draft stands, since the seats may have estimated its inputs.
    if (draft := await step.folder.find(MODEL_DRAFT)) is None:
        draft = await _taken_over(step, order, context) or await _drafted(step, order, context)
        await step.folder.save(MODEL_DRAFT, draft)
    if draft.flaws and draft.reason:
        await step.note(draft.reason)
    to_complete = draft.unknown_tags is None and bool(draft.model) and _has_gaps(draft, context)
    return _progress(draft).model_copy(update={"to_complete": to_complete})


async def _taken_over(step: StepContext, order: DraftOrder, context: Context) -> ModelDraft | None:
    if own := await step.folder.find(OWN_MODEL):
        return await asyncio.to_thread(own_draft, own, context.titles)
    if order.like_run is None:
        return None
    other = RunFolder(step.services.store, order.like_run)
    if (earlier := await latest_draft(other, MAX_ITERATIONS)) is None:
        return None
    rounds = await load_rounds(other, MAX_ITERATIONS)
    earlier, told = with_rounds(earlier, rounds), {name for each in rounds for name in each.told}
    unasked = {"only_asker_knows": [name for name in earlier.only_asker_knows if name not in told]}
    return inherited_draft(earlier.model_copy(update=unasked), context.titles, order.pins)


async def _drafted(step: StepContext, order: DraftOrder, context: Context) -> ModelDraft:
    if not _is_able(step, "planner"):
        return ModelDraft(reason=_TOO_SMALL)
    read = partial(drafting.read_draft, pins=order.pins)
    return await _ask(step, "planner", "draft", ModelDraftReply, context, ModelDraft(), read)


@implements(COMPLETE_MODEL)
async def complete_model(step: StepContext, _: Nothing) -> Drafted:
    context, draft = await _context(step), await _draft_before(step, COMPLETE_MODEL)
    lacking = {"unvalued": unvalued(draft, context.titles), "unjudged": unjudged(draft, context)}
    # What the drafter has been asked for already is not asked for in every iteration.
    is_due = step.iteration == 1 or any(each.new for each in context.slate.hypotheses)
    if not (is_due and _has_gaps(draft, context) and _is_able(step, "planner")):
        return _progress(draft)
    schema: Any = completion_schema(draft, context)
    prompt = "complete" if schema is AmendmentReply else "verdicts"
    read = partial(drafting.completed, draft)
    return await _amend(
        step, lambda: _ask(step, "planner", prompt, schema, context, draft, read, **lacking)
    )


def completion_schema(
    draft: ModelDraft, context: Context
) -> type[AmendmentReply] | type[VerdictsReply]:
    return AmendmentReply if unvalued(draft, context.titles) else VerdictsReply


@implements(REVIEW_MODEL)
async def review_model(step: StepContext, _: Nothing) -> Drafted:
    context, draft = await _context(step), await _draft_before(step, REVIEW_MODEL)
    if not _is_able(step, "reviewer"):
        return _progress(draft)
    first = await asyncio.to_thread(
        model_result, draft, {}, context.case, list(context.titles), step.config.seed
    )
    read, results = partial(drafting.reviewed, draft), result_lines(first)
    return await _amend(
        step,
        lambda: _ask(
            step, "reviewer", "review", ModelReviewReply, context, draft, read, results=results
        ),
    )


@implements(MEND_MODEL)
async def mend_model(step: StepContext, _: Nothing) -> Drafted:
    context, draft = await _context(step), await _draft_before(step, MEND_MODEL)
    if not _is_able(step, "planner"):
        return _progress(draft)
    read = partial(drafting.mended, draft)
    return await _amend(
        step, lambda: _ask(step, "planner", "mend", AmendmentReply, context, draft, read)
    )


async def _amend(step: StepContext, ask: Callable[[], Awaitable[ModelDraft]]) -> Drafted:
    file = AMENDED_DRAFT.at(place=step.calls.place)
    if (draft := await step.folder.find(file)) is None:
        draft = await ask()
        await step.folder.save(file, draft)
    return _progress(draft)


async def _ask(
    step: StepContext,
    role: Role,
    prompt: str,
    schema: type[ReplyT],
    context: Context,
    draft: ModelDraft,
    read: Callable[[ReplyT, Context], ModelDraft],
    **values: object,
) -> ModelDraft:
    """Asks with look-ups, and sends back a reply whose draft has new faults."""
    model, case = step.config.casting.role(role), context.case
    look_ups = await LookUps.open(step, model, case)

    def flaw_in(reply: ReplyT) -> str | None:
        known = case.model_copy(update={"facts": look_ups.known})
        new = read(reply, Context(known, context.slate))
        doubts = [f"{each} {_IF_GRANTED}" for each in new.doubts if each not in draft.doubts]
        # Only a reply that writes formulas can mend the faults that were there before.
        old = () if isinstance(reply, ModelDraftReply) else draft.flaws
        flaws = [each for each in new.flaws if each not in old]
        return " ".join([*flaws, *doubts]).rstrip(".") or None

    measures = draft.model.measures if draft.model else {}
    reply = await step.models.ask(
        model,
        compose(
            f"numbers/{prompt}",
            case=case,
            model=model,
            slate=context.slate,
            constraints=context.constraints,
            draft=draft,
            lines=model_lines(draft.model, with_names=True) if draft.model else [],
            **values,
        ),
        schema,
        choices={
            "hypothesis": list(context.titles),
            "constraint": list(context.constraints),
            "computed": [fact.tag for fact in case.facts if fact.computation],
            "measure": [name for name, each in measures.items() if each.has_limit],
        },
        max_tokens=reply_tokens(
            model, _DRAFT_TOKENS if issubclass(schema, ModelDraftReply) else _SHORT_TOKENS
        ),
        flaw_in=flaw_in,
        look_ups=look_ups,
    )
    cited = Context(await look_ups.keep_cited(reply), context.slate)
    return await asyncio.to_thread(read, reply, cited)


def _is_able(step: StepContext, role: Role) -> bool:
    return step.config.casting.role(role).profile.drafts_models


def _has_gaps(draft: ModelDraft, context: Context) -> bool:
    return bool(unvalued(draft, context.titles) or unjudged(draft, context))


def _progress(draft: ModelDraft) -> Drafted:
    return Drafted(
        to_estimate=len(draft.to_estimate),
        to_review=draft.model is not None and not draft.reviewed,
        to_mend=bool(draft.findings or draft.flaws) and not draft.own,
        own=draft.own,
    )


async def _context(step: StepContext) -> Context:
    return Context(await load_case(step.folder), await slate_of(step.folder, step.iteration))


async def slate_of(folder: RunFolder, iteration: int) -> Slate:
    if iteration == 1:
        return await folder.load(HYPOTHESES.at(iteration=1))
    return await folder.load(NEXT_HYPOTHESES.at(iteration=iteration - 1))


def amendments(iteration: int) -> list[tuple[Step[Nothing, Drafted], int]]:
    """Returns the steps that may have amended the draft up to this iteration, in order."""
    first = [(each, 1) for each in (COMPLETE_MODEL, REVIEW_MODEL, MEND_MODEL)]
    return first + [(COMPLETE_MODEL, number) for number in range(2, iteration + 1)]


async def latest_draft(
    folder: RunFolder, iteration: int, before: Step[Nothing, Drafted] | None = None
) -> ModelDraft | None:
    """Returns the draft at the end of an iteration, or `before` one of that iteration's steps."""
    steps = amendments(iteration)
    for each, number in reversed(steps[: steps.index((before, iteration))] if before else steps):
        if draft := await folder.find(AMENDED_DRAFT.at(place=place_of(each.name, number))):
            return draft
    return await folder.find(MODEL_DRAFT)


async def _draft_before(step: StepContext, this: Step[Nothing, Drafted]) -> ModelDraft:
    draft = await latest_draft(step.folder, step.iteration, this)
    assert draft, "the workflow has seen a draft"
    return draft


@implements(ESTIMATE)
async def estimate(step: StepContext, order: EstimateOrder) -> Nothing:
    """Asks one seat for its estimates, in any iteration. They are pooled from the ledger."""
    case, rounds = await load_case(step.folder), await load_rounds(step.folder, step.iteration - 1)
    if step.iteration == 1:
        draft = await latest_draft(step.folder, 1, REVIEW_MODEL)
    else:  # This iteration's own amendment is being drafted beside it.
        draft = await latest_draft(step.folder, step.iteration - 1)
        draft = draft and with_rounds(draft, rounds)
    assert draft and draft.model, "the workflow has seen inputs to estimate"
    position = [persona.id for persona in case.personas].index(step.key)
    model = step.config.casting.seat(step.key, position)
    hidden = {*draft.to_estimate, *draft.only_asker_knows}
    given = {n: input_in_words(each) for n, each in draft.model.inputs.items() if n not in hidden}
    if rounds:
        # Inputs that the drafter added or redefined have waited for a seat to be asked again.
        first = await latest_draft(step.folder, 1, REVIEW_MODEL)
        seen = {*first.to_estimate, *first.only_asker_knows} - {*draft.redefined} if first else ()
        anew = [n for n in draft.to_estimate if n in rounds[-1].to_estimate or n not in seen]
        draft = draft.model_copy(update={"to_estimate": anew})
    shown = {"draft": draft, "given": given, "persona": case.personas[position], "rounds": rounds}
    asks_again = order.asks_again and model.profile.mends_replies
    await step.models.ask(
        model,
        compose("numbers/estimate", case=case, model=model, **shown),
        EstimatesReply,
        choices={"input": draft.to_estimate},
        max_tokens=model.profile.estimate_tokens,
        flaw_in=partial(estimates_flaw, draft) if asks_again else None,
    )
    return Nothing()


async def evaluate_run_model(step: StepContext, slate: Slate, *, after: bool = False) -> None:
    """Stores the model's result in this slate's iteration, or `after` what followed it."""
    folder = step.folder
    draft, stored = await latest_draft(folder, slate.iteration), await folder.find(MODEL_RESULT)
    result = await estimated(folder, draft, slate, step.config.seed, stored, after=after)
    if result.model:
        await folder.write(MODEL_YAML, write_model(result.model))
    if result != stored:
        await folder.save(MODEL_RESULT, result)


async def estimated(
    folder: RunFolder,
    draft: ModelDraft | None,
    slate: Slate,
    seed: int,
    earlier: ModelResult | None = None,
    *,
    after: bool = False,
) -> ModelResult:
    """Evaluates the draft with the answers and estimates up to this slate's iteration.

    With `after`, those of the finding out that followed it count too.
    """
    case, replies, last = await load_case(folder), {}, slate.iteration + after
    draft = draft and with_rounds(draft, await load_rounds(folder, last - 1))
    for persona in case.personas if draft and draft.to_estimate else ():
        for iteration in range(1, last + 1):
            call = place_of(ESTIMATE.name, iteration, persona.id)
            if reply := await stored_reply(folder, call, EstimatesReply):
                replies[iteration, persona.id] = reply
    options, people = list(slate.by_id), (await load_heard(folder, last - 1)).answers
    return await asyncio.to_thread(
        model_result, draft, replies, case, options, seed, earlier, people
    )
