"""Verifies a run's paper, by assembling it anew from the brief and the stored replies."""

from dataclasses import replace

from autodecision.activities.loop.paper import PAPER_CALL, unchecked_paper
from autodecision.activities.writing import stored_check
from autodecision.analysis.brief.dossier import Dossier
from autodecision.analysis.paper.assembly import plain_paper
from autodecision.calls.stored import stored_reply
from autodecision.reports.markdown import to_markdown
from autodecision.reports.paper import paper_outline
from autodecision.schemas.brief import Brief
from autodecision.schemas.evidence import Evidence
from autodecision.schemas.paper import PAPER, PAPER_MARKDOWN
from autodecision.schemas.paper_reply import PaperReply
from autodecision.verification.audit import FROM_REPLIES, Audit


async def check_paper(audit: Audit, dossier: Dossier, brief: Brief, place: str) -> None:
    """`place` is that of the step that wrote it. The seal tells of a paper that was deleted."""
    if (paper := await audit.folder.find(PAPER)) is None:
        return
    rebuilt = plain_paper(dossier, brief)
    reply = await stored_reply(audit.folder, f"{place}--{PAPER_CALL}", PaperReply)
    if reply and paper.by_writer:
        # The checks of the evidence and of the computed facts cover these facts.
        case = dossier.case.with_later([Evidence(facts=paper.facts)])
        draft = unchecked_paper(replace(dossier, case=case), brief, reply)
        rebuilt = draft.write(await stored_check(audit.folder, place, draft, name=PAPER_CALL))
    audit.compare(PAPER.path, paper, rebuilt, FROM_REPLIES)
    await audit.compare_text(
        PAPER_MARKDOWN, to_markdown(paper_outline(paper)), f"{PAPER.path} gives"
    )
    audit.checked.append("The paper, assembled anew: its tables, figures, footnotes and text")
