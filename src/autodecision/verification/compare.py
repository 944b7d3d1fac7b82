"""Verifies a comparison, by assembling it anew from the two briefs and the stored replies."""

from autodecision.activities.compare import load_sides
from autodecision.activities.writing import stored_check
from autodecision.calls.stored import stored_reply
from autodecision.reports.compare import comparison_outline
from autodecision.reports.markdown import to_markdown
from autodecision.schemas.compare import (
    COMPARISON,
    COMPARISON_PAGE,
    WEIGH_SIDES,
    CompareTerms,
    ComparisonReply,
)
from autodecision.store.case import find_case
from autodecision.verification.audit import FROM_REPLIES, Audit


async def check_comparison(audit: Audit) -> None:
    folder, config = audit.folder, audit.config
    if (reply := await stored_reply(folder, WEIGH_SIDES.name, ComparisonReply)) is None:
        audit.report(COMPARISON.path, "has no stored reply behind it")
        return
    table = await load_sides(folder, config, CompareTerms.model_validate(config.terms))
    draft = table.draft(reply, await find_case(folder) or table.case)
    result = draft.write(await stored_check(folder, WEIGH_SIDES.name, draft))
    audit.compare(COMPARISON.path, await folder.load(COMPARISON), result, FROM_REPLIES)
    await audit.compare_text(COMPARISON_PAGE, to_markdown(comparison_outline(result)), FROM_REPLIES)
    audit.checked.append("The comparison, assembled anew: its table and its verdict")
