"""Verifies a challenge, by assembling its result anew from the stored replies."""

from autodecision.activities.challenge import unchecked_challenge
from autodecision.activities.writing import stored_check
from autodecision.calls.stored import stored_reply
from autodecision.reports.challenge import challenge_outline
from autodecision.reports.markdown import to_markdown
from autodecision.schemas.brief import Circumstances
from autodecision.schemas.challenge import (
    CHALLENGE,
    CHALLENGE_PAGE,
    CHALLENGE_RESULT,
    ChallengeReply,
)
from autodecision.schemas.loop.ending import Ending
from autodecision.store.case import load_case
from autodecision.verification.audit import FROM_REPLIES, Audit


async def check_challenge(audit: Audit) -> None:
    folder, path = audit.folder, CHALLENGE_RESULT.path
    if (reply := await stored_reply(folder, CHALLENGE.name, ChallengeReply)) is None:
        audit.report(path, "has no stored reply behind it")
        return
    ending = Ending(reason="single-pass")
    circumstances = Circumstances(mode="quick", ending=ending, spent=audit.state.spent)
    draft = unchecked_challenge(audit.config, await load_case(folder), circumstances, reply)
    result = draft.write(await stored_check(folder, CHALLENGE.name, draft))
    audit.compare(path, await folder.load(CHALLENGE_RESULT), result, FROM_REPLIES)
    await audit.compare_text(CHALLENGE_PAGE, to_markdown(challenge_outline(result)), FROM_REPLIES)
    audit.checked.append("The challenge, assembled anew: its failures, assumptions and text")
