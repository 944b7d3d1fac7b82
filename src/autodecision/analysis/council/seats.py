"""Turns one seat's reply into its analysis, using the slate's ids wherever they apply."""

from typing import Literal

from autodecision.analysis.council.rankings import ballot
from autodecision.analysis.council.vocabulary import Vocabulary, as_id
from autodecision.schemas.loop.effects import Proposal, Renaming, SeatAnalysis, SeatEffect
from autodecision.schemas.loop.hypotheses import Assumption, Slate
from autodecision.schemas.loop.replies import (
    NEW,
    NEW_ASSUMPTIONS,
    Consequence,
    ForeseenEffect,
    SeatReply,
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
        return self._enter("assumption", self.assumptions, persona, coined, text)

    def effect(
        self, persona: str, hypothesis: str, coined: str, text: str, direction: str
    ) -> str | None:
        return self._enter("effect", self.effects[hypothesis], persona, coined, text, direction)

    def _enter(
        self,
        kind: Literal["effect", "assumption"],
        vocabulary: Vocabulary,
        persona: str,
        coined: str,
        text: str,
        direction: str = "",
    ) -> str | None:
        size = len(vocabulary.texts)
        known = vocabulary.enter(coined, text, direction)
        if coined and known and known != coined and len(vocabulary.texts) == size:
            self.renamings.append(Renaming(kind=kind, persona=persona, coined=coined, known=known))
        return known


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
    return SeatAnalysis(
        persona=persona,
        model=model,
        effects=effects,
        ranking=ballot(reply.ranking, slate.by_id),
        reasoning=reply.reasoning,
        answer=reply.answer,
        new_assumptions=[
            Assumption(assumption_id=known, text=text)
            for known, text in reader.lexicon.assumptions.texts.items()
            if known not in listed
        ],
        proposals=proposals,
        renamings=reader.lexicon.renamings,
        dropped=reader.dropped + len(reply.proposals) - len(proposals),
    )


class _Reader:
    def __init__(self, reply: SeatReply, slate: Slate, persona: str) -> None:
        self.lexicon = Lexicon(slate)
        self.dropped = max(0, len(reply.new_assumptions) - len(NEW_ASSUMPTIONS))
        self._hypotheses = slate.by_id
        self._persona = persona
        self._listed = {
            e.effect_id: e.description for h in slate.hypotheses for e in h.expected_effects
        }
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
        effect = self._effect(foreseen, foreseen, hypothesis.assumptions)
        if effect is None:
            return None
        children = (
            self._effect(each, foreseen, effect.assumptions) for each in foreseen.second_order
        )
        return effect.model_copy(update={"children": [child for child in children if child]})

    def _effect(
        self, written: Consequence, head: ForeseenEffect, inherited: list[str]
    ) -> SeatEffect | None:
        """Reads an effect. If it cites no assumption, it takes those of its cause."""
        coined = written.known_effect
        if coined not in self._listed:
            coined = as_id(written.new_id if coined == NEW else coined)
        # An effect that is listed under another hypothesis brings its text from there.
        text = written.description or self._listed.get(coined, "")
        effect_id = self.lexicon.effect(
            self._persona, head.hypothesis, coined, text, written.direction
        )
        if effect_id is None:
            self.dropped += 1
            return None
        cited = [self._citable[each] for each in written.assumptions if each in self._citable]
        self.dropped += len(written.assumptions) - len(cited)
        return SeatEffect(
            effect_id=effect_id,
            description=self.lexicon.effects[head.hypothesis].texts[effect_id],
            order=1 if written is head else 2,
            probability=written.probability / 100,
            timeframe=written.timeframe,
            direction=written.direction,
            size=written.size,
            assumptions=list(dict.fromkeys(cited)) or inherited,
            in_field=head.in_my_field,
        )
