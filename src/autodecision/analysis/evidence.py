"""Makes sources of texts, and a case with tags of the facts that were found."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from autodecision.analysis.text.quotations import fold
from autodecision.schemas.case import MAX_FACTS, Case, Meaning
from autodecision.schemas.documents import Attachment, Passage
from autodecision.schemas.evidence import TAG_LETTERS, Evidence, Fact, Origin, Source, SourceKind
from autodecision.schemas.gates import Corrections
from autodecision.schemas.profile import MOST_WHOLE_TOKENS

_MOST_CHARACTERS_PER_TOKEN = 3


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def source_of(
    kind: SourceKind,
    title: str,
    text: str,
    retrieved: datetime,
    *,
    url: str | None = None,
    place: str = "",
    published: str | None = None,
) -> Source:
    """Returns a source whose id is a hash of its content, so that the same one is stored once."""
    digest = text_hash(text)
    origin = Origin(
        id=text_hash(repr((kind, title, url, place, digest)))[:16],
        kind=kind,
        title=title,
        url=url,
        place=place,
        published=published,
        retrieved=retrieved,
        sha256=digest,
    )
    return Source(origin=origin, text=text)


def passages_of(name: str, passages: Iterable[Passage], retrieved: datetime) -> list[Source]:
    return [
        source_of("document", name, each.text, retrieved, place=each.place) for each in passages
    ]


def may_be_shown_whole(attachments: Iterable[Attachment]) -> bool:
    """Says whether some model could be shown all of them, so that the case must hold their text."""
    characters = sum(each.characters for each in attachments)
    return characters <= MOST_WHOLE_TOKENS * _MOST_CHARACTERS_PER_TOKEN


def distinct(texts: Iterable[str]) -> list[str]:
    """Returns the texts in order, without empty ones and repeats."""
    return list(dict.fromkeys(text for text in texts if text))


def with_evidence(
    case: Case, found: Sequence[Evidence], retired: Sequence[Fact] = (), *, whole: bool = False
) -> Case:
    """Returns the case with these facts added in order. No tag of a `retired` fact is used again.

    Unless `whole`, those for which a case has no room are left out.
    """
    fresh = _unseen([fact for each in found for fact in each.facts], case.facts)
    kept = fresh if whole else _within(fresh, MAX_FACTS - len(case.facts))
    notes = [*case.notes, *(note for each in found for note in each.notes)]
    if len(kept) < len(fresh):
        notes.append(
            f"{len(fresh) - len(kept):,} facts of less weight were found and left out, since a case"
            f" holds {MAX_FACTS}. They are in the run's grounding folder."
        )
    everything = [case, *found]
    return case.model_copy(
        update={
            "facts": [*case.facts, *_tagged(kept, [*case.facts, *case.withdrawn, *retired])],
            "passages": [passage for each in everything for passage in each.passages],
            "queries": distinct(query for each in everything for query in each.queries),
            "failed_searches": distinct(why for each in everything for why in each.failed_searches),
            "notes": distinct(notes),
        }
    )


def without_searches(case: Case) -> Case:
    facts = [fact for fact in case.facts if fact.kind != "search"]
    return case.model_copy(update={"facts": facts, "queries": [], "failed_searches": []})


def corrected(case: Case, corrections: Corrections) -> Case:
    """Returns the case with a person's corrections, except for the facts that they add."""
    gone = {*corrections.removed_facts, *corrections.corrected_facts}
    council = {
        each.id: each for each in case.personas if each.id not in corrections.removed_personas
    }
    council |= {each.id: each for each in corrections.personas}
    return case.model_copy(
        update={
            "facts": [fact for fact in case.facts if fact.tag not in gone],
            "withdrawn": [*case.withdrawn, *(fact for fact in case.facts if fact.tag in gone)],
            "options": distinct([*case.options, *corrections.options]),
            "meanings": with_meanings(case.meanings, corrections.meanings),
            "personas": list(council.values()),
        }
    )


def with_meanings(guessed: Sequence[Meaning], stated: Mapping[str, str]) -> list[Meaning]:
    """Returns one meaning for each name. A person's replaces a model's."""
    own = [Meaning(name=name, meaning=meaning) for name, meaning in stated.items()]
    return list({each.name.casefold(): each for each in (*guessed, *own)}.values())


def _unseen(facts: Sequence[Fact], known: Sequence[Fact]) -> list[Fact]:
    seen = {_identity(fact) for fact in known}
    fresh = []
    for fact in facts:
        if (identity := _identity(fact)) not in seen:
            seen.add(identity)
            fresh.append(fact)
    return fresh


def _identity(fact: Fact) -> tuple[object, ...]:
    if fact.start is not None:
        # Two offers may have a row in common. Two pages with the same words are one finding.
        where = (fact.origin.id, fact.start) if fact.kind == "document" else fact.context_line
        return fact.party, fact.claim, where
    # The claim counts as written, since folding would make -5% and 5% one claim.
    return fact.party, fold(fact.quotation), fact.claim, fact.kind == "user"


def _within(facts: list[Fact], room: int) -> list[Fact]:
    """Returns as many of the best-ranked facts as fit, in order. A person's own always stay."""
    order = sorted(range(len(facts)), key=lambda at: facts[at].precedence)
    kept = set(order[: max(room, 0)])
    return [fact for at, fact in enumerate(facts) if at in kept or fact.kind == "user"]


def _tagged(facts: Sequence[Fact], earlier: Sequence[Fact]) -> list[Fact]:
    last: Counter[str] = Counter()
    for fact in earlier:
        last[fact.kind] = max(last[fact.kind], int(fact.tag[1:]))
    tagged = []
    for fact in facts:
        last[fact.kind] += 1
        tag = f"{TAG_LETTERS[fact.kind]}{last[fact.kind]}"
        tagged.append(fact.model_copy(update={"tag": tag}))
    return tagged
