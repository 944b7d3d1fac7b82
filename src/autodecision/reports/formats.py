"""Every format that a document is rendered to. A format's libraries load only when it is used."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from autodecision.errors import BadInput
from autodecision.reports.backtest import backtest_layout
from autodecision.reports.brief.page_layout import brief_layout
from autodecision.reports.html import to_html
from autodecision.reports.layout import PageLayout, PaperLayout
from autodecision.reports.markdown_reader import markdown_layout
from autodecision.reports.paper_layout import paper_layout
from autodecision.schemas.backtest import BacktestReport
from autodecision.schemas.brief import Brief
from autodecision.schemas.evidence import Fact
from autodecision.schemas.paper import Paper
from autodecision.schemas.rendering import FormatName, Rendered

_Made = tuple[bytes, list[str]]


@dataclass(frozen=True)
class Manuscript:
    """A document's Markdown, and the data behind it where the run keeps any."""

    run: str
    stem: str
    markdown: str
    data: Brief | BacktestReport | None = None
    facts: Sequence[Fact] = ()
    paper: Paper | None = None
    """It opens the pages and the slides."""
    paper_only: bool = False

    @property
    def layout(self) -> PageLayout | PaperLayout:
        return self.paper_layout if self.paper else self.page_layout

    @property
    def paper_layout(self) -> PaperLayout:
        assert self.paper
        brief, record = self.brief, None if self.paper_only else self.page_layout
        return paper_layout(self.paper, [*brief.facts, *self.paper.facts], brief.references, record)

    @property
    def page_layout(self) -> PageLayout:
        match self.data:
            case Brief():
                return brief_layout(self.data)
            case BacktestReport():
                return backtest_layout(self.data)
        return markdown_layout(self.markdown, self.run, self.facts)

    @property
    def brief(self) -> Brief:
        if not isinstance(self.data, Brief):
            raise BadInput(
                f"A workbook and slides need a decision brief, and {self.run} has none."
                " Its document renders to md, html and pdf."
            )
        return self.data


def render(manuscript: Manuscript, to: FormatName) -> Rendered:
    content, warnings = _FORMATS[to](manuscript)
    return Rendered(content=content, filename=f"{manuscript.stem}.{to}", warnings=warnings)


def _pdf(manuscript: Manuscript) -> _Made:
    from autodecision.reports.pdf import to_pdf

    typeset = to_pdf(manuscript.layout)
    return typeset.content, typeset.warnings


def _workbook(manuscript: Manuscript) -> _Made:
    from autodecision.reports.workbook import render_workbook

    return render_workbook(manuscript.brief), []


def _slides(manuscript: Manuscript) -> _Made:
    from autodecision.reports.slides import render_slides

    paper = manuscript.paper_layout if manuscript.paper else None
    return render_slides(None if manuscript.paper_only else manuscript.brief, paper), []


def _word(manuscript: Manuscript) -> _Made:
    from autodecision.reports.word import to_docx

    return to_docx(manuscript.paper_layout), []


_FORMATS: dict[FormatName, Callable[[Manuscript], _Made]] = {
    "md": lambda manuscript: (manuscript.markdown.encode(), []),
    "html": lambda manuscript: (to_html(manuscript.layout).encode(), []),
    "pdf": _pdf,
    "xlsx": _workbook,
    "pptx": _slides,
    "docx": _word,
}
