"""The pages on which a run's paper or other document is read, traced to sources and downloaded."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Annotated
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Query, Request, Response

from autodecision.analysis.brief.tags import COMPUTED, TAG
from autodecision.analysis.computed_facts import shown_rows, with_values
from autodecision.analysis.decision_model.readable import model_summary, model_tables
from autodecision.analysis.decision_model.text import write_model
from autodecision.client.api import Client
from autodecision.client.sharing import manuscript_of
from autodecision.errors import BadInput
from autodecision.reports.formats import Manuscript
from autodecision.reports.html.embedded import (
    Address,
    embedded_page,
    embedded_paper,
    embedded_style,
)
from autodecision.reports.layout import one_line
from autodecision.schemas.brief import Brief
from autodecision.schemas.decision_model import DecisionModel
from autodecision.schemas.model_results import MODEL_YAML
from autodecision.schemas.rendering import FormatName
from autodecision.schemas.runs import CONFIG, EXAMPLE_NOTICE, Run
from autodecision.web.access import Viewer
from autodecision.web.pages import page, run_path

router = APIRouter()

_MOST_SOURCES = 40
_FORMATS: dict[FormatName, str] = {
    "pdf": "PDF",
    "docx": "Word",
    "pptx": "Slides",
    "html": "Web page",
    "md": "Markdown",
}


@dataclass(frozen=True)
class Reading:
    """What a run has to read. The menu of its pages follows from it."""

    run: Run
    manuscript: Manuscript | None
    label: str = ""
    """Says that the run is a recorded example, on the pages that hold none of its documents."""

    @property
    def has_paper(self) -> bool:
        return bool(self.manuscript and self.manuscript.paper)

    @property
    def brief(self) -> Brief | None:
        data = self.manuscript and self.manuscript.data
        return data if isinstance(data, Brief) else None

    @property
    def model(self) -> DecisionModel | None:
        result = self.brief and self.brief.decision_model
        return result.model if result and result.evaluation else None

    @property
    def has_ended(self) -> bool:
        return self.run.status in ("done", "unresolved")


async def reading_of(client: Client, run: str) -> Reading:
    state = await client.get(run)
    config = await (await client.session.folder(state.name)).find(CONFIG)
    label = EXAMPLE_NOTICE if config and config.example else ""
    with suppress(BadInput):  # It has failed, or has written nothing yet.
        return Reading(state, await manuscript_of(client, state.name), label)
    return Reading(state, None)


def source_address(run: str, keys: Sequence[str]) -> str:
    return f"{run_path(run, 'source')}?{urlencode({'key': keys}, doseq=True)}"


@router.get("/document.css")
async def document_style() -> Response:
    return Response(embedded_style(), media_type="text/css")


@router.get("/runs/{run}/paper")
async def paper(request: Request, run: str, client: Viewer) -> Response:
    """Shows the paper, or else the document that the run has."""
    reading = await reading_of(client, run)
    if not (reading.manuscript and (found := reading.manuscript.paper)):
        return await _document_page(request, reading)
    html = embedded_paper(found, partial(source_address, reading.run.name))
    return page(request, "document.html", reading=reading, html=html, current="paper")


@router.get("/runs/{run}/brief")
async def brief(request: Request, run: str, client: Viewer) -> Response:
    return await _document_page(request, await reading_of(client, run))


@router.get("/runs/{run}/source")
async def source(
    request: Request,
    run: str,
    key: Annotated[list[str], Query(max_length=_MOST_SOURCES)],
    client: Viewer,
) -> Response:
    """Shows what stands behind some tags or figures. The script puts it in a dialog."""
    state, found, unknown = await client.get(run), [], []
    for each in dict.fromkeys(key):
        try:
            found.append(await client.explain(state.name, each))
        except BadInput:
            unknown.append(each)
    model = (await reading_of(client, run)).model if any(e.behind for e in found) else None
    return page(
        request,
        "source.html",
        200 if found else 404,
        run=state,
        explanations=found,
        unknown=unknown,
        address=partial(source_address, state.name),
        split_at_tags=TAG.split,
        with_values=with_values,
        shown_rows=shown_rows,
        model_tag=COMPUTED,
        with_title=partial(_with_title, model),
    )


@router.get("/runs/{run}/formulas")
async def formulas(request: Request, run: str, client: Viewer) -> Response:
    reading = await reading_of(client, run)
    model = reading.model
    return page(
        request,
        "formulas.html",
        reading=reading,
        summary=model and model_summary(model),
        tables=model_tables(model) if model else [],
        cited={each.tag for each in reading.brief.facts} if reading.brief else (),
        address=partial(source_address, reading.run.name),
    )


@router.get("/runs/{run}/downloads")
async def downloads(request: Request, run: str, client: Viewer) -> Response:
    reading = await reading_of(client, run)
    whole = ("pdf", "pptx", "html", "md") if reading.brief else ("pdf", "html", "md")
    formats = {"paper": _FORMATS, "whole": {to: n for to, n in _FORMATS.items() if to in whole}}
    return page(request, "downloads.html", reading=reading, formats=formats)


@router.get("/runs/{run}/download")
async def download(run: str, to: FormatName, client: Viewer, paper: bool = False) -> Response:
    name = (await client.get(run)).name
    rendered = await client.render(name, to, paper=paper)
    return attachment(rendered.content, f"{name}-{rendered.filename}")


@router.get("/runs/{run}/model.yaml")
async def download_model(run: str, client: Viewer) -> Response:
    # `decision_model` also takes a path, which must never come from an address.
    reading = await reading_of(client, run)
    if reading.model is None:
        raise BadInput(f"{reading.run.name} has no decision model.")
    return attachment(write_model(reading.model).encode(), f"{reading.run.name}-{MODEL_YAML}")


def attachment(content: bytes, filename: str) -> Response:
    """Returns a file that the browser saves and never shows, so that it cannot act as the app."""
    disposition = f"attachment; filename*=UTF-8''{quote(one_line(filename), safe='')}"
    return Response(
        content, media_type="application/octet-stream", headers={"Content-Disposition": disposition}
    )


async def _document_page(request: Request, reading: Reading) -> Response:
    html, address = "", partial(source_address, reading.run.name)
    if reading.manuscript:
        html = await asyncio.to_thread(_embedded, reading.manuscript, address)
    current = "brief" if reading.has_paper else "paper"
    return page(request, "document.html", reading=reading, html=html, current=current)


def _embedded(manuscript: Manuscript, address: Address) -> str:
    layout, is_brief = manuscript.page_layout, isinstance(manuscript.data, Brief)
    explained = set(layout.notes) if is_brief else {each.tag for each in manuscript.facts}
    return embedded_page(layout, address, explained)


def _with_title(model: DecisionModel | None, meaning: str) -> str:
    """A figure's meaning opens with its option's id, which the paper's reader has never seen."""
    option, comma, rest = meaning.partition(",")
    return f"{model.option_label(option) if model else option}{comma}{rest}"
