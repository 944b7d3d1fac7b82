import asyncio
import threading

import pytest

from autodecision.providers.limits import SharedPrefixes
from autodecision.schemas.models import Model, ModelRequest
from tests.support.environment import eventually
from tests.support.model_server import Reply

SEAT = ModelRequest(
    model=Model(provider="anthropic", name="m"), shared="case " * 500, prompt="", max_tokens=1
)


async def enter(prefixes, request=SEAT):
    async with prefixes.stagger(request):
        pass


async def test_seats_wait_for_the_first_token():
    prefixes = SharedPrefixes(patience_seconds=600)
    async with prefixes.stagger(SEAT) as on_begun:
        second = asyncio.create_task(enter(prefixes, SEAT.model_copy(update={"prompt": "other"})))
        assert not (await asyncio.wait([second], timeout=0.05))[0]
        on_begun()
        await asyncio.wait_for(second, 60)


async def test_seats_go_on_when_the_first_fails():
    prefixes = SharedPrefixes(patience_seconds=600)
    with pytest.raises(ConnectionError):
        async with prefixes.stagger(SEAT):
            second = asyncio.create_task(enter(prefixes))
            await asyncio.sleep(0)
            raise ConnectionError
    await asyncio.wait_for(second, 60)


async def test_seats_go_on_when_the_first_stays_silent():
    prefixes = SharedPrefixes(patience_seconds=0.01)
    async with prefixes.stagger(SEAT):
        await asyncio.wait_for(enter(prefixes), 60)


@pytest.mark.parametrize("change", [{"effort": "low"}, {"json_schema": {}}, {"background": True}])
async def test_calls_that_share_no_cache_do_not_wait(change):
    prefixes = SharedPrefixes(patience_seconds=600)
    async with prefixes.stagger(SEAT):
        await asyncio.wait_for(enter(prefixes, SEAT.model_copy(update=change)), 60)


async def test_a_council_is_under_way_before_its_first_reply_ends(send, server):
    release = threading.Event()
    server.on("*", Reply(hold=release))
    seats = asyncio.gather(*(send(shared=SEAT.shared, prompt=str(seat)) for seat in range(5)))
    await asyncio.to_thread(eventually, lambda: server.count == 5)
    release.set()
    assert [reply.stop for reply in await seats] == ["complete"] * 5
