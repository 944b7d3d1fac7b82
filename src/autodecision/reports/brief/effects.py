"""The hypotheses, their effects, and the assumptions beneath both."""

from collections.abc import Sequence

from autodecision.analysis.brief.tags import percent
from autodecision.reports.brief import phrases
from autodecision.reports.brief.phrases import bullets_or, cell, sentences
from autodecision.reports.outline import Block, Bullets, Grid, Prose, Section, labelled, tagged
from autodecision.schemas.brief import Brief, RankedAssumption, WeighedHypothesis
from autodecision.schemas.loop.effects import PooledEffect, Tier

_TIERS: dict[Tier, str] = {
    "high-confidence": "High-Confidence Effects",
    "specialist": "Specialist Insights",
    "exploratory": "Exploratory Effects",
}
_ORIGINS = {True: "offered", False: "raised"}
_FEWEST_OF_A_TIER = 3
_ASSUMPTIONS_IN_A_CELL = 3
_ASSUMPTIONS_SHOWN = 15


def hypotheses_explored(brief: Brief) -> Section:
    texts = _assumption_texts(brief)
    rows = [
        [
            each.hypothesis_id,
            tagged(
                sentences(*dict.fromkeys([each.title, each.description]), _provenance(brief, each))
            ),
            brief.say(phrases.standing(brief, each)),
            cell(_first_few(each.assumptions, texts)),
        ]
        for each in brief.hypotheses
    ]
    blocks: list[Block] = [Grid(["#", "Hypothesis", "Status", "Key Assumptions"], rows)]
    if brief.unexamined:
        proposals = [
            sentences(
                each.title,
                each.description,
                brief.say("From: {personas}", personas=phrases.names(brief, each.personas)),
            )
            for each in brief.unexamined
        ]
        blocks += [Prose(labelled("Proposed and left unexamined")), bullets_or(proposals, "")]
    return Section("Hypotheses Explored", blocks)


def effects_map(brief: Brief) -> Section:
    if brief.circumstances.mode == "quick":
        groups = {
            f"{name}-Order Effects": [each for each in brief.effects if each.order == order]
            for order, name in ((1, "First"), (2, "Second"))
        }
        lead = "One analyst's probabilities, each on the condition that its hypothesis is chosen."
    else:
        shown = _on_the_map(brief)
        groups = {name: [e for e in shown if e.tier == tier] for tier, name in _TIERS.items()}
        lead = (
            "The weightiest effects, by agreement times probability. A probability is the median"
            " of the seats' votes, if its hypothesis is chosen. That of a consequence is multiplied"
            " by its cause's. A wide range is disagreement; a narrow one is no proof."
        )
    sections = [
        Section(name, [bullets_or([_effect(brief, each) for each in effects], brief.say("None."))])
        for name, effects in groups.items()
    ]
    blocks: list[Block] = [Prose(brief.say(lead))]
    if more := len(brief.effects) - sum(map(len, groups.values())):
        blocks.append(Prose(brief.say("Appendix B has {count} more.", count=more)))
    if certain := [
        f"{h.hypothesis_id}: {each}." for h in brief.hypotheses for each in h.certainties
    ]:
        blocks += [Prose(brief.say("These are facts, not forecasts:")), bullets_or(certain, "")]
    return Section("Effects Map", [*blocks, *sections])


def _on_the_map(brief: Brief) -> list[PooledEffect]:
    """Returns the weightiest effects, with some of each tier, so that "None" means none."""
    keys = {each.key for each in brief.top_effects}
    for tier in _TIERS:
        keys.update([each.key for each in brief.effects if each.tier == tier][:_FEWEST_OF_A_TIER])
    return [each for each in brief.effects if each.key in keys]


def complete_effects_map(brief: Brief) -> Section:
    shown = {each.key for each in _on_the_map(brief)}
    ranks = {each.assumption_id: str(rank) for rank, each in _listed_assumptions(brief).items()}
    rows = [
        [
            tagged(_with_route(brief, each)),
            str(each.order),
            each.hypothesis_id,
            tagged(f"{percent(each.probability)} [{phrases.tag_of(each)}]"),
            phrases.range_of(each) if phrases.has_range(each) else phrases.NOTHING,
            f"{phrases.agreement(brief, each)}, {brief.say(_ORIGINS[each.offered])}",
            tagged(_who(brief, each)),
            cell(_first_few(each.assumptions, ranks)),
        ]
        for each in brief.effects
        if each.key not in shown
    ]
    columns = ["Effect", "Order", "Hypotheses", "Probability", "Range", "Agreement"]
    lead = (
        "Offered: seats took it from a list. Raised: they named it themselves, each alone."
        " Assumptions go by their rank under Key Assumptions."
        if rows
        else "There is no effect beyond those in the Effects Map."
    )
    table = Grid([*columns, "Source Personas", "Key Assumptions"], rows)
    return Section("Appendix B: Complete Effects Map", [Prose(brief.say(lead)), table])


def _who(brief: Brief, effect: PooledEffect) -> str:
    personas = effect.named_by or list(effect.votes)
    everyone = len(personas) == len(brief.seats) > 1
    return brief.say("All") if everyone else phrases.names(brief, personas)


def _listed_assumptions(brief: Brief) -> dict[int, RankedAssumption]:
    relied_on = set(brief.recommendation.depends_on)
    return {
        rank: each
        for rank, each in enumerate(brief.assumptions, start=1)
        if rank <= _ASSUMPTIONS_SHOWN
        or each.sensitivity
        or each.track_record
        or each.assumption_id in relied_on
    }


def key_assumptions(brief: Brief) -> Section:
    shown = _listed_assumptions(brief)
    rows = [
        [
            str(rank),
            tagged(each.text),
            each.sensitivity or brief.say("Not tested"),
            str(len(each.effects)),
            each.fragility or brief.say("Not tested"),
        ]
        for rank, each in shown.items()
    ]
    columns = ["Rank", "Assumption", "Sensitivity", "Effects Impacted", "Fragility"]
    blocks: list[Block] = [Grid(columns, rows)]
    fared = "Assumption {rank} in earlier decisions: used {used}, held {held}, failed {failed}."
    blocks += [
        Prose(brief.say(fared, rank=rank, **dict(each.track_record)))
        for rank, each in shown.items()
        if each.track_record
    ]
    if more := len(brief.assumptions) - len(rows):
        blocks.append(
            Prose(brief.say(f"{more} more, on which fewer effects rest, are in brief.json."))
        )
    return Section("Key Assumptions", blocks)


def minority_view_winners(brief: Brief) -> list[Section]:
    chosen = brief.recommended
    if not chosen or len(chosen.proposed_by) != 1 or brief.circumstances.mode == "quick":
        return []
    story = brief.say(
        "{persona} alone proposed it. It joined iteration {number}, and became the recommendation.",
        persona=brief.name_of(chosen.proposed_by[0]),
        number=chosen.since,
    )
    text = sentences(phrases.option(brief, chosen.hypothesis_id), story)
    return [Section("Minority-View Winners", [Bullets([tagged(text)])])]


def _with_route(brief: Brief, effect: PooledEffect) -> str:
    route = phrases.route_of(brief, effect)
    return f"{effect.description.rstrip('.')}, {route}" if route else effect.description


def _effect(brief: Brief, effect: PooledEffect) -> str:
    say = brief.say
    kind = say(f"A {effect.size} {'gain' if effect.direction == 'good' else 'harm'}")
    text = (
        f"{effect.hypothesis_id}: {phrases.claim(brief, effect)}. {kind}, {say(effect.timeframe)}"
    )
    if brief.circumstances.mode == "quick":
        return f"{text}."
    if effect.order == 2:
        text += f", {say('second-order')}"
    origin = "offered and endorsed by {who}" if effect.offered else "raised unprompted by {who}"
    who = say("{count} seats", count=phrases.agreement(brief, effect))
    if effect.council_agreement == 1:
        who = phrases.names(brief, effect.named_by or list(effect.votes))
    text += f"; {say(origin, who=who)}"
    if effect.since > 1:
        text += f" {say(f'in iteration {effect.since}')}"
    if len(effect.votes) != effect.council_agreement:
        text += f"; {say('votes: {count}', count=len(effect.votes))}"
    return f"{text}."


def _provenance(brief: Brief, hypothesis: WeighedHypothesis) -> str:
    if hypothesis.proposed_by:
        proposers = phrases.names(brief, hypothesis.proposed_by)
        return f"{brief.say(f'New in iteration {hypothesis.since}, from')}: {proposers}"
    return brief.say("The person asked for it") if hypothesis.origin == "pinned" else ""


def _assumption_texts(brief: Brief) -> dict[str, str]:
    return {each.assumption_id: each.text.rstrip(".") for each in brief.assumptions}


def _first_few(ids: Sequence[str], texts: dict[str, str]) -> str:
    return "; ".join([texts[each] for each in ids if each in texts][:_ASSUMPTIONS_IN_A_CELL])
