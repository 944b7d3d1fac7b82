"""Turns a model's reply about sources into checked facts, and those into a case with tags."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import get_args

from autodecision.analysis.text.chunks import quotable_lines
from autodecision.analysis.text.figures import find_figures
from autodecision.analysis.text.quotations import flaw_in_fact, fold, locate
from autodecision.schemas.case import MAX_FACTS, Case, Meaning
from autodecision.schemas.evidence import TAG_LETTERS, Evidence, Fact, Origin, Source, SourceKind
from autodecision.schemas.gates import Corrections
from autodecision.schemas.opening_replies import Bearing, FactReply

_RANKS_PER_BEARING = 100
_SHORTEST_STATEMENT = 25
_ENOUGH_LINES = 6
_BULLET = re.compile(r"\A[-*•]\s+")
Lines = Mapping[str, tuple[Source, str]]
"""Lines and their sources, by number."""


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
    """A source whose id follows from what it is, so that the same one is stored once."""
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


def checked_facts(offered: Sequence[FactReply], sources: Mapping[str, Source]) -> list[Fact]:
    """Every offered fact that says something about a known source, verified or not."""
    facts = []
    for position, each in enumerate(offered):
        named = sources.get(each.source)
        # A true quotation under the wrong label is credited to the source that holds it.
        candidates = [named, *sources.values()] if named else sources.values()
        source, quotation = _find(each.quotation, list(candidates)) or (named, each.quotation)
        claim = each.claim or " ".join(quotation.split())
        if source and claim:
            bearing = get_args(Bearing).index(each.bearing)
            facts.append(
                Fact(
                    claim=claim,
                    quotation=quotation,
                    origin=source.origin,
                    flaw=flaw_in_fact(claim, quotation, source.text),
                    rank=bearing * _RANKS_PER_BEARING + position,
                )
            )
    return facts


def numbered_lines(sources: Sequence[Source]) -> Lines:
    lines = [(source, line) for source in sources for line in quotable_lines(source.text)]
    return {str(number): line for number, line in enumerate(lines, start=1)}


def worth_quoting(lines: Lines) -> list[str]:
    """The numbers of the lines that state something: those with figures, if there are enough."""
    statements = [
        number
        for number, (_, line) in lines.items()
        if len(line) >= _SHORTEST_STATEMENT and not line.startswith("#")
    ]
    with_figures = [number for number in statements if find_figures(lines[number][1])]
    return with_figures if len(with_figures) >= _ENOUGH_LINES else statements or list(lines)


def picked_facts(picks: Sequence[str], lines: Lines) -> list[Fact]:
    """Each picked line as a fact that claims just what it quotes."""
    picked = [lines[number] for number in dict.fromkeys(picks) if number in lines]
    claims = [" ".join(_BULLET.sub("", line).split()) for _, line in picked]
    return [
        Fact(
            claim=claim,
            quotation=line,
            origin=source.origin,
            flaw=flaw_in_fact(claim, line, source.text),
            rank=position,
        )
        for position, (claim, (source, line)) in enumerate(zip(claims, picked, strict=True))
    ]


def _find(quotation: str, sources: Sequence[Source]) -> tuple[Source, str] | None:
    for source in sources:
        if span := locate(quotation, source.text):
            return source, source.text[span[0] : span[1]]
    return None


def distinct(texts: Iterable[str]) -> list[str]:
    """Without empty texts and repeats."""
    return list(dict.fromkeys(text for text in texts if text))


def with_evidence(case: Case, found: Sequence[Evidence], retired: Sequence[Fact] = ()) -> Case:
    """The case with these facts added, in order. No tag of a `retired` fact is given again."""
    fresh = _unseen([fact for each in found for fact in each.facts], case.facts)
    kept = _within(fresh, MAX_FACTS - len(case.facts))
    notes = [*case.notes, *(note for each in found for note in each.notes)]
    if len(kept) < len(fresh):
        notes.append(
            f"{len(fresh) - len(kept):,} facts of less weight were found and left out, since a case"
            f" holds {MAX_FACTS}. They are in the run's grounding folder."
        )
    everything = [case, *found]
    return case.model_copy(
        update={
            "facts": [*case.facts, *_tagged(kept, [*case.facts, *retired])],
            "queries": distinct(query for each in everything for query in each.queries),
            "failed_searches": distinct(why for each in everything for why in each.failed_searches),
            "notes": distinct(notes),
        }
    )


def without_searches(case: Case) -> Case:
    facts = [fact for fact in case.facts if fact.kind != "search"]
    return case.model_copy(update={"facts": facts, "queries": [], "failed_searches": []})


def corrected(case: Case, corrections: Corrections) -> Case:
    """The case as a person changed it, all but the facts that they add."""
    gone = {*corrections.removed_facts, *corrections.corrected_facts}
    council = {
        each.id: each for each in case.personas if each.id not in corrections.removed_personas
    }
    council |= {each.id: each for each in corrections.personas}
    return case.model_copy(
        update={
            "facts": [fact for fact in case.facts if fact.tag not in gone],
            "options": distinct([*case.options, *corrections.options]),
            "meanings": with_meanings(case.meanings, corrections.meanings),
            "personas": list(council.values()),
        }
    )


def with_meanings(guessed: Sequence[Meaning], stated: Mapping[str, str]) -> list[Meaning]:
    """One meaning for each name; a person's word wins."""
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


def _identity(fact: Fact) -> tuple[str, str, str, bool]:
    # The claim counts as written, since folding would make -5% and 5% one claim.
    return fact.party, fold(fact.quotation), fact.claim, fact.kind == "user"


def _within(facts: list[Fact], room: int) -> list[Fact]:
    """The weightiest facts, in their order. A person's own always stay."""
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
