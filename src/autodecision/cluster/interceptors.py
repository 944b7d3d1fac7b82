"""What a worker adds to every workflow: readable queries, and search attributes for children."""

from dataclasses import replace
from typing import Any

from temporalio import workflow
from temporalio.api.sdk.v1 import WorkflowMetadata
from temporalio.common import RawValue
from temporalio.worker import (
    HandleQueryInput,
    Interceptor,
    StartChildWorkflowInput,
    WorkflowInboundInterceptor,
    WorkflowInterceptorClassInput,
    WorkflowOutboundInterceptor,
)

from autodecision import cluster
from autodecision.cluster.encryption import in_clear
from autodecision.schemas.gates import Decision
from autodecision.schemas.runs import Progress


class RunInterceptor(Interceptor):
    """Leaves queries' results unencrypted. With `hides_text`, they hold ids and counts alone."""

    def __init__(self, *, hides_text: bool) -> None:
        self._inbound = _QueriesWithoutText if hides_text else _Queries

    def workflow_interceptor_class(
        self, input: WorkflowInterceptorClassInput
    ) -> type[WorkflowInboundInterceptor]:
        return self._inbound


class _Queries(WorkflowInboundInterceptor):
    def init(self, outbound: WorkflowOutboundInterceptor) -> None:
        super().init(_TaggedChildren(outbound))

    async def handle_query(self, input: HandleQueryInput) -> Any:
        result = await super().handle_query(input)
        # This one holds the run's text, so only a client with the key can read it.
        return result if input.query == "recorded" else in_clear(self._shown(result))

    def _shown(self, result: object) -> object:
        return result


class _QueriesWithoutText(_Queries):
    def _shown(self, result: object) -> object:
        match result:
            case list():
                return [self._shown(each) for each in result]
            case Decision():
                return result.without_text()
            case Progress(gate=gate) if gate:
                return result.model_copy(update={"gate": gate.without_text()})
            case RawValue():  # The UI's own query.
                shown = workflow.payload_converter().from_payload(result.payload, WorkflowMetadata)
                if shown.current_details:
                    shown.current_details = "**Waiting for a person.** See `autodecision inbox`."
                return shown
        return result


class _TaggedChildren(WorkflowOutboundInterceptor):
    """Gives a child its parent's search attributes, which are those that the server knows."""

    async def start_child_workflow(
        self, input: StartChildWorkflowInput
    ) -> workflow.ChildWorkflowHandle[Any, Any]:
        known = workflow.info().typed_search_attributes
        tags = cluster.tags(input.workflow, [pair.key for pair in known])
        return await super().start_child_workflow(replace(input, search_attributes=tags))
