"""What a prompt shows of a case's evidence: its documents whole if they fit, and other facts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from autodecision.analysis.keyed_figures import with_keys
from autodecision.analysis.text.tokens import count_tokens
from autodecision.schemas.case import Case
from autodecision.schemas.evidence import Fact, Source
from autodecision.schemas.models import Model

_WITHDRAWN = "withdrawn by the person: do not rely on it"


@dataclass(frozen=True)
class ShownEvidence:
    documents: list[str]
    """Each whole, with its facts' tags and keys in place."""
    facts: list[Fact]
    """Those that are not in `documents`, as far as they fit."""
    left_out: int
    withdrawn: list[Fact]
    """Those that are not marked in `documents`."""


def shown_evidence(case: Case, model: Model) -> ShownEvidence:
    documents, placed = _whole_documents(case)
    if sum(map(count_tokens, documents)) > model.profile.whole_document_tokens:
        documents, placed = [], set()
    listed = [fact for fact in case.facts_for(model) if fact.tag not in placed]
    return ShownEvidence(
        documents=documents,
        facts=listed,
        left_out=sum(fact.tag not in placed for fact in case.facts) - len(listed),
        withdrawn=[fact for fact in case.withdrawn if fact.tag not in placed],
    )


def _whole_documents(case: Case) -> tuple[list[str], set[str]]:
    """Returns the texts, and the tags that stand in them."""
    by_source, withdrawn = defaultdict(list), {fact.tag for fact in case.withdrawn}
    # What later look-ups find is listed apart, so that this text stays the same for a whole run.
    for fact in (*case.withdrawn, *(each for each in case.facts if not each.looked_up)):
        if fact.verified:
            by_source[fact.origin.id].append(fact)
    documents, placed = [], set[str]()
    for name, passages in groupby(case.passages, lambda each: each.origin.title):
        texts = [f"Document: {name}"]
        for passage in passages:
            text, tags = _marked(passage, by_source.pop(passage.origin.id, []), withdrawn)
            texts.append(f"-- {passage.origin.place}\n{text}" if passage.origin.place else text)
            placed |= tags
        documents.append("\n".join(texts))
    return documents, placed


def _marked(passage: Source, facts: Sequence[Fact], withdrawn: set[str]) -> tuple[str, set[str]]:
    text, pieces, at, tags = passage.text, [], 0, set()
    starts = [text.find(fact.quotation) if fact.start is None else fact.start for fact in facts]
    for start, fact in sorted(zip(starts, facts, strict=True), key=lambda pair: pair[0]):
        if start < at:  # It overlaps another, and is listed instead.
            continue
        if fact.tag in withdrawn:
            marked = f"[{_WITHDRAWN}]«{fact.quotation}»"
        else:
            translation = fact.translation and f" (A model's translation: {fact.translation})"
            marked = f"[{fact.tag}]«{with_keys(fact)}»{translation}"
        pieces += [text[at:start], marked]
        at = start + len(fact.quotation)
        tags.add(fact.tag)
    return "".join([*pieces, text[at:]]), tags
