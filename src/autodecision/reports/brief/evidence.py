"""The facts at the start of a brief, and the table of tags at its end."""

from collections.abc import Iterator, Mapping, Sequence

from autodecision.analysis.brief.tags import under, without_tags
from autodecision.analysis.brief.wording import spelled_out
from autodecision.analysis.computed_facts import with_values
from autodecision.reports.brief.page_one import shortened
from autodecision.reports.outline import (
    Block,
    Bold,
    Bullets,
    Grid,
    Link,
    Outline,
    Phrase,
    Prose,
    Section,
    Tag,
    inlines,
    joined,
    labelled,
    listed,
    tagged,
    tags_in,
)
from autodecision.schemas.brief import Brief, Reference
from autodecision.schemas.challenge import ChallengeResult
from autodecision.schemas.evidence import Fact

_LONGEST_CLAIM = 60
_LONGEST_FORMULA = 140
_SHORTEST_POINTED_TO = 40
_LONGEST_RESULT = 400
"""Of a computed table. `explain` prints it whole."""


def data_foundation(brief: Brief | ChallengeResult) -> Section:
    words = {each.tag: each.claim for each in brief.references}
    blocks: list[Block] = []
    for facts in _by_source(brief.facts):
        blocks += [Prose(_source_line(facts)), Bullets(list(_facts(facts, words)))]
    blocks += [Prose(tagged(note)) for note in brief.evidence_notes]
    blocks += listed("Key Figures", map(tagged, brief.key_figures))
    blocks += listed("Conflicts, as a Model Reads the Sources", map(tagged, brief.conflicts))
    return Section("Data Foundation", blocks)


def _by_source(facts: Sequence[Fact]) -> list[list[Fact]]:
    """What code computed follows what was read, and what failed its check comes last."""
    groups: dict[tuple[bool, str], list[Fact]] = {}
    for fact in sorted(facts, key=lambda each: (not each.verified, bool(each.computation))):
        groups.setdefault((fact.verified, _title(fact)), []).append(fact)
    return list(groups.values())


def _title(fact: Fact) -> str:
    return "Computed" if fact.computation else fact.origin.title or fact.origin.url or "Source"


def _source_line(facts: Sequence[Fact]) -> Phrase:
    """Names the source, with the context that all of its facts share."""
    tag = facts[0].tag
    name = inlines(tagged(under(tag, f"{spelled_out(_title(facts[0]))}:")))
    bold = [[Bold(each) if isinstance(each, str) else each] for each in name]
    return joined([*bold, tagged(under(tag, " | ".join(_shared_context(facts))))], " ")


def _context(fact: Fact) -> list[str]:
    return [" ".join(each.text.split()) for each in fact.context]


def _shared_context(facts: Sequence[Fact]) -> list[str]:
    return [text for text in _context(facts[0]) if all(text in _context(each) for each in facts)]


def _facts(facts: Sequence[Fact], words: Mapping[str, str]) -> Iterator[Phrase]:
    shared, before = _shared_context(facts), list[str]()
    for fact in facts:
        claim = words[fact.tag].rstrip(".")
        if not fact.verified:
            text = under(fact.tag, f"{claim} ({fact.flaw})", closing=True)
            yield labelled("Unverified claim", tagged(text))
        elif fact.computation:
            yield tagged(_cut(fact.tag, claim, _LONGEST_RESULT))
        else:
            own = [each for each in _context(fact) if each not in shared]
            context = "as above" if own and own == before else _joined_context(own, fact, facts)
            beside = {"Context": context, "A model's translation": fact.translation}
            parts = (f"({label}: {text})" for label, text in beside.items() if text)
            yield tagged(under(fact.tag, " ".join([fact.words, *parts]), closing=True))
            before = own


def _joined_context(context: Sequence[str], fact: Fact, facts: Sequence[Fact]) -> str:
    """Joins a fact's context, with a pointer for each passage that another fact has quoted."""

    def part(text: str) -> str:
        quoting = (each.tag for each in facts if each.tag != fact.tag and text in each.words)
        tag = next(quoting, None) if len(text) > _SHORTEST_POINTED_TO else None
        return f"see {tag}" if tag else text

    return " | ".join(dict.fromkeys(map(part, context)))


def _cut(tag: str, text: str, most: int) -> str:
    """Shortens before it tags, so that the tag closes what is left."""
    return under(tag, shortened(text, most), closing=True)


def in_short(brief: Brief) -> list[Reference]:
    """Returns the references for a document whose Data Foundation has the facts' words."""
    facts, references = {each.tag: each for each in brief.facts}, []
    for each in brief.references:
        if (fact := facts.get(each.tag)) is None:
            references.append(each)
            continue
        short = {"claim": shortened(each.claim, _LONGEST_CLAIM)}
        if how := fact.computation:
            formula = without_tags(with_values(how)) if how.kind != "query" else ""
            text = ": ".join(filter(None, [fact.origin.place, " ".join(formula.split())]))
            short["source"] = shortened(spelled_out(text), _LONGEST_FORMULA)
        references.append(each.model_copy(update=short))
    return references


def with_sources(outline: Outline, references: Sequence[Reference]) -> Outline:
    """Returns the document with a closing table that has a row for each tag that it uses."""
    used = tags_in(outline)
    table = sources([each for each in references if each.tag in used])
    return Outline(outline.title, [*outline.blocks, table], outline.refs)


def sources(references: Sequence[Reference]) -> Section:
    rows: list[list[Phrase]] = [
        [[Tag(each.tag)], each.type, tagged(under(each.tag, each.claim)), _source(each)]
        for each in references
    ]
    return Section("Sources", [Grid(["Tag", "Type", "Claim", "Source"], rows)])


def _source(reference: Reference) -> Phrase:
    if not reference.url:
        return tagged(under(reference.tag, reference.source))
    title = reference.source.removeprefix(reference.url).lstrip(", ")
    return inlines(tagged(under(reference.tag, title)), " ", Link(reference.url))
