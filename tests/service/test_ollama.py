"""The import of weights, with stand-ins for the hub and for Ollama's program."""

import os
from dataclasses import replace

import pytest

from autodecision.errors import ServiceUnavailable
from autodecision.providers.ollama_api import OllamaApi
from autodecision.service import ollama, programs
from autodecision.service.model_table import SMALLEST
from autodecision.settings import load_settings
from tests.support.fake_ollama import FakeOllama

TINY = replace(SMALLEST, name="a/b", megabytes=1)


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.setattr(ollama, "_download", lambda _, to: to.mkdir(parents=True, exist_ok=True))
    os.environ["PATH"] = str(tmp_path)
    return load_settings({"cache": tmp_path / "cache"})


def put_ollama(folder, script):
    program = folder / "ollama"
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    return program


async def import_model(settings, model=TINY):
    with FakeOllama() as fake:
        await ollama.import_weights(OllamaApi(fake.url), model, settings, print)


async def test_a_failed_import_gives_ollamas_reason_and_keeps_the_download(tmp_path, settings):
    put_ollama(tmp_path, 'read first < Modelfile\necho "Error: $* $first" >&2\nexit 1')
    with pytest.raises(ServiceUnavailable, match=r": create a/b --quantize q8_0 FROM \.$"):
        await import_model(settings)
    assert (ollama.models_folder(settings) / "incoming/a/b").exists()


async def test_an_import_leaves_only_the_weights_that_a_model_uses(tmp_path, settings):
    put_ollama(tmp_path, "")
    models = ollama.models_folder(settings)
    used, unused, partial = (f"sha256-{end}" for end in ("a" * 64, "b" * 64, "c" * 64 + "-partial"))
    (models / "blobs").mkdir(parents=True)
    for name in (used, unused, partial):
        (models / "blobs" / name).write_bytes(bytes(200_000))
    (models / "manifests/x").mkdir(parents=True)
    (models / "manifests/x/latest").write_text(f'{{"layers": [{{"digest": "sha256:{"a" * 64}"}}]}}')

    await import_model(settings)

    assert {each.name for each in (models / "blobs").iterdir()} == {used, partial}
    assert not (models / "incoming/a/b").exists()


async def test_a_disk_that_is_too_small_is_named_before_the_download(tmp_path, settings):
    put_ollama(tmp_path, "")
    with pytest.raises(ServiceUnavailable, match=r"GB free.*AUTODECISION_CACHE"):
        await import_model(settings, replace(TINY, megabytes=10**12))
    assert not (ollama.models_folder(settings) / "incoming").exists()


@pytest.mark.parametrize(
    ("said", "used"),
    [
        ("ollama version is 0.31.2", True),
        ("ollama version is 0.31.2; Warning: client version is 0.9.6", False),
    ],
)
async def test_an_old_ollama_on_the_path_is_passed_over(
    tmp_path, settings, monkeypatch, said, used
):
    async def install(_, cache):
        (cache / "ollama/bin").mkdir(parents=True)
        put_ollama(cache / "ollama/bin", "")
        (cache / "ollama/.complete").touch()

    monkeypatch.setattr(programs, "_install", install)
    on_path = put_ollama(tmp_path, f"echo '{said}'")
    assert (await ollama.ollama_program(settings, print) == on_path) is used
