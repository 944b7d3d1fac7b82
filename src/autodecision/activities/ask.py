"""Answers a question about a finished run: one call with look-ups, and its sentence check."""

from dataclasses import replace

from autodecision.activities.look_ups.decision_model import tools_with_model
from autodecision.activities.loop.paper import model_meanings
from autodecision.activities.runtime import StepContext, implements
from autodecision.activities.writing import Draft, ask_writer, check_sentences
from autodecision.analysis.ask import answer_wording, run_figures, table_flaws, written_answer
from autodecision.analysis.decision_model.readable import model_lines
from autodecision.analysis.decision_model.superseded import without_superseded
from autodecision.analysis.text.tokens import count_tokens, reply_tokens
from autodecision.prompts.compose import compose
from autodecision.reports.ask import answer_lines, answers_outline
from autodecision.reports.markdown import to_markdown
from autodecision.schemas.ask import (
    ANSWER,
    ANSWER_PAGE,
    ANSWER_QUESTION,
    ASKED_RUN,
    AnswerReply,
    FollowUpAnswer,
)
from autodecision.schemas.brief import Brief
from autodecision.schemas.case import CASE, Case
from autodecision.schemas.runs import Outcome, RunConfig
from autodecision.schemas.steps import Nothing
from autodecision.store.runs import seal


@implements(ANSWER_QUESTION)
async def answer_question(step: StepContext, _: Nothing) -> Outcome:
    # Not `load_case`: a second try must start from the facts that the first had.
    case, asked = await step.folder.load(CASE), await step.folder.load(ASKED_RUN)
    model, brief = step.config.casting.role("writer"), asked.brief
    result = brief.decision_model if brief else None
    case = without_superseded(case, result)
    definition = model_lines(result.model) if result and result.model else []
    if count_tokens("\n".join(definition)) > model.profile.document_tokens // 3:
        definition = definition[:1]
    prompt = compose(
        "ask/answer",
        case=case,
        model=model,
        asked=asked,
        question=step.config.question,
        definition=definition,
        figures=run_figures(brief),
    )
    reply, case = await ask_writer(
        step,
        model,
        case,
        prompt,
        AnswerReply,
        wording=lambda known: answer_wording(known, brief),
        tools=tools_with_model(result),
        more_flaws=lambda reply, known: table_flaws(reply, answer_wording(known, brief)),
        max_tokens=reply_tokens(model, 3000),
    )
    draft = unchecked_answer(step.config, case, brief, reply)
    answer = draft.write(await check_sentences(step, draft, prompt))
    await step.folder.write(ANSWER_PAGE, to_markdown(answers_outline(answer.run, [answer])))
    await step.folder.save(ANSWER, answer)
    await seal(step.folder, [ANSWER_PAGE])
    return Outcome(document=ANSWER_PAGE, summary=answer_lines(answer))


def unchecked_answer(
    config: RunConfig, case: Case, brief: Brief | None, reply: AnswerReply
) -> Draft[FollowUpAnswer]:
    meanings = model_meanings(brief.decision_model, brief) if brief else {}
    return Draft(
        config.casting.role("writer"),
        replace(answer_wording(case, brief), meanings=meanings),
        lambda wording: written_answer(config, case, brief, reply, wording),
    )
