"""The facts at the start of a brief, and the table of tags at its end."""

from collections.abc import Sequence

from autodecision.analysis.brief.tags import under
from autodecision.reports.outline import (
    Block,
    Bullets,
    Grid,
    Link,
    Outline,
    Phrase,
    Prose,
    Section,
    Tag,
    inlines,
    labelled,
    listed,
    tagged,
    tags_in,
)
from autodecision.schemas.brief import Brief, Reference
from autodecision.schemas.challenge import ChallengeResult
from autodecision.schemas.evidence import Fact


def data_foundation(brief: Brief | ChallengeResult) -> Section:
    words = {each.tag: each.claim for each in brief.references}
    facts = sorted(brief.facts, key=lambda fact: not fact.verified)
    blocks: list[Block] = (
        [Bullets([_fact(each, words[each.tag]) for each in facts])] if facts else []
    )
    blocks += [Prose(tagged(note)) for note in brief.evidence_notes]
    blocks += listed("Key Figures", map(tagged, brief.key_figures))
    blocks += listed("Conflicts, as a Model Reads the Sources", map(tagged, brief.conflicts))
    return Section("Data Foundation", blocks)


def _fact(fact: Fact, claim: str) -> Phrase:
    if fact.verified and not fact.computation:
        return tagged(under(fact.tag, fact.in_full, closing=True))
    doubt = "" if fact.verified else f" ({fact.flaw})"
    text = under(fact.tag, claim.rstrip(".") + doubt, closing=True)
    return labelled("Computed" if fact.verified else "Unverified claim", tagged(text))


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
