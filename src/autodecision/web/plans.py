"""Fills the council's start form from a saved plan. It opens no file that the plan names."""

import asyncio
from pathlib import Path, PureWindowsPath

from fastapi import APIRouter, Request, Response
from starlette.datastructures import UploadFile

from autodecision.errors import BadInput
from autodecision.prompts.library import load_record
from autodecision.schemas.loop.requests import Plan
from autodecision.schemas.personas import Persona
from autodecision.web import wording
from autodecision.web.access import Viewer
from autodecision.web.pages import page
from autodecision.web.start_form import StartForm, form_page, new_form
from autodecision.web.uploads import new_draft_id

router = APIRouter()

_SUFFIXES = (".json", ".toml")


@router.get("/plan")
async def choose_plan(request: Request) -> Response:
    return page(request, "plan.html", words=wording.PLAN, mistake="")


@router.post("/plan")
async def open_plan(request: Request, client: Viewer) -> Response:
    async with request.form() as sent:
        try:
            with client.uploads() as folder:
                plan = await _read(sent.get("plan"), folder)
        except BadInput as error:
            return page(request, "plan.html", 400, words=wording.PLAN, mistake=str(error))
    form = new_form(request, client, Plan.protocol, new_draft_id())
    _fill(form, plan)
    return await form_page(request, client, form)


async def _read(upload: object, folder: Path) -> Plan:
    if not (isinstance(upload, UploadFile) and upload.filename):
        raise BadInput("Choose the plan's file.")
    suffix = Path(upload.filename).suffix.lower()
    path = folder / f"plan{suffix if suffix in _SUFFIXES else '.yaml'}"
    await asyncio.to_thread(path.write_bytes, await upload.read())
    try:
        return await asyncio.to_thread(load_record, path, Plan)
    except BadInput as error:
        raise BadInput(str(error).replace(str(path), "This file")) from None


def _fill(form: StartForm, plan: Plan) -> None:
    """Notes whatever the form cannot take, so that nothing is dropped unseen."""
    stated = plan.model_dump(exclude_defaults=True).keys()
    for each in form.fields:
        form.typed[each.name] = list(each.default)
        if each.name not in stated:
            continue
        value = getattr(plan, each.name)
        texts = [_text(form, item) for item in (value if isinstance(value, list) else [value])]
        if each.is_upload:
            names = ", ".join(PureWindowsPath(text).name for text in texts)
            form.notes.append(f"The plan names {names}. Attach that under “{each.label}”.")
        elif each.name == "recall" or (each.options and texts[0] not in dict(each.options)):
            # A plan may come from anybody, and only the person who starts it may turn recall on.
            form.notes.append(f"The plan's choice for “{each.label}” was left out.")
        else:
            form.typed[each.name] = ["\n".join(texts)]


def _text(form: StartForm, value: object) -> str:
    if not isinstance(value, Persona):
        return str(value)
    if value.misses or value.must_answer:
        form.notes.append(f"Of the seat {value.name}, only what it pursues was taken.")
    return f"{value.name}: {' '.join(value.pursues.split())}"
