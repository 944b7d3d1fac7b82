"""The step of a challenge, in which the adversary attacks a single action."""

from autodecision.activities.runtime import StepContext, implements
from autodecision.analysis.brief.dossier import Dossier
from autodecision.analysis.challenge import challenge_result, described_failures
from autodecision.analysis.text.tokens import reply_tokens
from autodecision.prompts.compose import compose
from autodecision.reports.challenge import challenge_lines, challenge_outline
from autodecision.reports.markdown import to_markdown
from autodecision.schemas.brief import Circumstances
from autodecision.schemas.challenge import (
    CHALLENGE,
    CHALLENGE_PAGE,
    CHALLENGE_RESULT,
    ChallengeReply,
)
from autodecision.schemas.loop.picture import Picture
from autodecision.schemas.runs import Outcome
from autodecision.store.case import load_case
from autodecision.store.runs import seal


@implements(CHALLENGE)
async def challenge(step: StepContext, circumstances: Circumstances) -> Outcome:
    case, model = await load_case(step.folder), step.config.casting.role("adversary")
    reply = await step.models.ask(
        model,
        compose("challenge/adversary", case=case, model=model),
        ChallengeReply,
        choices={"source": case.citable_by(model)},
        max_tokens=reply_tokens(model, 8000),
        flaw_in=lambda reply: None if any(described_failures(reply)) else "it describes no failure",
    )
    dossier = Dossier(
        config=step.config,
        case=case,
        picture=Picture([]),
        decision_model=None,
        circumstances=circumstances,
        quick_run=None,
        written=step.config.created,
    )
    result = challenge_result(dossier, reply)
    await step.folder.save(CHALLENGE_RESULT, result)
    await step.folder.write(CHALLENGE_PAGE, to_markdown(challenge_outline(result)))
    await seal(step.folder, [CHALLENGE_PAGE])
    return Outcome(document=CHALLENGE_PAGE, summary=challenge_lines(result))
