"""Works out a run's decision model again from its ledger, as it stood at any iteration."""

from collections.abc import Callable
from typing import Any

from autodecision.activities.decision_model import (
    amendments,
    completion_schema,
    estimated,
    slate_of,
)
from autodecision.analysis.decision_model import drafting
from autodecision.analysis.decision_model.drafting import Context
from autodecision.analysis.decision_model.takeover import own_draft
from autodecision.calls.stored import stored_reply
from autodecision.schemas.case import Case
from autodecision.schemas.loop.hypotheses import Slate
from autodecision.schemas.model_results import ModelResult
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
from autodecision.store.runs import RunFolder


class RebuiltModel:
    """Several checks need the same drafts and results, which are slow, so each is made once."""

    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder
        self._drafts: dict[int, ModelDraft | None] = {}
        self._results: dict[tuple[int, bool, tuple[str, ...]], ModelResult] = {}

    async def result(self, slate: Slate, *, after: bool = False) -> ModelResult:
        """Returns the result in the slate's iteration, or `after` the finding out that followed."""
        key = (slate.iteration, after, tuple(slate.by_id))
        if key not in self._results:
            draft, config = await self._draft(slate.iteration), await self._folder.load(CONFIG)
            latest = next(reversed(self._results.values()), None)
            self._results[key] = await estimated(
                self._folder, draft, slate, config.seed, latest, after=after
            )
        return self._results[key]

    async def _draft(self, iteration: int) -> ModelDraft | None:
        if iteration not in self._drafts:
            folder, case = self._folder, await load_case(self._folder)
            before = self._draft(iteration - 1) if iteration > 1 else _first_draft(folder, case)
            draft = await before
            self._drafts[iteration] = draft and await _amended(folder, case, draft, iteration)
        return self._drafts[iteration]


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


async def _amended(folder: RunFolder, case: Case, draft: ModelDraft, iteration: int) -> ModelDraft:
    """Applies the amendments that were made in one iteration."""
    for step in (step for step, number in amendments(iteration) if number == iteration):
        place = place_of(step.name, iteration)
        if (stored := await folder.find(AMENDED_DRAFT.at(place=place))) is None:
            continue
        context = _as_it_was(case, await slate_of(folder, iteration), stored)
        how: dict[str, tuple[Any, Callable[..., ModelDraft]]] = {
            REVIEW_MODEL.name: (ModelReviewReply, drafting.reviewed),
            MEND_MODEL.name: (AmendmentReply, drafting.mended),
        }
        schema, read = how.get(step.name, (completion_schema(draft, context), drafting.completed))
        if reply := await stored_reply(folder, place, schema):
            draft = read(draft, reply, context)
    return draft


def _as_it_was(case: Case, slate: Slate, stored: ModelDraft) -> Context:
    """Leaves out the facts that a reply named before anybody had looked them up."""
    too_early = set(stored.unknown_tags or ())
    facts = [fact for fact in case.facts if fact.tag not in too_early]
    return Context(case.model_copy(update={"facts": facts}), slate)
