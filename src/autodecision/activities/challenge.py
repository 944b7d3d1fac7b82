"""The step of a challenge, in which the adversary attacks a single action."""

from autodecision.activities.runtime import StepContext, implements
from autodecision.activities.writing import Draft, ask_writer, check_sentences
from autodecision.analysis.brief.wording import Wording
from autodecision.analysis.challenge import challenge_dossier, challenge_result, described_failures
from autodecision.analysis.text.tokens import reply_tokens
from autodecision.prompts.compose import compose
from autodecision.reports.challenge import challenge_lines, challenge_outline
from autodecision.reports.markdown import to_markdown
from autodecision.schemas.brief import Circumstances
from autodecision.schemas.case import Case
from autodecision.schemas.challenge import (
    CHALLENGE,
    CHALLENGE_PAGE,
    CHALLENGE_RESULT,
    ChallengeReply,
    ChallengeResult,
)
from autodecision.schemas.runs import Outcome, RunConfig
from autodecision.store.case import load_case
from autodecision.store.runs import seal


@implements(CHALLENGE)
async def challenge(step: StepContext, circumstances: Circumstances) -> Outcome:
    case, model = await load_case(step.folder), step.config.casting.role("adversary")
    prompt = compose("challenge/adversary", case=case, model=model)
    reply, case = await ask_writer(
        step,
        model,
        case,
        prompt,
        ChallengeReply,
        wording=Wording.of,
        choices={"source": case.citable_by(model)},
        max_tokens=reply_tokens(model, 8000),
        flaw_in=lambda reply: None if any(described_failures(reply)) else "it describes no failure",
    )
    draft = unchecked_challenge(step.config, case, circumstances, reply)
    result = draft.write(await check_sentences(step, draft, prompt))
    await step.folder.save(CHALLENGE_RESULT, result)
    await step.folder.write(CHALLENGE_PAGE, to_markdown(challenge_outline(result)))
    await seal(step.folder, [CHALLENGE_PAGE])
    return Outcome(document=CHALLENGE_PAGE, summary=challenge_lines(result))


def unchecked_challenge(
    config: RunConfig, case: Case, circumstances: Circumstances, reply: ChallengeReply
) -> Draft[ChallengeResult]:
    dossier, model = (
        challenge_dossier(config, case, circumstances),
        config.casting.role("adversary"),
    )
    return Draft(model, dossier.wording, lambda w: challenge_result(dossier.worded_by(w), reply))
