"""Briefs for tests. Every word and probability here is scripted: no model wrote any of it.

The company is fictional. Pooling, the judge, the decision model and assembly are the real ones.

    sample_brief()                 # a converged full run with a decision model
    sample_brief(mode="quick")     # or "medium"; other arguments as for `sample_dossier`
    hostile_brief()                # the same run with `HOSTILE` in every text
"""

import hashlib
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache

from autodecision.analysis.brief.assembly import draft_brief, with_prose
from autodecision.analysis.brief.dossier import Dossier
from autodecision.analysis.council.judge import judge
from autodecision.analysis.council.pooling import pool
from autodecision.analysis.decision_model.evaluation import evaluate
from autodecision.schemas.brief import Circumstances
from autodecision.schemas.brief.writer import WriterReply
from autodecision.schemas.case import Case
from autodecision.schemas.decision_model import DecisionModel
from autodecision.schemas.evidence import Fact, Origin, Source
from autodecision.schemas.loop.effects import SeatAnalysis, SeatEffect, SeatRanking
from autodecision.schemas.loop.ending import Ending
from autodecision.schemas.loop.hypotheses import Slate
from autodecision.schemas.loop.picture import Iteration, Picture
from autodecision.schemas.loop.scrutiny import Adversary, Critique, PeerReview, Sensitivity
from autodecision.schemas.model_results import ModelResult
from autodecision.schemas.models import Model, Spend
from autodecision.schemas.personas import Persona
from autodecision.schemas.runs import ModelAssignment, Policy, RunConfig
from tests.support import brief_script as script

HOSTILE = (
    "<img src=x onerror=alert(1)> </script> a | b\n## c --> #let x = `y` *z* {{ w }}"
    " [l](javascript:alert(1)) $42M [G99] snake_case_id ¿Qué? 価格 📈"
)
STARTED = datetime(2026, 3, 2, 9, 0, tzinfo=UTC)
MODEL = Model(provider="openai", name="scripted-sample")

_TEXTS = {"title", "description", "text", "early_sign", "boundary", "strength", "flaw", "claim"}
_TEXTS |= {"reasoning", "answer", "key_disagreement", "flaws", "blind_spots", "quotation"}
_TEXTS |= {"question", "about", "pursues", "action", "deepest_disagreement", "dominant_risk"}
_TEXTS |= {"monitor", "pre_mortem", "review_trigger", "confidence_reasoning", "when"}
_TEXTS |= {"decision_point", "kill_criteria", "departure", "H1", "H2", "H3"}


def sample_brief(**changes):
    dossier = sample_dossier(**changes)
    return with_prose(draft_brief(dossier), dossier, sample_reply())


def hostile_brief():
    """Each text starts as a spreadsheet formula would, and ends with `HOSTILE`."""
    dossier = sample_dossier()
    iterations = [
        Iteration(**{name: part and _spoiled(part) for name, part in vars(each).items()})
        for each in dossier.picture.iterations
    ]
    result = dossier.decision_model
    model = _spoiled(result.model).model_copy(update={"options": result.model.options})
    evaluation = result.evaluation.model_copy(update={"labels": model.labels})
    dossier = replace(
        dossier,
        # Ids in a person's question and in a source's title rightly stay as they are.
        case=_spoiled(dossier.case, HOSTILE.replace("snake_case_id", "")),
        picture=Picture(iterations, [_spoiled(each) for each in dossier.picture.analyses]),
        decision_model=result.model_copy(update={"model": model, "evaluation": evaluation}),
    )
    return with_prose(draft_brief(dossier), dossier, _spoiled(sample_reply()))


def sample_reply(**fields):
    return WriterReply(**script.WRITER | fields)


def sample_dossier(*, mode="full", name="sample", ending=None, lost=(), numbers=True):
    """`lost` names seats that give no answer. Without `numbers` there is no decision model."""
    personas = [Persona(id=id, name=name, pursues=aim) for id, name, aim in script.PERSONAS]
    config = RunConfig(
        name=name,
        protocol="quick" if mode == "quick" else "run",
        question=script.QUESTION,
        created=STARTED,
        seed=1,
        fingerprint="",
        version="",
        prompts_hash="",
        casting=ModelAssignment(models=[MODEL]),
        policy=Policy(limit=Spend(usd=5)),
        search="searxng",
        personas=personas,
    )
    ending = Ending(reason=ending or ("converged" if mode == "full" else "single-pass"), planned=2)
    return Dossier(
        config=config,
        case=Case(question=script.QUESTION, language="English", facts=_facts(), personas=personas),
        picture=_quick_picture() if mode == "quick" else _picture(config, mode, lost),
        decision_model=_decision_model() if numbers and mode != "quick" else None,
        circumstances=Circumstances(mode=mode, ending=ending, spent=Spend(usd=0.84)),
        quick_run=None,
        written=STARTED + timedelta(seconds=200),
    )


def sample_sources():
    return [
        Source(
            text=text,
            origin=Origin(
                retrieved=STARTED, sha256=hashlib.sha256(text.encode()).hexdigest(), **origin
            ),
        )
        for origin, text in script.SOURCES
    ]


def _facts():
    origins = [each.origin for each in sample_sources()]
    return [
        Fact(tag=tag, claim=claim, quotation=quotation, origin=origins[source], flaw=flaw)
        for tag, source, claim, quotation, flaw in script.FACTS
    ]


def _picture(config, mode, lost):
    council, iterations = [each.id for each in config.personas], []
    for number in (1, 2) if mode == "full" else (1,):
        slate = Slate(iteration=number, **script.SLATE)
        analyses = [
            _analysis(n, seat, number) for n, seat in enumerate(council) if seat not in lost
        ]
        scrutiny = {
            "review": PeerReview(**script.REVIEW),
            "critique": Critique(**script.CRITIQUE),
            "adversary": Adversary(**script.ADVERSARY),
            "sensitivity": Sensitivity(**script.SENSITIVITY),
        }
        before = Picture(iterations).pool
        now = Iteration(
            slate, pool(slate, analyses, council, before), **scrutiny if number == 1 else {}
        )
        score = judge(Picture([*iterations, now]), config.thresholds, single_pass=mode == "medium")
        iterations.append(replace(now, score=score))
    return Picture(iterations, analyses)


def _quick_picture():
    slate, analyses = Slate(**script.SLATE), [_analysis(0, "analyst", 1)]
    return Picture([Iteration(slate, pool(slate, analyses, ["analyst"]))], analyses)


def _analysis(position, seat, iteration):
    effects = {}
    for hypothesis, order, id, text, direction, size, timeframe, beneath, votes in script.EFFECTS:
        if votes[position] is None:
            continue
        effect = SeatEffect(
            effect_id=id,
            description=text,
            order=order,
            probability=(votes[position] - (5 if iteration == 1 and position % 2 else 0)) / 100,
            timeframe=timeframe,
            direction=direction,
            size=size,
            assumptions=[beneath],
            in_field=position > 1,
        )
        chains = effects.setdefault(hypothesis, [])
        (chains if order == 1 else chains[-1].children).append(effect)
    ranking, reasoning = script.RANKINGS[position]
    ballot = SeatRanking(given=ranking.split(), spoiled=False)
    return SeatAnalysis(
        persona=seat, model=MODEL.id, effects=effects, ranking=ballot, reasoning=reasoning
    )


@cache
def _decision_model():
    model = DecisionModel(**script.DECISION_MODEL)
    estimates = {
        name: {seat: each.estimate for seat, *_ in script.PERSONAS}
        for name, each in model.inputs.items()
        if each.estimate
    }
    return ModelResult(
        status="evaluated", model=model, evaluation=evaluate(model), estimates=estimates
    )


def _spoiled(record, tail=HOSTILE):
    def spoil(value, key=""):
        if isinstance(value, dict):
            return {name: spoil(each, name) for name, each in value.items()}
        if isinstance(value, list):
            return [spoil(each, key) for each in value]
        return f"=SUM(A1) {value} {tail}" if isinstance(value, str) and key in _TEXTS else value

    return type(record).model_validate(spoil(record.model_dump()))
