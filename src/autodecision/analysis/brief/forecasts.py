"""The pooled effects that the journal will hold the council to."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from autodecision.analysis.brief.tags import without_tags
from autodecision.schemas.brief import Brief, EffectForecast, SeatForecast
from autodecision.schemas.loop.effects import PooledEffect, Timeframe

MOST_FORECASTS = 7

_FOR_THE_CHOSEN = 5
_DAYS: dict[Timeframe, int] = {
    "0-3 months": 91,
    "3-12 months": 365,
    "1-3 years": 1095,
    "over 3 years": 1826,
}
_YEAR = re.compile(r"(?<![\d$€£.,])2[01]\d\d(?![\d%]|[.,]\d)")
_MOST_YEARS_AHEAD = 30
_LATEST_REVIEW = timedelta(days=182)


def forecasts(brief: Brief) -> list[EffectForecast]:
    """Mostly about the recommended course, with a few for the case that another is taken."""
    chosen = brief.recommendation.hypothesis_id or next(iter(brief.leaders), None)
    # Direct effects within a year teach soonest. The sort keeps the order by weight otherwise.
    start = brief.started.date()
    effects = sorted(
        brief.effects, key=lambda e: (_settles_on(e, start) - start).days > 365 or e.order > 1
    )
    own = [each for each in effects if each.hypothesis_id == chosen]
    others = [each for each in effects if each.hypothesis_id != chosen]
    picked = [*own[:_FOR_THE_CHOSEN], *others, *own[_FOR_THE_CHOSEN:]][:MOST_FORECASTS]
    return [_forecast(brief, effect) for effect in picked]


def review_date(start: date, made: Sequence[EffectForecast]) -> date:
    """When the first forecast settles, and within half a year in any case."""
    return min([start + _LATEST_REVIEW, *(each.settles_on for each in made)])


def _settles_on(effect: PooledEffect, start: date) -> date:
    """Models are asked for no dates. If one names a year anyway, that year is waited out."""
    named = map(int, _YEAR.findall(without_tags(effect.description)))
    ends = (date(year, 12, 31) for year in named if year <= start.year + _MOST_YEARS_AHEAD)
    return max([start + timedelta(days=_DAYS[effect.timeframe]), *ends])


def _forecast(brief: Brief, effect: PooledEffect) -> EffectForecast:
    models = {seat.id: seat.model or "" for seat in brief.seats}
    return EffectForecast(
        id=effect.key,
        statement=without_tags(effect.description),
        settles_on=_settles_on(effect, brief.started.date()),
        hypothesis_id=effect.hypothesis_id,
        probability=effect.probability,
        probability_range=effect.probability_range,
        seats=[
            SeatForecast(persona=persona, model=models[persona], probability=vote)
            for persona, vote in effect.votes.items()
        ],
    )
