"""Tells the webhook of new gates, finished runs and overturned decisions."""

import asyncio
from typing import Any

import httpx2

from autodecision.activities.runtime import StepContext, implements
from autodecision.journal.events import is_local
from autodecision.schemas.journal import Alert
from autodecision.schemas.lifecycle import ANNOUNCE
from autodecision.schemas.rights import HOME_OWNER
from autodecision.schemas.runs import STATE, RunState
from autodecision.schemas.steps import Nothing
from autodecision.store.web_address import run_link

_LONGEST_WAIT_SECONDS = 3
# Chat services read these three characters as mentions and links.
_CHAT_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


@implements(ANNOUNCE)
async def announce(step: StepContext, _: Nothing) -> Nothing:
    url = step.services.settings.webhook_url
    if url is None:
        return Nothing()
    state = await step.folder.load(STATE)
    config = step.config
    private = config.confidential or (config.casting.everyone and is_local(config))
    # The webhook is the home's owner's, so it gets no text of a colleague's run.
    private = private or config.owner != HOME_OWNER
    message = _message_without_text(state) if private else _message(state)
    message = with_link(message, await run_link(step.folder.store, state.name))
    if failure := await post(url.get_secret_value(), message):
        await step.note(f"The webhook did not take an announcement: {failure}.")
    return Nothing()


async def post(url: str, message: dict[str, Any]) -> str | None:
    """Posts the message. Returns a failure's kind, never its text, which quotes the secret URL."""
    message = message | {"text": message["text"].translate(_CHAT_ESCAPES)}
    try:
        async with (
            asyncio.timeout(_LONGEST_WAIT_SECONDS),
            httpx2.AsyncClient() as http,
            http.stream("POST", url, json=message) as response,
        ):
            return None if response.is_success else f"status {response.status_code}"
    except Exception as error:
        return type(error).__name__


def with_link(message: dict[str, Any], link: str | None) -> dict[str, Any]:
    return message | {"text": f"{message['text']}\n{link}", "url": link} if link else message


def alert_message(alert: Alert, *, private: bool) -> dict[str, Any]:
    said = "Actual values call the decision into question." if private else str(alert)
    return {
        "event": "alert",
        "text": f"{alert.run}: {said}\nautodecision review {alert.run}",
        "name": alert.run,
        "alert": None if private else alert.model_dump(mode="json"),
    }


def _message(state: RunState) -> dict[str, Any]:
    if state.gate:
        text = f"{state.name} asks: {state.gate.question}\nautodecision answer {state.name}"
    else:
        text = "\n".join(
            [f"{state.name}: {state.status}. {state.error or ''}".strip(), *state.summary]
        )
    shown = {"name", "protocol", "question", "status", "gate", "error", "summary"}
    return {
        "event": "gate" if state.gate else "finished",
        "text": text,
        "cost_usd": state.spent.known_usd,
        **state.model_dump(mode="json", include=shown),
    }


def _message_without_text(state: RunState) -> dict[str, Any]:
    """Builds a message with none of the run's text. A new field stays out unless it is named."""
    if state.gate:
        text = f"{state.name} waits for an answer.\nautodecision answer {state.name}"
    else:
        text = f"{state.name}: {state.status}.\nautodecision show {state.name}"
    return {
        "event": "gate" if state.gate else "finished",
        "text": text,
        "cost_usd": state.spent.known_usd,
        **state.model_dump(mode="json", include={"name", "protocol", "status"}),
        "question": "",
        "gate": state.gate and {"id": state.gate.id, "kind": state.gate.kind},
        "error": None,
        "summary": [],
    }
