import inspect
import re

import pytest

import autodecision
from autodecision import Client, errors, schemas


def test_all_that_the_client_returns_can_be_imported_by_name():
    returned = {
        name
        for called, method in inspect.getmembers(Client, inspect.isfunction)
        if not called.startswith("_")
        for name in re.findall(r"\b[A-Z]\w+", str(method.__annotations__["return"]))
    }
    assert returned - set(schemas.__all__) == {"Any", "Iterator", "None", "Path", "Self"}
    assert [getattr(schemas, name).__name__ for name in schemas.__all__] == schemas.__all__


@pytest.mark.parametrize(
    "name", ["UnknownRun", "AlreadyAnswered", "ServiceUnavailable", "PublishFailed", "DamagedFile"]
)
def test_the_errors_that_callers_tell_apart_are_exported(name):
    assert getattr(autodecision, name) is getattr(errors, name)
