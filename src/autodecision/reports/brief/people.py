"""Writes the brief's section on colleagues, with every answer in full."""

from autodecision.analysis.brief.tags import without_tags
from autodecision.analysis.people.passages import (
    RANGE_COLUMNS,
    findings,
    range_row,
    theirs,
    who_answered,
)
from autodecision.analysis.people.phrases import OfPeople
from autodecision.reports.brief import phrases
from autodecision.reports.outline import Block, Grid, Prose, Section, tagged
from autodecision.schemas.brief import Brief


def colleagues(brief: Brief) -> list[Section]:
    """Returns no section if nobody was invited."""
    if (view := brief.people) is None:
        return []
    say = brief.say
    found = findings(view, say, lambda option: phrases.option(brief, option))
    blocks: list[Block] = [Prose(tagged(" ".join([who_answered(view, say), *found])))]
    if view.ranges:
        rows = [
            [*range_row(each), say(OfPeople.YES if each.differs else OfPeople.NO)]
            for each in view.ranges
        ]
        blocks.append(_table(brief, [*RANGE_COLUMNS, OfPeople.DIFFERS], rows))
        blocks.append(Prose(f"{say(OfPeople.RANGES)} {say(OfPeople.ONE_SEAT)}"))
    if view.left_out:
        listed = "; ".join(f"{without_tags(label)} ({person})" for person, label in view.left_out)
        blocks.append(Prose(tagged(f"{say(OfPeople.LEFT_OUT)}: {theirs(listed)}.")))
    if view.options:
        columns = [OfPeople.OPTION, OfPeople.MODELS, OfPeople.PEOPLE, OfPeople.POOLED]
        rows = [
            [
                phrases.option(brief, each.option),
                *(str(place or "") for place in (each.models, each.people, each.together)),
                theirs(", ".join(each.first_choice_of)),
            ]
            for each in view.options
        ]
        blocks.append(_table(brief, [*columns, OfPeople.FIRST_CHOICE], rows))
    if view.colleagues:
        rows = [[theirs(e.person), ", ".join(e.ranking), theirs(e.worry)] for e in view.colleagues]
        blocks.append(_table(brief, [OfPeople.PERSON, OfPeople.RANKING, OfPeople.WORRY], rows))
    return [Section("Colleagues", blocks)]


def _table(brief: Brief, columns: list[OfPeople], rows: list[list[str]]) -> Grid:
    return Grid(list(map(brief.say, columns)), [list(map(phrases.cell, row)) for row in rows])
