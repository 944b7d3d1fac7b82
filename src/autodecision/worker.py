"""Builds the services once, and serves every workflow and activity."""

import asyncio
import gc
import pkgutil
import signal
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import timedelta
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

import structlog
from temporalio.client import Client
from temporalio.common import MetricMeter
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from autodecision import __version__
from autodecision.activities.runtime import (
    HEARTBEAT_SECONDS,
    Implementation,
    Services,
    StandaloneActivity,
)
from autodecision.cluster import connect, task_queue
from autodecision.cluster.encryption import encrypting
from autodecision.cluster.interceptors import RunInterceptor
from autodecision.cluster.takeover import Takeover
from autodecision.errors import ServiceUnavailable
from autodecision.logs import configure_logs, redact
from autodecision.providers.registry import Providers
from autodecision.registry import PROTOCOLS, load_module
from autodecision.schemas.runs import RunStart
from autodecision.schemas.steps import LedgerEntry
from autodecision.settings import Settings
from autodecision.store.base import open_store
from autodecision.store.folder import FolderStore
from autodecision.telemetry import Metrics, tracing, worker_runtime

_STEP_SLOTS = {False: 1000, True: 50}
"""How many steps run at once, by whether the queue is the one for background work."""
_CACHED_WORKFLOWS = 300
_OPEN_FILES = 10_000
_OBJECTS_PER_COLLECTION = 50_000
# A whole council starts on the worker that scheduled it, without a trip through the queue.
_EAGER_STEPS = 16
_WORKFLOW_TASK_SLOTS = 4

_log = structlog.get_logger()


def workflows() -> list[type]:
    """Finds every workflow class in `autodecision.workflows`."""
    found = _definitions("autodecision.workflows")
    return [
        each for each in found if "__temporal_workflow_definition" in getattr(each, "__dict__", {})
    ]


def implementations() -> list[Implementation[Any, Any] | StandaloneActivity[Any, Any]]:
    """Finds the code of every step in `autodecision.activities`."""
    return [
        each
        for each in _definitions("autodecision.activities")
        if isinstance(each, Implementation | StandaloneActivity)
    ]


def run_worker(
    settings: Settings, local_address: str | None, on_ready: Callable[[], None] = lambda: None
) -> None:
    """Makes this process a worker until SIGTERM or Ctrl-C, and then drains."""
    # What start-up makes lives for ever, so the collector is kept from it, then and afterwards.
    gc.disable()
    configure_logs(as_json=settings.log_format == "json")
    if sys.platform == "win32":
        from asyncio import run
    else:
        from uvloop import run

        _allow_many_connections()
    run(_serve_until_signal(settings, local_address, on_ready))


@asynccontextmanager
async def serving(
    settings: Settings,
    temporal: Client,
    meter: MetricMeter | None = None,
    *,
    warm: bool = False,
    local: bool = False,
) -> AsyncIterator[None]:
    """Serves until the block ends, then lets the steps in flight finish.

    With `warm`, the SDKs load before the first step is taken, which would wait for them.
    A `local` server is open to every user of the machine, so queries show it no text, and its
    unencrypted payloads are ignored.
    """
    store = open_store(settings)
    temporal = encrypting(temporal, store, trusts_clear=not local)
    metrics = Metrics(meter or MetricMeter.noop)

    def on_call(entry: LedgerEntry) -> None:
        metrics.count_call(entry)
        _log.info(
            "call", model=entry.model, seconds=entry.seconds, usd=entry.cost.usd, ok=not entry.error
        )

    services = Services(settings, store, Providers(settings), temporal, on_call)
    workers = [_worker(services, background=background, local=local) for background in _STEP_SLOTS]
    _build_validators()
    async with AsyncExitStack() as stack:
        stack.push_async_callback(services.providers.close)
        if warm:
            services.providers.warm()
        if meter:
            stack.callback(asyncio.create_task(metrics.count_gates(services.store)).cancel)
        for worker in workers:
            await stack.enter_async_context(worker)
        takeover = Takeover(temporal, store, settings.task_queue, local)
        taking_over = asyncio.create_task(takeover.keep_up())
        stack.callback(taking_over.cancel)
        yield
        taking_over.cancel()
        await asyncio.gather(*(worker.shutdown() for worker in workers))


def _worker(services: Services, *, background: bool, local: bool) -> Worker:
    return Worker(
        services.temporal,
        task_queue=task_queue(services.settings.task_queue, background=background),
        workflows=workflows(),
        activities=[each.as_activity(services) for each in implementations()],
        # The sandbox slows the whole process. The import contracts keep I/O out of workflow code,
        # and the tests replay every workflow inside the sandbox.
        workflow_runner=UnsandboxedWorkflowRunner(),
        interceptors=[RunInterceptor(hides_text=local)],
        # A history that cannot be read or replayed fails its run, which `retry` can mend.
        workflow_failure_exception_types=[Exception],
        # The default is a hash of all loaded code, which is slow to work out.
        build_id=__version__,
        max_concurrent_workflow_tasks=_workflow_task_slots(services),
        max_concurrent_activities=_STEP_SLOTS[background],
        max_eager_activity_reservations_per_workflow_task=_EAGER_STEPS,
        max_cached_workflows=_CACHED_WORKFLOWS,
        max_heartbeat_throttle_interval=timedelta(seconds=HEARTBEAT_SECONDS),
        sticky_queue_schedule_to_start_timeout=timedelta(seconds=5),
        graceful_shutdown_timeout=timedelta(seconds=services.settings.drain_seconds),
    )


def _workflow_task_slots(services: Services) -> int | None:
    """Returns few slots, since with many every run waits for all the others' tasks.

    A task keeps its slot through its local steps, so the SDK's many stay if these use a network.
    """
    no_network = isinstance(services.store, FolderStore) and not services.settings.webhook_url
    return _WORKFLOW_TASK_SLOTS if no_network else None


async def _serve_until_signal(
    settings: Settings, local_address: str | None, on_ready: Callable[[], None]
) -> None:
    stop = _stop_on_signals()
    runtime = worker_runtime(settings.metrics_address)
    with tracing() as interceptors:
        temporal = await connect(local_address, runtime=runtime, interceptors=interceptors)
        meter = runtime.metric_meter if settings.metrics_address else None
        try:
            async with serving(settings, temporal, meter, warm=True, local=bool(local_address)):
                gc.freeze()
                gc.set_threshold(_OBJECTS_PER_COLLECTION)
                gc.enable()
                _log.info("serving", version=__version__, task_queue=settings.task_queue)
                on_ready()
                await stop.wait()
                _log.info("draining", seconds=settings.drain_seconds)
        except RuntimeError as error:  # The SDK's one type for a refusal by the server.
            raise ServiceUnavailable(f"The worker stopped: {redact(str(error))[:300]}") from error
    _log.info("stopped")


def _build_validators() -> None:
    """Builds the deferred validators, or Temporal's converter would for every payload."""
    for start in RunStart.__subclasses__():
        start.model_rebuild()


def _allow_many_connections() -> None:
    """Raises the limit on open files. Each call holds a socket, and macOS starts at 256."""
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _stop_on_signals() -> asyncio.Event:
    """The first signal asks for a drain, and a second of its kind ends the process at once."""
    stop, loop = asyncio.Event(), asyncio.get_running_loop()

    def on_signal(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        loop.call_soon_threadsafe(stop.set)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, on_signal)
    return stop


def _definitions(package: str) -> list[Any]:
    """Returns what the package's modules define, and what the protocols' own modules do."""
    modules = [*_modules(package), *(load_module(each.module) for each in PROTOCOLS.values())]
    return list({id(each): each for module in modules for each in vars(module).values()}.values())


@cache
def _modules(package: str) -> list[ModuleType]:
    paths = import_module(package).__path__
    return [import_module(each.name) for each in pkgutil.walk_packages(paths, f"{package}.")]
