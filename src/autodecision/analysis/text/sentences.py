"""Cuts a passage into whole sentences and rows. Where a cut is in doubt, it is not made.

Stored replies pick sentences by number, so a change to the cuts changes what those replies mean.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from autodecision.analysis.text.chunks import split
from autodecision.analysis.text.places import read_place

Span = tuple[int, int]
ROW = re.compile(r"[^:;\n]+: [^\n]*?; [^:;\n]+: ")
"""A row as the readers write it: "Name: Alder; Value: 500"."""
BULLET = re.compile(r"[-*•–]\s+")
ITEM = re.compile(r"(?:[-*•–†‡]+|\(?(?:\d\d?(?:\.\d\d?)*|[a-z])[.)])\s")
ENDED = re.compile(r"[.!?。！？][\"'”’»)*]*\Z")
_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_FIELD = re.compile(r"[^\W\d][\w -]{0,30}: \S")
_CELLS_AT_END = re.compile(r"(?:\s+[$€£]?\s?[(−-]?\d(?:[\d.,]*\d)?[%)]{0,2}){2}\Z")
_STOP = re.compile(
    r"(?P<stop>[.!?][\"'”’»)*]*)\s+(?=[\"'“„«(¿¡]?(?P<next>\w+))|[。！？][」』”）]*\s*"
)
_UNSTOPPED_WORD = re.compile(r"\b[^\W\d]{2,4}\b(?!\.)")
_LONGEST_ABBREVIATION = 4
_SHORTEST_SENTENCE = 25
_NARROWEST_WRAP = 30
_FULL_LINE = 0.75
_LONGEST_UNIT_TOKENS = 700


def cut(text: str, place: str = "") -> list[Span]:
    """Returns where each sentence or row starts and ends. Only spaces lie between them."""
    spans = [line.span() for line in _LINE.finditer(text)]
    if not read_place(place).is_table:
        words = set(_UNSTOPPED_WORD.findall(text))
        blocks = _unwrapped(text, spans) if read_place(place).is_wrapped else spans
        spans = [each for block in blocks for each in _sentences(text, block, words)]
    return [each for span in spans for each in _within_limit(text, span)]


def _unwrapped(text: str, lines: list[Span]) -> Iterator[Span]:
    paragraphs: list[list[Span]] = []
    for before, line in pairwise([(0, 0), *lines]):
        if not paragraphs or text.count("\n", before[1], line[0]) > 1:
            paragraphs.append([])
        paragraphs[-1].append(line)
    for paragraph in paragraphs:
        width, start = max(end - start for start, end in paragraph), paragraph[0][0]
        for line, following in pairwise(paragraph):
            if not _goes_on(text[slice(*line)], text[slice(*following)], width):
                yield start, line[1]
                start = following[0]
        yield start, paragraph[-1][1]


def _goes_on(line: str, following: str, width: int) -> bool:
    """Says whether a line break may be a mere wrap."""
    if any(each.startswith(("#", "|")) or ROW.match(each) for each in (line, following)):
        return False
    is_full = len(line) + len(following.split()[0]) >= max(width * _FULL_LINE, _NARROWEST_WRAP)
    if ITEM.match(following):
        # "by the end of\n12. March" is a wrap, but a bullet never is.
        return is_full and not (BULLET.match(following) or ITEM.match(line) or line[-1] in ".:;")
    if _FIELD.match(line) and _FIELD.match(following):
        return False
    if following[0].islower() or line[-1] in ",-":
        return True
    if ENDED.search(line):
        return is_full or len(line.split()[-1]) <= _LONGEST_ABBREVIATION
    return is_full and not any(_CELLS_AT_END.search(each[-60:]) for each in (line, following))


def _sentences(text: str, block: Span, words: set[str]) -> Iterator[Span]:
    start, end = block
    if not ROW.match(text, start, end):
        for stop in _STOP.finditer(text, start, end):
            ends_line = "\n" in stop[0]
            # A scrap such as "Background." or "See note 1." stays with its neighbour.
            least = 1 if ends_line or not stop["stop"] else _SHORTEST_SENTENCE
            is_whole = min(stop.start() - start, end - stop.end()) >= least
            if is_whole and (not stop["stop"] or _ends_sentence(text, stop, words)):
                yield start, stop.start() + len(stop[0].rstrip())
                start = stop.end()
    yield start, end


def _ends_sentence(text: str, stop: re.Match[str], words: set[str]) -> bool:
    """`words` are the text's short words that also occur without a full stop."""
    following = stop["next"]
    if following[0].islower() or following[0].isdigit():
        return False
    if stop["stop"] != ".":
        return True
    word = re.split(r"[\s(]", text[max(0, stop.start() - 40) : stop.start()])[-1]
    if word[-1:].isdigit():
        return not re.fullmatch(r"\d\d?(?:\.\d\d?)*", word)  # "1. Januar", "Section 7.1. Total"
    if not word[-1:].isalpha():
        return bool(word) and word[-1] != "."
    if "." in word and word[0].isalpha():
        return False  # "U.S. Steel"
    if following.isupper() and len(following) == len("USD"):
        return False  # "approx. USD 5"
    return len(word) > _LONGEST_ABBREVIATION or word in words or not word.isalpha()


def _within_limit(text: str, span: Span) -> Iterator[Span]:
    """Cuts what no sentence could be, such as a page with no punctuation, to fit any model."""
    at = span[0]
    for piece in split(text[slice(*span)], _LONGEST_UNIT_TOKENS):
        if piece.strip():
            yield at + len(piece) - len(piece.lstrip()), at + len(piece.rstrip())
        at += len(piece)
