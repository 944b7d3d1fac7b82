"""Gates: how a run puts a question to a person, and takes the answer."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime

from pydantic import ValidationError
from temporalio import workflow

from autodecision.analysis.answers import AGENT, objection_to
from autodecision.schemas.base import describe
from autodecision.schemas.contract import Contract
from autodecision.schemas.gates import Answer, Decider, Decision, Gate, NewLimit
from autodecision.schemas.models import Spend
from autodecision.schemas.runs import Policy, ResumeState
from autodecision.schemas.tribunal import HearingResult
from autodecision.workflows.engine.budget import WRAP_UP
from autodecision.workflows.engine.dispatch import raise_if_cancelled
from autodecision.workflows.engine.errors import Stopped

STOP = "stop"
"""The id of an option that ends the run."""


class Gates:
    """Opens one gate at a time, and keeps the answers taken."""

    def __init__(
        self,
        policy: Policy,
        resume_state: ResumeState,
        contract: Callable[[], Contract],
        record: Callable[[bool], Awaitable[None]],
        hear: Callable[[Gate], Awaitable[HearingResult | None]],
    ) -> None:
        """`record` stores the run's state, and announces it if given True.

        `hear` puts a gate to the tribunal, and returns None if that defers.
        """
        self.open: Gate | None = None
        self.reopening = resume_state.open_gate
        """The gate that an earlier workflow left open. It is None once this one has reached it."""
        earlier = resume_state.decisions
        self.decisions = [decision for decision in earlier if decision.option != STOP]
        self._policy = policy
        self._messages: list[object] = []
        self._contract = contract
        self._record = record
        self._hear = hear
        # Whoever retries a stopped run wants to be asked, not to be stopped again.
        self._stopped_at = {decision.gate_id for decision in earlier if decision.option == STOP}
        self._one_at_a_time = asyncio.Lock()

    async def receive(self, message: object) -> None:
        self._messages.append(message)

    async def ask(self, gate: Gate) -> Decision:
        """Returns the answer from before a `retry`, or from the contract, tribunal or a person."""
        async with self._one_at_a_time:
            decision = next((each for each in self.decisions if each.gate_id == gate.id), None)
            if decision is None:
                decision = self._by_contract(gate) or await self._by_tribunal_or_person(gate)
        if decision.option == STOP:
            raise Stopped(f"Stopped by {decision.by} at the question: {gate.question}")
        return decision

    async def hold(
        self,
        gate_id: str,
        look: Callable[[], Awaitable[Gate | None]],
        until_news: Callable[[], Awaitable[None]],
    ) -> None:
        """Keeps open a gate whose text changes, such as the one that lists awaited colleagues.

        `look` returns the gate as it now stands, and is called again each time `until_news`
        returns. The gate closes when `look` returns None or a person answers.
        """
        async with self._one_at_a_time:
            before = self.reopening if self.reopening and self.reopening.id == gate_id else None
            opened, is_shown = before and before.opened, before is not None
            try:
                while (gate := await look()) and all(e.gate_id != gate_id for e in self.decisions):
                    raise_if_cancelled()
                    if self.open is None:
                        self._ignore_messages("no gate was open")
                    opened = opened or workflow.now()
                    if (gate := gate.model_copy(update={"opened": opened})) != self.open:
                        self.open, self.reopening = gate, None
                        workflow.set_current_details(_details(gate))
                        await self._record(not is_shown)
                        is_shown = True
                    await until_news()
                    self._by_signal(gate)
            finally:
                self.open = None
            if is_shown:
                self.reopening = None
                self._ignore_messages("the gate has closed")
                workflow.set_current_details("")
                await self._record(False)

    @property
    def has_messages(self) -> bool:
        return bool(self._messages)

    def _by_contract(self, gate: Gate) -> Decision | None:
        option = _contracts_choice(gate, self._contract())
        if option is None or (option == STOP and gate.id in self._stopped_at):
            return None
        return self._take(gate, Answer(gate_id=gate.id, option=option, by="contract"), "contract")

    async def _by_tribunal_or_person(self, gate: Gate) -> Decision:
        sits = self._policy.tribunal != "off" and gate.id not in self._stopped_at
        if sits and gate.yes_no and (result := await self._hear(gate)):
            option = gate.yes_no[0 if result.verdict == "yes" else 1]
            answer = Answer(gate_id=gate.id, option=option, by="tribunal")
            if result.binding and not objection_to(answer, gate):
                return self._take(gate, answer, "tribunal")
            gate = gate.model_copy(update={"advice": result.reasoning})
        return await self._wait_at(gate)

    async def _wait_at(self, gate: Gate) -> Decision:
        raise_if_cancelled()
        before = self.reopening if self.reopening and self.reopening.id == gate.id else None
        self._ignore_messages("no gate was open")
        opened = before.opened if before and before.opened else workflow.now()
        self.open, self.reopening = gate.model_copy(update={"opened": opened}), None
        workflow.set_current_details(_details(gate))
        try:
            await self._record(before is None)
            decision = await self._answer_to(gate, opened)
        finally:
            self.open = None
        self._ignore_messages("the gate was already answered")
        workflow.set_current_details("")
        await self._record(False)
        return decision

    async def _answer_to(self, gate: Gate, opened: datetime) -> Decision:
        timeout = self._policy.gate_timeout_seconds
        deadline = opened.timestamp() + timeout if timeout else None
        while True:
            raise_if_cancelled()
            contract = self._contract()
            if decision := self._by_signal(gate) or self._by_contract(gate):
                return decision
            if deadline and workflow.time() >= deadline:
                answer = Answer(gate_id=gate.id, option=gate.cheapest, by="timeout")
                return self._take(gate, answer, "timeout")
            with suppress(TimeoutError):
                await workflow.wait_condition(
                    lambda seen=contract: bool(self._messages) or self._contract() != seen,  # type: ignore[misc]
                    timeout=max(deadline - workflow.time(), 0.001) if deadline else None,
                )

    def _by_signal(self, gate: Gate) -> Decision | None:
        while self._messages:
            try:
                answer = Answer.model_validate(self._messages.pop(0))
            except ValidationError as error:
                workflow.logger.warning("Answer ignored: %s", describe(error))
                continue
            if objection := objection_to(answer, gate):
                workflow.logger.warning("Answer ignored: %s", objection)
                continue
            return self._take(gate, answer, "agent" if answer.by == AGENT else "person")
        return None

    def _take(self, gate: Gate, answer: Answer, decider: Decider) -> Decision:
        decision = Decision(
            gate_id=gate.id,
            kind=gate.kind,
            question=gate.question,
            option=answer.option,
            label=_label(gate, answer),
            data=answer.data or {},
            answer_id=answer.answer_id,
            decider=decider,
            by=answer.by,
            at=workflow.now(),
        )
        self.decisions.append(decision)
        return decision

    def _ignore_messages(self, reason: str) -> None:
        for _ in self._messages:
            workflow.logger.warning("Answer ignored: %s", reason)
        self._messages.clear()


def _label(gate: Gate, answer: Answer) -> str:
    """Describes what was done, which differs from the option if a person gave their own limit."""
    option = next(option for option in gate.options if option.id == answer.option)
    if option.takes == "limit" and (usd := NewLimit.model_validate(answer.data or {}).max_cost):
        return f"Set the limit to {Spend(usd=usd)} and go on"
    return option.label


def _contracts_choice(gate: Gate, contract: Contract) -> str | None:
    if contract.wrap_up and gate.cheapest == WRAP_UP:
        return WRAP_UP
    if gate.unattended and contract.ask == "until-blocked":
        return gate.unattended
    if gate.unattended and contract.wrap_up:
        # To wrap up is to end with a result, which stopping would not give.
        return gate.unattended if gate.cheapest == STOP else gate.cheapest
    return None


def _details(gate: Gate) -> str:
    """Shows the gate in the Temporal UI, indented so that a model's words are not Markdown."""
    signal = {"gate_id": gate.id, "option": gate.options[0].id, "by": "your name"}
    lines = [
        *gate.question.splitlines(),
        "",
        *(f"{option.id}: {' '.join(option.label.split())}" for option in gate.options),
        "",
        f"Signal `answer` with {json.dumps(signal)}",
    ]
    return "**Waiting for a person**\n\n" + "\n".join(f"    {line}" for line in lines)
