"""Reads plain text and Markdown, from a file or already in hand."""

import hashlib
import re
from collections.abc import Iterator, Sequence

from autodecision.documents.contents import PASSAGE_CHARACTERS, Contents
from autodecision.documents.limits import MAX_ROWS
from autodecision.documents.tables.layout import under_header
from autodecision.documents.tables.sheet import Row
from autodecision.documents.tables.writing import write_sheets
from autodecision.errors import BadInput
from autodecision.schemas.documents import Document, Passage

_RULE = re.compile(r":?-+:?")
_BAR = re.compile(r"(?<!\\)\|")


def read_plain(text: str, file: str) -> Contents:
    contents = Contents()
    contents.add_lines(enumerate(_lines(text, file), start=1), "line")
    return contents


def read_markdown(text: str, file: str) -> Contents:
    """The text as it was written, but for its tables, which are read like any other."""
    contents, lines, done = Contents(), _lines(text, file), 0
    for number, (start, end) in enumerate(_tables(lines), start=1):
        contents.add_lines(enumerate(lines[done:start], start=done + 1), "line")
        rows = [Row(at - start, _cells(lines[at])) for at in range(start + 2, end)]
        sheet = under_header(_cells(lines[start]), rows, file, f"table {number}")
        contents.extend(write_sheets([sheet] if sheet.columns else [], strict=False))
        done = end
    contents.add_lines(enumerate(lines[done:], start=done + 1), "line")
    return contents


def _lines(text: str, file: str) -> list[str]:
    if text.count("\n") > 5 * MAX_ROWS:
        raise BadInput(f"{file} is over the limit of {5 * MAX_ROWS:,} lines.")
    return [line.rstrip() for line in text.split("\n")]


def _tables(lines: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Where each table outside a code block starts and ends."""
    fenced, end = False, 0
    for at, line in enumerate(lines):
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        if fenced or at <= end or "|" not in line or "|" not in lines[at - 1]:
            continue
        if all(map(_RULE.fullmatch, _cells(line))):
            end = at + 1
            while end < len(lines) and "|" in lines[end]:
                end += 1
            yield at - 1, end


def _cells(line: str) -> list[str]:
    cells = _BAR.split(line.strip().removeprefix("|").removesuffix("|"))
    return [
        cell.strip().removeprefix("**").removesuffix("**").replace("\\|", "|") for cell in cells
    ]


def text_document(name: str, text: str) -> Document:
    """Its passages, joined by line breaks, are the text: in a diff or in code, spaces count."""
    digest = hashlib.sha256(text.encode()).hexdigest()
    return Document(name=name, kind="text", sha256=digest, passages=list(_passages(text)))


def _passages(text: str) -> Iterator[Passage]:
    start, first = 0, 1
    while start < len(text):
        end = text.find("\n", start + PASSAGE_CHARACTERS)
        # A last line break stays with its line, and starts no passage of its own.
        lines = text[start:] if end in (-1, len(text) - 1) else text[start:end]
        last = first + lines.removesuffix("\n").count("\n")
        yield Passage(
            place=f"lines {first}–{last}" if last > first else f"line {first}", text=lines
        )
        start, first = start + len(lines) + 1, first + lines.count("\n") + 1
