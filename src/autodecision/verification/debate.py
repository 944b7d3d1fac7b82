"""Verifies a debate, by assembling its result anew from the stored replies."""

from autodecision.activities.debate import load_result
from autodecision.reports.debate import debate_markdown
from autodecision.schemas.debate import DEBATE_MARKDOWN, DEBATE_RESULT
from autodecision.verification.audit import FROM_REPLIES, Audit


async def check_debate(audit: Audit) -> None:
    result = await load_result(audit.folder, audit.config, audit.state.course.decisions)
    audit.compare(DEBATE_RESULT.path, await audit.folder.load(DEBATE_RESULT), result, FROM_REPLIES)
    await audit.compare_text(DEBATE_MARKDOWN, debate_markdown(result), FROM_REPLIES)
    audit.checked.append("The debate, assembled anew: its arguments, tables and result")
