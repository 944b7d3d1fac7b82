"""Holds every step that a test's worker runs to the files that its `Step` declares."""

import re
from contextlib import contextmanager
from dataclasses import replace
from unittest import mock

from autodecision import worker
from autodecision.activities.runtime import Implementation
from autodecision.schemas.base import File
from autodecision.schemas.runs import CONFIG
from autodecision.schemas.steps import STEP_NOTE
from autodecision.store.runs import RunFolder


@contextmanager
def only_declared_files():
    """Covers the workers that start inside it. Fails at its end too, as a run may hide an error."""
    refusals = []

    def checked(implementation):
        if not isinstance(implementation, Implementation):
            return implementation

        async def perform(context, argument):
            folder = DeclaredFolder(context.folder, implementation.step, refusals)
            return await implementation.perform(replace(context, folder=folder), argument)

        return replace(implementation, perform=perform)

    implementations = [checked(each) for each in worker.implementations()]
    with mock.patch.object(worker, "implementations", lambda: implementations):
        yield refusals
    assert not refusals, sorted(set(refusals))


class DeclaredFolder(RunFolder):
    def __init__(self, folder, step, refusals):
        vars(self).update(vars(folder))
        self._step, self._refusals = step, refusals

    async def find(self, file):
        self._check("reads", file, CONFIG)
        return await super().find(file)

    async def read_text(self, path):
        self._check("reads", File(path, None))
        return await super().read_text(path)

    async def save(self, file, record):
        self._check("writes", file, STEP_NOTE)
        await super().save(file, record)

    async def create(self, file, record):
        self._check("writes", file)
        return await super().create(file, record)

    def _check(self, verb, file, *always):
        if not any(_covers(each, file) for each in (*getattr(self._step, verb), *always)):
            self._refusals.append(f"The step {self._step.name} {verb} {file.path} undeclared.")
            raise AssertionError(self._refusals[-1])


def _covers(declared, file):
    if isinstance(declared, File):
        return declared.schema is file.schema and _covers(declared.path, file)
    return re.fullmatch("[^/]*".join(map(re.escape, re.split("{.*?}", declared))), file.path)
