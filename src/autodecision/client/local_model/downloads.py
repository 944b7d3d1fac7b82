"""Getting a model into the managed Ollama."""

import asyncio
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from autodecision.client.local_model import server
from autodecision.client.local_model.shortlist import Candidate
from autodecision.client.service.processes import locked
from autodecision.errors import ServiceUnavailable
from autodecision.providers.ollama.api import OllamaApi
from autodecision.settings import Settings

_REPORTED_BYTES = 100_000_000
_REPORTED_PERCENT = 10
# The download, Ollama's copy of it, and two of the converted file, beside the quantized one.
_COPIES_DURING_IMPORT = 4.5
_LARGEST_SETTINGS = 100_000
# Ollama cannot read the Jinja template that comes with the weights.
_CHATML_MODELFILE = '''FROM .
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
'''


async def pull(
    api: OllamaApi, name: str, settings: Settings, notify: Callable[[str], None]
) -> None:
    """From Ollama's library."""
    reported = -1
    async with locked(_lock(settings)):
        async for done, size in api.pull(name):
            step = 100 * done // size // _REPORTED_PERCENT if size > _REPORTED_BYTES else -1
            if step > reported:
                reported = step
                notify(f"{name}: {step * _REPORTED_PERCENT}% of {size / 1e9:.1f} GB")


async def import_weights(
    api: OllamaApi, model: Candidate, settings: Settings, notify: Callable[[str], None]
) -> None:
    """From the safetensors of a ChatML model on Hugging Face. A broken download is resumed."""
    models = server.models_folder(settings)
    folder = models / "incoming" / model.name
    program = await server.ollama_program(settings, lambda _: None)
    async with locked(_lock(settings)):
        if model.name in await api.names():
            return
        _check_space(model, models)
        await asyncio.to_thread(_download, model.name, folder)
        notify(f"Preparing {model.name} for this machine. This is done once, and can take minutes.")
        (folder / "Modelfile").write_text(_CHATML_MODELFILE)
        environment = server.ollama_environment(settings, api.url)
        await asyncio.to_thread(_create, program, model, folder, environment)
        shutil.rmtree(folder)
        _remove_unused_weights(models)


def _lock(settings: Settings) -> Path:
    """Homes share the folder, and an import's clearing up would undo another's download."""
    return server.models_folder(settings) / "incoming.lock"


def _check_space(model: Candidate, models: Path) -> None:
    there = sum(each.stat().st_size for each in (models / "incoming").rglob("*"))
    needed = model.megabytes * 1e6 * _COPIES_DURING_IMPORT - there
    if (free := shutil.disk_usage(models).free) < needed:
        raise ServiceUnavailable(
            f"Importing {model.name} takes {needed / 1e9:.1f} GB for a few minutes, and {models}"
            f" has {free / 1e9:.1f} GB free. Make room, or name another folder in"
            " AUTODECISION_CACHE."
        )


def _create(program: Path, model: Candidate, folder: Path, environment: dict[str, str]) -> None:
    created = subprocess.run(
        [program, "create", model.name, "--quantize", model.quantization],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if created.returncode:
        said = created.stderr.decode(errors="replace").rpartition("Error:")[2].strip()[-300:]
        raise ServiceUnavailable(f"Ollama could not import {model.name}: {said}")


def _remove_unused_weights(models: Path) -> None:
    """Ollama keeps two full-size copies of what it quantizes, which no model refers to."""
    manifests = (each for each in (models / "manifests").rglob("*") if each.is_file())
    in_use = "".join(each.read_text(errors="replace") for each in manifests)
    for blob in (models / "blobs").glob("sha256-" + "?" * 64):
        # A small one may belong to a twin that is being made.
        if blob.name.replace("-", ":") not in in_use and blob.stat().st_size > _LARGEST_SETTINGS:
            blob.unlink()


def _download(repository: str, folder: Path) -> None:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    disable_progress_bars()
    try:
        snapshot_download(
            repository,
            local_dir=folder,
            allow_patterns=["*.safetensors", "*.json", "merges.txt"],
            ignore_patterns=["*/*"],
        )
    except Exception as error:  # The hub's, HTTP's and the disk's errors share no base class.
        said = " ".join(str(error).split())[:200]
        raise ServiceUnavailable(f"{repository} could not be downloaded: {said}") from None
