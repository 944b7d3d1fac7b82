"""Critique: one reviewer ranks the analyses without knowing whose they are."""

from autodecision.activities.look_ups.session import LookUps
from autodecision.activities.runtime import StepContext, implements
from autodecision.analysis.council.scrutiny import critique, deal_letters, peer_review
from autodecision.analysis.text.tokens import reply_tokens
from autodecision.prompts.compose import compose
from autodecision.schemas.loop.effects import EFFECTS
from autodecision.schemas.loop.hypotheses import HYPOTHESES
from autodecision.schemas.loop.replies import CritiqueReply
from autodecision.schemas.loop.scrutiny import CRITIQUE, PEER_REVIEW
from autodecision.schemas.loop.steps import REVIEW
from autodecision.schemas.steps import Nothing
from autodecision.store.case import load_case
from autodecision.store.picture import load_analyses


@implements(REVIEW)
async def review(step: StepContext, _: Nothing) -> Nothing:
    folder, at, model = step.folder, step.iteration, step.config.casting.role("reviewer")
    case, pool = await load_case(folder), await folder.load(EFFECTS.at(iteration=at))
    slate = await folder.load(HYPOTHESES.at(iteration=at))
    analyses = {each.persona: each for each in await load_analyses(folder, pool)}
    letters, listed = deal_letters(pool.seats, step.config.seed, at), model.profile.listed_items
    backed = [effect for effect in pool.effects if effect.council_agreement >= 2][: listed // 2]

    def unsigned(text: str) -> str:
        for persona in case.personas:
            text = text.replace(persona.name, "analyst")
        return text

    look_ups = await LookUps.open(step, model, case)
    reply = await step.models.ask(
        model,
        compose(
            "loop/critique",
            case=case,
            model=model,
            slate=slate,
            analyses={letter: analyses[persona] for letter, persona in letters.items()},
            chains=max(1, listed // (2 * len(letters) * len(slate.hypotheses))),
            backed=backed,
            unsigned=unsigned,
        ),
        CritiqueReply,
        choices={"letter": list(letters), "effect": [effect.key for effect in backed]},
        max_tokens=reply_tokens(model, 6000),
        look_ups=look_ups,
    )
    await look_ups.keep_cited(reply)
    await folder.save(PEER_REVIEW.at(iteration=at), peer_review(reply, letters))
    await folder.save(CRITIQUE.at(iteration=at), critique(reply, pool))
    return Nothing()
