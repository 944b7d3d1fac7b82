"""The record of a debate, put together from the ledger."""

from collections.abc import Sequence

from autodecision.activities.runtime import StepContext, implements
from autodecision.activities.signatures.debate import (
    ARGUE,
    BIND,
    REBUT,
    WRITE_DEBATE,
    Answered,
    DebateStanding,
)
from autodecision.analysis.debate.result import Speeches, debate_result
from autodecision.calls.reading import ReplyT
from autodecision.calls.stored import stored_reply
from autodecision.reports.debate.document import debate_markdown, debate_summary
from autodecision.schemas.case import CASE
from autodecision.schemas.debate import (
    ADVOCATES,
    COURSES,
    DEBATE_FRAMING,
    DEBATE_MARKDOWN,
    DEBATE_RESULT,
    AdvocacyReply,
    BindingReply,
    DebateResult,
    ModerationReply,
    Party,
    RebuttalReply,
)
from autodecision.schemas.gates import Decision
from autodecision.schemas.runs import Outcome, RunConfig
from autodecision.schemas.steps import place_of
from autodecision.store.runs import RunFolder
from autodecision.store.seal import seal


@implements(WRITE_DEBATE)
async def write_debate(step: StepContext, answered: Answered) -> DebateStanding:
    result = await load_result(step.folder, step.config, answered.decisions)
    outcome = await store_result(step.folder, result)
    await seal(step.folder, [DEBATE_MARKDOWN])
    if result.binding is None:
        return DebateStanding(outcome=outcome)
    courses = {each: result.framing.name_of(each) for each in (result.binding.course, *COURSES)}
    return DebateStanding(outcome=outcome, courses=courses, kind=result.binding.kind)


async def store_result(folder: RunFolder, result: DebateResult) -> Outcome:
    await folder.save(DEBATE_RESULT, result)
    await folder.write(DEBATE_MARKDOWN, debate_markdown(result))
    return Outcome(
        status="done" if result.is_settled else "unresolved",
        document=DEBATE_MARKDOWN,
        summary=debate_summary(result),
    )


async def load_result(
    folder: RunFolder,
    config: RunConfig,
    decisions: Sequence[Decision] = (),
    *,
    rounds: int | None = None,
) -> DebateResult:
    """All that was said, or only the first `rounds`, without the binding result."""

    async def reply(step: str, seat: str, schema: type[ReplyT]) -> ReplyT | None:
        return await stored_reply(folder, place_of(step, seat=seat), schema)

    async def of_advocates(step: str, schema: type[ReplyT]) -> dict[Party, ReplyT]:
        return {party: each for party in ADVOCATES if (each := await reply(step, party, schema))}

    said = Speeches(
        cases=await of_advocates(ARGUE.name, AdvocacyReply),
        moderation=await reply(ARGUE.name, "moderator", ModerationReply),
        rebuttals={} if rounds == 1 else await of_advocates(REBUT.name, RebuttalReply),
        binding=None if rounds else await reply(BIND.name, "", BindingReply),
    )
    framing, case = await folder.load(DEBATE_FRAMING), await folder.load(CASE)
    return debate_result(config, framing, case, said, decisions)
