"""Critique: one reviewer ranks the analyses without knowing whose they are."""

from autodecision.activities.look_ups.session import LookUps
from autodecision.activities.runtime import StepContext, implements
from autodecision.analysis.council.model_view import model_view
from autodecision.analysis.council.scrutiny import anonymous_letters, critique, peer_review
from autodecision.analysis.text.tokens import reply_tokens
from autodecision.prompts.compose import compose
from autodecision.schemas.loop.effects import EFFECTS
from autodecision.schemas.loop.hypotheses import HYPOTHESES
from autodecision.schemas.loop.replies import CritiqueReply
from autodecision.schemas.loop.scrutiny import CRITIQUE, PEER_REVIEW
from autodecision.schemas.loop.steps import REVIEW
from autodecision.schemas.model_results import MODEL_RESULT
from autodecision.schemas.steps import Nothing
from autodecision.store.case import load_case
from autodecision.store.picture import load_analyses


@implements(REVIEW)
async def review(step: StepContext, _: Nothing) -> Nothing:
    folder, at, model = step.folder, step.iteration, step.config.casting.role("reviewer")
    case, pool = await load_case(folder), await folder.load(EFFECTS.at(iteration=at))
    slate = await folder.load(HYPOTHESES.at(iteration=at))
    analyses = {each.persona: each for each in await load_analyses(folder, pool)}
    letters, listed = (
        anonymous_letters(pool.seats, step.config.seed, at),
        model.profile.listed_items,
    )
    effects = pool.effects[: listed if model.profile.reads_detail else listed // 2]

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
            numbers=model_view(await folder.find(MODEL_RESULT), model, with_definition=True),
            letters=letters,
            analyses={letter: analyses[persona] for letter, persona in letters.items()},
            personas={each.id: each for each in case.personas},
            effects=effects,
            unsigned=unsigned,
        ),
        CritiqueReply,
        choices={
            "letter": list(letters),
            "effect": [effect.key for effect in effects],
            "source": case.citable_by(model),
        },
        max_tokens=reply_tokens(model, 8000),
        look_ups=look_ups,
    )
    verified = [fact.tag for fact in (await look_ups.keep_cited(reply)).facts if fact.verified]
    await folder.save(PEER_REVIEW.at(iteration=at), peer_review(reply, letters))
    await folder.save(CRITIQUE.at(iteration=at), critique(reply, pool, verified))
    return Nothing()
