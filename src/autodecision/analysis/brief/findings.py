"""The phases' findings as a brief holds them: the same values, with text fit for readers."""

from collections.abc import Sequence
from typing import TypeVar

from autodecision.analysis.brief.dossier import Dossier
from autodecision.analysis.brief.limits import ruled_out
from autodecision.analysis.brief.tags import MEASURED, under
from autodecision.analysis.brief.wording import Wording, spelled_out
from autodecision.analysis.council.judge import insights
from autodecision.analysis.council.scrutiny import KeyAssumption, key_assumptions
from autodecision.schemas.base import Record
from autodecision.schemas.brief import CouncilSeat, RankedAssumption, WeighedHypothesis
from autodecision.schemas.loop.effects import PooledEffect, Proposal
from autodecision.schemas.loop.judge import Insight
from autodecision.schemas.loop.scrutiny import Adversary, Critique, PeerReview

_INSIGHTS_OF_A_KIND = 6
_SCENARIO_KINDS = ("worst_cases", "black_swans", "irrational_actors")

_PartT = TypeVar("_PartT", bound=Record)


def hypotheses(dossier: Dossier) -> list[WeighedHypothesis]:
    picture, word = dossier.picture, dossier.wording
    standings = {s.hypothesis_id: s for s in picture.pool.standings} if picture.pool else {}
    return [
        WeighedHypothesis(
            **dict(each)
            | {
                "title": word(each.title) or f"Option {each.hypothesis_id}",
                "description": word(each.description),
                "expected_effects": [],
            },
            standing=standings.get(each.hypothesis_id),
            attacked=each.hypothesis_id in picture.adversary.attacked,
            certainties=[
                word(f"{fact.description.rstrip('.')} [{fact.source}]")
                for fact in (picture.pool.certainties if picture.pool else ())
                if fact.hypothesis_id == each.hypothesis_id
            ],
        )
        for each in picture.slate.hypotheses
    ]


def unexamined(dossier: Dossier) -> list[Proposal]:
    proposals = dossier.picture.unexamined
    return [_worded(each, dossier.wording, "title", "description") for each in proposals]


def effects(dossier: Dossier) -> list[PooledEffect]:
    pool, worded = dossier.picture.pool, []
    for effect in pool.effects if pool else []:
        text = dossier.wording(effect.description) or dossier.wording(effect.effect_id)
        same = text == effect.description
        worded.append(effect if same else effect.model_copy(update={"description": text}))
    return worded


def assumptions(dossier: Dossier) -> list[RankedAssumption]:
    word, keys = dossier.wording, key_assumptions(dossier.picture)
    worded = [word.assumption(key.assumption.text, _support(key)) for key in keys]
    return [
        RankedAssumption(
            assumption_id=key.assumption.assumption_id,
            text=text or word(key.assumption.assumption_id),
            sources=sources,
            sensitivity=key.test.sensitivity if key.test else None,
            fragility=key.test.fragility if key.test else None,
            boundary=word(key.test.boundary) if key.test else "",
            effects=list(key.effects),
            track_record=dossier.track_records.get(key.assumption.assumption_id),
        )
        for key, (text, sources) in zip(keys, worded, strict=True)
    ]


def _support(key: KeyAssumption) -> list[str]:
    """The tester's finding replaces the sources that the planner claimed for its own assumption."""
    checked = key.test.supported_by if key.test else None
    return list(dict.fromkeys(key.assumption.sources if checked is None else checked))


def main_insights(dossier: Dossier, worded: Sequence[PooledEffect]) -> list[Insight]:
    """The weightiest of each kind, those about the leader first."""
    pool = dossier.picture.pool
    if pool is None or dossier.circumstances.mode == "quick":
        return []
    by_key = {effect.key: effect for effect in worded}
    leaders = pool.leaders_without(ruled_out(dossier.decision_model))
    found = sorted(
        insights(dossier.picture, dossier.config.thresholds),
        key=lambda each: (each.effect.hypothesis_id not in leaders, -each.effect.weight),
    )
    return [
        each.model_copy(
            update={"effect": by_key[each.effect.key], "boundary": dossier.wording(each.boundary)}
        )
        for kind in ("stable", "fragile")
        for each in [each for each in found if each.kind == kind][:_INSIGHTS_OF_A_KIND]
    ]


def adversary(dossier: Dossier) -> Adversary:
    attack, fields = dossier.picture.adversary, ("title", "description", "early_sign")
    worded = {
        kind: [_worded(each, dossier.wording, *fields) for each in getattr(attack, kind)]
        for kind in _SCENARIO_KINDS
    }
    return attack.model_copy(update=worded)


def review(dossier: Dossier) -> PeerReview | None:
    if (found := dossier.picture.review) is None:
        return None
    worded = [_worded(each, dossier.wording, "strength", "flaw") for each in found.assessments]
    return found.model_copy(update={"assessments": worded})


def critique(dossier: Dossier) -> Critique | None:
    if (found := dossier.picture.critique) is None:
        return None
    word, picture = dossier.wording, dossier.picture
    reviewed = max(each.slate.iteration for each in picture.iterations if each.critique)
    disagreement = word(found.key_disagreement)
    if disagreement and reviewed < len(picture.pools):
        disagreement = f"{dossier.say(f'In iteration {reviewed}')}: {disagreement}"
    return found.model_copy(
        update={
            "flaws": list(filter(None, map(word, found.flaws))),
            "blind_spots": list(filter(None, map(word, found.blind_spots))),
            "key_disagreement": disagreement,
            "iteration": reviewed,
        }
    )


def seats(dossier: Dossier) -> list[CouncilSeat]:
    analyses = {each.persona: each for each in dossier.picture.analyses}
    personas = {each.id: each for each in dossier.case.personas}
    council = [] if dossier.circumstances.mode == "quick" else list(personas)
    word, say, seated = dossier.wording, dossier.say, []
    for seat in dict.fromkeys([*council, *analyses]):
        persona, analysis = personas.get(seat), analyses.get(seat)
        seated.append(
            CouncilSeat(
                id=seat,
                name=under(MEASURED, spelled_out(dossier.name_of(seat))),
                pursues=word(say(persona.pursues)) if persona else "",
                must_answer=word(say(persona.must_answer)) if persona else "",
                model=analysis.model if analysis else None,
                reasoning=word(analysis.reasoning) if analysis else "",
                answer=word(analysis.answer) if analysis else "",
                party=word(dossier.case.parties.get(seat, "")),
                moved_by=word(analysis.moved_by) if analysis else "",
            )
        )
    return seated


def _worded(part: _PartT, word: Wording, *fields: str) -> _PartT:
    return part.model_copy(update={field: word(getattr(part, field)) for field in fields})
