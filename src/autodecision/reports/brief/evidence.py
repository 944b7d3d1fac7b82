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
    tagged,
    tags_in,
)
from autodecision.schemas.brief import Brief, Reference
from autodecision.schemas.challenge import ChallengeResult


def data_foundation(brief: Brief | ChallengeResult) -> Section:
    claims = {each.tag: each.claim for each in brief.references}
    checked: list[Phrase] = []
    unverified: list[Phrase] = []
    for fact in brief.facts:
        text = claims[fact.tag]
        if fact.verified:
            checked.append(tagged(under(fact.tag, text, closing=True)))
        else:
            doubted = under(fact.tag, f"{text.rstrip('.')} ({fact.flaw})", closing=True)
            unverified.append(labelled("Unverified claim", tagged(doubted)))
    blocks: list[Block] = [Bullets(checked + unverified)] if brief.facts else []
    return Section("Data Foundation", blocks + [Prose(tagged(n)) for n in brief.evidence_notes])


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
