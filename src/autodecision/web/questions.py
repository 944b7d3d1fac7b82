"""The page of a run's follow-up questions."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response
from pydantic import ValidationError

from autodecision.errors import AutodecisionError, UnknownRun
from autodecision.reports.html.embedded import embedded_answer
from autodecision.schemas.ask import FollowUp
from autodecision.schemas.requests import MAX_QUESTION
from autodecision.web.access import Viewer
from autodecision.web.documents import reading_of, source_address
from autodecision.web.pages import page, run_path, see

router = APIRouter()


@router.get("/runs/{run}/questions")
async def questions(request: Request, run: str, client: Viewer) -> Response:
    return await _page(request, run, client)


@router.get("/runs/{run}/questions/answers")
async def answers(request: Request, run: str, client: Viewer) -> Response:
    """Gives the list alone, which the script fetches while an answer is awaited."""
    return page(request, "answers.html", **await _answers(client, run))


@router.post("/runs/{run}/questions")
async def ask(
    request: Request, run: str, client: Viewer, question: Annotated[str, Form()] = ""
) -> Response:
    try:
        await client.start(FollowUp(run=run, question=question.strip()))
    except UnknownRun:
        raise
    except ValidationError:
        mistake = f"Write a question, of at most {MAX_QUESTION:,} characters."
        return await _page(request, run, client, question, mistake)
    except AutodecisionError as error:
        return await _page(request, run, client, question, str(error))
    return see(run_path(run, "questions"))


async def _page(
    request: Request, run: str, client: Viewer, typed: str = "", mistake: str = ""
) -> Response:
    reading, preview, hindrance = await reading_of(client, run), None, ""
    if reading.has_ended:
        try:
            preview = await client.preview(FollowUp(run=reading.run.name, question="Why?"))
        except AutodecisionError as error:
            hindrance = str(error)
    return page(
        request,
        "questions.html",
        400 if mistake else 200,
        reading=reading,
        preview=preview,
        hindrance=hindrance,
        typed=typed,
        mistake=mistake,
        **await _answers(client, reading.run.name),
    )


async def _answers(client: Viewer, run: str) -> dict[str, Any]:
    # In this order, a question that ends between the two reads is in both lists, not in neither.
    unanswered, found = await client.open_questions(run), await client.answers(run)
    answered, address = {each.name for each in found}, partial(source_address, run)
    return {
        "name": run,
        "unanswered": [each for each in reversed(unanswered) if each.name not in answered],
        "answers": [(each, embedded_answer(each, address)) for each in reversed(found)],
    }
