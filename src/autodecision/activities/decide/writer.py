"""The writer's call."""

from autodecision.activities.runtime import StepContext
from autodecision.analysis.brief.assembly import flaw_in_prose
from autodecision.analysis.brief.dossier import Dossier
from autodecision.analysis.brief.recommendation import candidates
from autodecision.analysis.brief.wording import ProseCheck
from autodecision.analysis.tokens import count_tokens
from autodecision.prompts.compose import Prompt, compose
from autodecision.reports.brief import phrases
from autodecision.reports.brief.page_one import option_values
from autodecision.schemas.brief import Brief
from autodecision.schemas.brief.writer import WriterReply, writer_reply_among
from autodecision.schemas.models import Model

_ITEMS_OF_A_KIND = (8, 4, 2, 1)
_ASSUMPTIONS_FOR_EACH_ITEM = 2


async def ask_writer(step: StepContext, dossier: Dossier, draft: Brief) -> WriterReply:
    model, allowed = step.config.casting.role("writer"), candidates(draft)
    prompt, assumptions = writer_prompt(dossier, draft, model)
    check = ProseCheck(draft, dossier.wording)
    return await step.models.ask(
        model,
        prompt,
        writer_reply_among(allowed),
        choices={"hypothesis": allowed, "assumption": assumptions},
        # A small model's second try has as many loose figures, which are labelled as estimates.
        flaw_in=None if model.small else lambda reply: flaw_in_prose(check, reply),
    )


def writer_prompt(dossier: Dossier, draft: Brief, model: Model) -> tuple[Prompt, list[str]]:
    """The fullest account of the findings that leaves room to reply, and the assumptions in it."""
    for most in _ITEMS_OF_A_KIND[-1:] if model.small else _ITEMS_OF_A_KIND:
        assumptions = draft.assumptions[: most * _ASSUMPTIONS_FOR_EACH_ITEM + 1]
        prompt = compose(
            "decide/writer",
            case=dossier.case,
            model=model,
            brief=draft,
            candidates=candidates(draft),
            assumptions=assumptions,
            most=most,
            phrases=phrases,
            option_values=option_values,
        )
        if count_tokens(prompt.system + prompt.shared + prompt.task) < model.context_tokens * 0.7:
            break
    return prompt, [each.assumption_id for each in assumptions]
