"""A document as numbered sentences and rows, each with the others that it needs to be understood.

Only what the text's form shows is found here. The extractor names any other context by number.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby, takewhile

from autodecision.analysis.text.places import Place, read_place
from autodecision.analysis.text.sentences import ENDED, ITEM, ROW, cut
from autodecision.analysis.text.tokens import count_tokens
from autodecision.schemas.evidence import Source

_MOST_PER_PART = 500
"""Their numbers are an enum in the reply's schema, whose size services limit."""
_NUMBER_TOKENS = 6
_LABEL_TOKENS = 20
_LONGEST_HEADING = 120
_LONGEST_NOTE = 4
_OPENING_UNITS = 3
_FOOTER_WORDS = 4
_MAIL_FIELD = re.compile(r"(From|Date|Sent|Subject): ")
_NOTE_MARK = re.compile(r"\b[Nn]ote (\d\d?|[ivx]+)\b|(?<=[^\s*])(\*{1,3}|[†‡])(?=\s|\Z)")
_NOTE = re.compile(r"\W?(?:(?:Foot|End)?[Nn]ote (\d\d?|[ivx]+)\b|(\d\d?)[.)]\s)|(\*{1,3}|[†‡])\s")


@dataclass(eq=False)
class Unit:
    """A sentence or a row."""

    source: Source
    start: int
    end: int
    needs: list["Unit"] = field(default_factory=list, repr=False)

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def place(self) -> Place:
        return read_place(self.source.origin.place)

    @property
    def begins_line(self) -> bool:
        return (
            not self.source.text[max(0, self.start - 80) : self.start].rpartition("\n")[2].strip()
        )


def units_of(passages: Iterable[Source]) -> list[Unit]:
    """Returns the units of passages that are in the order of their documents."""
    units = []
    for _, of_one_file in groupby(passages, _file_of):
        by_passage = [
            [Unit(each, *span) for span in cut(each.text, each.origin.place)]
            for each in of_one_file
        ]
        by_passage = [each for each in by_passage if each]
        in_order = [unit for each in by_passage for unit in each]
        _link_speakers(in_order)
        _link_headings(by_passage)
        for each in by_passage:
            (_link_titles if each[0].place.is_table else _link_lead_ins)(each)
        _link_across_passages(by_passage)
        _link_footnotes(in_order)
        units += in_order
    return units


def parts_of(units: Sequence[Unit], tokens: int) -> list[list[Unit]]:
    """Groups all the units, in order, into parts of about this size."""
    parts: list[list[Unit]] = []
    left, source = 0, None
    for unit in units:
        size = count_tokens(unit.text) + _NUMBER_TOKENS
        label = count_tokens(unit.source.origin.label) + _LABEL_TOKENS
        if not parts or size + label > left or len(parts[-1]) == _MOST_PER_PART:
            parts.append([])
            left, source = tokens, None
        left -= size + (label if unit.source is not source else 0)
        parts[-1].append(unit)
        source = unit.source
    return parts


def with_lead_in(part: Sequence[Unit], units: Sequence[Unit], tokens: int) -> list[Unit]:
    """Puts before a part what it stands under and how its document begins, as tokens allow."""
    own, lead_in = set(part), []
    for unit in dict.fromkeys([*part[0].needs, *units[:_OPENING_UNITS]]):
        if unit not in own and (tokens := tokens - count_tokens(unit.text) - _LABEL_TOKENS) >= 0:
            lead_in.append(unit)
    return [*lead_in, *part]


def _file_of(passage: Source) -> tuple[str, str | None, str]:
    """A folder and a mail are one document, whose places begin with their files' names."""
    origin = passage.origin
    return origin.title, origin.url, read_place(origin.place).file


def _link_speakers(units: Sequence[Unit]) -> None:
    fields: dict[str, Unit] = {}
    for unit in units:
        if name := _MAIL_FIELD.match(unit.text):
            fields = {} if name[1] == "From" else fields
            fields[name[1]] = unit
        elif "From" in fields:
            unit.needs += fields.values()


def _link_headings(by_passage: Sequence[Sequence[Unit]]) -> None:
    """Markdown's headings hold until the next. A title holds for its page, slide or file."""
    marked: dict[int, Unit] = {}
    title: Unit | None = None
    page, cover = None, list[Unit]()
    for units in by_passage:
        first = units[0]
        if first.place.page != page:
            page, title = first.place.page, first if _is_title(first) else None
        for unit in units:
            if hashes := re.match(r"#{1,6}(?= )", unit.text):
                marked = {level: each for level, each in marked.items() if level < len(hashes[0])}
                marked[len(hashes[0])] = unit
            unit.needs += filter(None, [*cover, title, *marked.values()])
        if first.place.is_first_slide:  # It names and dates the deck.
            cover = [each for each in units[:2] if len(each.text) <= _LONGEST_HEADING]


def _is_title(unit: Unit) -> bool:
    text = unit.text
    is_other = ENDED.search(text) or ITEM.match(text) or _MAIL_FIELD.match(text)
    in_prose = not (unit.place.is_table or ROW.match(text) or text[0] in "#|")
    return in_prose and len(text) <= _LONGEST_HEADING and not is_other and not text[0].islower()


def _link_titles(units: Sequence[Unit]) -> None:
    """Gives a table's rows its titles, which may hold its scale, and the label above them."""
    has_columns = any(ROW.match(each.text) for each in units)

    def is_row(unit: Unit) -> bool:
        return bool(ROW.match(unit.text)) if has_columns else ": " in unit.text

    titles = list(takewhile(lambda unit: not is_row(unit), units))
    titles = titles if len(titles) < len(units) else []
    label: list[Unit] = []
    for unit in units[len(titles) :]:
        unit.needs += [*titles, *label] if is_row(unit) else titles
        label = label if is_row(unit) else [unit]


def _link_lead_ins(units: Sequence[Unit]) -> None:
    """Gives a list's items the words that open it, and a Markdown table's rows its header."""
    opener: Unit | None = None
    for unit in units:
        text = unit.text
        if opener and (text[0] == "|" if opener.text[0] == "|" else ITEM.match(text)):
            unit.needs.append(opener)
        elif text[0] == "|" or text[-1] in ":：":
            opener = unit
        elif opener and not unit.begins_line:
            unit.needs.append(opener)
        else:
            opener = None


def _link_across_passages(by_passage: Sequence[Sequence[Unit]]) -> None:
    """Joins the halves of a sentence that a page break has cut."""
    last: Unit | None = None
    for units in by_passage:
        if not units[0].place.is_wrapped:
            continue
        if last:
            # A running header may stand before the second half.
            first = next((each for each in units[:2] if each.text[0].islower()), None)
            if not first and last.text.split()[-1].islower() and ENDED.search(units[0].text):
                first = units[0]
            if first:
                first.needs.append(last)
                last.needs.append(first)
        # A footer such as "Page 1 of 2" may stand after the first half.
        last = next((u for u in reversed(units) if len(u.text.split()) > _FOOTER_WORDS), None)
        if last and (ENDED.search(last.text) or _MAIL_FIELD.match(last.text)):
            last = None


def _link_footnotes(units: Sequence[Unit]) -> None:
    notes: dict[str, list[int]] = defaultdict(list)
    for at, unit in enumerate(units):
        if (note := _NOTE.match(unit.text)) and unit.begins_line:
            notes[note[1] or note[2] or note[3]].append(at)
    for at, unit in enumerate(units if notes else ()):
        for mark in _NOTE_MARK.finditer(unit.text, 1):
            if mark[2] and re.search(r"(?<!\S)\*+\w", unit.text):
                continue  # Markdown's emphasis.
            places = notes[mark[1] or mark[2]]
            first = bisect_right(places, at)
            if later := places[first : first + _LONGEST_NOTE]:
                # A clause may bear the same number, but the note is at the foot of the page.
                origin = units[later[0]].source.origin
                found = max(each for each in later if units[each].source.origin == origin)
                rest = units[found + 1 : found + _LONGEST_NOTE]
                unit.needs += [units[found], *takewhile(_goes_on_with_note, rest)]


def _goes_on_with_note(unit: Unit) -> bool:
    before = unit.source.text[max(0, unit.start - 2) : unit.start]
    return before not in ("", "\n\n") and not _NOTE.match(unit.text)
