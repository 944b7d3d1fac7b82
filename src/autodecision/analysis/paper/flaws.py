"""What a paper's writer is asked to mend, beyond its keys."""

import re
from collections.abc import Iterator, Sequence

from autodecision.analysis.brief.keys import KEY, read_keys
from autodecision.analysis.brief.tags import without_tags
from autodecision.analysis.brief.wording import Wording
from autodecision.schemas.case import Case
from autodecision.schemas.paper import MOST_WORDS, Paper
from autodecision.schemas.paper_reply import PaperReply

_FIXED_WORDS = 10
"""The date and the fixed headings."""
_MARGIN = 80
_WORD = re.compile(r"\w+")


def word_count(paper: Paper) -> int:
    """Counts tables and footnotes too."""
    notes = (" ".join([e.source, e.url or ""]) for e in paper.footnotes)
    words = " ".join([*map(without_tags, paper.texts), *notes]).split()
    return _FIXED_WORDS + len(paper.footnotes) + sum(bool(_WORD.search(each)) for each in words)


def is_named_in(case: Case, person: str) -> bool:
    """Says if every word of a person's name is in the question or the sources."""
    texts = [
        case.question,
        *(each.text for each in case.passages),
        *(f.in_full for f in case.facts),
    ]
    sources = " ".join(texts).casefold()
    return all(word in sources for word in _WORD.findall(person.casefold()))


def mixes_statistics(row: Sequence[str], wording: Wording) -> bool:
    """Says if a row gives one option's middle value beside another's percentile or tail."""
    cited = [KEY.findall(read_keys(cell, wording.figures).text) for cell in row[1:]]
    parts = [keys[0].split(".") for keys in cited if len(keys) == 1]
    results = [each for each in parts if each[0] == "model" and each[1] != "input"]
    kinds = {each[-1] if each[-1] in ("p10", "p90", "tail") else "" for each in results}
    return len({each[1] for each in results}) == len(results) and len(kinds) > 1


def paper_flaws(
    reply: PaperReply, paper: Paper, case: Case, wording: Wording, options: Sequence[str]
) -> Iterator[str]:
    if (words := word_count(paper)) > MOST_WORDS:
        yield (
            f"the paper has {words} words with its tables and notes, and may have {MOST_WORDS}:"
            f" cut at least {words - MOST_WORDS + _MARGIN} that repeat a table or matter least"
        )
    given = {each.option: each.figures for each in reply.options}
    if missing := [each for each in options if each not in given]:
        yield f"`options` lacks {', '.join(missing)}"
    rows = [(len(each.columns), row) for each in reply.sections for row in each.rows]
    if any(len(each) != len(reply.compared_by) for each in given.values()):
        yield "each option needs one of `figures` for each of `compared_by`"
    else:
        added = zip(reply.compared_by, *given.values(), strict=True)
        rows += [(len(row), list(row)) for row in added]
    for columns, row in rows:
        label = next(iter(row), "")
        if len(row) != columns:
            yield f"the row “{label}” has {len(row)} cells for {columns} columns"
        elif mixes_statistics(row, wording):
            yield f"the row “{label}” gives different kinds of figure for the options"
    for person in dict.fromkeys(without_tags(each.person) for each in reply.steps):
        if not is_named_in(case, person):
            yield f"no source names the person “{person}”: copy a name, or leave it empty"
