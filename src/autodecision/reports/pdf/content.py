"""Turns a `PageLayout` into the JSON that `report.typ` reads, so that no text acts as markup."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

from autodecision.analysis.brief.tags import without_tags
from autodecision.reports.charts.drawing import to_svg
from autodecision.reports.layout import (
    Headline,
    PageLayout,
    PaperLayout,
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
    Phrase,
    Prose,
    Section,
    SmallPrint,
    Tag,
    inlines,
    phrases_in,
    plain,
)
from autodecision.reports.palette import COLOURS

Node = dict[str, Any]

_CHART_WIDTH = 680
_FONT_WIDTH = 0.82
_TABLE_POINTS = 620
"""More than the page has, since its font is narrower than the one that `fitting` allows for."""
_PAPER_TABLE_EMS = 63
_MOST_ROOMY_COLUMNS = 6
_PROSE: dict[type, str] = {Lead: "lead", SmallPrint: "small", Notice: "notice"}
_LONGEST_LINK = 4000
_LONG_TITLE = 90
_MOST_ROWS_KEPT_TOGETHER, _MOST_KEPT_TOGETHER = 8, 900
_LONGEST_UNBROKEN_ROW = 400
# A line can break anyway after a hyphen that a letter follows.
_JOINED = r"(?:(?!-[^\W\d])[!-~À-ɏЀ-ӿ])"
_UNBREAKABLE = re.compile(rf"{_JOINED}{{14}}(?={_JOINED}{{10}})")


def content_of(layout: PageLayout | PaperLayout) -> Node:
    if isinstance(layout, PageLayout):
        name, paper, report = without_tags(plain(layout.outline.title)), None, _report(layout)
    else:
        name, paper = layout.title, _paper(layout)
        report = _report(layout.record) if layout.record else {}
    return {"colours": COLOURS, "name": one_line(name), "paper": paper, "report": report or None}


def _paper(paper: PaperLayout) -> Node:
    return {
        "title": _text(paper.title),
        "byline": _text(paper.byline),
        "nodes": list(_paper_nodes(paper.blocks)),
        "basis": list(_paper_nodes(paper.basis)),
        "footnotes": [{"number": n.number, "source": _phrase(n.source)} for n in paper.footnotes],
    }


def _paper_nodes(blocks: Sequence[Block]) -> Iterator[Node]:
    for block in blocks:
        match block:
            case Section():
                yield {"type": "heading", "level": 1, "text": _text(block.heading)}
                yield from _paper_nodes(block.blocks)
            case Prose() | Notice():
                yield {"type": _PROSE.get(type(block), "prose"), "text": _phrase(block.text)}
            case Bullets():
                yield _bullets(block)
            case Grid() if block.rows:
                yield {
                    "type": "paper-table",
                    "columns": list(map(_phrase, block.columns)),
                    "shares": paper_shares(block, _PAPER_TABLE_EMS),
                    "long": len(block.rows) > _MOST_ROWS_KEPT_TOGETHER
                    or sum(map(len, map(plain, phrases_in([block])))) > _MOST_KEPT_TOGETHER,
                    "figures": figure_columns(block),
                    "cells": [
                        {"text": _phrase(cell), "breach": is_breach(cell)}
                        for row in block.rows
                        for cell in row
                    ],
                }


def _bullets(bullets: Bullets) -> Node:
    items = list(map(_phrase, bullets.items))
    return {"type": "bullets", "numbered": bullets.numbered, "items": items}


def _report(page_layout: PageLayout) -> Node:
    outline, nodes, headline = page_layout.outline, [], page_layout.headline
    for block in outline.blocks:
        if headline and isinstance(block, Section):
            _, *rest = _nodes(page_layout, [block], 1)
            nodes += [_headline(headline), *rest, {"type": "end-of-page-one"}]
            headline = None
        elif headline and isinstance(block, Prose):
            nodes.append({"type": "byline", "text": _phrase(block.text)})
        else:
            nodes += _nodes(page_layout, [block], 1)
    return {
        "kind": page_layout.kind,
        "title": _phrase(outline.title),
        "long": len(plain(outline.title)) > _LONG_TITLE,
        "nodes": nodes,
        "quotations": {
            tag: {
                "words": _text(f"“{note.quotation}”" if note.quotation else note.claim),
                "working": _text(note.working),
                "source": _text(f"{note.source} {note.beside}".strip()),
                "flaw": _text(note.flaw or ""),
            }
            for tag, note in page_layout.notes.items()
            if note.has_proof
        },
    }


def _nodes(page_layout: PageLayout, blocks: Sequence[Block], level: int) -> Iterator[Node]:
    for block, following in zip_longest(blocks, blocks[1:]):
        match block:
            case Section():
                own, subsections = own_blocks(block)
                yield {"type": "heading", "level": level, "text": _text(block.heading)}
                yield from _nodes(page_layout, own, level + 1)
                for chart in page_layout.charts.get(block.heading, ()):
                    words = {"title": _text(chart.title), "caption": _phrase(chart.caption)}
                    yield {
                        "type": "chart",
                        "svg": to_svg(chart, _CHART_WIDTH, _FONT_WIDTH),
                        **words,
                    }
                yield from _nodes(page_layout, subsections, level + 1)
            case Prose():
                kind = "lead-in" if isinstance(following, Bullets | Grid) else "prose"
                yield {"type": kind, "text": _phrase(block.text)}
            case Notice():
                yield {"type": "notice", "text": _phrase(block.text)}
            case Bullets() if terms := as_terms(block):
                yield {"type": "terms", "rows": [[_text(n), _phrase(text)] for n, text in terms]}
            case Bullets():
                yield _bullets(block)
            case Grid() if block.rows:
                size = 9.5 if len(block.columns) <= _MOST_ROOMY_COLUMNS else 8
                yield {
                    "type": "table",
                    "columns": list(map(_phrase, block.columns)),
                    "size": size,
                    "long": max(len(plain(each)) for each in phrases_in([block]))
                    > _LONGEST_UNBROKEN_ROW,
                    "shares": column_shares(block, _TABLE_POINTS / size),
                    "cells": [_phrase(cell) for row in block.rows for cell in row],
                }


def _headline(headline: Headline) -> Node:
    return {
        "type": "headline",
        "label": headline.label,
        "action": _phrase(headline.action),
        "long": headline.is_long,
        "reasoning": _phrase(headline.reasoning),
        "confidence": headline.confidence,
        "pips": headline.pips,
        "limits": _phrase(headline.limits),
    }


def _phrase(phrase: Phrase) -> list[Node]:
    return list(map(_piece, inlines(phrase)))


def _piece(piece: Inline) -> Node:
    match piece:
        case Bold():
            return {"type": "bold", "text": _text(piece.text)}
        case Marks():
            return {"type": "marks", "numbers": list(piece.numbers)}
        case Tag():
            return {"type": "tag", "text": piece.name}
        case Link() if piece.is_web and len(piece.url.encode()) <= _LONGEST_LINK:
            return {"type": "link", "text": _text(piece.url), "url": one_line(piece.url)}
    return {"type": "text", "text": _text(plain([piece]))}


def _text(text: str) -> str:
    """Adds places to break to any word that could run out of its column."""
    return _UNBREAKABLE.sub("\\g<0>\u200b", running(text))
