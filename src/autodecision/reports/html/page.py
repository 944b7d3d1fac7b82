"""Writes the HTML page. Every text is escaped in `_text`, so none can act as markup."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from html import escape
from importlib.resources import files

from autodecision.analysis.brief.tags import without_tags
from autodecision.reports.charts.drawing import to_svg
from autodecision.reports.charts.kinds import Chart
from autodecision.reports.layout import (
    Headline,
    PageLayout,
    PaperLayout,
    SourceNote,
    TagNote,
    as_terms,
    column_shares,
    figure_columns,
    is_breach,
    one_line,
    own_blocks,
    paper_shares,
    running,
)
from autodecision.reports.outline import (
    Block,
    Bold,
    Bullets,
    Grid,
    Inline,
    Lead,
    Link,
    Marks,
    Notice,
    Outline,
    Phrase,
    Prose,
    Section,
    SmallPrint,
    Tag,
    inlines,
    plain,
)
from autodecision.reports.palette import COLOURS

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'"
_CHART_WIDTHS = {"wide": 760, "narrow": 350}
_FEWEST_FOR_CONTENTS = 5
_TABLE_EMS = 60
_MOST_COLUMNS_ON_A_PHONE = 5
_CLASSES: dict[type, str] = {Lead: ' class="lead"', SmallPrint: ' class="small"'}
_TAG_IN_ITS_PLACE = re.compile(r'( ?)(<(a|button) class="tag".*?</\3>[.,;:!?)]*|<sup>.*?</sup>)')


def to_html(layout: PageLayout | PaperLayout) -> str:
    body = PaperBody(layout) if isinstance(layout, PaperLayout) else PageBody(layout)
    title = _text(without_tags(plain(body.page_layout.outline.title)))
    return f"""<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{style_sheet()}</style>
</head>
<body>
<main>
{chr(10).join(body.parts())}
</main>
</body>
</html>
"""


class PageBody:
    def __init__(self, page_layout: PageLayout) -> None:
        self.page_layout = page_layout

    def parts(self, first_links: str = "") -> Iterator[str]:
        page_layout, blocks = self.page_layout, self.page_layout.outline.blocks
        sections = {n: each for n, each in enumerate(blocks) if isinstance(each, Section)}
        if page_layout.kind:
            yield f'<p class="eyebrow">{_text(page_layout.kind)}</p>'
        yield f'<h1 dir="auto">{self._phrase(page_layout.outline.title)}</h1>'
        for number, block in enumerate(blocks):
            if isinstance(block, Section):
                headline = page_layout.headline if number == min(sections) else None
                yield f'<section id="part-{number}"{" class=page-one" * bool(headline)}>'
                yield from self._section(block, 2, headline)
                yield "</section>"
            else:
                yield from self._blocks([block], 2)
        yield from self._notes()
        if len(sections) >= _FEWEST_FOR_CONTENTS:
            links = (f'<a href="#part-{n}">{_text(s.heading)}</a>' for n, s in sections.items())
            yield f'<nav aria-label="Contents">{first_links}{"".join(links)}</nav>'

    def _section(self, section: Section, level: int, headline: Headline | None) -> Iterator[str]:
        own, subsections = own_blocks(section)
        yield f'<h{min(level, 6)} dir="auto">{_text(section.heading)}</h{min(level, 6)}>'
        if headline:
            yield self._headline(headline)
        yield from self._blocks(own, level + 1)
        yield from map(self._figure, self.page_layout.charts.get(section.heading, ()))
        yield from self._blocks(subsections, level + 1)

    def _blocks(self, blocks: Sequence[Block], level: int) -> Iterator[str]:
        for block in blocks:
            match block:
                case Section():
                    yield from self._section(block, level, None)
                case Prose():
                    yield self._element("p", block.text, _CLASSES.get(type(block), ""))
                case Notice():
                    yield self._element("p", block.text, ' class="notice"')
                case Bullets() if block.items:
                    yield self._bullets(block)
                case Grid() if block.rows:
                    yield self._table(block)

    def _headline(self, headline: Headline) -> str:
        pips = "".join("<i class=on></i>" if on else "<i></i>" for on in headline.pips)
        length = " long" * headline.is_long
        action = self._element("p", headline.action, f' class="action{length}"')
        return (
            f'<div class="headline"><div><p class="eyebrow">{_text(headline.label)}</p>'
            f"{action}{self._element('p', headline.reasoning)}</div>"
            f'<div class="confidence"><p class="eyebrow">Confidence</p>'
            f'<p class="level">{_text(headline.confidence)} {pips}</p>'
            f"{self._element('p', headline.limits)}</div></div>"
        )

    def _bullets(self, bullets: Bullets) -> str:
        if terms := as_terms(bullets):
            rows = (f"<dt>{_text(name)}</dt>{self._element('dd', text)}" for name, text in terms)
            return f"<dl>{''.join(rows)}</dl>"
        return self._list(bullets)

    def _list(self, bullets: Bullets) -> str:
        name = "ol" if bullets.numbered else "ul"
        return f"<{name}>{''.join(self._element('li', each) for each in bullets.items)}</{name}>"

    def _table(self, grid: Grid) -> str:
        shares = column_shares(grid, _TABLE_EMS)
        head = "".join(
            f'<th scope="col" width="{share:.1%}">{self._phrase(name)}</th>'
            for name, share in zip(grid.columns, shares, strict=True)
        )
        labels = [f' data-label="{_text(plain(name))}"' for name in grid.columns]
        rows = ("".join(map(self._element, ["td"] * len(row), row, labels)) for row in grid.rows)
        body = "\n".join(f"<tr>{row}</tr>" for row in rows)
        return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"

    def _figure(self, chart: Chart) -> str:
        drawings = "".join(
            f'<div class="{name}">{to_svg(chart, width)}</div>'
            for name, width in _CHART_WIDTHS.items()
        )
        caption = f"<b>{_text(chart.title)}</b> {self._phrase(chart.caption)}"
        return f"<figure><figcaption>{caption}</figcaption>{drawings}</figure>"

    def _notes(self) -> Iterator[str]:
        """Writes the tags' notes: popovers on a screen, a last section of quotations on paper."""
        notes = self.page_layout.notes
        if any(note.has_proof for note in notes.values()):
            yield '<h2 class="on-paper">Quotations</h2>'
        yield from (self._note(tag, note) for tag, note in notes.items())

    def _note(self, tag: str, note: TagNote) -> str:
        quoted = ' class="quoted"' * note.has_proof
        words = f'<p class="eyebrow">{_text(tag)}</p>{self._words(note)}'
        return _popover(f"tag-{_text(tag)}", words, quoted)

    def _words(self, note: TagNote) -> str:
        parts = [self._element("p", note.claim) if note.claim else ""]
        if note.flaw:
            parts.append(self._element("p", f"Unverified: {note.flaw}.", ' class="notice"'))
        if note.quotation:
            parts.append(self._element("blockquote", note.quotation))
        if note.beside:
            parts.append(self._element("p", note.beside, ' class="source"'))
        if note.working:
            parts.append(self._element("p", note.working, ' class="working"'))
        if note.source or note.url:
            source = inlines(note.source, " ", Link(note.url) if note.url else "")
            parts.append(self._element("p", source, ' class="source"'))
        return "".join(parts)

    def _element(self, name: str, phrase: Phrase, attributes: str = "") -> str:
        return f'<{name} dir="auto"{attributes}>{self._phrase(phrase)}</{name}>'

    def _phrase(self, phrase: Phrase) -> str:
        return _TAG_IN_ITS_PLACE.sub(_held_together, "".join(map(self._inline, inlines(phrase))))

    def _inline(self, piece: Inline) -> str:
        match piece:
            case Bold():
                return f"<b>{_text(piece.text)}</b>"
            case Marks():
                return f"<sup>{','.join(map(_mark, piece.numbers))}</sup>"
            case Tag() if piece.name in self.page_layout.notes:
                name = _text(piece.name)
                return f'<button class="tag" popovertarget="tag-{name}">{name}</button>'
            case Link() if piece.is_web:
                return f'<a href="{_text(piece.url)}" rel="noreferrer">{_text(piece.url)}</a>'
        return escape(running(plain([piece])))


class PaperBody(PageBody):
    """Writes the paper, and then the record if there is one."""

    def __init__(self, paper: PaperLayout) -> None:
        super().__init__(PageLayout(Outline(paper.title, paper.blocks)))
        self.paper = paper

    def parts(self, first_links: str = "") -> Iterator[str]:
        paper = self.paper
        yield '<article class="paper" id="paper">'
        yield self._element("p", paper.byline, ' class="eyebrow"')
        yield self._element("h1", paper.title)
        yield from self._blocks(paper.blocks, 2)
        if paper.basis or paper.footnotes:
            yield f'<footer aria-label="{_text(paper.notes_heading)}">'
            yield from self._blocks(paper.basis, 2)
            yield f'<ul class="footnotes">{"".join(map(self._footnote, paper.footnotes))}</ul>'
            yield "</footer>"
        yield "</article>"
        yield from self._popovers()
        if paper.record:
            yield '<article class="record" id="record">'
            names = {"paper": paper.byline, "record": paper.record.kind}
            links = (f'<a class="part" href="#{n}">{_text(text)}</a>' for n, text in names.items())
            yield from PageBody(paper.record).parts(first_links + "".join(links))
            yield "</article>"

    def _popovers(self) -> Iterator[str]:
        for note in self.paper.footnotes:
            heading = self._element("p", note.source, ' class="origin"')
            yield _popover(f"note-{note.number}", heading + "".join(map(self._words, note.words)))

    def _footnote(self, note: SourceNote) -> str:
        return self._element("li", inlines(Marks([note.number]), " ", note.source))

    def _bullets(self, bullets: Bullets) -> str:
        return self._list(bullets)

    def _table(self, grid: Grid) -> str:
        figures, shares = figure_columns(grid), paper_shares(grid, _TABLE_EMS)
        head = "".join(
            self._element("th", name, f' scope="col" width="{share:.1%}"{_kind(figure)}')
            for name, share, figure in zip(grid.columns, shares, figures, strict=True)
        )
        labels = [_text(plain(name)) for name in grid.columns]
        rows = (
            "".join(
                self._element("td", cell, f' data-label="{label}"{_kind(figure, is_breach(cell))}')
                for cell, label, figure in zip(row, labels, figures, strict=True)
            )
            for row in grid.rows
        )
        body = "\n".join(f"<tr>{row}</tr>" for row in rows)
        # On a phone, figures stay side by side. Wordy tables become one card for each row.
        compact = all(figures[1:]) and len(figures) <= _MOST_COLUMNS_ON_A_PHONE
        kind = "compact" if compact else "cards"
        return f'<table class="{kind}"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'


def _kind(figure: bool, breach: bool = False) -> str:
    names = " ".join(["figure"] * figure + ["breach"] * breach)
    return f' class="{names}"' if names else ""


def _mark(number: int) -> str:
    return f'<button class="mark" popovertarget="note-{number}">{number}</button>'


def _popover(name: str, content: str, attributes: str = "") -> str:
    return (
        f'<aside popover id="{name}"{attributes}><button class="close" popovertarget="{name}"'
        f' popovertargetaction="hide" aria-label="Close">×</button>{content}</aside>'
    )


def _held_together(tag: re.Match[str]) -> str:
    """Joins a tag or a mark to the word before it, and a tag to the punctuation after it."""
    return f'<span class="cited">{"&nbsp;" if tag[1] else "&NoBreak;"}{tag[2]}</span>'


def _text(text: str) -> str:
    return escape(one_line(text))


@cache
def style_sheet() -> str:
    colours = "".join(f"--{ink}:{colour};" for ink, colour in COLOURS.items())
    inks = "".join(
        f"svg .{ink}{{fill:var(--{ink})}}svg line.{ink}{{stroke:var(--{ink})}}"
        for ink in COLOURS
        if ink != "paper"
    )
    sheet = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    return f":root{{{colours}}}{inks}\n{sheet}"
