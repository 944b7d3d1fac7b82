"""A worker's metrics and traces."""

import asyncio
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import structlog
from temporalio.client import Interceptor
from temporalio.common import MetricMeter
from temporalio.runtime import (
    LogForwardingConfig,
    LoggingConfig,
    PrometheusConfig,
    Runtime,
    TelemetryConfig,
)

from autodecision.errors import BadInput, StoreUnavailable
from autodecision.schemas.steps import LedgerEntry
from autodecision.store.base import Store
from autodecision.store.runs import INBOX

_COUNT_GATES_SECONDS = 5
_ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")


def _names_no_deleted_run(record: logging.LogRecord) -> bool:
    """Filters out the warning that would name a deleted run when a step outlives its workflow."""
    return "not found for" not in record.getMessage()


def worker_runtime(metrics_address: str | None) -> Runtime:
    """Returns a runtime that joins the worker's log and serves http://METRICS_ADDRESS/metrics."""
    # Python's one thread sets the pace, and further native ones only wake each other.
    os.environ.setdefault("TOKIO_WORKER_THREADS", "1")
    (logger := logging.getLogger("temporalio.core")).addFilter(_names_no_deleted_run)
    forwarding = LogForwardingConfig(logger)
    logs = replace(LoggingConfig.default, forwarding=forwarding)
    if not metrics_address:
        return Runtime(telemetry=TelemetryConfig(logging=logs))
    try:
        exporter = PrometheusConfig(metrics_address, counters_total_suffix=True)
        return Runtime(telemetry=TelemetryConfig(logging=logs, metrics=exporter))
    except (RuntimeError, ValueError) as error:
        raise BadInput(
            f"Metrics cannot be served at {metrics_address}: {error}. Give a free IP:PORT."
        ) from None


class Metrics:
    def __init__(self, meter: MetricMeter) -> None:
        self._calls = meter.create_counter("autodecision_calls", "Requests to model services")
        self._tokens = meter.create_counter("autodecision_tokens", "Tokens of all replies")
        # The SDK's counters hold whole numbers.
        self._cost = meter.create_counter(
            "autodecision_cost_microdollars", "Cost of the calls that have a known price"
        )
        self._gates = meter.create_gauge("autodecision_open_gates", "Runs that wait for a person")

    def count_call(self, entry: LedgerEntry) -> None:
        model = {"model": entry.model}
        self._calls.add(1, model | {"outcome": "error" if entry.error else "ok"})
        self._cost.add(round(entry.cost.usd * 1e6), model)
        if entry.reply:
            for kind in ("input", "output", "cache_read", "cache_write"):
                tokens = getattr(entry.reply.usage, f"{kind}_tokens")
                self._tokens.add(tokens, model | {"kind": kind})

    async def count_gates(self, store: Store) -> None:
        """Runs until cancelled. The count is the store's, so every worker reports the same."""
        while True:
            with suppress(StoreUnavailable):
                self._gates.set(len(await store.children(INBOX)))
            await asyncio.sleep(_COUNT_GATES_SECONDS)


@contextmanager
def tracing() -> Iterator[list[Interceptor]]:
    """Returns interceptors that make a span of each workflow and step, given a collector."""
    if not any(map(os.getenv, _ENDPOINTS)):
        yield []
        return
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
        from temporalio.contrib.opentelemetry import TracingInterceptor
    except ImportError:
        # The variable may be meant for another program, so the worker goes on.
        structlog.get_logger().warning("no traces: pip install 'autodecision[traces]'")
        yield []
        return
    service = os.getenv("OTEL_SERVICE_NAME", "autodecision")
    provider = TracerProvider(resource=Resource.create({"service.name": service}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    try:
        tracer = provider.get_tracer("autodecision")
        yield [TracingInterceptor(tracer, always_create_workflow_spans=True)]
    finally:
        provider.shutdown()
