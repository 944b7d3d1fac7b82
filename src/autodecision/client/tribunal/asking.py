"""One question, from its docket to its verdict. Whatever goes wrong on the way is a defer."""

import asyncio
import os
from collections.abc import Sequence
from datetime import UTC, datetime

from autodecision.analysis.tribunal.tally import rule
from autodecision.client.running import Running
from autodecision.errors import AutodecisionError, BadInput, ServiceUnavailable
from autodecision.schemas.runs import Run, TribunalMode
from autodecision.schemas.tribunal import (
    Docket,
    HearingRequest,
    SagaEntry,
    TribunalQuestion,
    TribunalVerdict,
)
from autodecision.store import saga

_RECONNECT_SECONDS = 3


async def ask_tribunal(
    client: Running,
    question: TribunalQuestion,
    mode: TribunalMode,
    *,
    wait: bool,
    model: Sequence[str],
    local: bool,
    confidential: bool,
) -> TribunalVerdict:
    docket = _docket(question, mode, wait=wait)
    entry = None
    if docket.sits or wait:
        request = HearingRequest(
            name=docket.run,
            docket=docket,
            wait=wait,
            model=list(model),
            local=local,
            confidential=confidential,
        )
        try:
            entry = await _hear(client, request)
        except Exception as error:
            docket = _obstructed(docket, error, client.settings.tribunal_seconds)
    entry = entry or await _defer(client, docket)
    return TribunalVerdict(**{name: getattr(entry, name) for name in TribunalVerdict.model_fields})


def _docket(question: TribunalQuestion, mode: TribunalMode, *, wait: bool) -> Docket:
    now, mark = datetime.now(UTC), os.urandom(4).hex()
    docket = Docket(**dict(question), id=f"{now:%Y%m%d-%H%M%S}-{mark}", asked=now, mode=mode)
    # With the tribunal off, only a gate needs to know whether the action can be undone.
    if mode != "off" or wait:
        from autodecision.analysis.tribunal.screening import screened

        docket = screened(docket)
    if mode == "off":
        docket = docket.model_copy(update={"obstacle": "The tribunal is off.", "context": ""})
    return docket.model_copy(update={"run": f"tribunal-{mark}"}) if docket.sits or wait else docket


async def _hear(client: Running, request: HearingRequest) -> SagaEntry:
    if request.local:
        from autodecision.client.design import prepare

        # Installing a model is no part of the time limit.
        await prepare(client, request)
    async with asyncio.timeout(client.settings.tribunal_seconds):
        run = await client.wait(await _start(client, request), timeout=0 if request.wait else None)
    if request.wait and (run := await client.wait(run.name)).gate:
        client.notify(f"Deferred to a person. To answer: autodecision answer {run.name}")
        run = await _answered(client, run.name)
    entry = await saga.find(client._store, request.docket.id)
    if entry is None:
        raise AutodecisionError(run.error or f"{run.name} is {run.status}, with no verdict.")
    return entry


async def _answered(client: Running, name: str) -> Run:
    """The run once it has ended. Its gate outlives the service, so the caller does too."""
    while True:
        try:
            return await client.wait(name, through_gates=True)
        except ServiceUnavailable:
            await asyncio.sleep(_RECONNECT_SECONDS)


async def _start(client: Running, request: HearingRequest) -> str:
    try:
        return (await client.start(request)).name
    except BadInput as error:
        if not request.wait:
            raise
        # There is no model to ask, and a person can still answer.
        docket = request.docket.model_copy(update={"obstacle": str(error)})
        return (await client.start(request.model_copy(update={"docket": docket}))).name


def _obstructed(docket: Docket, error: Exception, seconds: float) -> Docket:
    from autodecision.logs import redact

    if isinstance(error, TimeoutError):
        cause = f"The time limit of {seconds:g} s passed. See: autodecision status"
    else:
        cause = str(error) if isinstance(error, AutodecisionError) else f"Unexpected {error!r}"
    return docket.model_copy(update={"obstacle": redact(cause)})


async def _defer(client: Running, docket: Docket) -> SagaEntry:
    entry = rule(docket)
    try:
        return await saga.enter(client._store, entry)
    except AutodecisionError as error:
        return entry.model_copy(update={"reasoning": f"{entry.reasoning} Not logged: {error}"})
