"""Issues a paper again on new numbers. Code writes its brief, so only the paper costs calls."""

from dataclasses import replace
from datetime import UTC, datetime

from autodecision.activities.loop.brief import (
    ask_translator,
    load_dossier,
    translated,
    write_finished,
)
from autodecision.activities.loop.paper import ask_for_paper, checked_paper
from autodecision.activities.runtime import StepContext, implements
from autodecision.analysis.brief.assembly import draft_brief
from autodecision.schemas.brief import Circumstances
from autodecision.schemas.revise import EARLIER_BRIEF, REISSUE
from autodecision.schemas.runs import Outcome
from autodecision.store.case import load_case


@implements(REISSUE)
async def reissue(step: StepContext, own: Circumstances) -> Outcome:
    earlier, case = await step.folder.load(EARLIER_BRIEF), await load_case(step.folder)
    # What limited the council's work still limits this brief.
    circumstances = earlier.circumstances.model_copy(
        update={"spent": own.spent, "decisions": own.decisions}
    )
    dossier = await load_dossier(
        step.folder, step.config, case, circumstances, written=datetime.now(UTC)
    )
    dossier = translated(dossier, await ask_translator(step, dossier))
    brief = draft_brief(dossier)
    keyed = draft_brief(dossier.worded_by(replace(dossier.wording, for_model=True)))
    asked = await ask_for_paper(step, dossier, keyed)
    return await write_finished(step, brief, await checked_paper(step, dossier, brief, asked))
