"""The base of every protocol's workflow.

@workflow.defn(name="challenge")
class ChallengeWorkflow(RunWorkflow):
    @workflow.run
    async def run(self, start: RunStart[ChallengeTerms]) -> Outcome:
        return await self.conduct(start, self._outline)
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any, NoReturn

from pydantic import ValidationError
from temporalio import workflow
from temporalio.common import SearchAttributeKey
from temporalio.exceptions import ApplicationError, is_cancelled_exception

from autodecision.analysis.contract import asks_for_more, steered
from autodecision.schemas.autonomy import Steered
from autodecision.schemas.base import Record
from autodecision.schemas.contract import Contract, Steer
from autodecision.schemas.gates import Answer, Decision, Gate, Option
from autodecision.schemas.lifecycle import ANNOUNCE, RECORD_STATE, StateChange
from autodecision.schemas.models import Spend
from autodecision.schemas.runs import (
    STATUS_ATTRIBUTE_NAME,
    WORKFLOW_VERSION,
    Outcome,
    Progress,
    ResumeState,
    RunStart,
    Status,
    TermsT,
)
from autodecision.schemas.steps import Nothing, StepCall
from autodecision.workflows.engine.budget import Budget
from autodecision.workflows.engine.errors import NotHeeded, OutOfAllowance, StepFailed, Stopped
from autodecision.workflows.engine.gates import STOP, Gates
from autodecision.workflows.engine.hearing import hear_gate
from autodecision.workflows.engine.signals import Signals
from autodecision.workflows.engine.steps import Losses, Steps

_STATUS = SearchAttributeKey.for_keyword(STATUS_ATTRIBUTE_NAME)


class RunWorkflow:
    """Gives a protocol its steps, gates, signals and queries, and keeps `state.json` current."""

    start: RunStart[Any]
    gates: Gates
    steps: Steps

    def __init__(self) -> None:
        self._signals = Signals(lambda answer: self.gates.receive(answer), self._take_steer)
        self._recording = asyncio.Lock()
        self._ended = False
        self._recorded: StateChange | None = None
        self._taken_steers: dict[str, Steered] = {}
        self._contract = Contract()
        self._needs: Spend | None = None
        self.people_signals = 0
        """Counts the signals which say that an invitation was made, answered or withdrawn."""
        self.hears_people = True
        """False once the run will not look for colleagues' answers again."""

    # The handlers take anything, because an error in one would stall the workflow.
    @workflow.signal
    def answer(self, *messages: Any) -> None:
        self._signals.arrived.extend(messages)

    @workflow.signal
    def steer(self, *messages: Any) -> None:
        self._signals.arrived.extend(messages)

    @workflow.signal
    def people(self, *_: Any) -> None:
        self.people_signals += 1

    @workflow.query
    def takes_people(self) -> bool:
        return self.hears_people

    @workflow.query
    def decisions(self) -> list[Decision]:
        return self.gates.decisions

    @workflow.query
    def steers(self) -> dict[str, Steered]:
        """Returns what each steer changed, by its id."""
        return self._taken_steers

    @workflow.query
    def recorded(self) -> StateChange | None:
        """Returns the last stored state, from which a damaged `state.json` is rebuilt."""
        return self._recorded

    @workflow.query
    def progress(self) -> Progress:
        return Progress(
            steps=self.steps.progress,
            spent=self.steps.budget.spent,
            limit=self.steps.budget.limit,
            contract=self._contract,
            gate=self.gates.open or self.gates.reopening,
        )

    @property
    def contract(self) -> Contract:
        """The contract as steered so far. Read it anew at each choice."""
        return self._contract

    @property
    def resume_state(self) -> ResumeState:
        return ResumeState(
            round=self.start.course.round,
            decisions=self.gates.decisions,
            lost=self.steps.lost,
            contract=self._contract,
            limit=self.steps.budget.limit,
            needs=self._needs,
            signals=self._signals.taken_keys,
            workflow_version=WORKFLOW_VERSION,
        )

    async def conduct(
        self, start: RunStart[TermsT], outline: Callable[[TermsT], Awaitable[Outcome]]
    ) -> Outcome:
        """Runs a protocol's outline, and records how it ended, whichever way that is."""
        self._begin(start)
        try:
            if not self.gates.reopening:
                await self._signals.read_stored(self.steps)
            self._listening = asyncio.create_task(self._listen())  # Held, or it is collected.
            outcome = await outline(start.terms)
            await self._record(outcome.status, outcome=outcome)
        except (Exception, asyncio.CancelledError) as error:
            if is_cancelled_exception(error):
                await self._record_early_end("cancelled", "Cancelled.")
                raise asyncio.CancelledError from None
            # A fault in workflow code fails the run too: left alone, it would hang unseen.
            expected = isinstance(error, StepFailed | Stopped)
            message = str(error) if expected else f"Unexpected {error!r}"
            status: Status = "cancelled" if isinstance(error, Stopped) else "failed"
            self._needs = error.needs if isinstance(error, OutOfAllowance) else None
            await self._record_early_end(status, message, announce=self._needs is None)
            raise ApplicationError(message, type=type(error).__name__) from error
        return outcome

    async def confirm(self, phase: str, action: str, calls: int, iteration: int = 0) -> None:
        """Under `ask: every-step`, asks before a phase that costs money."""
        gate_id = f"confirm-{phase}-{iteration}" if iteration else f"confirm-{phase}"
        # On the way back to its open gate, a run repeats only phases that are paid for.
        behind = self.gates.reopening and self.gates.reopening.id != gate_id
        if self.contract.ask != "every-step" or behind:
            return
        cost = self.steps.estimate(calls)
        await self.gates.ask(
            Gate(
                id=gate_id,
                kind="confirm",
                question=f"{action}, for {cost}? The run can be stopped afterwards.",
                options=[
                    Option(id="go", label=f"{action}: {cost}"),
                    Option(id=STOP, label="Stop here, keeping what was paid for"),
                ],
                cheapest=STOP,
                unattended="go",
                yes_no=("go", STOP),
            )
        )

    async def heed(self, steer: Steer) -> list[str]:
        """Takes a steer's fact and direction, and says what becomes of them."""
        raise NotHeeded("Only a council's run takes a fact or a direction while it runs.")

    def _begin(self, start: RunStart[Any]) -> None:
        self.start, earlier = start, start.course
        self._contract = earlier.contract or start.policy.contract
        self.gates = Gates(
            start.policy,
            earlier,
            lambda: self._contract,
            lambda announce: self._record(announce=announce),
            lambda gate: hear_gate(
                self.steps, gate, self.gates.decisions, start.policy.tribunal_seconds
            ),
        )
        self.steps = Steps(
            Budget(earlier.limit or start.policy.limit, earlier.paid),
            lambda: StepCall(run=start.name, round=earlier.round, effort=self._contract.effort),
            start.policy.retry_seconds,
            losses=Losses(earlier.lost, lambda: len(self.gates.decisions)),
            budget_gates=None if start.policy.shares_budget else self.gates,
        )
        self._signals.taken_keys = list(earlier.signals)

    async def _take_steer(self, message: object) -> None:
        try:
            steer = Steer.model_validate(message)
        except ValidationError:
            workflow.logger.warning("Steer ignored: it is not {phrase, fact, direction, by}")
            return
        contract = steered(self._contract, steer.phrase) if steer.phrase else self._contract
        is_known = steer.phrase or steer.tells
        if contract is None or not is_known or steer.steer_id in self._taken_steers:
            workflow.logger.warning("Steer ignored: it is unknown or repeated")
            return
        change = Steered(before=self._contract, after=contract)
        try:
            if steer.tells:
                async with self._recording:  # No record may name the steer before it is taken.
                    change = change.model_copy(update={"told": await self.heed(steer)})
        except (NotHeeded, StepFailed) as refusal:
            workflow.logger.warning("Steer ignored: %s", refusal)
            change = Steered(before=self._contract, after=self._contract, refusal=str(refusal))
        if steer.steer_id:
            self._taken_steers[steer.steer_id] = change
        self._contract, gate = change.after, None if change.refusal else self.gates.open
        if gate and gate.kind == "iteration" and gate.yes_no and asks_for_more(steer.phrase):
            await self.gates.receive(Answer(gate_id=gate.id, option=gate.yes_no[0], by=steer.by))
        await self._record(announce=False)

    async def _listen(self) -> None:
        """Handles signals. A run that was waiting at a gate must first be back there."""
        if self.gates.reopening:
            spent = self.steps.budget.spent
            await workflow.wait_condition(
                lambda: not self.gates.reopening or self.steps.budget.spent != spent
            )
            if self.gates.reopening:  # This release does not ask what an earlier one did.
                self.gates.reopening = None
                await self._record(announce=False)
            await self._signals.read_stored(self.steps)
        await self._signals.follow(self.steps)

    async def _record_early_end(self, status: Status, error: str, *, announce: bool = True) -> None:
        self.steps.losses.forget_recent()
        # If even this fails the workflow must still close: a client then mends the state.
        with suppress(StepFailed):
            await self._record(status, error=error, announce=announce)

    async def _record(
        self,
        end: Status | None = None,
        *,
        outcome: Outcome | None = None,
        error: str | None = None,
        announce: bool = True,
    ) -> None:
        """Writes `state.json`. Without an `end`, its status is running or waiting."""
        async with self._recording:  # A steer's record must not land on top of a later one.
            if self._ended and not end:
                return
            self._ended = end is not None
            gate = None if end else self.gates.open or self.gates.reopening
            status = end or ("waiting" if gate else "running")
            change = StateChange(
                status=status,
                spent=self.steps.budget.spent,
                course=self.resume_state,
                gate=gate,
                outcome=outcome,
                error=error,
            )
            self._recorded = change
            await self.steps.run(RECORD_STATE, change)
        # A workflow has the attribute only if its server knows it, and any other would refuse it.
        if workflow.info().typed_search_attributes.get(_STATUS) not in (None, status):
            workflow.upsert_search_attributes([_STATUS.value_set(status)])
        if announce and self.start.policy.announce and status != "running":
            with suppress(StepFailed):
                await self.steps.run(ANNOUNCE, Nothing())


def continue_as_new(run: RunWorkflow, terms: Record, ahead: Iterable[str]) -> NoReturn:
    """Continues in a new history. `ahead` are the places of the steps that are still to come."""
    # Finished steps fold into one sum, so that the argument does not grow.
    budget = run.steps.budget
    later = {place: budget.paid[place] for place in ahead if place in budget.paid}
    earlier = budget.spent - sum(later.values(), Spend())
    state = run.resume_state.model_copy(update={"paid": {"earlier": earlier, **later}})
    workflow.continue_as_new(run.start.model_copy(update={"terms": terms, "course": state}))


async def confirm_unless_wrapping_up(
    run: RunWorkflow, phase: str, action: str, calls: int, iteration: int = 0
) -> bool:
    """Confirms the phase if the contract asks for that. Returns False once told to wrap up."""
    if not run.contract.wrap_up:
        await run.confirm(phase, action, calls, iteration)
    # The steer may have come while the gate was open.
    return not run.contract.wrap_up


def note_if_wrapped_up(run: RunWorkflow, outcome: Outcome) -> Outcome:
    """Adds a note for a protocol that cannot end early, if the run was told to wrap up."""
    if not run.contract.wrap_up:
        return outcome
    note = "Wrapping up could not shorten this run: it has no result before its last call."
    return outcome.model_copy(update={"summary": [*outcome.summary, note]})
