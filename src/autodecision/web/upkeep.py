"""What the app does unasked: as it starts, and twice a minute from then on."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

import structlog

from autodecision.client.api import Client
from autodecision.client.gates import resend_stored
from autodecision.web.uploads import erase_abandoned

_EVERY_SECONDS = 30

_log = structlog.get_logger()


async def keep_up(home: Client) -> None:
    while True:
        await do_upkeep(home)
        await asyncio.sleep(_EVERY_SECONDS)


async def do_upkeep(home: Client) -> None:
    """Signals the answers that were stored and never arrived, and erases abandoned uploads."""
    with _going_on():
        for run in await home.inbox():
            with _going_on():
                await resend_stored(home, run)
    with _going_on():
        await erase_abandoned(home.session.store)


@contextmanager
def _going_on() -> Iterator[None]:
    """An outage or one damaged run must not end the upkeep. An error's text may name a run."""
    try:
        yield
    except Exception as error:
        _log.warning("upkeep failed, and is tried again", error=type(error).__name__)
