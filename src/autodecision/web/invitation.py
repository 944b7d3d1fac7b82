"""The page behind a colleague's link. It needs no sign-in, and gives only that invitation."""

from collections.abc import Mapping

from fastapi import APIRouter, Request, Response

from autodecision.errors import (
    AlreadyAnswered,
    AutodecisionError,
    BadAnswer,
    UnknownInvitation,
)
from autodecision.schemas.amounts import SHARE
from autodecision.schemas.people import PersonsAnswer, Questionnaire, TypedRange
from autodecision.web.access import TokenClient, by_token
from autodecision.web.pages import page, problem, see, typed_in

router = APIRouter()
_NOT_STORED = "Your answer could not be stored just now. Please send it again in a minute."


@router.get("/invitations/{token}")
@by_token
async def invitation(request: Request, token: str, client: TokenClient) -> Response:
    try:
        return _form(request, await client.open_invitation(token), {}, {})
    except AutodecisionError as error:
        return _refusal(request, error)


@router.post("/invitations/{token}")
@by_token
async def answer_invitation(request: Request, token: str, client: TokenClient) -> Response:
    try:
        asked = await client.open_invitation(token)
    except AutodecisionError as error:
        return _refusal(request, error)
    typed = await typed_in(request)
    if typed.get("step") == "change":
        return _form(request, asked, typed, {})
    answer, mistakes = _answer_in(typed, asked)
    # An answer is final, so figures are first shown as code read them.
    checks = bool(mistakes) or (bool(answer.ranges) and typed.get("step") != "send")
    try:
        receipt = await client.answer_invitation(token, answer, dry_run=checks)
    except AlreadyAnswered:
        return see(request.url.path)
    except BadAnswer as error:
        return _form(request, asked, typed, error.mistakes | mistakes)
    except AutodecisionError:
        return _form(request, asked, typed, {"answer": _NOT_STORED}, status_code=503)
    if mistakes:
        return _form(request, asked, typed, mistakes)
    if checks:
        return page(request, "invitation_check.html", asked=asked, receipt=receipt, typed=typed)
    return see(request.url.path)


def _answer_in(
    typed: Mapping[str, str], asked: Questionnaire
) -> tuple[PersonsAnswer, dict[str, str]]:
    """Returns the answer, and the mistakes that only this form allows."""
    # The form's own fields are read, so that an input that was set since is not just dropped.
    names = dict.fromkeys(
        name
        for part, _, name in (key.partition(".") for key in typed)
        if part in TypedRange.model_fields
    )
    in_percent = {each.name for each in asked.inputs if each.is_event or each.unit == SHARE}

    def figure(name: str, part: str) -> str:
        text = typed.get(f"{part}.{name}", "").strip()
        return f"{text}%" if name in in_percent and text[-1:].isdecimal() else text

    ranges = {
        name: TypedRange(**{part: figure(name, part) for part in TypedRange.model_fields})
        for name in names
    }
    places = {each.key: typed.get(f"rank.{each.key}", "") for each in asked.options}
    given = {
        key: int(place) for key, place in places.items() if place.isdecimal() and len(place) < 3
    }
    mistakes = {}
    if sorted(given.values()) != list(range(1, len(given) + 1)):
        mistakes["ranking"] = "Start with your first choice, and use each place once."
    answer = PersonsAnswer(
        ranges={name: each for name, each in ranges.items() if each != TypedRange()},
        ranking=sorted(given, key=given.__getitem__),
        worry=typed.get("worry", ""),
    )
    return answer, mistakes


def _form(
    request: Request,
    asked: Questionnaire,
    typed: Mapping[str, str],
    mistakes: Mapping[str, str],
    status_code: int = 400,
) -> Response:
    if asked.receipt:
        return page(request, "invitation_answered.html", asked=asked, receipt=asked.receipt)
    known = {"ranking", "worry", *(f"ranges.{each.name}" for each in asked.inputs)}
    said = [text for field, text in mistakes.items() if field not in known]
    if len(said) < len(mistakes):
        said.append("Nothing was sent yet. Please correct what is marked below.")
    values = {"asked": asked, "typed": typed, "mistakes": mistakes, "said": "\n".join(said)}
    return page(request, "invitation.html", status_code if mistakes else 200, **values)


def _refusal(request: Request, error: AutodecisionError) -> Response:
    """Any other error's text may name the run or the owner's folders."""
    if isinstance(error, UnknownInvitation):
        return problem(request, 404, "This link does not work", str(error))
    return problem(request, 503, "That did not work", "Please reload this page in a minute.")
