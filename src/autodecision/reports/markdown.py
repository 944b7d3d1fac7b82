"""Writes an outline as Markdown. It escapes only what could act as markup, to stay readable."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from autodecision.reports.outline import (
    Block,
    Bold,
    Bullets,
    Grid,
    Inline,
    Link,
    Marks,
    Notice,
    Outline,
    Phrase,
    Prose,
    Section,
    Tag,
    inlines,
    plain,
)

_SUSPECT = re.compile(r"[<>&\\`*_~\]]")
_MARKUP = re.compile(
    r"""
      <(?=\S|$) | (?<=--)> | &(?=\#?\w+;)     # HTML, the end of a comment, an entity
    | \\(?![^\W_]|[ ]) | `
    | (?<![ ])[*~] | \*(?![ ]) | ~(?=~)       # between spaces these are plain, as is "~5"
    | (?<![^\W_])_ | _(?![^\W_])              # and so is an underscore inside a word
    | (?<=\])\(                               # a link or an image
    """,
    re.VERBOSE,
)
# Not every dialect honours a backslash before these.
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
_BLOCK_START = re.compile(
    r"\d{1,9}(?=[.)](?: |$))|(?=[#>]|\*(?!\*)|[-+](?![\w$€£])|\[.*\]:|\[[ xX]\])"
)
_SPACING = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_NOT_IN_ID = re.compile(r"[^\w.:-]|-(?=-)")


def to_markdown(outline: Outline) -> str:
    parts = [_heading(outline.title, 1), *_blocks(outline.blocks, 2)]
    if outline.refs:
        lines = (
            f"{kind}: {', '.join(_NOT_IN_ID.sub('_', each) for each in ids)}".rstrip()
            for kind, ids in outline.refs.items()
        )
        parts.append("\n".join(["<!-- validator-refs:", *lines, "-->"]))
    return "\n\n".join(filter(None, parts)) + "\n"


def _blocks(blocks: Sequence[Block], level: int) -> Iterator[str]:
    for block in blocks:
        match block:
            case Section():
                yield _heading(block.heading, level)
                yield from _blocks(block.blocks, level + 1)
            case Prose():
                yield _line(block.text)
            case Notice():
                yield f"> {_line(block.text)}"
            case Bullets():
                yield "\n".join(
                    f"{f'{number}.' if block.numbered else '-'} {_line(item)}"
                    for number, item in enumerate(block.items, start=1)
                )
            case Grid():
                rule = "|" + "---|" * len(block.columns)
                yield "\n".join([_row(block.columns), rule, *map(_row, block.rows)])


def _heading(text: Phrase, level: int) -> str:
    words = _phrase(text)
    return f"{'#' * level} " + (f"{words[:-1]}\\#" if words.endswith("#") else words)


def _row(cells: Sequence[Phrase]) -> str:
    return "| " + " | ".join(_phrase(cell).replace("|", "\\|") for cell in cells) + " |"


def _line(phrase: Phrase) -> str:
    """Writes a phrase at the start of a line, where more characters need escaping."""
    text = _phrase(phrase)
    start = _BLOCK_START.match(text)
    return f"{text[: start.end()]}\\{text[start.end() :]}" if start else text


def _phrase(phrase: Phrase) -> str:
    if isinstance(phrase, str):
        return _text(phrase).strip()
    written, after_bold = "", False
    for piece in inlines(phrase):
        text = _inline(piece)
        if isinstance(piece, Marks) and after_bold:
            # After punctuation, two stars close the bold only if no letter or digit follows.
            written, text = written[:-2], f"{text}**"
        after_bold = isinstance(piece, Bold) and bool(text)
        written += f"\\{text}" if text[:1] == "(" and written[-1:] == "]" else text
    return written.strip()


def _inline(piece: Inline) -> str:
    match piece:
        case str():
            return _text(piece)
        case Marks():
            return plain([piece])
        case Tag():
            return f"[{_text(piece.name)}]"
        case Bold():
            words = _text(_SPACING.sub(" ", piece.text).strip())
            return f"**{words}**" if words else ""
        case Link():
            safe = "%/:?#[]@!$&'()*+,;="
            return f"<{quote(piece.url, safe)}>" if piece.is_web else _text(piece.url)


def _text(text: str) -> str:
    if not text.isprintable():
        text = _SPACING.sub(" ", text)
    if not _SUSPECT.search(text):
        return text
    return _MARKUP.sub(lambda found: _ENTITIES.get(found[0]) or f"\\{found[0]}", text)
