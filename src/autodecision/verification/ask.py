"""Verifies and explains the answers to the questions that were put to a run."""

from contextlib import suppress

from autodecision.activities.ask import unchecked_answer
from autodecision.activities.writing import stored_check
from autodecision.calls.stored import stored_reply
from autodecision.errors import BadInput
from autodecision.reports.ask import answers_outline
from autodecision.reports.markdown import to_markdown
from autodecision.schemas.ask import ANSWER, ANSWER_PAGE, ANSWER_QUESTION, ASKED_RUN, AnswerReply
from autodecision.schemas.brief import Brief
from autodecision.schemas.checking import Explanation, Verification
from autodecision.schemas.runs import STATE
from autodecision.store.case import load_case
from autodecision.store.questions import question_folders, stored_answers
from autodecision.store.runs import RunFolder
from autodecision.verification.audit import FROM_REPLIES, Audit
from autodecision.verification.explanation import explain_tag
from autodecision.verification.run import verify_run


async def check_answer(audit: Audit) -> None:
    folder, place = audit.folder, ANSWER_QUESTION.name
    if (reply := await stored_reply(folder, place, AnswerReply)) is None:
        audit.report(ANSWER.path, "has no stored reply behind it")
        return
    brief = (await folder.load(ASKED_RUN)).brief
    draft = unchecked_answer(audit.config, await load_case(folder), brief, reply)
    answer = draft.write(await stored_check(folder, place, draft))
    audit.compare(ANSWER.path, await folder.load(ANSWER), answer, FROM_REPLIES)
    page = to_markdown(answers_outline(answer.run, [answer]))
    await audit.compare_text(ANSWER_PAGE, page, FROM_REPLIES)
    audit.checked.append("The answer, assembled anew: its figures, footnotes and text")


async def verify_with_answers(folder: RunFolder, found: Verification) -> Verification:
    """Adds what is wrong with the run's answers, whose files are named from the run's folder."""
    differences, count = list(found.differences), 0
    for own in await question_folders(folder):
        if (state := await own.find(STATE)) and state.status == "done":
            count += 1
            differences += [
                each.model_copy(update={"file": f"../{own.name}/{each.file}"})
                for each in (await verify_run(own, state)).differences
            ]
    checked = [f"Answers to later questions, each verified as a run: {count}"] * bool(count)
    changes = {"checked": [*found.checked, *checked], "differences": differences}
    return found.model_copy(update=changes)


async def explain_with_answers(
    folder: RunFolder, tag: str, brief: Brief | None, document: str
) -> Explanation:
    """Explains a tag of the run or of one of its answers, and adds the answers that cite it."""
    answers, own = await stored_answers(folder), await folder.find(ANSWER)
    if asked := await folder.find(ASKED_RUN):
        brief = asked.brief
    try:
        found = await explain_tag(folder, tag, brief, document)
    except BadInput as unknown:
        for answer in answers:
            with suppress(BadInput):
                found = await explain_tag(RunFolder(folder.store, answer.name), tag, brief, "")
                break
        else:
            raise unknown from None
    cited, figures = [], []
    for answer in [own] if own else answers:
        keyed = {each.key: each for each in answer.figures if each.tag == found.reference.tag}
        if found.figure is None:
            cites = f"[{found.reference.tag}]"
            figures += [f"{each.shown} is {key}" for key, each in keyed.items()]
        elif found.figure.key in keyed and keyed[found.figure.key].value == found.figure.value:
            cites = keyed[found.figure.key].shown
        else:
            continue
        cited += [f"Answer {answer.name}: {each}" for each in answer.texts if cites in each]
    changes = {"cited_in": [*found.cited_in, *cited], "in_answers": list(dict.fromkeys(figures))}
    return found.model_copy(update=changes)
