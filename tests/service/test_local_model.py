"""Choosing a local model by name, and its context."""

import os

import pytest

from autodecision.errors import BadInput
from autodecision.protocols.models import assign_models
from autodecision.providers.ollama_api import OllamaApi
from autodecision.service import ollama
from autodecision.service.model_table import SMALLEST, Machine
from autodecision.settings import load_settings
from tests.support.fake_ollama import FakeOllama

SMOL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
LLAMA_8B = {"block_count": 32, "embedding_length": 4096, "attention.head_count": 32}
LLAMA_8B |= {"attention.head_count_kv": 8}


@pytest.fixture
def own():
    with FakeOllama() as running:
        os.environ["OLLAMA_HOST"] = running.url
        yield running


@pytest.fixture
def managed(monkeypatch):
    async def start(*_):
        return running.url

    async def import_weights(_, model, *__):
        running.add(model.name, 1e9)

    monkeypatch.setattr(ollama, "start", start)
    monkeypatch.setattr(ollama, "import_weights", import_weights)
    with FakeOllama() as running:
        yield running


async def local_model(*asked, notify=print, **settings):
    chosen = await assign_models(
        load_settings(settings), asked, local=True, install=True, notify=notify
    )
    return chosen.models[0]


@pytest.mark.parametrize(
    ("asked", "name"),
    [
        (SMOL, SMOL),
        (f"ollama:{SMOL}", SMOL),
        (f"hf.co/{SMOL}", SMOL),
        (f"https://huggingface.co/{SMOL}", SMOL),
        ("smollm2-1.7b-instruct", SMOL),
        ("smollm2:1.7b", SMOL),
        ("smollm2:135m", SMALLEST.name),
        (SMALLEST.name, SMALLEST.name),
    ],
)
async def test_a_model_of_hugging_face_is_found_by_any_of_its_names(managed, asked, name):
    assert (await local_model(asked)).id == f"ollama:{name}"


async def test_ollamas_name_is_looked_for_in_its_library_first(managed):
    managed.library["smollm2:1.7b"] = 1.7e9
    assert (await local_model("smollm2:1.7b")).name == "smollm2:1.7b"


async def test_the_users_own_copy_spares_the_download(own, managed):
    own.add("smollm2:1.7b", 1.7e9)
    assert ((await local_model(SMOL)).name, managed.models) == ("smollm2:1.7b", {})


async def test_a_name_that_nobody_has_is_refused(managed):
    with pytest.raises(BadInput, match="could not get nothing:1b"):
        await local_model("nothing:1b")


async def test_an_ollama_that_is_too_old_is_passed_over(own, managed, monkeypatch):
    monkeypatch.setattr(
        "autodecision.service.local_model.this_machine", lambda: Machine(8, 2, has_gpu=False)
    )
    own.add("mine", 8e9)
    own.version, notes = "0.4.7", []
    assert (await local_model(notify=notes.append)).name == SMOL
    assert "0.4.7 is too old" in notes[0]


@pytest.mark.parametrize(("memory", "context"), [(64, 32768), (11, 24576), (10, 16384), (8, 8192)])
async def test_the_context_is_the_longest_that_the_memory_holds(own, monkeypatch, memory, context):
    monkeypatch.setattr(
        "autodecision.service.local_model.this_machine", lambda: Machine(memory, 8, has_gpu=False)
    )
    own.add("mine", 8e9, layout=LLAMA_8B, context=131_072)
    assert (await OllamaApi(own.url).show("mine")).bytes_per_token == 128 * 1024
    assert (await local_model()).context_tokens == context
    assert (await local_model(ollama_context=50_000)).context_tokens == 50_000


def test_the_command_line_takes_a_bare_name(world):
    done = world.cli("quick", "Move the launch?", "--local", "--model", SMOL, "--dry-run")
    assert f"ollama:{SMOL}" in done.stdout
