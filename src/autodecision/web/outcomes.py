"""The pages on which outcomes and actual values are recorded, and forecasts are scored."""

from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import replace
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, Request, Response

from autodecision.analysis.decision_model.readable import input_in_words
from autodecision.errors import AutodecisionError, BadInput, DamagedFile, UnknownRun
from autodecision.journal.entries import road_not_taken
from autodecision.reports.calibration import calibration_layout
from autodecision.reports.html.embedded import embedded_page
from autodecision.schemas.decision_model import DecisionModel
from autodecision.schemas.journal import Claim, ForecastClaim, JournalEntry, MetricClaim
from autodecision.web.access import Viewer
from autodecision.web.documents import attachment, reading_of
from autodecision.web.pages import page, run_path, see

router = APIRouter()

Field = Annotated[str, Form()]


@router.get("/runs/{run}/outcome")
async def outcome(request: Request, run: str, client: Viewer) -> Response:
    return await _page(request, run, client)


@router.post("/runs/{run}/outcome")
async def record_outcome(
    request: Request, run: str, client: Viewer, text: Field = "", chose: Field = ""
) -> Response:
    recording = client.record_outcome(run, text.strip() or None, chose=chose or None)
    return await _after(recording, request, run, client, "happened")


@router.post("/runs/{run}/outcome/settle")
async def settle(
    request: Request, run: str, client: Viewer, claim: Field, result: Field, note: Field = ""
) -> Response:
    return await _after(client.resolve(run, claim, result, note=note), request, run, client, claim)


@router.post("/runs/{run}/outcome/actual")
async def record_actual(
    request: Request, run: str, client: Viewer, name: Field, value: Field = "", note: Field = ""
) -> Response:
    return await _after(client.resolve(run, name, value, note=note), request, run, client, "actual")


@router.post("/runs/{run}/outcome/dismiss")
async def dismiss_alert(request: Request, run: str, client: Viewer) -> Response:
    return await _after(client.dismiss_alert(run), request, run, client, "alert")


@router.post("/runs/{run}/outcome/propose")
async def propose(
    request: Request, run: str, client: Viewer, text: Field = "", chose: Field = ""
) -> Response:
    """Records the form, and asks a model what it settles. A person must confirm each proposal."""
    try:
        if text.strip() or chose:
            await client.record_outcome(run, text.strip() or None, chose=chose or None)
        proposals = await client.propose(run)
    except UnknownRun:
        raise
    except AutodecisionError as error:
        typed = {"text": text, "chose": chose}
        return await _page(request, run, client, mistakes={"happened": str(error)}, typed=typed)
    return await _page(request, run, client, proposals=proposals)


@router.post("/runs/{run}/outcome/confirm")
async def confirm(
    request: Request,
    run: str,
    client: Viewer,
    settled: Annotated[list[str], Form(default_factory=list)],
    chose: Field = "",
) -> Response:
    """Records the proposals that were ticked. Each is a label and a result, as in `F1 yes`."""

    async def record() -> None:
        if chose:
            await client.record_outcome(run, chose=chose)
        for claim, _, result in (each.partition(" ") for each in settled):
            await client.resolve(run, claim, result)

    return await _after(record(), request, run, client, "happened")


@router.get("/calibration")
async def calibration(request: Request, client: Viewer) -> Response:
    report = await client.calibration()
    # The page has its own title, and links in the place of the report's commands.
    layout = calibration_layout(report.model_copy(update={"awaiting_choice": {}}))
    layout = replace(layout, outline=replace(layout.outline, title=""))
    return page(
        request,
        "calibration.html",
        report=report,
        html=embedded_page(layout, lambda _: ""),
        assumptions=await client.assumptions(),
    )


@router.get("/due.ics")
async def due_calendar(client: Viewer) -> Response:
    return attachment((await client.due_calendar()).encode(), "decisions-due.ics")


async def _after(
    recording: Awaitable[object], request: Request, run: str, client: Viewer, part: str
) -> Response:
    """Goes back to that part of the page. After a mistake, it keeps what was typed."""
    try:
        await recording
    except UnknownRun:
        raise
    except BadInput as error:
        typed = dict(await request.form())
        return await _page(request, run, client, mistakes={part: str(error)}, typed=typed)
    return see(f"{run_path(run, 'outcome')}#{quote(part)}")


async def _page(request: Request, run: str, client: Viewer, **shown: object) -> Response:
    entry, absent, reading = None, "", None
    try:
        entry = await client.review(run)
    except UnknownRun:
        raise
    except BadInput as error:
        absent = str(error)
    with suppress(UnknownRun, DamagedFile):  # An entry outlives its run's folder.
        reading = await reading_of(client, run)
    model = reading.model if reading else None
    return page(
        request,
        "outcome.html",
        400 if "mistakes" in shown else 200,
        name=entry.decision.run if entry else run,
        entry=entry,
        absent=absent,
        reading=reading,
        model=model,
        inputs=_inputs(model) if model else [],
        not_taken=_about_other_options(entry) if entry else [],
        **{"mistakes": {}, "typed": {}, "proposals": None} | shown,
    )


def _inputs(model: DecisionModel) -> list[tuple[str, str]]:
    """Returns each input's name, and its label with what was expected. Estimates come first."""
    ordered = sorted(model.inputs.items(), key=lambda each: each[1].is_known)
    return [
        (name, f"{model.input_label(name)} ({'by period' if e.by_period else input_in_words(e)})")
        for name, e in ordered
    ]


def _about_other_options(entry: JournalEntry) -> list[Claim]:
    claims: list[ForecastClaim | MetricClaim] = [*entry.forecasts, *entry.metrics]
    return [each for each in claims if road_not_taken(each.hypothesis_id, entry.chosen)]
