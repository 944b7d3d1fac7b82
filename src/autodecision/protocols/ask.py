"""A question to a finished run. It gets copies of that run's evidence, and its own ledger."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from autodecision.analysis.text.tokens import count_tokens
from autodecision.errors import BadInput
from autodecision.journal.erasure import readable
from autodecision.protocols.base import Design, checking_phases
from autodecision.protocols.earlier_runs import Privacy, finished_run, recalled_in_private
from autodecision.registry import ProtocolSpec
from autodecision.schemas.ask import (
    ANSWER,
    ANSWER_PAGE,
    ASKED_RUN,
    QUESTIONS,
    AskedRun,
    Exchange,
    FollowUp,
)
from autodecision.schemas.brief import BRIEF
from autodecision.schemas.case import CASE, Case
from autodecision.schemas.evidence import SOURCE, Evidence
from autodecision.schemas.look_ups import TURNS_BY_EFFORT
from autodecision.schemas.model_results import MODEL_RESULT
from autodecision.schemas.opening import INHERITED_CASE
from autodecision.schemas.paper import PAPER_MARKDOWN
from autodecision.schemas.requests import PlannedPhase
from autodecision.schemas.runs import CONFIG, ModelAssignment, RunConfig, RunState
from autodecision.schemas.steps import Nothing
from autodecision.session import Session
from autodecision.store.case import find_case_with_paper, load_case
from autodecision.store.questions import stored_answers
from autodecision.store.runs import RunFolder, inheritance

if TYPE_CHECKING:
    from autodecision.verification.audit import Checks

_MOST_TOKENS_OF_DOCUMENTS = 16_000
_ANSWERING = PlannedPhase(
    phase="answer",
    calls=1,
    role="writer",
    input_tokens=20_000,
    output_tokens=800,
    look_up_turns=TURNS_BY_EFFORT,
)


async def design(session: Session, request: FollowUp) -> Design:
    folder, state = await finished_run(session, await asked_name(session, request.run))
    parent = await folder.load(CONFIG)
    _check_request(request, parent)
    answers, brief = await stored_answers(folder), await folder.find(BRIEF)
    files = await _evidence(folder, parent, request.question, [each.name for each in answers])
    if result := await folder.find(MODEL_RESULT):
        files[MODEL_RESULT.path] = result.model_dump_json(indent=2).encode()
    documents = await _documents(folder, state)
    earlier = [Exchange(question=each.question, answer=" ".join(each.texts)) for each in answers]
    config: dict[str, Any] = {"parent": parent.name}
    if not (request.model or request.local):
        config["casting"] = ModelAssignment(models=[parent.casting.role("writer")])

    def for_models(casting: ModelAssignment) -> Design:
        _check_model(casting, parent)
        asked = _fitted(AskedRun(documents=documents, brief=brief, earlier=earlier), casting)
        return replace(plan, files=files | {ASKED_RUN.path: asked.model_dump_json().encode()})

    async def on_start(own: RunConfig) -> None:
        await folder.write(f"{QUESTIONS}/{own.name}", b"")

    plan = Design(
        question=request.question,
        # The run's name does not come first, so that its start still names that run alone.
        name=f"ask {parent.name}",
        terms=Nothing(),
        phases=lambda settled: [_ANSWERING, *checking_phases(settled, "writer")],
        config=config,
        policy={"announce": False},
        only_role="writer",
        searches=False,
        inherited=Privacy.of(parent),
        builds_on=[parent],
        private_runs=[parent.name] if await recalled_in_private(folder) else [],
        for_models=for_models,
        on_start=on_start,
    )
    return plan


async def asked_name(session: Session, run: str) -> str:
    """Returns the run's name, or for a question's own run, that of the run that was asked."""
    folder = await session.folder(run)
    return await _asked_run(folder) or folder.name


def _check_request(request: FollowUp, parent: RunConfig) -> None:
    if request.context or request.search not in (None, "none"):
        raise BadInput(
            "A question is answered from what the run holds, with no new document or search."
            f" For those: autodecision revise {parent.name}"
        )


def _check_model(casting: ModelAssignment, parent: RunConfig) -> None:
    if Privacy.of(parent).local and not casting.role("writer").is_local:
        raise BadInput(
            f"{parent.name} ran on local models, and its questions stay local. Leave out --model,"
            " or name a local model."
        )


async def _evidence(
    folder: RunFolder, parent: RunConfig, question: str, answered: Sequence[str]
) -> dict[str, bytes]:
    """Returns the case with its sources and documents. It has the earlier answers' facts too, so
    that a tag means one thing in all of them."""
    case = await find_case_with_paper(folder)
    if case is None and not parent.attachments:
        raise BadInput(
            f"{parent.name} holds no facts or documents of its own to answer from. To read its"
            f" result: autodecision show {parent.name}"
        )
    case = case or Case(question=parent.question)
    # Its figures get keys as the question's do. As a fact, a supposition would count as true.
    whole = {"question": f"{case.question}\n\nAsked after the analysis: {question}"}
    files = await inheritance(folder, case.model_copy(update=whole))
    case = Case.model_validate_json(files.pop(INHERITED_CASE.path))
    for own in (RunFolder(folder.store, name) for name in answered):
        known = {fact.tag for fact in case.facts}
        new = [fact for fact in (await load_case(own)).facts if fact.tag not in known]
        case = case.with_later([Evidence(facts=new)])
        for file in (SOURCE.at(id=source) for fact in new for source in fact.source_ids):
            files[file.path] = (await own.load(file)).model_dump_json(indent=2).encode()
    return files | {CASE.path: case.model_dump_json(indent=2).encode()}


async def _documents(folder: RunFolder, state: RunState) -> list[str]:
    texts = [await folder.read_text(path) for path in (PAPER_MARKDOWN, state.document) if path]
    return [each for each in texts if each] or ["\n".join(state.summary)]


def _fitted(asked: AskedRun, casting: ModelAssignment) -> AskedRun:
    """Keeps the start of the documents and the latest exchanges."""
    model = casting.role("writer")
    room = min(model.profile.document_tokens // 2, _MOST_TOKENS_OF_DOCUMENTS)
    documents, earlier = [], list[Exchange]()
    left = room
    for text in asked.documents:
        tokens = count_tokens(text)
        if left > 0:
            cut = f"{text[: len(text) * left // tokens]}\n(The rest is left out for lack of room.)"
            documents.append(text if tokens <= left else cut)
        left -= tokens
    left = room // 2
    for each in reversed(asked.earlier):
        if (left := left - count_tokens(each.question + each.answer)) >= 0:
            earlier.insert(0, each)
    return asked.model_copy(update={"documents": documents, "earlier": earlier})


async def _asked_run(folder: RunFolder) -> str | None:
    config = await readable(folder, CONFIG)
    return config.parent if config and config.protocol == FollowUp.protocol else None


def _checks() -> "Checks":
    from autodecision.verification.ask import check_answer

    return {"The answer": check_answer}


async def _json_fields(folder: RunFolder) -> dict[str, Any]:
    return {"answer": await folder.load(ANSWER)}


PROTOCOL = ProtocolSpec(
    request=FollowUp,
    design=design,
    document=ANSWER_PAGE,
    prints_document=True,
    result=ANSWER,
    json_fields=_json_fields,
    checks=_checks,
    journal="left out",
    belongs_to=_asked_run,
)
