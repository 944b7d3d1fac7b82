"""Starts a run of any protocol. The form is first checked and priced, which spends nothing."""

import asyncio
import re
from collections import defaultdict
from pathlib import Path

from fastapi import APIRouter, Request, Response
from pydantic import ValidationError
from starlette.datastructures import FormData, UploadFile

from autodecision.client.api import Client
from autodecision.errors import AutodecisionError, BadInput
from autodecision.registry import PROTOCOLS, public_protocols
from autodecision.schemas import requests
from autodecision.schemas.backtest import Backtest
from autodecision.web import wording
from autodecision.web.access import Viewer
from autodecision.web.pages import page, run_path, see
from autodecision.web.people import invite_in, people_page
from autodecision.web.request_fields import FieldMistake, FormField, request_from
from autodecision.web.start_form import SCHEDULE_FIELDS, StartForm, form_page, new_form, title_of
from autodecision.web.uploads import new_draft_id

router = APIRouter()

_LOOKS_FOR_FIRST_CLICK = 300


@router.get("/start")
async def choose(request: Request, client: Viewer) -> Response:
    order = dict.fromkeys([*wording.PROTOCOLS, *PROTOCOLS])
    offered = {name: title_of(name) for name in order if name in public_protocols()}
    pages = {f"/start/{name}": words for name, words in offered.items()} | {"/plan": wording.PLAN}
    if not client.session.is_colleague:
        pages["/tribunal"] = wording.TRIBUNAL
    return page(request, "start.html", pages=pages)


@router.get("/start/{protocol}")
async def empty_form(request: Request, protocol: str, client: Viewer) -> Response:
    """The address may fill in the run to build on, and the inputs to set."""
    form = new_form(request, client, protocol, new_draft_id())
    form.typed = {each.name: list(each.default) for each in form.fields}
    for name in form.typed.keys() & {"run", "pins", "numbers_only"}:
        form.typed[name] = [request.query_params.get(name, "")]
    return await form_page(request, client, form)


@router.post("/start/{protocol}")
async def send_form(request: Request, protocol: str, client: Viewer) -> Response:
    async with request.form() as sent:
        form = new_form(request, client, protocol, str(sent.get("draft", "")))
        form.typed = {e.name: _texts(sent, e.name) for e in form.fields if not e.is_upload}
        form.kept = _texts(sent, "kept")
        is_priced = sent.get("start") == form.digest and not _new_files(form, sent)
        if is_priced and await form.draft.started(form.digest) is not None:
            return await _follow_first_click(form)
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
    return await form_page(request, client, form)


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
    wanted = request_from(form.request, form.fields, form.typed, uploads, folder, form.repository)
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
        return await _follow_first_click(form)
    invited = None
    try:
        if isinstance(wanted, Backtest) and wanted.name and form.repeats:
            every, cron = (form.text(each.name).strip() for each in SCHEDULE_FIELDS)
            unnamed = wanted.model_copy(update={"name": None})
            name = (await client.create_schedule(wanted.name, unnamed, every=every, cron=cron)).name
        else:
            invite = invite_in(form.text("people"), form.text("deadline"))
            run = await client.start(wanted, invite=invite)
            name, invited = run.name, run.invited
    except BaseException:
        await form.draft.release(form.digest)
        raise
    await form.draft.finish(form.digest, name)
    return await people_page(request, client, name, invited) if invited else _go_to(form, name)


def _go_to(form: StartForm, started: str) -> Response:
    if form.repeats:
        return see("/backtests")
    # After a double click, the links are lost. The People page can make new ones.
    return see(run_path(started, "people") if form.text("people").strip() else run_path(started))


async def _follow_first_click(form: StartForm) -> Response:
    """Leads to what an earlier sending of this same form started."""
    for _ in range(_LOOKS_FOR_FIRST_CLICK):
        if (name := await form.draft.started(form.digest)) is None:
            raise BadInput("It could not be started. Go back, and try again.")
        if name:
            return _go_to(form, name)
        await asyncio.sleep(0.1)
    return see("/", "It is still being started, and will show here.")


def _unrooted(text: str, folder: Path) -> str:
    """A person knows a file by its name, and not by where it was put to be read."""
    return re.sub(re.escape(str(folder)) + r"\W(?:files|typed)\W", "", text)
