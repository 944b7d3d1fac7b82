"""The tools that search and read the attached documents. They give sentences and rows as facts."""

import asyncio
import re
from collections.abc import Sequence

from autodecision.activities.attached import all_attachments
from autodecision.activities.look_ups.tool import LOOKED_UP_RANK, Found, Refused, Tool
from autodecision.activities.runtime import StepContext
from autodecision.analysis.evidence import passages_of
from autodecision.analysis.picked_facts import fact_of
from autodecision.analysis.text.relevance import best_first
from autodecision.analysis.text.units import Unit, units_of
from autodecision.schemas.documents import DOCUMENT
from autodecision.schemas.evidence import Fact, Notation, Source
from autodecision.schemas.look_ups import LookUp
from autodecision.store.case import find_case

_MOST_FOUND = 8
_MOST_READ_CHARACTERS = 4000
_MOST_PLACES = 40
_RANGE = re.compile(r"(.*?\b(?:row|line|paragraph))s? (\d+)(?:-(\d+))?")


async def _search(step: StepContext, asked: LookUp, known: Sequence[Fact]) -> Found:
    passages = await _passages(step)

    def best() -> list[Unit]:
        units = units_of(passages)
        matching = [units[at] for at in best_first(asked.text, [unit.text for unit in units])]
        # Among equals, a heading that holds another of the words decides: "Acme price".
        near = matching[: _MOST_FOUND * 20]
        texts = [" ".join(each.text for each in (unit, unit, *unit.needs)) for unit in near]
        return [near[at] for at in best_first(asked.text, texts)[:_MOST_FOUND]]

    return await _as_facts(step, await asyncio.to_thread(best), known)


async def _read(step: StepContext, asked: LookUp, known: Sequence[Fact]) -> Found:
    passages, wanted = await _passages(step), _plain(asked.text)
    names = list(dict.fromkeys(each.origin.title for each in passages))
    name = max((each for each in names if wanted.startswith(_plain(each))), key=len, default=None)
    if name is None:
        raise Refused(f"Begin with the name of a document: {'; '.join(names)}.")
    own = [each for each in passages if each.origin.title == name]
    place = wanted.removeprefix(_plain(name)).strip(" ,:")
    if not (chosen := [each for each in own if _is_at(place, _plain(each.origin.place))]):
        raise Refused(f"{name} has no such place. It has: {_places(own)}.")
    read, size = set(), 0
    for count, passage in enumerate(chosen):
        if (size := size + len(passage.text)) > _MOST_READ_CHARACTERS and count:
            break
        read.add(passage.origin.id)
    units = [
        each for each in await asyncio.to_thread(units_of, own) if each.source.origin.id in read
    ]
    rest = [each for each in chosen if each.origin.id not in read]
    return await _as_facts(step, units, known, f"Not shown: {_places(rest)}." if rest else "")


def _plain(place: str) -> str:
    return " ".join(place.casefold().replace("–", "-").split())


def _is_at(wanted: str, place: str) -> bool:
    """A page includes its tables, and a row's number names the passage that holds the row."""
    one, other = _RANGE.fullmatch(wanted), _RANGE.fullmatch(place)
    if one and other and other[1].endswith(one[1]):
        return int(one[2]) <= int(other[3] or other[2]) and int(other[2]) <= int(one[3] or one[2])
    return not wanted or bool(re.search(rf"(?<!\w){re.escape(wanted)}(?!\w)", place))


def _places(passages: Sequence[Source]) -> str:
    places = list(dict.fromkeys(each.origin.place for each in passages))
    return "; ".join(places if len(places) <= _MOST_PLACES else [*places[:_MOST_PLACES], "…"])


async def _as_facts(
    step: StepContext, units: Sequence[Unit], known: Sequence[Fact], text: str = ""
) -> Found:
    """A unit inside a known fact gives that fact, and one that a person withdrew gives none."""
    case = await find_case(step.folder)
    withdrawn, facts, sources = case.withdrawn if case else [], [], dict[str, Source]()
    for unit in units:
        if any(_holds(fact, unit) for fact in withdrawn):
            continue
        if not (fact := next((each for each in known if _holds(each, unit)), None)):
            fact = fact_of([unit], notations=_notations_for(unit, known))
            fact = fact.model_copy(update={"looked_up": True, "rank": LOOKED_UP_RANK})
            sources |= {each.source.origin.id: each.source for each in (unit, *unit.needs)}
        if fact not in facts:
            facts.append(fact)
    return Found(facts, list(sources.values()), text)


def _notations_for(unit: Unit, known: Sequence[Fact]) -> list[Notation]:
    """Returns what the extractor stated of this passage, or else its document's decimal mark."""
    origin = unit.source.origin
    stated = [fact for fact in known if fact.origin.title == origin.title and fact.notations]
    if own := next((fact.notations for fact in stated if fact.origin.id == origin.id), None):
        return own
    marks = {each.decimal_mark for fact in stated for each in fact.notations}
    return [Notation(start=unit.start, end=unit.end, decimal_mark=",")] if marks == {","} else []


def _holds(fact: Fact, unit: Unit) -> bool:
    if fact.origin.id != unit.source.origin.id:
        return False
    if fact.start is None:
        return unit.text in fact.quotation
    return fact.start < unit.end and unit.start < fact.start + len(fact.quotation)


async def _passages(step: StepContext) -> list[Source]:
    passages = []
    for each in await all_attachments(step.folder, step.config):
        document = await step.folder.load(DOCUMENT.at(number=each.number))
        passages += passages_of(each.name, document.passages, step.config.created)
    return passages


async def _documents(step: StepContext) -> str | None:
    attachments = await all_attachments(step.folder, step.config)
    return "\n".join(each.name for each in attachments if each.characters) or None


SEARCH_DOCUMENTS = Tool("search_documents", _search, _documents)
READ_DOCUMENT = Tool("read_document", _read, _documents)
