"""The phrases that recur in a brief."""

from collections.abc import Sequence

from autodecision.analysis.brief.limits import breach_basis, ruled_out
from autodecision.analysis.brief.tags import POOLED, percent, seat_tag
from autodecision.reports.outline import Block, Bullets, Inline, Phrase, Prose, labelled, tagged
from autodecision.schemas.brief import Brief, WeighedHypothesis
from autodecision.schemas.loop.effects import PooledEffect

NOTHING = "—"


def sentence(text: str) -> str:
    return f"{text}." if text and (text[-1].isalnum() or text[-1] in "])%”") else text


def sentences(*texts: str) -> str:
    return " ".join(sentence(text) for text in texts if text)


def counted(number: int, one: str) -> str:
    return f"{number} {one if number == 1 else one + 's'}"


def duration(seconds: int) -> str:
    for unit, size in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * size:
            return counted(round(seconds / size), unit)
    return counted(seconds, "second")


def entry(label: str, text: str, otherwise: str = "None was named.") -> list[Inline]:
    return labelled(label, tagged(sentence(text) or otherwise))


def bullets_or(items: Sequence[str], otherwise: str) -> Block:
    return Bullets([tagged(each) for each in items]) if items else Prose(otherwise)


def cell(text: str) -> Phrase:
    return tagged(text) if text else NOTHING


def option(brief: Brief, hypothesis_id: str) -> str:
    return f"{hypothesis_id}: {brief.title_of(hypothesis_id)}"


def status(hypothesis: WeighedHypothesis) -> str:
    """Returns a hypothesis's status, in English."""
    if (standing := hypothesis.standing) is None:
        return "Not weighed"
    return standing.status.capitalize() + (" (tied)" if standing.tied else "")


def standing(brief: Brief, hypothesis: WeighedHypothesis) -> str:
    """Returns the status, unless a hard constraint rules the hypothesis out."""
    result, name = brief.decision_model, hypothesis.hypothesis_id
    return (
        f"Ruled out ({breach_basis(result, name)})"
        if name in ruled_out(result)
        else status(hypothesis)
    )


def tag_of(effect: PooledEffect) -> str:
    return seat_tag(next(iter(effect.votes))) if len(effect.votes) == 1 else POOLED


def has_range(effect: PooledEffect) -> bool:
    """A consequence with one vote still has a range if the seats differ on its cause."""
    low, high = effect.probability_range
    return len(effect.votes) > 1 or low != high


def range_of(effect: PooledEffect) -> str:
    low, high = effect.probability_range
    return f"{percent(low)[:-1]}–{percent(high)}"


def chance(brief: Brief, effect: PooledEffect) -> str:
    """Writes a probability with its range. A single vote has none."""
    spread = f" ({brief.say('range')} {range_of(effect)})" if has_range(effect) else ""
    return f"{percent(effect.probability)}{spread} [{tag_of(effect)}]"


def likely(brief: Brief, low: str, high: str) -> str:
    return f" ({brief.say('likely {low} to {high}', low=low, high=high)})"


def claim(brief: Brief, effect: PooledEffect) -> str:
    """A consequence's chance is that of one route to it, so its cause is always named."""
    text = f"{effect.description.rstrip('.')}: {chance(brief, effect)}"
    return f"{text} {route}" if (route := route_of(brief, effect)) else text


def route_of(brief: Brief, effect: PooledEffect) -> str:
    if effect.order == 1:
        return ""
    causes = (
        each.description.rstrip(".")
        for each in brief.effects
        if each.hypothesis_id == effect.hypothesis_id
        and (each.effect_id == effect.cause if effect.cause else effect.effect_id in each.children)
    )
    cause = next(causes, None)
    return brief.say("by way of “{cause}” alone", cause=cause) if cause else ""


def agreement(brief: Brief, effect: PooledEffect) -> str:
    return brief.say(f"{effect.council_agreement} of {len(brief.seats)}")


def names(brief: Brief, personas: Sequence[str]) -> str:
    return ", ".join(map(brief.name_of, personas))


def hotspot(brief: Brief, effect: PooledEffect) -> str:
    """Describes an effect with the two seats that are furthest apart on it."""
    low, *_, high = sorted(effect.votes, key=effect.votes.__getitem__)
    ends = "; ".join(
        brief.say(
            "{persona} gives it {percent}",
            persona=brief.name_of(seat),
            percent=f"{percent(effect.votes[seat])} [{seat_tag(seat)}]",
        )
        for seat in (low, high)
    )
    return f"{effect.description.rstrip('.')} ({effect.hypothesis_id}). {ends}"
