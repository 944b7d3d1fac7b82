"""Runs tasks side by side, and abandons none when another fails."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from autodecision.workflows.engine.errors import CutShort, NoReply, OutOfAllowance

_T = TypeVar("_T")


async def gather_all(*tasks: Awaitable[_T]) -> list[_T]:
    """Works like `gather`, but raises only once all have ended and stored what they paid for."""
    results: list[_T] = []
    failures: list[BaseException] = []
    for each in await asyncio.gather(*tasks, return_exceptions=True):
        if isinstance(each, BaseException):
            failures.append(each)
        else:
            results.append(each)
    if failures:
        raise min(failures, key=_mildness)
    return results


async def gather_limited(tasks: Iterable[Callable[[], Awaitable[None]]], at_once: int) -> None:
    """Runs tasks in order, `at_once` at a time. After a failure it starts no more."""
    waiting = deque(tasks)

    async def work_through() -> None:
        try:
            while waiting:
                await waiting.popleft()()
        finally:
            waiting.clear()

    await gather_all(*(work_through() for _ in range(at_once)))


def _mildness(failure: BaseException) -> int:
    """Ranks failures, so that one that the caller can get past hides none that it cannot."""
    if isinstance(failure, NoReply | CutShort):
        return 2
    return 1 if isinstance(failure, OutOfAllowance) else 0
