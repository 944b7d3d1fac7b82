"""The steps of a revision: classifying the change, reusing hypotheses, and writing the diff."""

from autodecision.activities.runtime import StepContext, implements
from autodecision.analysis.numbers_only import with_new_numbers
from autodecision.analysis.revise import revision_diff
from autodecision.prompts.compose import compose
from autodecision.reports.markdown import to_markdown
from autodecision.reports.revise import revision_outline, verdict_line
from autodecision.schemas.brief import BRIEF, SEAL
from autodecision.schemas.loop.hypotheses import HYPOTHESES
from autodecision.schemas.numbers_only import NEW_NUMBERS
from autodecision.schemas.revise import (
    EARLIER_BRIEF,
    EARLIER_HYPOTHESES,
    KEEP_HYPOTHESES,
    REVISION_DIFF,
    REVISION_PAGE,
    SORT_CHANGE,
    WRITE_DIFF,
    Change,
    ChangeReply,
    Revised,
)
from autodecision.schemas.runs import Outcome
from autodecision.schemas.steps import Nothing
from autodecision.store.runs import seal

_LONGEST_COURSE = 300


@implements(SORT_CHANGE)
async def sort_change(step: StepContext, change: Change) -> Change:
    model = step.config.casting.role("extractor")
    if not model.profile.interprets_requests:
        return Change(text=change.text, kind="assumption")
    slate = await step.folder.load(EARLIER_HYPOTHESES)
    prompt = compose("revise/kind", question=step.config.question, slate=slate, change=change.text)
    reply = await step.models.ask(model, prompt, ChangeReply, max_tokens=500, thinking=False)
    course = reply.course[:_LONGEST_COURSE] if reply.kind == "option" else ""
    return Change(text=course or change.text, kind=reply.kind)


@implements(KEEP_HYPOTHESES)
async def keep_hypotheses(step: StepContext, _: Nothing) -> Nothing:
    await step.folder.save(HYPOTHESES.at(iteration=1), await step.folder.load(EARLIER_HYPOTHESES))
    return Nothing()


@implements(WRITE_DIFF)
async def write_diff(step: StepContext, revised: Revised) -> Outcome:
    folder = step.folder
    before, after = await folder.load(EARLIER_BRIEF), await folder.load(BRIEF)
    diff = revision_diff(
        before, after, revised.changes, revised.restart, step.config.thresholds.move
    )
    if numbers := await folder.find(NEW_NUMBERS):
        diff = with_new_numbers(diff, numbers, after)
    await folder.save(REVISION_DIFF, diff)
    await folder.write(REVISION_PAGE, to_markdown(revision_outline(diff)))
    await seal(folder, [*(await folder.load(SEAL)).sha256, REVISION_PAGE])
    where = "" if diff.fit else f" Restarted at {diff.restart};"
    told = f"{verdict_line(diff)}{where} {REVISION_PAGE} shows what moved."
    return revised.outcome.model_copy(update={"summary": [*revised.outcome.summary, told]})
