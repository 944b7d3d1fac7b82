"""Find out: seeks what is open after an iteration, and asks what only the asker can know."""

from autodecision.activities.decision_model import evaluate_run_model, latest_draft
from autodecision.activities.look_ups.session import LOCAL_TOOLS, LookUps
from autodecision.activities.look_ups.web import WEB_TOOLS, held_queries
from autodecision.activities.loop.told import join_case, stated
from autodecision.activities.runtime import StepContext, implements
from autodecision.analysis.brief.wording import Wording, spelled_out
from autodecision.analysis.council.finding_out import (
    estimable,
    findings_in,
    numbered,
    told_in,
    with_rounds,
)
from autodecision.analysis.council.model_view import model_view
from autodecision.analysis.council.open_items import open_items, questions_for_asker
from autodecision.analysis.evidence import distinct
from autodecision.analysis.text.tokens import reply_tokens
from autodecision.prompts.compose import compose
from autodecision.schemas.case import Case
from autodecision.schemas.gates import Answers, Decision
from autodecision.schemas.loop.finding_out import (
    AGENDA,
    ANSWERED,
    ASKING,
    HELD_BY_SEAT,
    SOUGHT,
    Agenda,
    Answered,
    Asking,
    FindOutReply,
    Sought,
)
from autodecision.schemas.loop.hypotheses import HYPOTHESES
from autodecision.schemas.loop.picture import Picture
from autodecision.schemas.loop.steps import (
    FIND_OUT,
    PUT_QUESTIONS,
    SEND,
    TAKE_ANSWERS,
    TAKE_FINDINGS,
    Learned,
    Putting,
    ToSend,
)
from autodecision.schemas.model_results import MODEL_RESULT
from autodecision.schemas.opening import MAX_QUERY, MOST_HELD_QUERIES
from autodecision.schemas.steps import Nothing
from autodecision.store.case import load_case
from autodecision.store.finding_out import load_directions, load_round, load_rounds
from autodecision.store.picture import load_iteration


@implements(FIND_OUT)
async def find_out(step: StepContext, _: Nothing) -> Nothing:
    folder, at, model = step.folder, step.iteration, step.config.casting.role("planner")
    # What was put to a person stands, also in a run that starts again from the top.
    if (stored := await load_round(folder, at)).sought or stored.asking:
        return Nothing()
    case, result = await load_case(folder), await folder.find(MODEL_RESULT)
    picture = Picture([await load_iteration(folder, number) for number in range(1, at + 1)])
    # The items are stored before the call, since a reply names them by their numbers.
    if (agenda := await folder.find(AGENDA.at(iteration=at))) is None:
        earlier, directions = await load_rounds(folder, at - 1), await load_directions(folder)
        agenda = Agenda(items=open_items(picture, result, case, earlier, directions))
        await folder.save(AGENDA.at(iteration=at), agenda)
    if not agenda.items:
        return Nothing()
    items, inputs = numbered(agenda.items), estimable(result)
    look_ups = await LookUps.open(step, model, case, (*LOCAL_TOOLS, *WEB_TOOLS))
    reply = await step.models.ask(
        model,
        compose(
            "loop/find-out",
            case=case,
            model=model,
            slate=picture.slate,
            numbers=model_view(result, model, with_definition=True),
            items=items,
            askers=result.only_asker_knows if result else [],
        ),
        FindOutReply,
        choices={"item": list(items), "input": inputs},
        max_tokens=reply_tokens(model, 5000),
        look_ups=look_ups,
    )
    tags = [fact.tag for fact in (await look_ups.keep_cited(reply)).facts if fact.verified]
    findings = findings_in(reply, agenda.items, tags, inputs)
    await folder.save(
        SOUGHT.at(iteration=at), Sought(findings=findings, held=held_queries(look_ups.held))
    )
    return Nothing()


@implements(PUT_QUESTIONS)
async def put_questions(step: StepContext, putting: Putting) -> Asking:
    folder, at = step.folder, step.iteration
    if (this := await load_round(folder, at)).asking:
        return this.asking
    case, result = await load_case(folder), await folder.find(MODEL_RESULT)
    earlier = await load_rounds(folder, at - 1)
    questions = questions_for_asker(
        result, this.findings, earlier, repeats_skipped=putting.attended
    )
    held = [*(this.sought.held if this.sought else []), *await _held_by_seats(step, case)]
    seen = {query for each in earlier if each.asking for query in each.asking.queries}
    queries = [each for each in distinct(held) if each not in seen][:MOST_HELD_QUERIES]
    asking = Asking(questions=Wording.of(case).throughout(questions), queries=queries)
    await folder.save(ASKING.at(iteration=at), asking)
    return asking


async def _held_by_seats(step: StepContext, case: Case) -> list[str]:
    files = (HELD_BY_SEAT.at(iteration=step.iteration, persona=each.id) for each in case.personas)
    held = [found.queries for file in files if (found := await step.folder.find(file))]
    # Each seat's first query comes before anybody's second.
    return [each[rank] for rank in range(MOST_HELD_QUERIES) for each in held if rank < len(each)]


@implements(TAKE_ANSWERS)
async def take_answers(step: StepContext, decision: Decision) -> ToSend:
    asking = await step.folder.load(ASKING.at(iteration=step.iteration))
    answered = answered_in(decision, asking)
    about = {each.question.id: each.question for each in asking.questions}
    facts = [
        await stated(
            step,
            each.text,
            "in answer to a question",
            decision.at,
            by_agent=decision.decider == "agent",
            asked=spelled_out(about[each.question].text),
        )
        for each in answered.told
    ]
    if facts:
        facts = await join_case(step, facts, step.calls.place)
    told = [e.model_copy(update={"tag": f.tag}) for e, f in zip(answered.told, facts, strict=True)]
    answered = answered.model_copy(update={"told": told})
    await step.folder.save(ANSWERED.at(iteration=step.iteration), answered)
    return ToSend(queries=answered.sent)


def answered_in(decision: Decision, asking: Asking) -> Answered:
    answers = Answers.model_validate(decision.data)
    own = [" ".join(each.split())[:MAX_QUERY] for each in answers.queries]
    return Answered(
        decider=decision.decider,
        told=told_in(answers, [each.question for each in asking.questions]),
        sent=distinct(own or asking.queries) if decision.option == SEND else [],
    )


@implements(TAKE_FINDINGS)
async def take_findings(step: StepContext, _: Nothing) -> Learned:
    folder, this = step.folder, await load_round(step.folder, step.iteration)
    slate = await folder.load(HYPOTHESES.at(iteration=step.iteration))
    await evaluate_run_model(step, slate, after=True)
    draft = await latest_draft(folder, step.iteration)
    rounds = await load_rounds(folder, step.iteration)
    inputs = with_rounds(draft, rounds).to_estimate if draft else []
    return Learned(to_estimate=any(name in inputs for name in this.to_estimate))
