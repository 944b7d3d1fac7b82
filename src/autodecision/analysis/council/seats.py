"""Turns one seat's reply into its analysis, using the slate's ids wherever they apply."""

from collections.abc import Sequence
from typing import Literal

from autodecision.analysis.council.rankings import ballot
from autodecision.analysis.council.vocabulary import Vocabulary, as_id
from autodecision.schemas.loop.effects import Pool, Proposal, Renaming, SeatAnalysis, SeatEffect
from autodecision.schemas.loop.hypotheses import Assumption, KnownEffect, Slate
from autodecision.schemas.loop.replies import (
    NEW,
    NEW_ASSUMPTIONS,
    Consequence,
    ForeseenEffect,
    SeatReply,
    StatedEffect,
)


class Lexicon:
    """A slate's vocabularies, which grow as seats add to them, and the renamings found."""

    def __init__(self, slate: Slate) -> None:
        self.assumptions = Vocabulary((each.assumption_id, each.text) for each in slate.assumptions)
        self.effects = {
            hypothesis.hypothesis_id: Vocabulary(
                (each.effect_id, each.description) for each in hypothesis.expected_effects
            )
            for hypothesis in slate.hypotheses
        }
        self.renamings: list[Renaming] = []

    def assumption(self, persona: str, coined: str, text: str) -> str | None:
        return self._coin("assumption", self.assumptions, persona, coined, text)

    def effect(self, persona: str, hypothesis: str, coined: str, text: str) -> str | None:
        return self._coin("effect", self.effects[hypothesis], persona, coined, text)

    def _coin(
        self,
        kind: Literal["effect", "assumption"],
        vocabulary: Vocabulary,
        persona: str,
        coined: str,
        text: str,
    ) -> str | None:
        size = len(vocabulary.texts)
        known = vocabulary.coin(coined, text)
        if coined and known and known != coined and len(vocabulary.texts) == size:
            self.renamings.append(Renaming(kind=kind, persona=persona, coined=coined, known=known))
        return known


def statements(slate: Slate) -> list[str]:
    """Returns the keys of the effects that are put to a vote."""
    return [
        f"{hypothesis.hypothesis_id}.{each.effect_id}"
        for hypothesis in slate.hypotheses
        for each in hypothesis.expected_effects
        if each.to_vote
    ]


def shown_effects(slate: Slate, most: int, *, voting: bool) -> dict[str, list[KnownEffect]]:
    """Returns the effects that a seat is shown, by hypothesis. A voter sees every statement."""
    each_at_most = max(1, most // len(slate.hypotheses))
    shown = {}
    for name, hypothesis in slate.by_id.items():
        to_vote = [each for each in hypothesis.expected_effects if each.to_vote]
        listed = to_vote or [each for each in hypothesis.expected_effects if each.offered]
        shown[name] = to_vote if voting and to_vote else listed[:each_at_most]
    return shown


def own_votes(before: Pool, persona: str, keys: Sequence[str]) -> dict[str, float]:
    """Returns what a seat gave these statements last time: for a consequence, given its cause."""
    by_key = before.by_key
    chances = {k: e.given_cause if e.cause else e.votes for k in keys if (e := by_key.get(k))}
    return {key: votes[persona] for key, votes in chances.items() if persona in votes}


def seat_analysis(reply: SeatReply, slate: Slate, persona: str, model: str) -> SeatAnalysis:
    reader = _Reader(reply, slate, persona)
    effects: dict[str, list[SeatEffect]] = {}
    for foreseen in reply.effects:
        if effect := reader.chain(foreseen):
            effects.setdefault(foreseen.hypothesis, []).append(effect)
    proposals = [
        Proposal(title=each.title, description=each.description, personas=[persona])
        for each in reply.proposals
        if each.title
    ]
    listed = {each.assumption_id for each in slate.assumptions}
    ballot_keys = statements(slate)
    votes = {v.statement: v.probability / 100 for v in reversed(reply.votes)}
    votes = {key: votes[key] for key in ballot_keys if key in votes}
    unused = len(reply.proposals) - len(proposals) + len(reply.votes) - len(votes)
    return SeatAnalysis(
        persona=persona,
        model=model,
        effects=effects,
        ranking=ballot(reply.ranking, slate.by_id),
        reasoning=reply.reasoning,
        answer=reply.answer,
        votes=votes,
        doubted_assumptions=sorted(listed.intersection(reply.doubted_assumptions)),
        moved_by=reply.moved_by,
        new_assumptions=[
            Assumption(assumption_id=known, text=text)
            for known, text in reader.lexicon.assumptions.texts.items()
            if known not in listed
        ],
        proposals=proposals,
        renamings=reader.lexicon.renamings,
        dropped=reader.dropped + unused,
    )


class _Reader:
    def __init__(self, reply: SeatReply, slate: Slate, persona: str) -> None:
        self.lexicon = Lexicon(slate)
        self.dropped = max(0, len(reply.new_assumptions) - len(NEW_ASSUMPTIONS))
        self._hypotheses = slate.by_id
        self._persona = persona
        self._listed = {e.effect_id: e for h in slate.hypotheses for e in h.expected_effects}
        self._citable = {each.assumption_id: each.assumption_id for each in slate.assumptions}
        for slot, each in zip(NEW_ASSUMPTIONS, reply.new_assumptions, strict=False):
            if known := self.lexicon.assumption(persona, as_id(each.assumption_id), each.text):
                self._citable[slot] = known
            else:
                self.dropped += 1

    def chain(self, foreseen: ForeseenEffect) -> SeatEffect | None:
        """Reads a first-order effect with its second-order ones."""
        hypothesis = self._hypotheses.get(foreseen.hypothesis)
        if hypothesis is None:
            self.dropped += 1
            return None
        # If all that it cites is unknown, it falls back on the hypothesis's own assumptions.
        meant = hypothesis.assumptions if foreseen.assumptions else []
        effect = self._effect(foreseen, foreseen, meant, None)
        if effect is None:
            return None
        children = (
            self._effect(each, foreseen, effect.assumptions, _given(each, foreseen))
            for each in foreseen.second_order
        )
        return effect.model_copy(update={"children": [child for child in children if child]})

    def _effect(
        self, written: StatedEffect, head: ForeseenEffect, inherited: list[str], given: float | None
    ) -> SeatEffect | None:
        """Reads an effect. If it cites no assumption, it takes the inherited ones."""
        own = {e.effect_id: e for e in self._hypotheses[head.hypothesis].expected_effects}
        # An effect that is listed under another hypothesis brings its text from there.
        picked = own.get(written.known_effect) or self._listed.get(written.known_effect)
        coined = as_id(written.new_id if written.known_effect == NEW else written.known_effect)
        effect_id = self.lexicon.effect(
            self._persona,
            head.hypothesis,
            picked.effect_id if picked else coined,
            (picked or written).description,
        )
        if effect_id is None:
            self.dropped += 1
            return None
        listed = own.get(effect_id) or picked
        cited = [self._citable[each] for each in written.assumptions if each in self._citable]
        self.dropped += len(written.assumptions) - len(cited)
        return SeatEffect(
            effect_id=effect_id,
            description=self.lexicon.effects[head.hypothesis].texts[effect_id],
            order=1 if given is None else 2,
            probability=round(head.probability / 100 * (1 if given is None else given), 9),
            given_cause=given,
            timeframe=(listed and listed.timeframe) or written.timeframe,
            direction=written.direction,
            size=written.size,
            assumptions=list(dict.fromkeys(cited)) or inherited,
            in_field=head.in_my_field,
        )


def _given(consequence: Consequence, cause: ForeseenEffect) -> float:
    if consequence.probability_given_cause is not None:
        return consequence.probability_given_cause / 100
    return min(1.0, (consequence.probability or 0) / max(cause.probability, 1))
