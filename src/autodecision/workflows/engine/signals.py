"""Turns the signals that a run gets into answers and steers."""

from collections.abc import Awaitable, Callable

from pydantic import ValidationError
from temporalio import workflow

from autodecision.schemas.lifecycle import READ_SIGNALS, SignalKey, SignalQuery
from autodecision.workflows.engine.errors import StepFailed
from autodecision.workflows.engine.steps import Steps

Handler = Callable[[object], Awaitable[None]]
_OF_A_STEER = {"phrase", "fact", "direction"}


class Signals:
    """Handles each message once and in order, whether it came whole or as a stored file's key."""

    def __init__(self, on_answer: Handler, on_steer: Handler) -> None:
        self.arrived: list[object] = []
        self.taken_keys: list[str] = []
        self._on_answer, self._on_steer = on_answer, on_steer

    async def follow(self, steps: Steps) -> None:
        while True:
            await workflow.wait_condition(lambda: bool(self.arrived))
            message = self.arrived.pop(0)
            try:
                key = SignalKey.model_validate(message).key
            except ValidationError:
                await self._take(message)
            else:
                await self.read_stored(steps, key)

    async def read_stored(self, steps: Steps, key: str | None = None) -> None:
        """Handles one stored message, or with no key all that came while no workflow ran."""
        try:
            stored = await steps.run(READ_SIGNALS, SignalQuery(key=key))
        except StepFailed as failure:
            workflow.logger.warning("Signal ignored: %s", failure)
            return
        # Keys are readable in a history, so neither they nor these results may count twice.
        for each, message in stored.messages.items():
            if stored.run == workflow.info().workflow_id and each not in self.taken_keys:
                self.taken_keys.append(each)
                await self._take(message)

    async def _take(self, message: object) -> None:
        is_steer = isinstance(message, dict) and bool(_OF_A_STEER & set(message))
        await (self._on_steer if is_steer else self._on_answer)(message)
