"""The sentences on colleagues that the paper and the brief share, and the paper's section."""

from collections.abc import Callable, Iterator

from autodecision.analysis.brief.tags import COLLEAGUES, COMPUTED, under, without_tags
from autodecision.analysis.brief.wording import spelled_out
from autodecision.analysis.people.comparison import range_in_words
from autodecision.analysis.people.phrases import OfPeople
from autodecision.analysis.text.names import one_line
from autodecision.schemas.brief import Brief
from autodecision.schemas.brief.phrasebook import Phrasebook
from autodecision.schemas.paper import Cell, PaperBlock, PaperSection, Passage, Points, Table
from autodecision.schemas.people import ComparedRange, PeopleView

WORDS_IN_PAPER = 200
"""What the writer must leave for the section."""
_MOST_ROWS, _MOST_WORRIES, _LONGEST_WORRY = 4, 3, 220
RANGE_COLUMNS = (OfPeople.INPUT, OfPeople.PERSON, OfPeople.OWN, OfPeople.MODELS, OfPeople.POOLED)


def theirs(text: str, *, closing: bool = False) -> str:
    """Returns a person's name or words, in which nothing can pass for another source's tag."""
    return under(COLLEAGUES, text, closing=closing)


def who_answered(view: PeopleView, say: Phrasebook) -> str:
    lists = {
        OfPeople.ANSWERED: [each.person for each in view.colleagues],
        OfPeople.SILENT: view.silent,
    }
    return " ".join(say(s, names=theirs(", ".join(names))) for s, names in lists.items() if names)


def findings(view: PeopleView, say: Phrasebook, name: Callable[[str], str]) -> Iterator[str]:
    """Yields a sentence each on the rankings and on the ranges."""
    people = " / ".join(map(name, view.favourites))
    models = " / ".join(name(each.option) for each in view.options if each.models == 1)
    if people and people == models:
        yield say(OfPeople.SAME_FIRST, option=people)
    elif people and models:
        yield say(OfPeople.OTHER_FIRST, people=people, models=models)
        if len(leaders := [each.option for each in view.options if each.together == 1]) == 1:
            yield say(OfPeople.TOGETHER, option=name(leaders[0]))
    elif people:
        yield say(OfPeople.FIRST, people=people)
    if view.ranges and not any(each.differs for each in view.ranges):
        yield say(OfPeople.AGREE)
    if view.best_by_people and view.best_by_models:
        best = {"people": name(view.best_by_people), "models": name(view.best_by_models)}
        is_same = view.best_by_people == view.best_by_models
        yield say(OfPeople.SAME_BEST) if is_same else say(OfPeople.OTHER_BEST, **best)


def range_row(each: ComparedRange) -> list[str]:
    own, models, pooled = (
        spelled_out(range_in_words(estimate, each.unit, each.is_event))
        for estimate in (each.own, each.models, each.pooled)
    )
    label = under(COMPUTED, spelled_out(without_tags(each.label)))
    computed = [under(COMPUTED, text, closing=True) for text in (models, pooled)]
    return [label, theirs(each.person), theirs(own, closing=True), *computed]


def paper_section(brief: Brief, name: Callable[[str], str]) -> Iterator[PaperSection]:
    """Yields the section if anybody was invited. It has only the ranges that differ."""
    if (view := brief.people) is None:
        return
    say, differing = brief.say, [each for each in view.ranges if each.differs]
    worried = [each for each in view.colleagues if each.worry]
    lead = " ".join([who_answered(view, say), *findings(view, say, name)])
    blocks: list[PaperBlock] = [Passage(text=lead)]
    if differing:
        rows = [[Cell(text=text) for text in range_row(each)] for each in differing[:_MOST_ROWS]]
        note = f"{say(OfPeople.RANGES)} {say(OfPeople.ONE_SEAT)}"
        blocks.append(Table(columns=list(map(say, RANGE_COLUMNS)), rows=rows, note=note))
    worries = [
        Passage(
            lead=f"{theirs(each.person)}:",
            text=f"{theirs(f'“{one_line(each.worry, _LONGEST_WORRY)}”')} [{COLLEAGUES}]",
        )
        for each in worried[:_MOST_WORRIES]
    ]
    if worries:
        blocks.append(Points(items=worries))
    is_cut = any(len(each.worry) > _LONGEST_WORRY for each in worried)
    if is_cut or len(differing) > _MOST_ROWS or len(worried) > _MOST_WORRIES:
        blocks.append(Passage(text=say(OfPeople.MORE)))
    yield PaperSection(heading=say(OfPeople.HEADING), blocks=blocks)
