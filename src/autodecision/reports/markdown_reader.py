"""Takes a run's Markdown apart, for the other formats and for publishing targets."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal, TypeVar

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from autodecision.analysis.brief.tags import TAG, without_tags
from autodecision.reports.layout import PageLayout, TagNote, with_quotations
from autodecision.reports.outline import (
    Block,
    Bold,
    Bullets,
    Grid,
    Inline,
    Link,
    Notice,
    Outline,
    Phrase,
    Prose,
    Section,
    inlines,
    plain,
    tagged,
)
from autodecision.schemas.evidence import Fact

ItemT = TypeVar("ItemT")
_LONGEST_SPAN = 1500
"""Under Notion's limit for one piece of text, and under half of a Slack message."""


@dataclass(frozen=True)
class Span:
    text: str
    bold: bool = False
    url: str | None = None


@dataclass(frozen=True)
class TextBlock:
    kind: Literal["heading", "paragraph", "item", "quote", "table"]
    spans: Sequence[Span] = ()
    level: int = 0
    """A heading's rank, or how deep an item is nested."""
    marker: str = ""
    rows: Sequence[Sequence[Sequence[Span]]] = field(default=())
    """A table's cells, header first."""


def parse_blocks(markdown: str) -> list[TextBlock]:
    return list(_blocks(SyntaxTreeNode(MarkdownIt().enable("table").parse(markdown))))


def flow(blocks: Sequence[TextBlock]) -> list[list[Span]]:
    """Returns each block as running text, for a target that has no headings or tables."""
    paragraphs = []
    for block in blocks:
        if block.kind == "table":
            paragraphs += [_row(block.rows[0], row) for row in block.rows[1:]]
        elif block.kind == "heading":
            paragraphs.append([Span("\n"), *(replace(span, bold=True) for span in block.spans)])
        elif block.kind == "item":
            bullet = "•" if block.marker == "-" else block.marker
            paragraphs.append([Span(f"{'    ' * block.level}{bullet} "), *block.spans])
        else:
            paragraphs.append([Span("\n"), *block.spans])
    return [[*paragraph, Span("\n")] for paragraph in paragraphs]


def plain_text(blocks: Sequence[TextBlock]) -> str:
    spans = (span for paragraph in flow(blocks) for span in paragraph)
    return "".join(f"{s.text} <{s.url}>" if s.url else s.text for s in spans).lstrip()


def pack(items: Iterable[ItemT], size: Callable[[ItemT], float], limit: float) -> list[list[ItemT]]:
    """Splits `items`, in order, into groups within `limit`. One that is too large stands alone."""
    groups: list[list[ItemT]] = []
    used = 0.0
    for item in items:
        if not groups or used + size(item) > limit:
            groups.append([])
            used = 0
        groups[-1].append(item)
        used += size(item)
    return groups


def _row(header: Sequence[Sequence[Span]], cells: Sequence[Sequence[Span]]) -> list[Span]:
    spans = [Span("• ")]
    for name, cell in zip(header, cells, strict=True):
        if cell:
            spans += [Span("; ")] if len(spans) > 1 else []
            spans += [*(replace(span, bold=True) for span in name), Span(": ")] if name else []
            spans += cell
    return spans


def _blocks(parent: SyntaxTreeNode, depth: int = 0) -> Iterator[TextBlock]:
    for node in parent.children:
        if node.type == "heading":
            yield TextBlock("heading", list(_spans(node)), level=int(node.tag[1]))
        elif node.type == "table":
            rows = [row for section in node.children for row in section.children]
            yield TextBlock("table", rows=[[list(_spans(c)) for c in row.children] for row in rows])
        elif node.type == "paragraph" and parent.type == "list_item":
            marker = f"{parent.info}." if parent.info else "-"
            yield TextBlock("item", list(_spans(node)), level=depth - 1, marker=marker)
        elif node.type == "paragraph":
            quoted = parent.type == "blockquote"
            yield TextBlock("quote" if quoted else "paragraph", list(_spans(node)))
        elif node.children:
            yield from _blocks(node, depth + (node.type == "list_item"))
        elif node.token and (text := node.content.strip()) and not text.startswith("<!--"):
            yield TextBlock("paragraph", list(_cut(Span(text))))


def _spans(parent: SyntaxTreeNode, style: Span | None = None) -> Iterator[Span]:
    style = style or Span("")
    for node in parent.children:
        if node.type == "strong":
            yield from _spans(node, replace(style, bold=True))
        elif node.type == "link":
            url = str(node.attrs["href"])
            usable = url.startswith(("https://", "http://")) and len(url) <= _LONGEST_SPAN
            yield from _spans(node, replace(style, url=url if usable else None))
        elif node.children:
            yield from _spans(node, style)
        elif node.type in ("softbreak", "hardbreak"):
            yield replace(style, text=" " if node.type == "softbreak" else "\n")
        elif node.token:
            is_break = node.type == "html_inline" and node.content == "<br>"
            yield from _cut(replace(style, text="\n" if is_break else node.content))


def _cut(span: Span) -> Iterator[Span]:
    for start in range(0, len(span.text), _LONGEST_SPAN):
        yield replace(span, text=span.text[start : start + _LONGEST_SPAN])


def markdown_layout(markdown: str, untitled: str, facts: Iterable[Fact] = ()) -> PageLayout:
    parts = parse_blocks(markdown)
    title: Phrase = untitled
    if parts and parts[0].kind == "heading" and parts[0].level == 1:
        title = _phrase(parts.pop(0).spans)
    notes = {tag: note for part in parts for tag, note in _notes(part).items()}
    for fact in (facts := list(facts)):
        if f"[{fact.tag}]" in markdown:
            notes.setdefault(fact.tag, TagNote(fact.words, fact.origin.label, fact.origin.url))
    return PageLayout(Outline(title, _nested(parts)), notes=with_quotations(notes, facts))


def _nested(parts: Sequence[TextBlock]) -> list[Block]:
    top: list[Block] = []
    open_sections = [(0, top)]
    for (kind, numbered), run in groupby(parts, lambda part: (part.kind, part.marker != "-")):
        if kind == "item":
            open_sections[-1][1].append(Bullets([_phrase(each.spans) for each in run], numbered))
            continue
        for part in run:
            if kind != "heading":
                open_sections[-1][1].append(_block(part))
                continue
            while open_sections[-1][0] >= part.level:
                open_sections.pop()
            blocks: list[Block] = []
            open_sections[-1][1].append(Section(plain(_phrase(part.spans)), blocks))
            open_sections.append((part.level, blocks))
    return top


def _block(part: TextBlock) -> Block:
    if part.kind == "table":
        header, *rows = [[_phrase(cell) for cell in row] for row in part.rows]
        return Grid([plain(cell) for cell in header], rows)
    return (Notice if part.kind == "quote" else Prose)(_phrase(part.spans))


def _phrase(spans: Sequence[Span]) -> list[Inline]:
    pieces: list[Inline | Phrase] = []
    for (bold, url), run in groupby(spans, lambda span: (span.bold, span.url)):
        text = "".join(span.text for span in run)
        if url:
            is_address = text.lower().startswith(("http://", "https://"))
            pieces += [Link(url)] if is_address else [f"{text} ", Link(url)]
        else:
            pieces.append(Bold(text) if bold else tagged(text))
    return inlines(*pieces)


def _notes(part: TextBlock) -> dict[str, TagNote]:
    """Reads a table of sources, which starts with Tag and ends with Claim and Source."""
    rows = [[plain(_phrase(cell)) for cell in row] for row in part.rows]
    if not rows or rows[0][0] != "Tag" or rows[0][-2:] != ["Claim", "Source"]:
        return {}
    notes = {}
    for cells, texts in zip(part.rows[1:], rows[1:], strict=True):
        if tag := TAG.fullmatch(texts[0]):
            url = next((span.url for span in cells[-1] if span.url), None)
            source = texts[-1].removesuffix(url or "").strip()
            notes[tag[1]] = TagNote(without_tags(texts[-2]), without_tags(source), url)
    return notes
