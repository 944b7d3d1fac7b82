"""Groups the sources that a document cites into short footnotes."""

from collections.abc import Iterable, Iterator, Sequence

from autodecision.analysis.brief.tags import COLLEAGUES, COMPUTED, ESTIMATED, POOLED, TAG
from autodecision.analysis.brief.wording import question_tag
from autodecision.analysis.paper.phrases import Say
from autodecision.analysis.people.phrases import OfPeople
from autodecision.schemas.brief.phrasebook import Phrasebook
from autodecision.schemas.case import Case
from autodecision.schemas.evidence import Fact
from autodecision.schemas.paper import Footnote

_PLACES = {
    "page": (Say.PAGE, Say.PAGES),
    "slide": (Say.SLIDE, Say.SLIDES),
    "sheet": (Say.SHEET, Say.SHEETS),
}
_MOST_PLACES = 4
_LONGEST_TITLE = 80


def footnotes_for(texts: Iterable[str], case: Case, say: Phrasebook) -> list[Footnote]:
    """Returns one footnote for each file, page or kind of calculation, in the order of citing."""
    facts = {each.tag: each for each in case.facts}
    groups: dict[tuple[str, str | None], list[str]] = {}
    own: dict[str, str] = dict.fromkeys((POOLED, ESTIMATED), Say.FROM_JUDGEMENT)
    own |= {COMPUTED: Say.FROM_MODEL, COLLEAGUES: OfPeople.SOURCE}
    own[question_tag(case)] = Say.FROM_ASKER
    cited = dict.fromkeys(tag for text in texts for tag in TAG.findall(text))
    calculated = _calculated([facts[tag] for tag in cited if tag in facts], say)
    for tag in cited:
        if fact := facts.get(tag):
            groups.setdefault((_source(fact, calculated, say), fact.origin.url), []).append(tag)
        elif source := own.get(tag.partition(":")[0]):
            groups.setdefault((say(source), None), []).append(tag)
    footnotes = []
    for number, ((title, url), tags) in enumerate(groups.items(), start=1):
        tags.sort(key=lambda tag: (tag[0], len(tag), tag))
        read = (facts[tag] for tag in tags if tag in facts and facts[tag].kind == "document")
        source_and_places = ", ".join([title, *_places([each.origin.place for each in read], say)])
        footnotes.append(Footnote(number=number, source=source_and_places, url=url, tags=tags))
    return footnotes


def _places(places: Sequence[str], say: Phrasebook) -> Iterator[str]:
    """Yields the pages, slides and sheets. `explain` has the rows, lines and paragraphs."""
    # A place narrows from left to right: "sheet Costs, rows 2–40".
    widest = [each.split(",")[0].partition(" ") for each in places]
    for kind, (one, many) in _PLACES.items():
        if found := {at for word, _, at in widest if word == kind}:
            listed = sorted(found, key=lambda at: (len(at), at))
            listed[_MOST_PLACES:] = ["…"] * (len(found) > _MOST_PLACES)
            yield say(many if len(found) > 1 else one, at=", ".join(listed))


def _calculated(facts: Sequence[Fact], say: Phrasebook) -> str:
    """Returns the one footnote that all sums and queries share."""
    tables = (table for each in facts if each.computation for table in each.computation.tables)
    files = dict.fromkeys(each.split(",")[0] for each in tables)
    return say(Say.FROM_TABLES, tables=", ".join(files)) if files else say(Say.FROM_SUMS)


def _source(fact: Fact, calculated: str, say: Phrasebook) -> str:
    if (how := fact.computation) is None:
        return say(Say.FROM_ASKER) if fact.kind == "user" else fact.origin.title[:_LONGEST_TITLE]
    return calculated if how.kind in ("sum", "query") else say(Say.FROM_MODEL)
