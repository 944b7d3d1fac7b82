"""Cuts a long Markdown document into sections and into pages of bounded size."""

from typing import NamedTuple

from markdown_it import MarkdownIt

from autodecision.errors import BadInput

PAGE_BYTES = 20_000
"""A token is at least a byte, so a page stays under the 25,000 tokens that Claude Code takes."""
_CONTENTS_BYTES = 2000


class _Heading(NamedTuple):
    title: str
    level: int
    line: int


def page_of(document: str, page: int = 1, section: str | None = None) -> str:
    """Returns a page of the document or of one section, which says how to get the others."""
    lines = document.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    headings = _headings("\n".join(lines))
    pages = _pages(_section(lines, headings, section) if section else lines)
    if not 1 <= page <= len(pages):
        raise BadInput(f"There is no page {page}. The pages go from 1 to {len(pages)}.")
    if len(pages) == 1:
        return pages[0]
    more = f" For the next, call again with page={page + 1}." if page < len(pages) else ""
    others = f" Or name a section: {_contents(headings)}" if headings and not section else ""
    return f"{pages[page - 1]}\n\n[Page {page} of {len(pages)}.{more}{others}]"


def _headings(document: str) -> list[_Heading]:
    tokens = MarkdownIt().parse(document)
    return [
        _Heading(tokens[at + 1].content, int(each.tag[1:]), each.map[0])
        for at, each in enumerate(tokens)
        if each.type == "heading_open" and each.map
    ]


def _section(lines: list[str], headings: list[_Heading], name: str) -> list[str]:
    wanted = name.strip("# ").casefold()
    matching = [each for each in headings if wanted in each.title.casefold()]
    if not matching:
        raise BadInput(f"There is no such section. There are: {_contents(headings) or 'none'}")
    start = min(matching, key=lambda each: each.title.casefold() != wanted)
    ends = (e.line for e in headings if e.line > start.line and e.level <= start.level)
    return lines[start.line : next(ends, None)]


def _contents(headings: list[_Heading]) -> str:
    titles = "; ".join(each.title for each in headings if each.level <= 2)
    return _start(titles, _CONTENTS_BYTES)


def _pages(lines: list[str]) -> list[str]:
    """Ends a page at a paragraph's end if it can, else at a line's, else anywhere."""
    rest, pages = "\n".join(lines), []
    while len(most := _start(rest, PAGE_BYTES)) < len(rest):
        breaks = (most.rfind(mark, len(most) // 2) for mark in ("\n\n", "\n"))
        end = next((at for at in breaks if at > 0), len(most))
        pages.append(rest[:end])
        rest = rest[end:]
    return [*pages, rest]


def _start(text: str, size: int) -> str:
    return text[:size].encode(errors="replace")[:size].decode(errors="ignore")
