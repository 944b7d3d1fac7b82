"""An outline with what a designed page adds to it, and estimates of the space its text takes."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean, median

from autodecision.analysis.computed_facts import with_values
from autodecision.reports.charts.kinds import Chart
from autodecision.reports.outline import (
    Block,
    Bold,
    Breach,
    Bullets,
    Grid,
    Outline,
    Phrase,
    Section,
    inlines,
    plain,
)
from autodecision.schemas.evidence import Fact

_LEVELS = ("LOW", "MEDIUM", "HIGH")
_LONGEST_LABEL = 32
_LONG_ACTION = 180
_UNPRINTABLE = re.compile(
    r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]+"
)
_MINUS = re.compile(r"(?<![\w/-])-(?=[$€£¥₹]\d)")
_LONGEST_WORD = 16
_LONGEST_CELL = 400
_FIGURE = re.compile(r"\W{0,4}(?:[A-Z]{3} ?\W?)?\d")
_DATE = re.compile(r"(?:\d\d?\b[^\d%$€£¥₹(]*){0,2}(?:19|20)\d\d\b")
_LONGEST_FIGURE = 60


@dataclass(frozen=True)
class Headline:
    """The top of page one, for a reader with ten seconds."""

    label: str
    action: Phrase
    reasoning: Phrase
    confidence: str
    limits: Phrase

    @property
    def is_long(self) -> bool:
        """Says whether the headline is too long for large type."""
        return len(plain(self.action)) > _LONG_ACTION

    @property
    def pips(self) -> list[bool]:
        """Returns the confidence as a gauge."""
        return [place <= _LEVELS.index(self.confidence) for place in range(len(_LEVELS))]


@dataclass(frozen=True)
class TagNote:
    claim: str
    source: str
    url: str | None = None
    quotation: str = ""
    beside: str = ""
    """The quotation's context and translation."""
    flaw: str | None = None
    working: str = ""
    """The sum or the query behind a computed fact."""

    @property
    def has_proof(self) -> bool:
        return bool(self.quotation or self.working)


@dataclass(frozen=True)
class PageLayout:
    outline: Outline
    charts: Mapping[str, Sequence[Chart]] = field(default_factory=dict)
    """By the heading of a section. They follow its own blocks, ahead of its subsections."""
    notes: Mapping[str, TagNote] = field(default_factory=dict)
    """By tag."""
    headline: Headline | None = None
    """It opens the first section, which is then page one."""
    kind: str = ""
    """Stands above the title."""


@dataclass(frozen=True)
class SourceNote:
    """A footnote of the paper."""

    number: int
    source: Phrase
    words: Sequence[TagNote]
    """What the source says, or how a figure was computed. They hold no tag."""


@dataclass(frozen=True)
class PaperLayout:
    title: str
    byline: str
    blocks: Sequence[Block]
    notes_heading: str
    basis: Sequence[Block]
    footnotes: Sequence[SourceNote]
    record: PageLayout | None = None
    """The brief, if it follows."""


def with_quotations(notes: Mapping[str, TagNote], facts: Iterable[Fact]) -> dict[str, TagNote]:
    """Gives each fact's note the source's words, or the sum or the query behind it."""
    return dict(notes) | {
        fact.tag: _quoting(notes[fact.tag], fact) for fact in facts if fact.tag in notes
    }


def _quoting(note: TagNote, fact: Fact) -> TagNote:
    if fact.computation:
        # The label of its source would repeat the claim.
        working = with_values(fact.computation)
        return replace(note, claim=fact.claim, source=fact.origin.place, working=working)
    claim = "" if fact.verified else note.claim
    return replace(note, claim=claim, quotation=fact.quotation, beside=fact.beside, flaw=fact.flaw)


def own_blocks(section: Section) -> tuple[Sequence[Block], Sequence[Block]]:
    """Splits a section's blocks at its first subsection."""
    nested = (place for place, block in enumerate(section.blocks) if isinstance(block, Section))
    first = next(nested, len(section.blocks))
    return section.blocks[:first], section.blocks[first:]


def as_terms(bullets: Bullets) -> list[tuple[str, Phrase]]:
    """Returns bullets as labels and texts if all have a short bold label, and else nothing."""
    terms: list[tuple[str, Phrase]] = []
    for item in bullets.items:
        match inlines(item):
            case [Bold(label), str(first), *rest] if (
                label.endswith(":") and len(label) <= _LONGEST_LABEL
            ):
                terms.append((label[:-1], inlines(first.lstrip(), rest)))
            case _:
                return []
    return [] if bullets.numbered else terms


def one_line(text: str) -> str:
    """Puts spaces for line breaks, and for controls that XML forbids or that reverse a text."""
    return _UNPRINTABLE.sub(" ", text)


def running(text: str) -> str:
    """Returns `one_line`, in which no line can end between a sum and its minus sign."""
    return _MINUS.sub("\N{NON-BREAKING HYPHEN}", one_line(text))


def ems(text: str) -> float:
    """Estimates a text's width in a wide sans-serif font, as a multiple of the font's size."""
    return sum(map(_width, text))


def wrapped(text: str, max_width: float, most: int | None = None) -> list[str]:
    """Wraps a text at `max_width` ems. What does not fit in `most` lines ends in an ellipsis."""
    lines: list[str] = []
    rest = one_line(text).strip()
    while rest:
        end = _characters_that_fit(rest, max_width)
        if end < len(rest) and len(lines) + 1 == most:
            end = _break(rest, _characters_that_fit(rest, max_width - 1))
            # Part of a figure would read as another figure.
            kept = rest[:end] if rest[end : end + 1] == " " else rest[:end].rstrip("0123456789,.")
            return [*lines, kept.rstrip() + "…"]
        end = _break(rest, end)
        lines.append(rest[:end].rstrip())
        rest = rest[end:].lstrip()
    return lines


def column_shares(grid: Grid, max_width: float) -> list[float]:
    """Shares out the width: each column's longest word fits, and long columns get the rest."""
    least, wish = [], []
    for place, name in enumerate(map(plain, grid.columns)):
        cells = [plain(row[place]) for row in grid.rows] or [name]
        words = (word[:_LONGEST_WORD] for cell in (name, *cells) for word in cell.split())
        least.append(max(map(ems, words), default=1) + 1.5)
        wish.append(min(fmean(map(len, cells)), _LONGEST_CELL) + 1)
    spare = max(max_width - sum(least), 0)
    widths = [need + spare * more / sum(wish) for need, more in zip(least, wish, strict=True)]
    return [width / sum(widths) for width in widths]


def figure_columns(grid: Grid) -> list[bool]:
    """Says of each column whether it holds figures, which line up on the right."""

    def share_of_figures(place: int) -> float:
        cells = [text for row in grid.rows if any(map(str.isalnum, text := plain(row[place])))]
        if not place or not cells or median(map(len, cells)) > _LONGEST_FIGURE:
            return 0
        return fmean(bool(_FIGURE.match(each)) and not _DATE.match(each) for each in cells)

    shares = [share_of_figures(place) for place in range(len(grid.columns))]
    # Options that stand side by side are aligned alike, though some have fewer figures.
    return [share > 0 and max(shares) >= 0.5 for share in shares]


def paper_shares(grid: Grid, max_width: float) -> list[float]:
    """Returns `column_shares`, with columns of figures alike in width, and unbroken if they fit."""
    figures, shares = figure_columns(grid), column_shares(grid, max_width)
    cells = [plain(c) for row in grid.rows for c, one in zip(row, figures, strict=True) if one]
    if not cells:
        return shares
    words = sum(share for share, one in zip(shares, figures, strict=True) if not one)
    even = max((1 - words) / sum(figures), (max(map(ems, cells)) + 1.5) / max_width)
    even = min(even, max(1 - words, 0.7 if figures.count(False) == 1 else 0.4) / sum(figures))
    rest = (1 - even * sum(figures)) / words
    return [even if one else share * rest for share, one in zip(shares, figures, strict=True)]


def is_breach(cell: Phrase) -> bool:
    return any(isinstance(piece, Breach) for piece in inlines(cell))


def _width(character: str) -> float:
    if character in " .,:;'!|()[]iljtfr":
        return 0.38
    if character in "mwMW%@…—" or unicodedata.east_asian_width(character) in "WF":
        return 1.02
    return 0.72 if character.isupper() else 0.63


def _characters_that_fit(text: str, max_width: float) -> int:
    for count, character in enumerate(text):
        if (max_width := max_width - _width(character)) < 0:
            return max(count, 1)
    return len(text)


def _break(text: str, end: int) -> int:
    space = text.rfind(" ", 0, end + 1)
    return space if end < len(text) and space > 0 else end
