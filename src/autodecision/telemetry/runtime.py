"""The native runtime of a worker's SDK: where its logs and metrics go."""

import logging
import os
from dataclasses import replace

from temporalio.runtime import (
    LogForwardingConfig,
    LoggingConfig,
    PrometheusConfig,
    Runtime,
    TelemetryConfig,
)

from autodecision.errors import BadInput


def _names_no_deleted_run(record: logging.LogRecord) -> bool:
    """A step that outlives its workflow is told so by name, after `delete` has cleaned the log."""
    return "not found for" not in record.getMessage()


def worker_runtime(metrics_address: str | None) -> Runtime:
    """Its warnings join the worker's log, and it serves http://METRICS_ADDRESS/metrics."""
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
