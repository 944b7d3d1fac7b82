"""Writes the paper of a brief: one call for its text, and one for its sentence check.

    asked = await ask_for_paper(step, dossier, keyed_brief)
    await save_paper(step.folder, await checked_paper(step, dossier, brief, asked))

It needs no council, so a dossier with another `decision_model` gives a new paper.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from autodecision.activities.look_ups.decision_model import tools_with_model
from autodecision.activities.runtime import StepContext
from autodecision.activities.writing import (
    Draft,
    answered_by_format_1,
    ask_if_possible,
    ask_writer,
    check_sentences,
)
from autodecision.analysis.brief.dossier import Dossier
from autodecision.analysis.brief.figures import meanings_of, model_figures
from autodecision.analysis.brief.limits import ruled_out
from autodecision.analysis.brief.recommendation import threats
from autodecision.analysis.brief.tags import without_tags
from autodecision.analysis.decision_model.readable import model_lines
from autodecision.analysis.paper.assembly import plain_paper, written_paper
from autodecision.analysis.paper.flaws import paper_flaws
from autodecision.analysis.paper.phrases import Say
from autodecision.analysis.people.passages import WORDS_IN_PAPER
from autodecision.analysis.text.tokens import count_tokens, reply_tokens
from autodecision.prompts.compose import Prompt, compose
from autodecision.reports.markdown import to_markdown
from autodecision.reports.paper import paper_outline
from autodecision.schemas.brief import Brief
from autodecision.schemas.case import Case
from autodecision.schemas.model_results import ModelResult
from autodecision.schemas.models import Model
from autodecision.schemas.paper import (
    MOST_WORDS,
    PAPER,
    PAPER_MARKDOWN,
    Paper,
    Passage,
    Table,
    texts_of,
)
from autodecision.schemas.paper_reply import PaperReply
from autodecision.store.runs import RunFolder

PAPER_CALL = "paper"
_WORDS_OF_NOTES_AND_UNITS = 150
_FEWEST_WORDS = 500


@dataclass(frozen=True)
class AskedPaper:
    reply: PaperReply
    case: Case
    """With what the writer looked up and cites. The paper keeps that, and not the run's case."""
    prompt: Prompt


async def ask_for_paper(step: StepContext, dossier: Dossier, brief: Brief) -> AskedPaper | None:
    """Returns None if the paper must do without a writer. `brief` shows its figures' keys."""
    model = step.config.casting.role("writer")
    if step.config.is_side or not model.profile.advises or await answered_by_format_1(step.calls):
        return None
    prompt = paper_prompt(dossier, brief, model)
    ids = [each.hypothesis_id for each in brief.hypotheses]

    def flaws(reply: PaperReply, case: Case) -> Iterator[str]:
        known = replace(dossier, case=case)
        return paper_flaws(reply, written_paper(known, brief, reply), case, known.wording, ids)

    call = ask_writer(
        step,
        model,
        dossier.case,
        prompt,
        PaperReply,
        wording=lambda case: replace(replace(dossier, case=case).wording, small_numbers=True),
        tools=tools_with_model(dossier.decision_model),
        more_flaws=flaws,
        joins_case=False,
        choices={"option": ids},
        sample=PAPER_CALL,
        max_tokens=reply_tokens(model, 7000),
    )
    written = await ask_if_possible(step, "Code built the paper from the brief.", call)
    return AskedPaper(*written, prompt) if written else None


async def checked_paper(
    step: StepContext, dossier: Dossier, brief: Brief, asked: AskedPaper | None
) -> Paper:
    """The option and the confidence are those of `brief`, which is final."""
    if asked is None:
        return plain_paper(dossier, brief)
    draft = unchecked_paper(replace(dossier, case=asked.case), brief, asked.reply)
    return draft.write(await check_sentences(step, draft, asked.prompt, name=PAPER_CALL))


def unchecked_paper(dossier: Dossier, brief: Brief, reply: PaperReply) -> Draft[Paper]:
    model = dossier.config.casting.role("writer")
    return Draft(
        model,
        replace(dossier.wording, meanings=model_meanings(dossier.decision_model, brief)),
        lambda wording: written_paper(dossier.worded_by(wording), brief, reply),
        in_one_call=dossier.new_numbers is not None,
    )


def model_meanings(result: ModelResult | None, brief: Brief) -> dict[str, str]:
    """The checker must see that a figure of the model is given to the right option and period."""
    meanings = meanings_of(model_figures(result))
    return {key: _with_titles(text, brief) for key, text in meanings.items()}


async def save_paper(folder: RunFolder, paper: Paper) -> None:
    await folder.save(PAPER, paper)
    await folder.write(PAPER_MARKDOWN, to_markdown(paper_outline(paper)))


def paper_prompt(dossier: Dossier, brief: Brief, model: Model) -> Prompt:
    result, most = brief.decision_model, model.profile.findings_per_kind
    definition = model_lines(result.model) if result and result.model else []
    if count_tokens("\n".join(definition)) > model.profile.document_tokens // 3:
        definition = definition[:1]
    chosen, out = brief.recommendation.hypothesis_id, ruled_out(result)
    rivals = [h.hypothesis_id for h in brief.hypotheses if h.hypothesis_id not in (chosen, *out)]
    attacks = [
        *threats(brief, chosen)[: most // 2],
        *(t for r in rivals for t in threats(brief, r)[:1]),
    ]
    plain = plain_paper(dossier, brief)
    page_one = "\n".join(_page_one(plain))
    dissent = (each.blocks for each in plain.sections if each.heading == plain.say(Say.DISSENT))
    return compose(
        "paper/writer",
        case=dossier.case,
        model=model,
        brief=brief,
        earlier=dossier.new_numbers.advice if dossier.new_numbers else "",
        rounds=dossier.rounds,
        out=out,
        verdicts=result.verdicts if result else [],
        definition=definition,
        figures=model_figures(result),
        attacks=attacks,
        most=most,
        page_one=page_one,
        dissent=" ".join(texts_of(next(dissent, []))).strip(),
        words=max(
            _FEWEST_WORDS,
            MOST_WORDS
            - _WORDS_OF_NOTES_AND_UNITS
            - WORDS_IN_PAPER * bool(brief.people)
            - len(page_one.replace("|", "").split()),
        ),
    )


def _with_titles(text: str, brief: Brief) -> str:
    return re.sub(r"\bH\d+\b", lambda id: f"{id[0]} ({without_tags(brief.title_of(id[0]))})", text)


def _page_one(paper: Paper) -> Iterator[str]:
    """Yields the notices, the table of options, the thresholds and what new numbers moved."""
    yield from paper.notices
    moved = (each.blocks for each in paper.sections if each.heading == paper.say(Say.MOVED))
    for block in (*paper.opening, *next(moved, [])):
        if isinstance(block, Table):
            yield without_tags(" | ".join(block.columns))
            yield from (without_tags(" | ".join(cell.text for cell in row)) for row in block.rows)
        elif isinstance(block, Passage) and block.asks:
            yield without_tags(f"{block.lead} {block.text}")
