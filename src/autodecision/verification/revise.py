"""Verifies a revision. One of the numbers alone has no replies of a council to recount."""

import asyncio

from autodecision.analysis.decision_model.drafting import Context
from autodecision.analysis.decision_model.result import result_with
from autodecision.analysis.decision_model.text import write_model
from autodecision.schemas.loop.steps import DECIDE
from autodecision.schemas.model_results import MODEL_RESULT, MODEL_YAML
from autodecision.schemas.numbers_only import NEW_NUMBERS
from autodecision.schemas.revise import EARLIER_HYPOTHESES, REISSUE
from autodecision.store.case import load_case
from autodecision.verification.audit import Audit, Checks
from autodecision.verification.decision_model import check_decision_model
from autodecision.verification.finding_out import check_finding_out
from autodecision.verification.loop import check_brief, check_iterations

_BASIS = "the new numbers give"


def revision_checks() -> Checks:
    return {"The iterations": _iterations, "The decision model": _model, "The brief": _brief}


async def _iterations(audit: Audit) -> None:
    if (numbers := await audit.folder.find(NEW_NUMBERS)) is None:
        await check_iterations(audit)
        await check_finding_out(audit)
        return
    audit.not_checked.append(
        "The council's files are copies, which only their hashes cover. It sat in"
        f" {numbers.council.run}."
    )


async def _model(audit: Audit) -> None:
    folder = audit.folder
    if (numbers := await folder.find(NEW_NUMBERS)) is None:
        await check_decision_model(audit)
        return
    titles = Context(await load_case(folder), await folder.load(EARLIER_HYPOTHESES)).titles
    result = await asyncio.to_thread(
        result_with, numbers.before, titles, numbers.settings, numbers.own, numbers.late
    )
    assert result.model
    audit.compare(MODEL_RESULT.path, await folder.load(MODEL_RESULT), result, _BASIS)
    await audit.compare_text(MODEL_YAML, write_model(result.model), _BASIS)
    audit.checked.append("The decision model, evaluated anew with the new numbers")


async def _brief(audit: Audit) -> None:
    step = REISSUE if await audit.folder.find(NEW_NUMBERS) else DECIDE
    await check_brief(audit, with_summary=False, place=step.name)
