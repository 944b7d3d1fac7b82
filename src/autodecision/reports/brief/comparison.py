"""The full loop beside a quick run of the same question."""

from rapidfuzz import fuzz, process, utils

from autodecision.analysis.brief.assembly import digest
from autodecision.analysis.brief.tags import MEASURED, QUICK_RUN, under
from autodecision.reports.brief import phrases
from autodecision.reports.outline import Block, Grid, Phrase, Prose, labelled, tagged
from autodecision.schemas.brief import Brief, RunDigest

_SAME_EFFECT = 75


def comparison(brief: Brief, quick: RunDigest) -> list[Block]:
    measures = ["Recommendation", "Confidence", "Hypotheses", "First-order effects"]
    measures += ["Second-order effects", "Assumptions", "Adversarial scenarios", "Time", "Cost"]
    before, after = _column(quick, QUICK_RUN), _column(digest(brief), MEASURED)
    after[0] = tagged(brief.recommendation.action)
    new = [
        f"{effect.hypothesis_id}: {phrases.claim(brief, effect)}."
        for effect in brief.top_effects
        if not process.extractOne(
            effect.description,
            quick.effects,
            scorer=fuzz.token_set_ratio,
            processor=utils.default_process,
            score_cutoff=_SAME_EFFECT,
        )
    ]
    named = f"{quick.run} [{QUICK_RUN}]"
    lead = brief.say("The run {name} put the same question to one analyst.", name=named)
    return [
        Prose(tagged(lead)),
        Grid(
            ["Measure", "Quick Mode", "Full Loop"], list(zip(measures, before, after, strict=True))
        ),
        Prose(labelled("Main effects with no like wording in the quick run")),
        phrases.bullets_or(new, brief.say("None.")),
    ]


def _column(run: RunDigest, tag: str) -> list[Phrase]:
    counts = (
        run.hypotheses,
        run.first_order_effects,
        run.second_order_effects,
        run.assumptions,
        run.scenarios,
    )
    texts = [run.action, run.confidence, *counts, phrases.duration(run.seconds), run.spent]
    return [tagged(under(tag, str(text))) for text in texts]
