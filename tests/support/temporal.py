"""A real Temporal server for tests, and a worker inside the test's own process."""

import asyncio
import os
import subprocess
import threading
from concurrent.futures import Future
from contextlib import contextmanager

from autodecision import cluster, worker
from autodecision.service.host import free_port, listens
from autodecision.service.programs import TEMPORAL
from autodecision.service.server import server_arguments
from autodecision.settings import load_settings
from tests.support.declared_files import only_declared_files
from tests.support.environment import eventually, program_path

HUNG_SECONDS = 180
"""A call or command that takes longer counts as hung."""


@contextmanager
def temporal_server(*arguments, database=None, all_cores=False):
    """Gives its address. On one core and with few collections, it takes far less CPU."""
    port = free_port()
    command = [program_path(TEMPORAL), *server_arguments(port, database), "--headless", *arguments]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    variables = os.environ | ({} if all_cores else {"GOMAXPROCS": "1", "GOGC": "400"})
    with subprocess.Popen(command, env=variables, **quiet) as process:
        try:
            eventually(lambda: listens(port) and _is_healthy(port))
            yield f"127.0.0.1:{port}"
        finally:
            process.kill()


def _is_healthy(port):
    """The port opens a moment before the server takes requests."""
    words = ["operator", "namespace", "describe", "-n", "default", "--address", f"127.0.0.1:{port}"]
    return subprocess.run([program_path(TEMPORAL), *words], capture_output=True).returncode == 0


class Background:
    """An event loop in a thread, so that tests can be plain functions."""

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()

    def submit(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    def do(self, coroutine, seconds=HUNG_SECONDS):
        return self.submit(coroutine).result(seconds)


@contextmanager
def worker_in(background):
    """A worker with the settings of the present environment, which checks its steps' files."""
    ready, stop = Future(), Future()

    async def serve():
        async with worker.serving(load_settings(), await cluster.connect(), warm=True):
            ready.set_result(None)
            await asyncio.wrap_future(stop)

    with only_declared_files():
        serving = background.submit(serve())
        eventually(lambda: ready.done() or serving.done(), every=0.01)
        try:
            if serving.done():
                serving.result()
            yield
        finally:
            stop.set_result(None)
            serving.result(60)
