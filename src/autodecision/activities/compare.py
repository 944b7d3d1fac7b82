"""The steps of a comparison: sharing evidence with its two runs, and weighing their briefs."""

from dataclasses import dataclass
from functools import partial

from autodecision.activities.look_ups.session import LOCAL_TOOLS
from autodecision.activities.runtime import StepContext, implements
from autodecision.activities.writing import Draft, ask_writer, check_sentences
from autodecision.analysis.brief.wording import Wording
from autodecision.analysis.compare import comparison, comparison_wording, with_keys
from autodecision.analysis.text.tokens import reply_tokens
from autodecision.prompts.compose import compose
from autodecision.reports.compare import comparison_lines, comparison_outline, side_of, tag_in_table
from autodecision.reports.markdown import to_markdown
from autodecision.schemas.brief import BRIEF, Brief
from autodecision.schemas.case import CASE, Case
from autodecision.schemas.compare import (
    COMPARED_BRIEF,
    COMPARISON,
    COMPARISON_PAGE,
    SHARE_EVIDENCE,
    SIDES,
    WEIGH_SIDES,
    ComparedSide,
    CompareTerms,
    Comparison,
    ComparisonReply,
)
from autodecision.schemas.evidence import Fact
from autodecision.schemas.models import Model
from autodecision.schemas.runs import Outcome, RunConfig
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


@dataclass(frozen=True)
class Sides:
    """What the verdict is written from."""

    columns: list[ComparedSide]
    own_facts: list[Fact]
    """Those of one side alone, under the tags that they have in the table."""
    case: Case
    """The evidence that both had. Finished runs share none."""
    fresh: bool
    writer: Model

    def wording(self, case: Case) -> Wording:
        return comparison_wording(self.columns, self.own_facts, case)

    def draft(self, reply: ComparisonReply, case: Case) -> Draft[Comparison]:
        write = partial(comparison, self.columns, reply, self.writer, shares_evidence=self.fresh)
        return Draft(self.writer, self.wording(case), write)


async def load_sides(folder: RunFolder, config: RunConfig, terms: CompareTerms) -> Sides:
    fresh = terms.opening is not None
    briefs = {side: await _brief(folder, side.lower(), fresh=fresh) for side in SIDES}
    # Each run numbers what it looks up by itself, so only the opening's tags are shared.
    case = await folder.load(CASE) if fresh else Case(question=config.question)
    shared = {fact.tag for fact in case.facts}
    return Sides(
        columns=[
            side_of(each, side, shared, shares_evidence=fresh) for side, each in briefs.items()
        ],
        own_facts=[
            fact.model_copy(update={"tag": tag_in_table(fact.tag, side)})
            for side, brief in briefs.items()
            for fact in brief.facts
            if fact.tag not in shared
        ],
        case=case.model_copy(update={"language": briefs["A"].language}),
        fresh=fresh,
        writer=config.casting.role("writer"),
    )


@implements(WEIGH_SIDES)
async def weigh_sides(step: StepContext, terms: CompareTerms) -> Outcome:
    sides = await load_sides(step.folder, step.config, terms)
    model = sides.writer
    prompt = compose(
        "compare/verdict",
        question=step.config.question,
        sides=[with_keys(each)[0] if model.profile.looks_up else each for each in sides.columns],
        case=sides.case,
        shares_evidence=sides.fresh,
        tilt=step.config.tilt,
        language=sides.case.language,
        model=model,
    )
    reply, case = await ask_writer(
        step,
        model,
        sides.case,
        prompt,
        ComparisonReply,
        wording=sides.wording,
        tools=LOCAL_TOOLS if sides.fresh else (),
        max_tokens=reply_tokens(model, 4000),
    )
    draft = sides.draft(reply, case)
    result = draft.write(await check_sentences(step, draft, prompt))
    await step.folder.save(COMPARISON, result)
    await step.folder.write(COMPARISON_PAGE, to_markdown(comparison_outline(result)))
    await seal(step.folder, [COMPARISON_PAGE])
    return Outcome(document=COMPARISON_PAGE, summary=comparison_lines(result))


async def _brief(folder: RunFolder, seat: str, *, fresh: bool) -> Brief:
    if not fresh:
        return await folder.load(COMPARED_BRIEF.at(side=seat))
    return await RunFolder(folder.store, (await member_config(folder, seat)).name).load(BRIEF)
