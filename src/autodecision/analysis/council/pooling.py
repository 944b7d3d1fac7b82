"""Pools the seats' analyses: one vote per persona, the median, and the whole range."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import median, mode

from autodecision.analysis.council.rankings import standings
from autodecision.analysis.council.tallies import Tallies, Tally
from autodecision.analysis.council.vocabulary import Vocabulary
from autodecision.schemas.loop.effects import (
    Certainty,
    Pool,
    PooledEffect,
    Proposal,
    SeatAnalysis,
    Tier,
)
from autodecision.schemas.loop.hypotheses import Assumption, Slate
from autodecision.schemas.loop.scrutiny import Critique

_NEARLY_SURE = 0.75
"""The reviewer alone cannot make a fact of what the seats doubt."""


def pool(
    slate: Slate,
    analyses: Sequence[SeatAnalysis],
    council: Sequence[str],
    before: Pool | None = None,
    critique: Critique | None = None,
) -> Pool:
    """Pools one iteration's analyses.

    `council` is every persona that was asked, whether or not it answered. `before` is the last
    iteration's pool. `critique` names the effects that are the same or certain.
    """
    count = Tallies(slate, analyses, before)
    for group in critique.same_effects if critique else ():
        count.join(group)
    certainties = [*(before.certainties if before else ()), *_certainties(count, critique)]
    for each in certainties:
        if (tally := count.tallies.get(each.key)) and tally.description == each.description:
            count.remove_certain(each.key)
    seats, lexicon = [each.persona for each in analyses], count.lexicon
    listed = {each.assumption_id: each for each in slate.assumptions}
    direct = {key: _median(tally) for key, tally in count.tallies.items() if tally.order == 1}
    effects = [_effect(t, count, direct, len(council) // 2 + 1) for t in count.tallies.values()]
    return Pool(
        iteration=slate.iteration,
        seats=seats,
        lost_seats=[each for each in council if each not in seats],
        effects=sorted(effects, key=lambda effect: -effect.weight),
        assumptions=[
            listed.get(known) or Assumption(assumption_id=known, text=text)
            for known, text in lexicon.assumptions.texts.items()
        ],
        standings=standings({each.persona: each.ranking for each in analyses}, list(slate.by_id)),
        spoiled_rankings=[each.persona for each in analyses if each.ranking.spoiled],
        proposals=_proposals(analyses, slate),
        renamings=[*(each for seat in analyses for each in seat.renamings), *lexicon.renamings],
        certainties=list({each.key: each for each in certainties}.values()),
        dropped=sum(each.dropped for each in analyses),
    )


def has_quorum(answered: int, seats: int) -> bool:
    return answered * 2 > seats


def pooled_chance(votes: Iterable[float]) -> float:
    """Returns the council's chance of a statement, from one vote for each seat."""
    return round(median(votes), 9)


def _certainties(count: Tallies, critique: Critique | None) -> list[Certainty]:
    return [
        Certainty(
            hypothesis_id=tally.hypothesis_id,
            effect_id=tally.effect_id,
            description=tally.description,
            source=source,
        )
        for key, source in (critique.certain_effects if critique else {}).items()
        if (tally := count.tallies.get(key)) and tally.order == 1 and _median(tally) >= _NEARLY_SURE
    ]


def _median(tally: Tally) -> float:
    return pooled_chance(vote.probability for vote in tally.votes.values())


def _effect(
    tally: Tally, count: Tallies, direct: Mapping[str, float], majority: int
) -> PooledEffect:
    """`direct` has the pooled chance of each first-order effect."""
    votes = {seat: vote.probability for seat, vote in tally.votes.items()}
    causes, given = dict[str, str](), dict[str, float]()
    for seat, vote in tally.votes.items() if tally.order == 2 else ():
        if vote.cause in direct and vote.cause and vote.given_cause is not None:
            # The council's chance of the cause, so that no consequence is likelier than it.
            votes[seat] = round(direct[vote.cause] * vote.given_cause, 9)
            causes[seat], given[seat] = vote.cause, vote.given_cause
    cause = mode(causes.values()) if causes else None
    children = [
        each.effect_id
        for each in (count.tallies.values() if tally.order == 1 else ())
        if any(vote.cause == tally.key for vote in each.votes.values()) and each.order == 2
    ]
    cited = tally.citations
    return PooledEffect(
        hypothesis_id=tally.hypothesis_id,
        effect_id=tally.effect_id,
        description=tally.description,
        order=tally.order,
        probability=pooled_chance(votes.values()),
        probability_range=(min(votes.values()), max(votes.values())),
        council_agreement=len(tally.named_by),
        votes=votes,
        timeframe=tally.timeframe,
        direction=tally.direction,
        size=tally.size,
        assumptions=list(cited),
        children=children,
        offered=tally.offered,
        tier=_tier(tally, majority),
        named_by=tally.named_by,
        since=tally.since,
        carried=tally.carried,
        cause=count.tallies[cause].effect_id if cause else None,
        given_cause={seat: chance for seat, chance in given.items() if causes[seat] == cause},
        main_assumptions=[each for each, seats in cited.items() if seats * 2 > len(votes)],
        other_wordings=tally.other_wordings,
    )


def _tier(tally: Tally, majority: int) -> Tier:
    if len(tally.named_by) >= majority:
        return "high-confidence"
    in_field = any(vote.in_field for vote in tally.votes.values())
    return "specialist" if len(tally.named_by) == 1 and in_field else "exploratory"


def _proposals(analyses: Sequence[SeatAnalysis], slate: Slate) -> list[Proposal]:
    """Returns the proposals that are no hypothesis yet, the best backed first."""
    titles = Vocabulary((each.hypothesis_id, each.title) for each in slate.hypotheses)
    merged: dict[str, Proposal] = {}
    for proposal in (each for analysis in analyses for each in analysis.proposals):
        name = titles.enter("", proposal.title)
        if name and name not in slate.by_id:
            first = merged.get(name, proposal)
            personas = list(dict.fromkeys(first.personas + proposal.personas))
            merged[name] = first.model_copy(update={"personas": personas})
    return sorted(merged.values(), key=lambda proposal: -len(proposal.personas))
