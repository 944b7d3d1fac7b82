"""The steps of a debate: its framing, two rounds, the binding result and its documents."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from autodecision.activities.attached import in_thread_if_long, load_documents
from autodecision.activities.look_ups.repository import repository_tools
from autodecision.activities.look_ups.session import LOCAL_TOOLS, LookUps
from autodecision.activities.look_ups.tool import Tool
from autodecision.activities.runtime import StepContext, implements
from autodecision.activities.writing import Draft, ask_writer, check_sentences, stored_check
from autodecision.analysis.debate import (
    Speeches,
    debate_result,
    debate_wording,
    framing_of,
    model_of,
    names_a_choice,
    research_angles,
)
from autodecision.analysis.text.material import fit_documents
from autodecision.analysis.text.relevance import excerpt
from autodecision.analysis.text.tokens import reply_tokens
from autodecision.calls.reading import ReplyT
from autodecision.calls.stored import stored_reply
from autodecision.prompts.compose import Prompt, compose
from autodecision.reports.debate import (
    debate_markdown,
    debate_summary,
    framing_page,
    round_one,
    round_one_page,
    round_two,
    tables,
)
from autodecision.reports.markdown import to_markdown
from autodecision.reports.outline import Outline, Section
from autodecision.schemas.case import CASE, Case
from autodecision.schemas.debate import (
    ADVOCATES,
    ARGUE,
    BIND,
    COURSES,
    DEBATE_FRAMING,
    DEBATE_MARKDOWN,
    DEBATE_RESULT,
    FRAME_DEBATE,
    FRAMING_PAGE,
    PARTIES,
    REBUT,
    ROUND_ONE_PAGE,
    SHOW_ROUND_ONE,
    WRITE_DEBATE,
    AdvocacyReply,
    Answered,
    BindingReply,
    DebateResult,
    DebateStanding,
    FramedDebate,
    FramingReply,
    ModerationReply,
    Party,
    RebuttalReply,
    Reframing,
)
from autodecision.schemas.gates import Decision
from autodecision.schemas.models import Model
from autodecision.schemas.replies import Reply
from autodecision.schemas.repository import SNAPSHOT
from autodecision.schemas.runs import Outcome, RunConfig
from autodecision.schemas.steps import Nothing, place_of
from autodecision.store.case import load_case
from autodecision.store.repository import find_repository
from autodecision.store.runs import RunFolder, seal

_CONTEXT_TOKENS = 12_000
_REPLY_TOKENS = 8000


@implements(FRAME_DEBATE)
async def frame_debate(step: StepContext, reframing: Reframing) -> FramedDebate:
    model, topic = step.config.casting.role("planner"), reframing.topic or step.config.question
    documents = await load_documents(step.folder, step.config)
    tokens = min(model.profile.document_tokens, _CONTEXT_TOKENS)
    context, _ = await in_thread_if_long(
        step.config, lambda: fit_documents(documents, topic, tokens)
    )
    reply = await step.models.ask(
        model,
        compose("debate/frame", topic=topic, context=context, model=model),
        FramingReply,
        max_tokens=reply_tokens(model, 3000),
        thinking=False,
    )
    framing = framing_of(topic, reply, model.profile)
    await step.folder.save(DEBATE_FRAMING, framing)
    await step.folder.write(FRAMING_PAGE, framing_page(framing))
    own_words = step.config.question if reframing.suggested else topic
    return FramedDebate(
        angles=research_angles(framing, own_words, saw_documents=bool(documents)),
        reservation=framing.reservation,
        turned_back=reply.topic_kind != "choice",
        names_a_choice=names_a_choice(topic),
        better_topic=reply.better_topic[:500],
    )


@implements(ARGUE)
async def argue(step: StepContext, _: Nothing) -> Nothing:
    """Asks one party for its case. It sees only the framing, the documents and its own research."""
    party = _party(step)
    if party == "moderator":
        return await _ask_party(step, party, "debate/moderate", ModerationReply)
    return await _ask_party(step, party, "debate/advocate", AdvocacyReply)


@implements(SHOW_ROUND_ONE)
async def show_round_one(step: StepContext, _: Nothing) -> Nothing:
    framing, case = await step.folder.load(DEBATE_FRAMING), await load_case(step.folder)
    said = await _speeches(step.folder, rounds=1)
    if said.cases:
        result = debate_result(step.config, framing, case, said, (), debate_wording(case))
        await step.folder.write(ROUND_ONE_PAGE, round_one_page(result))
    return Nothing()


@implements(REBUT)
async def rebut(step: StepContext, _: Nothing) -> Nothing:
    result = await _heard_so_far(step, _party(step), rounds=1)
    heard = [*round_one(result), *tables(result)]
    return await _ask_party(step, _party(step), "debate/rebut", RebuttalReply, heard)


@implements(BIND)
async def bind(step: StepContext, _: Nothing) -> Nothing:
    result = await _heard_so_far(step, "moderator", rounds=2)
    model = model_of("moderator", step.config.casting)
    second = [Section(f"{each.heading}, round 2", each.blocks) for each in round_two(result)]
    heard = [*round_one(result), *tables(result), *second]
    case, prompt, options = await _question_for(step, "moderator", "debate/bind", heard)
    options["choices"]["tension"] = [each.criterion for each in result.tensions]
    options["tools"] = await _tools(step, model)
    binding, case = await ask_writer(
        step, model, case, prompt, BindingReply, wording=debate_wording, **options
    )
    said = replace(await _speeches(step.folder, rounds=2), binding=binding)
    write = partial(debate_result, step.config, result.framing, case, said, ())
    await check_sentences(step, Draft(model, debate_wording(case), write), prompt)
    return Nothing()


def _party(step: StepContext) -> Party:
    return next(party for party in PARTIES if party == step.key)


async def _ask_party(
    step: StepContext,
    party: Party,
    text: str,
    schema: type[Reply],
    heard: Sequence[Section] = (),
) -> Nothing:
    model = model_of(party, step.config.casting)
    case, prompt, options = await _question_for(step, party, text, heard)
    look_ups = await LookUps.open(step, model, case, await _tools(step, model))
    await look_ups.keep_cited(
        await step.models.ask(model, prompt, schema, look_ups=look_ups, **options)
    )
    return Nothing()


async def _tools(step: StepContext, model: Model) -> list[Tool]:
    return [*LOCAL_TOOLS, *repository_tools(await find_repository(step.folder), model, tagged=True)]


async def _question_for(
    step: StepContext, party: Party, text: str, heard: Sequence[Section]
) -> tuple[Case, Prompt, dict[str, Any]]:
    """Returns the case as this party sees it, its prompt, and the options of its call."""
    model = model_of(party, step.config.casting)
    framing, case = await step.folder.load(DEBATE_FRAMING), await load_case(step.folder)
    # In round 1 it sees no look-up of another party's either, whoever finishes first.
    case = case if heard else (await step.folder.load(CASE)).seen_by(party)
    tokens_each = model.profile.document_tokens // max(len(heard), 1)
    speeches = (to_markdown(Outline(each.heading, each.blocks)) for each in heard)
    prompt = compose(
        text,
        case=case,
        model=model,
        framing=framing,
        side=party.upper(),
        reads_code=model.profile.looks_up and bool(await step.folder.find(SNAPSHOT)),
        position=framing.position(party),
        heard=[excerpt(each, framing.topic, tokens_each) for each in speeches],
    )
    choices = {"fact": case.citable_by(model), "criterion": framing.criteria}
    return case, prompt, {"choices": choices, "max_tokens": reply_tokens(model, _REPLY_TOKENS)}


@implements(WRITE_DEBATE)
async def write_debate(step: StepContext, answered: Answered) -> DebateStanding:
    result = await load_result(step.folder, step.config, answered.decisions)
    outcome = await store_result(step.folder, result)
    await seal(step.folder, [DEBATE_MARKDOWN])
    if result.binding is None:
        return DebateStanding(outcome=outcome)
    courses = {each: result.framing.name_of(each) for each in (result.binding.course, *COURSES)}
    return DebateStanding(outcome=outcome, courses=courses, kind=result.binding.kind)


async def store_result(folder: RunFolder, result: DebateResult) -> Outcome:
    await folder.save(DEBATE_RESULT, result)
    await folder.write(DEBATE_MARKDOWN, debate_markdown(result))
    return Outcome(
        status="done" if result.is_settled else "unresolved",
        document=DEBATE_MARKDOWN,
        summary=debate_summary(result),
    )


async def load_result(
    folder: RunFolder, config: RunConfig, decisions: Sequence[Decision] = ()
) -> DebateResult:
    """Builds the result from all replies, those of the sentence check included."""
    framing, case = await folder.load(DEBATE_FRAMING), await load_case(folder)
    write = partial(debate_result, config, framing, case, await _speeches(folder), decisions)
    draft = Draft(model_of("moderator", config.casting), debate_wording(case), write)
    return write(await stored_check(folder, BIND.name, draft))


async def _heard_so_far(step: StepContext, party: Party, *, rounds: int) -> DebateResult:
    """Builds the first rounds as a model is shown them, with the keys of their figures."""
    framing, case = await step.folder.load(DEBATE_FRAMING), await load_case(step.folder)
    keyed = model_of(party, step.config.casting).profile.looks_up
    said, wording = (
        await _speeches(step.folder, rounds),
        replace(debate_wording(case), for_model=keyed),
    )
    return debate_result(step.config, framing, case, said, (), wording)


async def _speeches(folder: RunFolder, rounds: int | None = None) -> Speeches:
    """Returns all replies, or those of the first `rounds` with no binding result."""

    async def reply(step: str, seat: str, schema: type[ReplyT]) -> ReplyT | None:
        return await stored_reply(folder, place_of(step, key=seat), schema)

    async def of_advocates(step: str, schema: type[ReplyT]) -> dict[Party, ReplyT]:
        return {party: each for party in ADVOCATES if (each := await reply(step, party, schema))}

    return Speeches(
        cases=await of_advocates(ARGUE.name, AdvocacyReply),
        moderation=await reply(ARGUE.name, "moderator", ModerationReply),
        rebuttals={} if rounds == 1 else await of_advocates(REBUT.name, RebuttalReply),
        binding=None if rounds else await reply(BIND.name, "", BindingReply),
    )
