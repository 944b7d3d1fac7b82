"""A start form: its fields, what was typed, and what came of checking it."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path

from fastapi import HTTPException, Request, Response

from autodecision.client.api import Client
from autodecision.decoding import MAX_FILE_BYTES
from autodecision.registry import PROTOCOLS, find_protocol
from autodecision.schemas import requests
from autodecision.schemas.backtest import Backtest
from autodecision.schemas.brief import BRIEF
from autodecision.schemas.documents import Document
from autodecision.service.web_app import repository_of
from autodecision.web import wording
from autodecision.web.guard import MAX_UPLOAD_BYTES
from autodecision.web.messages import for_browser
from autodecision.web.pages import page
from autodecision.web.people import INVITE_FIELDS
from autodecision.web.request_fields import FormField, form_fields, repository_fields
from autodecision.web.uploads import Draft

SCHEDULE_FIELDS = [
    FormField("every", "line", "Repeat it every", "Such as 12h, 1d or 2w. Give it a name below."),
    FormField("cron", "line", "Or repeat it by cron", "Such as 0 6 * * 1, in UTC."),
]
_SUGGESTED_RUNS = 30


@dataclass
class StartForm:
    """A form as it was sent, with what came of checking it."""

    request: type[requests.Request]
    fields: list[FormField]
    draft: Draft
    typed: dict[str, list[str]]
    repository: Path | None
    kept: list[str] = field(default_factory=list)
    """The uploads, as `FIELD/NAME`."""
    mistakes: dict[str, str] = field(default_factory=dict)
    """By the field's name, or under "" for the form as a whole."""
    documents: list[Document] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    preview: requests.Preview | None = None

    def text(self, name: str) -> str:
        return next(iter(self.typed.get(name, ())), "")

    def uploads_of(self, name: str) -> list[str]:
        return [each for each in self.kept if each.startswith(f"{name}/")]

    def has_entries(self, fields: list[FormField]) -> bool:
        """Tells whether folding these fields would hide a mistake or something that was entered."""
        return any(
            each.name in self.mistakes
            or f"“{each.label}”" in for_browser(self.mistakes.get("", ""))
            or self.uploads_of(each.name)
            or self.text(each.name) != next(iter(each.default), "")
            for each in fields
        )

    @property
    def folded(self) -> dict[str, list[FormField]]:
        rest = [each for each in self.fields if not each.first]
        shared = [each for each in rest if each.name in requests.Request.model_fields]
        return {
            "More choices": [
                each for each in rest if each not in shared + SCHEDULE_FIELDS + INVITE_FIELDS
            ],
            "Give colleagues a seat": [each for each in rest if each in INVITE_FIELDS],
            "Repeat it on a schedule": [each for each in rest if each in SCHEDULE_FIELDS],
            "Effort, models, cost and privacy": shared,
        }

    def refuse(self, name: str, message: str) -> None:
        place = name if any(each.name == name for each in self.fields) else ""
        self.mistakes[place] = f"{self.mistakes.get(place, '')} {message}".strip()

    @property
    def repeats(self) -> bool:
        return any(self.text(each.name).strip() for each in SCHEDULE_FIELDS)

    @property
    def digest(self) -> str:
        """It tells whether the form is still the one that was priced."""
        said = json.dumps([self.request.protocol, self.typed, sorted(self.kept)], sort_keys=True)
        return hashlib.sha256(said.encode()).hexdigest()[:32]


def title_of(protocol: str) -> tuple[str, str]:
    return wording.PROTOCOLS.get(protocol, (protocol.capitalize(), PROTOCOLS[protocol].help))


def new_form(request: Request, client: Client, protocol: str, draft_id: str) -> StartForm:
    if not ((spec := find_protocol(protocol)) and spec.public):
        raise HTTPException(404, "There is no such protocol.")
    fields = form_fields(spec.request, client.settings)
    # A browser names no folder. Its one repository is that in which the owner started the app.
    home: Client = request.app.state.client
    repository = None if client.session.is_colleague else repository_of(home.session.directory)
    if repository:
        fields += repository_fields(spec.request, repository)
    if spec.request is Backtest and not client.session.is_colleague:
        fields += SCHEDULE_FIELDS
    if spec.result == BRIEF:
        fields += INVITE_FIELDS
    draft = Draft(client.session.store, client.session.owner, draft_id)
    return StartForm(spec.request, fields, draft, {}, repository)


async def form_page(request: Request, client: Client, form: StartForm) -> Response:
    names_a_run = "run" in form.request.model_fields
    title, purpose = title_of(form.request.protocol)
    return page(
        request,
        "start_form.html",
        400 if form.mistakes else 200,
        form=form,
        title=title,
        purpose=purpose,
        finished=await client.runs(_SUGGESTED_RUNS, status="done") if names_a_run else [],
        limits={"data-most-each": MAX_FILE_BYTES, "data-most": MAX_UPLOAD_BYTES},
    )
