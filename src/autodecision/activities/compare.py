"""The steps of a comparison: sharing evidence with its two runs, and weighing their briefs."""

from autodecision.activities.runtime import StepContext, implements
from autodecision.analysis.compare import TableCheck, comparison
from autodecision.analysis.text.tokens import reply_tokens
from autodecision.prompts.compose import compose
from autodecision.reports.compare import comparison_lines, comparison_outline, side_of
from autodecision.reports.markdown import to_markdown
from autodecision.schemas.brief import BRIEF, Brief
from autodecision.schemas.compare import (
    COMPARED_BRIEF,
    COMPARISON,
    COMPARISON_PAGE,
    SHARE_EVIDENCE,
    SIDES,
    WEIGH_SIDES,
    CompareTerms,
    ComparisonReply,
)
from autodecision.schemas.runs import Outcome
from autodecision.schemas.steps import Nothing
from autodecision.store.case import load_case
from autodecision.store.runs import MEMBERS, RunFolder, inheritance, member_config, seal


@implements(SHARE_EVIDENCE)
async def share_evidence(step: StepContext, _: Nothing) -> Nothing:
    case = await load_case(step.folder)
    for seat in map(str.lower, SIDES):
        question = (await member_config(step.folder, seat)).question
        files = await inheritance(step.folder, case.model_copy(update={"question": question}))
        for path, content in files.items():
            await step.folder.write(f"{MEMBERS}/{seat}/{path}", content)
    return Nothing()


@implements(WEIGH_SIDES)
async def weigh_sides(step: StepContext, terms: CompareTerms) -> Outcome:
    fresh, model = terms.opening is not None, step.config.casting.role("writer")
    briefs = {side: await _brief(step.folder, side.lower(), fresh=fresh) for side in SIDES}
    sides = [side_of(brief, side, shares_evidence=fresh) for side, brief in briefs.items()]
    prompt = compose(
        "compare/verdict",
        question=step.config.question,
        sides=sides,
        shares_evidence=fresh,
        tilt=step.config.tilt,
        language=briefs["A"].language,
        model=model,
    )
    reply = await step.models.ask(
        model,
        prompt,
        ComparisonReply,
        max_tokens=reply_tokens(model, 4000),
        flaw_in=TableCheck(sides).flaw_in,
    )
    result = comparison(sides, reply, model, shares_evidence=fresh)
    await step.folder.save(COMPARISON, result)
    await step.folder.write(COMPARISON_PAGE, to_markdown(comparison_outline(result)))
    await seal(step.folder, [COMPARISON_PAGE])
    return Outcome(document=COMPARISON_PAGE, summary=comparison_lines(result))


async def _brief(folder: RunFolder, seat: str, *, fresh: bool) -> Brief:
    if not fresh:
        return await folder.load(COMPARED_BRIEF.at(side=seat))
    return await RunFolder(folder.store, (await member_config(folder, seat)).name).load(BRIEF)
