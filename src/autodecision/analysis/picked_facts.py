"""Makes facts of the sentences and rows that a model picked by number."""

from collections.abc import Mapping, Sequence
from typing import get_args

from autodecision.analysis.stated_figures import stated_figures
from autodecision.analysis.text.quotations import locate
from autodecision.analysis.text.sentences import BULLET
from autodecision.analysis.text.units import Unit
from autodecision.schemas.evidence import Context, Fact, Notation
from autodecision.schemas.opening_replies import (
    LONGEST_RUN,
    SCALES,
    Bearing,
    FactsReply,
    NotationReply,
    PickReply,
)

_RANKS_PER_BEARING = 100
_SHORTEST_STATEMENT = 25
_ENOUGH_UNITS = 6
_MOST_NAMED_CONTEXT = 4


def worth_picking(units: Sequence[Unit]) -> list[str]:
    """Returns the numbers of the units that state something: those with figures, if enough."""
    texts = {str(number): unit.text for number, unit in enumerate(units, start=1)}
    statements = [
        number
        for number, text in texts.items()
        if len(text) >= _SHORTEST_STATEMENT and not text.startswith("#")
    ]
    with_figures = [number for number in statements if stated_figures(texts[number])]
    return with_figures if len(with_figures) >= _ENOUGH_UNITS else statements or list(texts)


def picked_facts(reply: FactsReply, units: Sequence[Unit]) -> tuple[list[Fact], list[str]]:
    """Returns the facts, and the picks that name no unit. Units are numbered from 1."""
    numbered, facts, unknown = dict(enumerate(units, start=1)), [], []
    taken: set[Unit] = set()
    for position, pick in enumerate(reply.facts):
        if not (run := _run_of(pick, numbered)):
            unknown.append(pick.unit)
        if taken.issuperset(run):
            continue
        taken.update(run)
        named = [numbered[each] for each in pick.context[:_MOST_NAMED_CONTEXT] if each in numbered]
        notations = []
        for stated in reply.notations:
            covered = [unit for at, unit in numbered.items() if stated.first <= at <= stated.last]
            if own := [unit for unit in covered if unit.source is run[0].source]:
                notations.append(_notation(stated, own))
            if not set(run).isdisjoint(own):
                named += [numbered[each] for each in stated.stated_in if each in numbered]
        rank = get_args(Bearing).index(pick.bearing) * _RANKS_PER_BEARING + position
        fact = fact_of(run, named, notations)
        facts.append(fact.model_copy(update={"rank": rank, "translation": pick.translation}))
    return facts, unknown


def fact_of(
    run: Sequence[Unit], named: Sequence[Unit] = (), notations: Sequence[Notation] = ()
) -> Fact:
    """Returns neighbouring units of one source as a fact, with the context that they need."""
    source, start = run[0].source, run[0].start
    if len(run) == 1 and (bullet := BULLET.match(run[0].text)) and bullet[0][0] != "*":
        start += 0 if run[0].text[bullet.end() :][:1].isdigit() else bullet.end()
    quotation = source.text[start : run[-1].end]
    needed = [
        each for each in [*(n for unit in run for n in unit.needs), *named] if each not in run
    ]
    context = {each.text: Context(text=each.text, source=each.source.origin.id) for each in needed}
    return Fact(
        claim=" ".join(quotation.split()),
        quotation=quotation,
        origin=source.origin,
        start=start,
        context=list(context.values()),
        notations=list(notations),
        figures=stated_figures(quotation, notations, start),
    )


def _run_of(pick: PickReply, numbered: Mapping[int, Unit]) -> list[Unit]:
    first = {str(number): number for number in numbered}.get(pick.unit)
    if first is None:
        return _around(pick.unit, list(numbered.values()))
    last = first + min(max(pick.following, 0), LONGEST_RUN - 1)
    run = (numbered[at] for at in range(first, last + 1) if at in numbered)
    units = [unit for unit in run if unit.source is numbered[first].source]
    # A later part's lead-in is numbered like the rest, and is not next to it in the source.
    for at in range(1, len(units)):
        before, unit = units[at - 1], units[at]
        if unit.start < before.end or unit.source.text[before.end : unit.start].strip():
            return units[:at]
    return units


def _around(quotation: str, units: Sequence[Unit]) -> list[Unit]:
    """Returns the whole units that hold a quotation, which is what a reply of format 1 gives."""
    for source in {unit.source.origin.id: unit.source for unit in units}.values():
        if span := locate(quotation, source.text):
            own = (unit for unit in units if unit.source is source)
            return [unit for unit in own if unit.start < span[1] and span[0] < unit.end]
    return []


def _notation(stated: NotationReply, units: Sequence[Unit]) -> Notation:
    return Notation(
        start=min(unit.start for unit in units),
        end=max(unit.end for unit in units),
        columns=stated.columns,
        scale=SCALES[stated.scale],
        unit=stated.unit,
        decimal_mark="," if stated.decimal_mark == "comma" else ".",
        brackets_negative=stated.brackets_negative,
    )
