"""The sliders on a run's decision model, and a setting of them issued as a revision."""

import asyncio
from collections.abc import Mapping
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from autodecision.analysis.decision_model.readable import input_in_words
from autodecision.analysis.decision_model.sliders import position, sliders, tried, tried_switches
from autodecision.errors import AutodecisionError, BadInput, UnknownRun
from autodecision.reports.html.embedded import embedded_parts
from autodecision.reports.what_if import Trial, switch_lines
from autodecision.schemas.brief import Brief
from autodecision.schemas.decision_model import DecisionModel
from autodecision.schemas.model_results import Evaluation
from autodecision.schemas.revise import Revise
from autodecision.web.access import Viewer
from autodecision.web.documents import reading_of
from autodecision.web.pages import page, run_path, see, templates

router = APIRouter()

_SET = "set."
"""Stands before an input's name in an address or a form."""
_SHOWN_FIRST = 8


@router.get("/runs/{run}/what-if")
async def what_if(request: Request, run: str, client: Viewer) -> Response:
    """The address holds the settings, so that it can be shared and works without script."""
    reading, settings = await reading_of(client, run), _settings(request.query_params)
    if not (reading.brief and reading.model):
        return page(request, "what_if.html", reading=reading)
    model, before = _evaluated(reading.brief)
    found = await asyncio.to_thread(_result, reading.brief, settings)
    listed = sliders(model, before)
    first = [each for n, each in enumerate(listed) if n < _SHOWN_FIRST or each.name in settings]
    switches = {each.name: before.inputs[each.name].switches for each in listed if not settings}
    return page(
        request,
        "what_if.html",
        reading=reading,
        first=first,
        others=[each for each in listed if each not in first],
        settings=settings,
        in_words=input_in_words,
        switches={e.name: switch_lines(model, e, switches.get(e.name, [])) for e in listed},
        **found,
    )


@router.get("/runs/{run}/what-if/result")
async def result(request: Request, run: str, client: Viewer) -> dict[str, Any]:
    """Gives the options and limits with some inputs set."""
    brief, settings = await client.brief(run), _settings(request.query_params)
    return await asyncio.to_thread(_result, brief, settings)


@router.get("/runs/{run}/what-if/switches")
async def switches(
    request: Request, run: str, of: Annotated[list[str], Query()], client: Viewer
) -> dict[str, list[str]]:
    """Gives the switch points of the inputs in `of`, which take longer than the result."""
    model, before = _evaluated(await client.brief(run))
    asked = [each for each in sliders(model, before) if each.name in of]
    found = {each.name: before.inputs[each.name].switches for each in asked}
    if settings := _settings(request.query_params):
        found = await asyncio.to_thread(tried_switches, model, settings, list(found))
    return {each.name: switch_lines(model, each, found[each.name]) for each in asked}


@router.get("/runs/{run}/revise")
async def revision_cost(request: Request, run: str, client: Viewer) -> Response:
    return await _revision_page(request, run, client, _settings(request.query_params))


@router.post("/runs/{run}/revise")
async def revise(request: Request, run: str, client: Viewer) -> Response:
    settings = _settings(await request.form())
    try:
        started = await client.start(_revision(run, settings))
    except UnknownRun:
        raise
    except AutodecisionError as error:
        return await _revision_page(request, run, client, settings, str(error))
    return see(run_path(started.name))


async def _revision_page(
    request: Request, run: str, client: Viewer, settings: dict[str, str], mistake: str = ""
) -> Response:
    reading, preview = await reading_of(client, run), None
    if not settings:
        mistake = "Nothing is changed. Move a slider first."
    elif not (mistake or reading.label):  # The example has no model that could be priced.
        try:
            preview = await client.preview(_revision(reading.run.name, settings))
        except AutodecisionError as error:
            mistake = str(error)
    return page(
        request,
        "revise.html",
        400 if mistake else 200,
        reading=reading,
        settings=settings,
        fields={_SET + name: value for name, value in settings.items()},
        in_words=input_in_words,
        preview=preview,
        mistake=mistake,
    )


def _revision(run: str, settings: Mapping[str, str]) -> Revise:
    return Revise(run=run, pins=dict(settings), numbers_only=True)


def _settings(fields: Mapping[str, object]) -> dict[str, str]:
    given = {name: str(value).strip() for name, value in fields.items() if name.startswith(_SET)}
    return {name.removeprefix(_SET): value for name, value in given.items() if value}


def _evaluated(brief: Brief) -> tuple[DecisionModel, Evaluation]:
    if not (brief.decision_model and brief.decision_model.model and brief.evaluation):
        raise BadInput(f"{brief.run} has no decision model.")
    return brief.decision_model.model, brief.evaluation


def _result(brief: Brief, settings: Mapping[str, str]) -> dict[str, Any]:
    """With a bad setting it gives no figures, since any would be taken for that setting's."""
    model, before = _evaluated(brief)
    positions, mistakes, trial = {}, {}, None
    for name, setting in settings.items():
        try:
            positions[name] = position(model, name, setting)
        except BadInput as error:
            mistakes[name] = str(error)
    verdict = " ".join(mistakes.values())
    if not mistakes:
        try:
            trial = Trial(brief, model, before, tried(model, settings) if settings else before)
            verdict = trial.verdict
        except BadInput as error:
            verdict = f"The model cannot be worked out with these values. {error}"
    html = templates.get_template("what_if_result.html").render(
        trial=trial, charts=embedded_parts(trial.charts) if trial else ""
    )
    return {
        "verdict": verdict,
        "changes": trial.limit_changes if trial else [],
        "tone": "bad" if trial is None else "changed" if trial.has_changed else "",
        "positions": positions,
        "mistakes": mistakes,
        "html": html,
    }
