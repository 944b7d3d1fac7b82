"""Any replies that fit their schemas give a well-formed brief, and a prompt that fits."""

import random
from dataclasses import replace

import pytest

from autodecision.activities.loop.brief import writer_prompt
from autodecision.analysis.brief.assembly import draft_brief, with_prose
from autodecision.analysis.brief.recommendation import candidates
from autodecision.analysis.council.hypotheses import first_slate, next_slate
from autodecision.analysis.council.judge import judge
from autodecision.analysis.council.pooling import pool
from autodecision.analysis.council.scrutiny import (
    anonymous_letters,
    attack,
    critique,
    peer_review,
    sensitivity,
)
from autodecision.analysis.council.seats import seat_analysis
from autodecision.analysis.text.tokens import count_tokens
from autodecision.calls.wire_schema import wire_schema
from autodecision.reports.brief.document import markdown_files
from autodecision.schemas.brief.writer import WriterReply
from autodecision.schemas.loop import replies
from autodecision.schemas.loop.picture import Iteration, Picture
from tests.support.brief_rules import assert_well_formed
from tests.support.briefs import MODEL, sample_dossier
from tests.support.random_replies import random_value


def asker(seed, awkward):
    rng = random.Random(seed)

    def ask(schema, **choices):
        return schema(**random_value(wire_schema(schema, choices, tight=False), rng, awkward))

    return ask


def random_iteration(ask, slate, council):
    known = [e.effect_id for h in slate.hypotheses for e in h.expected_effects]
    offered = {
        "hypothesis": list(slate.by_id),
        "effect": [*known, replies.NEW],
        "assumption": [*(a.assumption_id for a in slate.assumptions), *replies.NEW_ASSUMPTIONS],
    }
    analyses = [
        seat_analysis(ask(replies.SeatReply, **offered), slate, seat, MODEL.id) for seat in council
    ]
    pooled, letters = pool(slate, analyses, council), anonymous_letters(council, 0, slate.iteration)
    offered |= {"effect": [each.key for each in pooled.effects], "letter": list(letters)}
    offered |= {"source": ["D1"], "input": []}
    reviewed = ask(replies.CritiqueReply, **offered)
    return analyses, Iteration(
        slate,
        pooled,
        peer_review(reviewed, letters),
        critique(reviewed, pooled, ["D1"]),
        attack(ask(replies.AdversaryReply, **offered), pooled.standing),
        sensitivity(ask(replies.SensitivityReply, **offered), pooled),
    )


def random_dossier(ask):
    dossier, iterations = sample_dossier(numbers=False), []
    council = [persona.id for persona in dossier.case.personas]
    slate = first_slate(ask(replies.HypothesesReply, source=["D1"], option=["NEW"]), [], ["D1"])
    for _ in range(2):
        analyses, now = random_iteration(ask, slate, council)
        score = judge(Picture([*iterations, now]), dossier.config.thresholds)
        iterations.append(replace(now, score=score))
        slate = next_slate(slate, now.pool, "")
    return replace(dossier, picture=Picture(iterations, analyses))


@pytest.mark.parametrize("seed", range(12))
def test_random_replies_give_a_well_formed_brief(seed):
    ask = asker(seed, awkward=(0.1, 0.5, 1)[seed % 3])
    dossier = random_dossier(ask)
    briefs = [draft := draft_brief(dossier)]
    if allowed := candidates(draft):
        _, assumptions = writer_prompt(dossier, MODEL)
        reply = ask(WriterReply, hypothesis=allowed, assumption=assumptions)
        briefs.append(with_prose(draft, dossier, reply))
    for brief in briefs:
        assert_well_formed(markdown_files(brief)["DECISION-BRIEF.md"])
        assert brief.recommended is None or brief.recommended.attacked
        assert 3 <= len(brief.forecasts) <= 7


def test_the_writers_prompt_shrinks_to_fit_its_model():
    dossier = sample_dossier()

    def task(**facts):
        return writer_prompt(dossier, MODEL.model_copy(update=facts))[0].task

    roomy, tight, small = task(), task(context_tokens=3000), task(small=True, context_tokens=8192)
    assert "H3 is best below and H1 above" in roomy and "You may recommend: H1, H2, H3." in roomy
    assert count_tokens(roomy) > count_tokens(tight) > count_tokens(small)
    assert count_tokens(tight) < 2100
