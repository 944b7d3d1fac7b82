"""Reads a passage's place, such as `offer.pdf, page 2, table 1, rows 3–5`, into its parts.

Every release stores a place as this label alone, so the label is what stored runs can be read by.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from autodecision.schemas.documents import DESCRIPTION

_FILE_NAME = re.compile(r".*\.[A-Za-z][A-Za-z\d]{1,7}")
_ROWS = re.compile(rf"(?:rows?|{DESCRIPTION}) \d+(?:–\d+)?")
_PAGE = re.compile(r"(?:page|slide) \d+|sheet .+")
_UNWRAPPED = re.compile(r"slide \d+|paragraphs? \d+(?:–\d+)?|headers|footnotes|endnotes")


class Place(NamedTuple):
    file: str
    """The file inside a folder or a mail, or "" in a document of one file."""
    page: str
    """The page, slide or sheet, or "" in a file that has none."""
    is_table: bool
    is_wrapped: bool
    """A line here may end in mid-sentence, as in a PDF or a plain mail."""
    is_first_slide: bool


@lru_cache(maxsize=1024)
def read_place(label: str) -> Place:
    """Only whole parts after the file's name count, so `row 5 notes.txt` is no table."""
    parts = label.split(", ")
    start = max((at for at, part in enumerate(parts, 1) if _FILE_NAME.fullmatch(part)), default=0)
    own = parts[start:]
    is_table = any(map(_ROWS.fullmatch, own))
    return Place(
        file=", ".join(parts[:start]),
        page=next(filter(_PAGE.fullmatch, own), ""),
        is_table=is_table,
        is_wrapped=not (is_table or any(map(_UNWRAPPED.fullmatch, own))),
        is_first_slide=own == ["slide 1"],
    )
