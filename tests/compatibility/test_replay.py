"""A change to a workflow's steps fails here. `record_histories.py` says what to do then."""

from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.worker import Replayer
from temporalio.worker.workflow_sandbox import SandboxedWorkflowRunner, SandboxRestrictions

from autodecision import worker
from tests.compatibility.record_histories import HISTORIES, histories_in

# The workflows and their engine load inside the sandbox, which refuses a clock, chance or I/O.
_LIBRARIES_PASS = SandboxRestrictions.default.with_passthrough_modules(
    *("autodecision.schemas", "autodecision.analysis"),
    *("autodecision.errors", "pydantic", "pydantic_core"),
)


def test_every_workflow_and_signal_is_recorded():
    events = [event for history in histories_in(HISTORIES) for event in history.events]
    started = {e.workflow_execution_started_event_attributes.workflow_type.name for e in events}
    signals = {e.workflow_execution_signaled_event_attributes.signal_name for e in events}
    names = {vars(each)["__temporal_workflow_definition"].name for each in worker.workflows()}
    assert (started - {""}, signals - {""}) == (names, {"answer", "people", "steer"})


def _signals(history, name):
    signalled = (each.workflow_execution_signaled_event_attributes for each in history.events)
    return [each for each in signalled if each.signal_name == name]


def test_colleagues_answers_and_a_passed_deadline_are_recorded():
    answered = [each for each in histories_in(HISTORIES) if _signals(each, "people")]
    timed_out = {
        each.workflow_id: any(e.HasField("timer_fired_event_attributes") for e in each.events)
        for each in answered
    }
    assert timed_out["deadline-passes"] and "all-answer" in timed_out


def test_answers_to_finding_out_are_recorded():
    answered = {each.workflow_id for each in histories_in(HISTORIES) if _signals(each, "answer")}
    assert answered >= {"told-a-figure", "told-in-words"}


async def test_the_histories_of_this_workflow_version_replay():
    replayer = Replayer(
        workflows=worker.workflows(),
        data_converter=pydantic_data_converter,
        workflow_runner=SandboxedWorkflowRunner(_LIBRARIES_PASS),
    )
    for history in histories_in(HISTORIES):
        await replayer.replay_workflow(history)
