"""The answer to a question about a finished run, worded like its paper."""

from collections.abc import Iterator, Sequence

from autodecision.analysis.brief.figures import (
    FigureGroup,
    effect_figures,
    figures_in,
    model_figures,
)
from autodecision.analysis.brief.wording import Wording
from autodecision.analysis.caveats import no_advice_caveats
from autodecision.analysis.paper.flaws import mixes_statistics
from autodecision.analysis.paper.options import NOTHING, Options
from autodecision.analysis.paper.phrases import Say
from autodecision.analysis.paper.printing import for_readers
from autodecision.analysis.paper.sources import footnotes_for
from autodecision.schemas.ask import Answered, AnswerReply, FollowUpAnswer
from autodecision.schemas.brief import Brief
from autodecision.schemas.brief.phrasebook import Phrasebook
from autodecision.schemas.case import Case
from autodecision.schemas.evidence import KeyedFigure
from autodecision.schemas.paper import Cell, PaperBlock, Passage, Table
from autodecision.schemas.runs import RunConfig

_SHORTFALLS: dict[Answered, Say] = {"partly": Say.PARTLY_ANSWERED, "no": Say.NOT_ANSWERED}


def run_figures(brief: Brief | None) -> list[FigureGroup]:
    """Returns what code computed and pooled in the run."""
    if brief is None:
        return []
    effects = (
        effect_figures(each)._replace(about=f"{each.hypothesis_id}, estimated: {each.description}")
        for each in brief.top_effects
    )
    return [*model_figures(brief.decision_model), *effects]


def answer_wording(case: Case, brief: Brief | None) -> Wording:
    say = brief.say if brief else Phrasebook()
    figures = figures_in(run_figures(brief))
    return Wording.of(case, figures, say=say, small_numbers=True, keeps_ids=brief is None)


def table_flaws(reply: AnswerReply, wording: Wording) -> Iterator[str]:
    for row in reply.rows:
        label = next(iter(row), "")
        if len(row) != len(reply.columns):
            yield f"the row “{label}” has {len(row)} cells for {len(reply.columns)} columns"
        elif mixes_statistics(row, wording):
            yield f"the row “{label}” gives different kinds of figure for the options"


def written_answer(
    config: RunConfig, case: Case, brief: Brief | None, reply: AnswerReply, wording: Wording
) -> FollowUpAnswer:
    cited: dict[str, KeyedFigure] = {}
    wording = for_readers(wording, brief.decision_model if brief else None, case.language, cited)
    options, say = brief and Options(brief, wording, {}), wording.say

    def passages(texts: Sequence[str]) -> list[PaperBlock]:
        printed = (wording.of_writer(line) for text in texts for line in text.splitlines())
        return [Passage(text=options.named(each) if options else each) for each in printed if each]

    def cell(text: str, about: str) -> Cell:
        if options:
            found = options.cell(text, about)
            return found.model_copy(update={"text": options.flagged(found.text)})
        return Cell(text=wording.of_cell(text, about) or NOTHING)

    blocks, columns = passages([reply.answer]), reply.columns
    fitting = [r for r in reply.rows if len(r) == len(columns) and not mixes_statistics(r, wording)]
    if len(columns) > 1 and fitting:
        rows = [
            [cell(text, f"{row[0]}, {at}") for text, at in zip(row, columns, strict=True)]
            for row in fitting
        ]
        blocks.append(Table(columns=[cell(each, "").text for each in columns], rows=rows))
    blocks += passages([*reply.details, reply.missing])
    answered: Answered = reply.answered if blocks else "no"
    notices = no_advice_caveats([config.casting.role("writer")])
    notices += [say(_SHORTFALLS[answered])] if answered in _SHORTFALLS else []
    notices += [] if wording.check.verdicts else wording.check_notes()
    answer = FollowUpAnswer(
        name=config.name,
        run=config.parent or "",
        question=config.question,
        asked=config.created,
        answered=answered,
        notices=notices,
        blocks=blocks,
        figures=list(cited.values()),
    )
    return answer.model_copy(update={"footnotes": footnotes_for(answer.texts, case, say)})
