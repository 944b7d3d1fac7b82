"""Hypothesize: the planner lays out the competing courses of action."""

from functools import partial

from autodecision.activities.look_ups.session import LookUps
from autodecision.activities.runtime import StepContext, implements
from autodecision.analysis.council.hypotheses import first_slate, option_labels
from autodecision.analysis.text.tokens import reply_tokens
from autodecision.prompts.compose import compose
from autodecision.schemas.loop.hypotheses import HYPOTHESES
from autodecision.schemas.loop.replies import NEW, HypothesesReply
from autodecision.schemas.loop.steps import HYPOTHESIZE
from autodecision.schemas.steps import Nothing
from autodecision.store.case import load_case


@implements(HYPOTHESIZE)
async def hypothesize(step: StepContext, _: Nothing) -> Nothing:
    case, model = await load_case(step.folder), step.config.casting.role("planner")
    options = option_labels(case.options)
    tags = case.citable_by(model)
    verified = [fact.tag for fact in case.facts if fact.verified]
    slate_of = partial(first_slate, options=case.options, tags=verified)

    fewest = 3 if model.profile.needs_tight_schema else 2  # A tight schema ranks exactly three.

    def too_few(reply: HypothesesReply) -> str | None:
        enough = len(slate_of(reply).hypotheses) >= fewest
        return None if enough else "its courses need titles, and must differ from each other"

    look_ups = await LookUps.open(step, model, case)
    reply = await step.models.ask(
        model,
        compose(
            "loop/hypothesize",
            case=case,
            model=model,
            options=options,
            template=step.config.template,
        ),
        HypothesesReply,
        choices={"source": tags, "option": [NEW, *options]},
        max_tokens=reply_tokens(model, 8000),
        flaw_in=too_few,
        look_ups=look_ups,
    )
    await look_ups.keep_cited(reply)
    await step.folder.save(HYPOTHESES.at(iteration=1), slate_of(reply))
    return Nothing()
