"""A world for runs on the real local model. The first use downloads Ollama and the model."""

import os
from contextlib import ExitStack, contextmanager

from autodecision.providers.credentials import PROVIDER_VARIABLES
from autodecision.service import ollama
from autodecision.service.model_table import SMALLEST
from autodecision.settings import load_settings
from tests.support.temporal import worker_in
from tests.support.world import open_world

SMALLEST_MODEL = f"ollama:{SMALLEST.name}"


@contextmanager
def local_world(folder, *, address=None, threads=None):
    """No key is set, and `local=True` gives the smallest model on any machine.

    Ollama crawls when its threads compete for cores: on a busy machine, give `threads=1`.
    """
    with ExitStack() as stack:
        world = stack.enter_context(open_world(folder, address=address, with_worker=False))
        for provider in PROVIDER_VARIABLES.keys() - {"ollama"}:
            for variable in PROVIDER_VARIABLES[provider]:
                os.environ.pop(variable, None)
        world.set(model=SMALLEST_MODEL)
        if threads:
            world.set(ollama_threads=threads)
        stack.callback(lambda: world.background.do(ollama.stop(load_settings())))
        if address:
            stack.enter_context(worker_in(world.background))
        yield world
