"""The connection to Temporal, for clients and workers alike."""

import asyncio
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any

from temporalio.client import (
    Client,
    Interceptor,
    OutboundInterceptor,
    StartWorkflowInput,
    WorkflowHandle,
)
from temporalio.common import SearchAttributeKey, SearchAttributePair, TypedSearchAttributes
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.envconfig import ClientConfig
from temporalio.runtime import Runtime, TelemetryConfig
from temporalio.service import RPCError, RPCStatusCode

from autodecision.errors import BadInput, ServiceUnavailable
from autodecision.logs import redact
from autodecision.schemas.runs import STATUS_ATTRIBUTE_NAME, WORKFLOW_VERSION, RunConfig

PROTOCOL_ATTRIBUTE = SearchAttributeKey.for_keyword("AutodecisionProtocol")
STATUS_ATTRIBUTE = SearchAttributeKey.for_keyword(STATUS_ATTRIBUTE_NAME)

_CONNECT_SECONDS = 20
_RETRY_ATTRIBUTE_SECONDS = 60


def configured_address() -> str | None:
    """Returns the cluster that Temporal's settings name. With none, the local service is used."""
    return _configured().get("target_host")


def configured_namespace() -> str:
    return str(_configured().get("namespace", "default"))


async def connect(
    local_address: str | None = None,
    *,
    runtime: Runtime | None = None,
    interceptors: Sequence[Interceptor] = (),
) -> Client:
    """Connects to the local server at `local_address`, or else to the configured cluster."""
    config = {"target_host": local_address} if local_address else _configured()
    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            return await Client.connect(
                **config,
                runtime=runtime or _silent_runtime(),
                interceptors=[_Tagging(), *interceptors],
                data_converter=pydantic_data_converter,
            )
    except (RuntimeError, ValueError, TimeoutError) as error:
        cause = redact(str(error))[:300] or "it does not answer"
        raise ServiceUnavailable(
            f"Temporal at {config['target_host']} cannot be reached: {cause}"
        ) from None


@contextmanager
def reporting_refusals() -> Iterator[None]:
    """Turns Temporal's errors inside the block into the product's own."""
    try:
        yield
    except RPCError as error:
        raise ServiceUnavailable(f"Temporal answered: {redact(error.message)}") from None


@contextmanager
def unless_gone() -> Iterator[None]:
    """Leaves the block quietly if Temporal does not know the workflow or schedule."""
    try:
        yield
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            raise


def task_queue(base: str, *, background: bool, version: int = WORKFLOW_VERSION) -> str:
    """Returns the queue's name. Backtests have their own, so that they starve nobody."""
    name = f"{base}-background" if background else base
    return f"{name}-v{version}" if version > 1 else name


def task_queues(base: str, version: int = WORKFLOW_VERSION) -> list[str]:
    return [task_queue(base, background=each, version=version) for each in (False, True)]


def older_queues(base: str) -> list[str]:
    return [queue for version in range(1, WORKFLOW_VERSION) for queue in task_queues(base, version)]


async def awaits_takeover(handle: WorkflowHandle[Any, Any], base_queue: str) -> bool:
    """Says whether a worker is about to start this run again, or has just done so."""
    with unless_gone():
        described = await handle.describe()
        return not described.close_time or described.task_queue in older_queues(base_queue)
    return True


def tags(protocol: str, known: Collection[SearchAttributeKey[Any]]) -> TypedSearchAttributes:
    """Returns the search attributes of a new workflow, as far as the server knows them."""
    values = {PROTOCOL_ATTRIBUTE: protocol, STATUS_ATTRIBUTE: "running"}
    pairs = [SearchAttributePair(key, value) for key, value in values.items() if key in known]
    return TypedSearchAttributes(pairs)


def launch_options(config: RunConfig, base_queue: str) -> dict[str, Any]:
    """Returns the options that start a run's workflow, from a client or as a child."""
    return {
        "id": config.name,
        "task_queue": task_queue(base_queue, background=config.policy.background),
    }


@cache
def _silent_runtime() -> Runtime:
    """Returns a runtime that prints no warnings to stdout, where they would spoil JSON and MCP."""
    return Runtime(telemetry=TelemetryConfig(logging=None))


def _configured() -> dict[str, Any]:
    try:
        return dict(ClientConfig.load_client_connect_config())
    except (RuntimeError, ValueError, OSError) as error:
        cause = redact(str(error)).splitlines()[0]
        raise BadInput(f"Temporal's client settings cannot be used: {cause}") from None


class _Tagging(Interceptor):
    def intercept_client(self, next: OutboundInterceptor) -> OutboundInterceptor:
        return _TaggedStarts(next)


class _TaggedStarts(OutboundInterceptor):
    """Gives a workflow the search attributes, without those that the server refuses.

    Trying needs no operator's rights, which asking for the server's attributes would.
    """

    _refused, _refused_until = 0, 0.0

    async def start_workflow(self, input: StartWorkflowInput) -> WorkflowHandle[Any, Any]:
        wanted = [PROTOCOL_ATTRIBUTE, STATUS_ATTRIBUTE]
        if time.monotonic() >= self._refused_until:
            self._refused = 0
        for refused in range(self._refused, len(wanted)):
            known = tags(input.workflow, wanted[: len(wanted) - refused])
            try:
                return await super().start_workflow(replace(input, search_attributes=known))
            except RPCError as error:
                if error.status != RPCStatusCode.INVALID_ARGUMENT:
                    raise
                self._refused = refused + 1
                self._refused_until = time.monotonic() + _RETRY_ATTRIBUTE_SECONDS
        return await super().start_workflow(input)
