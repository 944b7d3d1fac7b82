"""Tasks side by side, of which none is abandoned when another fails."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from autodecision.workflows.engine.errors import CutShort, NoReply

_T = TypeVar("_T")


async def together(*tasks: Awaitable[_T]) -> list[_T]:
    """Like `gather`, but a failure waits for the others, so that what they paid for is stored."""
    results: list[_T] = []
    failures: list[BaseException] = []
    for each in await asyncio.gather(*tasks, return_exceptions=True):
        if isinstance(each, BaseException):
            failures.append(each)
        else:
            results.append(each)
    if failures:
        raise min(failures, key=lambda failure: isinstance(failure, NoReply | CutShort))
    return results


async def in_turns(tasks: Iterable[Callable[[], Awaitable[None]]], at_once: int) -> None:
    """Run tasks in order, so many at a time. After a failure no more are begun."""
    waiting = deque(tasks)

    async def take_turns() -> None:
        try:
            while waiting:
                await waiting.popleft()()
        finally:
            waiting.clear()

    await together(*(take_turns() for _ in range(at_once)))
