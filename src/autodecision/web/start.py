"""Starts a run of any protocol. The form is first checked and priced, which spends nothing."""

import asyncio
import hashlib
import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import ValidationError
from starlette.datastructures import FormData, UploadFile

from autodecision.client.api import Client
from autodecision.decoding import MAX_FILE_BYTES
from autodecision.errors import AutodecisionError, BadInput
from autodecision.registry import PROTOCOLS, find_protocol, public_protocols
from autodecision.schemas import requests
from autodecision.schemas.backtest import Backtest
from autodecision.schemas.brief import BRIEF
from autodecision.schemas.documents import Document
from autodecision.web import wording
from autodecision.web.access import Viewer
from autodecision.web.guard import MAX_UPLOAD_BYTES
from autodecision.web.pages import page, run_path, see
from autodecision.web.people import INVITE_FIELDS, invite_in, people_page
from autodecision.web.request_fields import FieldMistake, FormField, form_fields, request_from
from autodecision.web.uploads import Draft, new_draft_id

router = APIRouter()

_SCHEDULE = [
    FormField("every", "line", "Repeat it every", "Such as 12h, 1d or 2w. Give it a name below."),
    FormField("cron", "line", "Or repeat it by cron", "Such as 0 6 * * 1, in UTC."),
]
_SUGGESTED_RUNS = 30
_LOOKS_FOR_TWIN = 300


@dataclass
class StartForm:
    """A form as it was sent, with what came of checking it."""

    request: type[requests.Request]
    fields: list[FormField]
    draft: Draft
    typed: dict[str, list[str]]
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
                each for each in rest if each not in shared + _SCHEDULE + INVITE_FIELDS
            ],
            "Give colleagues a seat": [each for each in rest if each in INVITE_FIELDS],
            "Repeat it on a schedule": [each for each in rest if each in _SCHEDULE],
            "Effort, models, cost and privacy": shared,
        }

    def refuse(self, name: str, message: str) -> None:
        place = name if any(each.name == name for each in self.fields) else ""
        self.mistakes[place] = f"{self.mistakes.get(place, '')} {message}".strip()

    @property
    def repeats(self) -> bool:
        return any(self.text(each.name).strip() for each in _SCHEDULE)

    @property
    def digest(self) -> str:
        """It tells whether the form is still the one that was priced."""
        said = json.dumps([self.request.protocol, self.typed, sorted(self.kept)], sort_keys=True)
        return hashlib.sha256(said.encode()).hexdigest()[:32]


@router.get("/start")
async def choose(request: Request, client: Viewer) -> Response:
    order = dict.fromkeys([*wording.PROTOCOLS, *PROTOCOLS])
    offered = {name: _title(name) for name in order if name in public_protocols()}
    return page(request, "start.html", protocols=offered)


@router.get("/start/{protocol}")
async def empty_form(request: Request, protocol: str, client: Viewer, run: str = "") -> Response:
    form = _new_form(client, protocol, new_draft_id())
    form.typed = {each.name: list(each.default) for each in form.fields} | {"run": [run]}
    return await _show(request, client, form)


@router.post("/start/{protocol}")
async def send_form(request: Request, protocol: str, client: Viewer) -> Response:
    async with request.form() as sent:
        form = _new_form(client, protocol, str(sent.get("draft", "")))
        form.typed = {e.name: _texts(sent, e.name) for e in form.fields if not e.is_upload}
        form.kept = _texts(sent, "kept")
        is_priced = sent.get("start") == form.digest and not _new_files(form, sent)
        if is_priced and await form.draft.started(form.digest) is not None:
            return await _follow_twin(form)
        await _take_uploads(form, sent)
    with client.uploads() as folder:
        try:
            if (wanted := await _check(client, form, folder)) and is_priced:
                return await _start(request, client, form, wanted)
        except FieldMistake as mistake:
            form.refuse(mistake.field, str(mistake))
        except ValidationError as error:
            for each in error.errors():
                message = each["msg"].removeprefix("Value error, ")
                form.refuse(str(next(iter(each["loc"]), "")), f"{message[0].upper()}{message[1:]}.")
        except AutodecisionError as error:
            form.refuse("", str(error))
    form.mistakes = {name: _unrooted(text, folder) for name, text in form.mistakes.items()}
    form.notes = [_unrooted(note, folder) for note in dict.fromkeys(form.notes)]
    if "start" in sent and not form.mistakes:
        form.notes.insert(0, "The form has changed, so nothing was started. This is the new price.")
    return await _show(request, client, form)


def _title(protocol: str) -> tuple[str, str]:
    return wording.PROTOCOLS.get(protocol, (protocol.capitalize(), PROTOCOLS[protocol].help))


def _new_form(client: Client, protocol: str, draft_id: str) -> StartForm:
    if not ((spec := find_protocol(protocol)) and spec.public):
        raise HTTPException(404, "There is no such protocol.")
    fields = form_fields(spec.request, client.settings)
    if spec.request is Backtest and not client.session.is_colleague:
        fields += _SCHEDULE
    if spec.result == BRIEF:
        fields += INVITE_FIELDS
    draft = Draft(client.session.store, client.session.owner, draft_id)
    return StartForm(spec.request, fields, draft, {})


async def _show(request: Request, client: Client, form: StartForm) -> Response:
    names_a_run = "run" in form.request.model_fields
    title, purpose = _title(form.request.protocol)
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


def _texts(sent: FormData, name: str) -> list[str]:
    return [each.replace("\r\n", "\n") for each in sent.getlist(name) if isinstance(each, str)]


def _new_files(form: StartForm, sent: FormData) -> list[tuple[FormField, UploadFile]]:
    return [
        (each, upload)
        for each in form.fields
        for upload in sent.getlist(each.name)
        if each.is_upload and isinstance(upload, UploadFile) and upload.filename
    ]


async def _take_uploads(form: StartForm, sent: FormData) -> None:
    stored = await form.draft.files()
    for field_name, _, name in (each.partition("/") for each in form.kept if each not in stored):
        form.refuse(field_name, f"{name} is no longer here. Attach it again.")
    form.kept = [each for each in dict.fromkeys(form.kept) if each in stored]
    for each, upload in _new_files(form, sent):
        try:
            added = await form.draft.add(each.name, upload)
        except BadInput as error:
            form.refuse(each.name, str(error))
            continue
        same_name = added.removeprefix(each.name)
        form.kept = [old for old in form.kept if not old.endswith(same_name)]
        if each.kind == "file":
            form.kept = [old for old in form.kept if old not in form.uploads_of(each.name)]
        form.kept.append(added)
    await form.draft.keep_only(form.kept)


async def _check(client: Client, form: StartForm, folder: Path) -> requests.Request | None:
    """Reads the uploads and prices the request. Returns it unless the form has a mistake."""
    from autodecision.documents.reading import read_document

    uploads = defaultdict[str, list[Path]](list)
    for file in list(form.kept):
        path, field_name = await form.draft.copy_to(folder, file), file.partition("/")[0]
        try:
            if any(each.name == field_name and each.kind == "files" for each in form.fields):
                form.documents.append(await asyncio.to_thread(read_document, path, keep_rows=False))
            uploads[field_name].append(path)
        except BadInput as error:
            form.refuse(field_name, f"{error} It was left out.")
            form.kept.remove(file)
            await form.draft.keep_only(form.kept)
    wanted = request_from(form.request, form.fields, form.typed, uploads, folder)
    if form.repeats:
        _check_schedule(form, wanted)
    invite_in(form.text("people"), form.text("deadline"))
    if form.mistakes:
        return None
    client.session.notify = form.notes.append
    form.preview = await client.preview(wanted)
    return wanted


def _check_schedule(form: StartForm, wanted: requests.Request) -> None:
    from autodecision.cluster.schedules import timing

    if not wanted.name:
        form.refuse("name", "A schedule needs a name.")
    try:
        timing(form.text("every").strip(), form.text("cron").strip())
    except BadInput:
        form.refuse("every", "Give either a period, such as 12h, 1d or 2w, or a cron expression.")


async def _start(
    request: Request, client: Client, form: StartForm, wanted: requests.Request
) -> Response:
    if not await form.draft.claim(form.digest):
        return await _follow_twin(form)
    invited = None
    try:
        if isinstance(wanted, Backtest) and wanted.name and form.repeats:
            every, cron = (form.text(each.name).strip() for each in _SCHEDULE)
            unnamed = wanted.model_copy(update={"name": None})
            await client.create_schedule(wanted.name, unnamed, every=every, cron=cron)
            address = "/backtests"
        else:
            invite = invite_in(form.text("people"), form.text("deadline"))
            run = await client.start(wanted, invite=invite)
            invited = run.invited
            # After a double click, the links are lost. That page can make new ones.
            address = run_path(run.name, "people") if invite else run_path(run.name)
    except BaseException:
        await form.draft.release(form.digest)
        raise
    await form.draft.finish(form.digest, address)
    return await people_page(request, client, invited.run, invited) if invited else see(address)


async def _follow_twin(form: StartForm) -> Response:
    """Leads to what an earlier sending of this same form started."""
    for _ in range(_LOOKS_FOR_TWIN):
        if (address := await form.draft.started(form.digest)) is None:
            raise BadInput("It could not be started. Go back, and try again.")
        if address:
            return see(address)
        await asyncio.sleep(0.1)
    return see("/", "It is still being started, and will show here.")


def _unrooted(text: str, folder: Path) -> str:
    """A person knows a file by its name, and not by where it was put to be read."""
    return re.sub(re.escape(str(folder)) + r"\W(?:files|typed)\W", "", text)
