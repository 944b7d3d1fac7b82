"""Writes a document as part of a served page, in which figures, tags and footnotes are links."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from typing import Any, TypeVar

from autodecision.analysis.brief.tags import TAG
from autodecision.analysis.text.locales import local_figure
from autodecision.reports.charts.kinds import Chart
from autodecision.reports.html.page import PageBody, PaperBody, style_sheet
from autodecision.reports.layout import PageLayout, PaperLayout, running
from autodecision.reports.outline import Block, Inline, Marks, Notice, Outline, Tag
from autodecision.reports.paper import footnoted_blocks
from autodecision.reports.paper_layout import paper_layout
from autodecision.schemas.ask import FollowUpAnswer
from autodecision.schemas.evidence import KeyedFigure
from autodecision.schemas.paper import Paper

Address = Callable[[Sequence[str]], str]
"""Gives the address at which some tags, or the keys of some figures, are explained."""
_Cited = TypeVar("_Cited", Paper, FollowUpAnswer)

# An outline holds no keys. So a character of this private plane follows each cited figure through
# the layout, and says which it is.
_FIRST_ANCHOR = 0xF0000
_ANCHOR = re.compile("[\U000f0000-\U000ffffd]")
_LABEL = r"(?: \([^()\[\]]{1,40}\))?"
_NO_TITLE = '<h1 dir="auto"></h1>'
_UNLINKED = {"title", "heading", "question", "footnotes", "figures", "facts", "phrasebook"}


def embedded_style() -> str:
    """Returns the documents' style sheet, confined to the class `document`."""
    return f".document{{{style_sheet()}}}"


def embedded_page(layout: PageLayout, address: Address, explained: Collection[str] = ()) -> str:
    """Writes a document. A tag that is not `explained` at an address opens its note in place."""
    parts = _Page(layout, address, explained).parts()
    return "\n".join(each for each in parts if each != _NO_TITLE)


def embedded_paper(paper: Paper, address: Address) -> str:
    figures = _Figures(paper.figures, paper.language)
    layout = paper_layout(figures.anchored(paper))
    return figures.cleared("\n".join(_Paper(layout, paper, figures, address).parts()))


def embedded_answer(answer: FollowUpAnswer, address: Address, language: str = "") -> str:
    figures = _Figures(answer.figures, language)
    blocks = footnoted_blocks(figures.anchored(answer).blocks, answer.footnotes)
    layout = PaperLayout("", "", [*map(Notice, answer.notices), *blocks], "", [], [])
    return figures.cleared(_Paper(layout, answer, figures, address).answer())


def embedded_parts(parts: Sequence[Block | Chart]) -> str:
    """Writes blocks and charts that cite nothing."""
    return _Page(PageLayout(Outline("", [])), lambda _: "", ()).loose(parts)


@dataclass
class _Figures:
    """Finds the figures that a text cites: each is printed by code, with its tag after it."""

    cited: Sequence[KeyedFigure]
    language: str
    found: list[tuple[str, list[str]]] = field(default_factory=list)
    """For each anchor, the figure as it is printed, and the keys that print so under that tag."""

    def anchored(self, document: _Cited) -> _Cited:
        by_tag: dict[str, dict[str, list[str]]] = {}
        for each in self.cited:
            for shown in {each.shown, local_figure(each, self.language)}:
                by_tag.setdefault(each.tag, {}).setdefault(shown, []).append(each.key)

        def in_text(text: str) -> str:
            done, start = "", 0
            for tag in TAG.finditer(text := self.cleared(text)):
                before = text[start : tag.start()]
                done += self._with_anchor(before, by_tag.get(tag[1], {})) + tag[0]
                start = tag.end()
            return done + text[start:]

        def throughout(value: Any) -> Any:
            if isinstance(value, dict):
                return {k: v if k in _UNLINKED else throughout(v) for k, v in value.items()}
            if isinstance(value, list):
                return [*map(throughout, value)]
            return in_text(value) if isinstance(value, str) else value

        return document.model_validate(throughout(document.model_dump()))

    def _with_anchor(self, before: str, keys: dict[str, list[str]]) -> str:
        for shown in sorted(keys, key=len, reverse=True):
            if found := re.search(rf"(?<![\d.,]){re.escape(shown)}(?={_LABEL} ?$)", before):
                anchor = chr(_FIRST_ANCHOR + len(self.found))
                self.found.append((shown, keys[shown]))
                return before[: found.end()] + anchor + before[found.end() :]
        return before

    def linked(self, html: str, address: Address) -> str:
        done, start = "", 0
        for anchor in _ANCHOR.finditer(html):
            before, start = html[start : anchor.start()], anchor.end()
            if (number := ord(anchor[0]) - _FIRST_ANCHOR) < len(self.found):
                shown, keys = self.found[number]
                for text in {escape(shown), escape(running(shown))}:
                    if before.endswith(text):
                        before = before.removesuffix(text) + _link("keyed", address(keys), text)
            done += before
        return done + html[start:]

    def cleared(self, text: str) -> str:
        return _ANCHOR.sub("", text)


class _Page(PageBody):
    def __init__(self, layout: PageLayout, address: Address, explained: Collection[str]) -> None:
        notes = {tag: note for tag, note in layout.notes.items() if tag not in explained}
        super().__init__(replace(layout, notes=notes))
        self._address, self._explained = address, explained

    def loose(self, parts: Sequence[Block | Chart]) -> str:
        return "\n".join(
            self._figure(each) if isinstance(each, Chart) else "".join(self._blocks([each], 2))
            for each in parts
        )

    def _inline(self, piece: Inline) -> str:
        if isinstance(piece, Tag) and piece.name in self._explained:
            return _link("tag", self._address([piece.name]), escape(piece.name))
        return super()._inline(piece)


class _Paper(PaperBody):
    def __init__(
        self, layout: PaperLayout, cited: Paper | FollowUpAnswer, figures: _Figures, to: Address
    ) -> None:
        super().__init__(layout)
        self._figures, self._address = figures, to
        self._tags = {each.number: each.tags for each in cited.footnotes}

    def answer(self) -> str:
        return f'<div class="paper">{"".join(self._blocks(self.paper.blocks, 3))}</div>'

    def _popovers(self) -> Iterator[str]:
        return iter(())

    def _inline(self, piece: Inline) -> str:
        if isinstance(piece, Marks):
            marks = (_link("mark", self._address(self._tags[n]), str(n)) for n in piece.numbers)
            return f"<sup>{','.join(marks)}</sup>"
        return self._figures.linked(super()._inline(piece), self._address)


def _link(kind: str, address: str, html: str) -> str:
    return f'<a class="{kind}" href="{escape(address)}" data-source>{html}</a>'
