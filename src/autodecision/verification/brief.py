"""`brief.json` against the run's other files, and its Markdown against `brief.json`."""

from dataclasses import replace

from autodecision.activities.decide.dossier import load_dossier
from autodecision.activities.decide.translator import TRANSLATION, phrases_needed
from autodecision.activities.signatures.decide import DECIDE
from autodecision.analysis.brief.assembly import draft_brief, with_prose
from autodecision.analysis.brief.recommendation import candidates
from autodecision.analysis.brief.translation import phrasebook_of
from autodecision.analysis.losses import loss_lines
from autodecision.calls.stored import stored_reply
from autodecision.reports.brief.document import markdown_files
from autodecision.reports.brief.page_one import closing_lines
from autodecision.schemas.brief import BRIEF, Brief
from autodecision.schemas.brief.phrasebook import TranslationReply
from autodecision.schemas.brief.writer import writer_reply_among
from autodecision.schemas.case import CASE
from autodecision.schemas.runs import STATE
from autodecision.verification.audit import Audit


async def check_brief(audit: Audit) -> None:
    brief = await audit.folder.load(BRIEF)
    audit.compare(BRIEF.path, brief, await _assembled(audit, brief), "the run's files give")
    for path, text in markdown_files(brief).items():
        await audit.compare_text(path, text, f"{BRIEF.path} gives")
    # A protocol that builds on the loop, such as a revision, ends in words of its own.
    if audit.config.protocol in ("run", "quick"):
        losses = loss_lines(audit.state.course.lost, [])  # Format 1 did not state them.
        summary = [line for line in audit.state.summary if line not in losses]
        stated = {"summary": summary, "spent": audit.state.spent}
        expected = {"summary": closing_lines(brief), "spent": brief.circumstances.spent}
        audit.compare(STATE.path, stated, expected, f"{BRIEF.path} gives")
    audit.checked.append("The brief, assembled anew: its headings, tables, tags and text")


async def _assembled(audit: Audit, brief: Brief) -> Brief:
    folder = audit.folder
    dossier = await load_dossier(
        folder,
        audit.config,
        await folder.load(CASE),
        brief.circumstances,
        written=brief.written,
        quick_run=brief.quick_run,
    )
    phrases = await stored_reply(folder, f"{DECIDE.name}--{TRANSLATION}", TranslationReply)
    if brief.recommendation.by_writer and phrases:
        dossier = replace(dossier, say=phrasebook_of(phrases, phrases_needed(dossier)))
    draft = draft_brief(dossier)
    if not brief.recommendation.by_writer:
        return draft
    schema = writer_reply_among(candidates(draft))
    reply = await stored_reply(folder, DECIDE.name, schema)
    return with_prose(draft, dossier, reply) if reply else draft
