"""Installs and starts the Ollama that belongs to a home, and gets models into it."""

import asyncio
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

from autodecision.errors import ServiceUnavailable
from autodecision.providers.ollama_address import ManagedOllama, managed_file, managed_ollama
from autodecision.providers.ollama_api import OllamaApi, read_version
from autodecision.service.host import LOOPBACK, free_port, listens, locked
from autodecision.service.model_table import Candidate, has_nvidia_gpu
from autodecision.service.processes import Daemon
from autodecision.service.programs import Program, provide_program
from autodecision.service.variables import keyless_variables
from autodecision.settings import Settings
from autodecision.store.files import write_whole

_OLDEST = (0, 24)
_PACKAGE = f"ollama >={_OLDEST[0]}.{_OLDEST[1]}"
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


def pid(settings: Settings) -> int | None:
    started = _daemon(settings).running()
    return started.pid if started else None


async def ensure_running(settings: Settings, notify: Callable[[str], None]) -> None:
    """Restarts Ollama if it has stopped. In a home that never had one, it does nothing."""
    if managed_ollama(settings) and not pid(settings):
        await start(settings, notify)


async def start(settings: Settings, notify: Callable[[str], None]) -> str:
    """Installs and starts Ollama as needed, and returns its address."""
    daemon = _daemon(settings)
    async with locked(_lock(settings)):
        known = managed_ollama(settings)
        if known and daemon.running():
            return known.url
        await daemon.stop()
        program = await ollama_program(settings, notify)
        port = free_port(urlsplit(known.url).port or 0) if known else free_port()
        url = f"http://{LOOPBACK}:{port}"
        daemon.start([program, "serve"], ollama_environment(settings, url))
        await daemon.until(lambda: listens(port))
        _write(settings, ManagedOllama(url=url, models=known.models if known else []))
        return url


async def stop(settings: Settings) -> bool:
    """Stops Ollama. Returns False if it was not running."""
    if not pid(settings):
        return False
    async with locked(_lock(settings)):
        return await _daemon(settings).stop()


async def record_model(settings: Settings, name: str) -> None:
    """Records for the worker that this server holds a model."""
    async with locked(_lock(settings)):
        if (known := managed_ollama(settings)) and name not in known.models:
            _write(settings, ManagedOllama(url=known.url, models=[*known.models, name]))


async def ollama_program(settings: Settings, notify: Callable[[str], None]) -> Path:
    package, megabytes = (_PACKAGE, 1500) if has_nvidia_gpu() else (f"{_PACKAGE} cpu*", 15)
    build = Program("ollama", package, megabytes, suits=_is_recent)
    return await provide_program(build, settings.cache_folder, notify)


def models_folder(settings: Settings) -> Path:
    return settings.cache_folder.absolute() / "models"


def ollama_environment(settings: Settings, url: str) -> dict[str, str]:
    return keyless_variables() | {
        # Ollama keeps an identity in the home folder, which is not to mix with the user's own.
        "HOME": str(_daemon(settings).folder),
        "OLLAMA_HOST": url,
        "OLLAMA_MODELS": str(models_folder(settings)),
        "OLLAMA_NO_CLOUD": "1",
        # Other homes share the folder, and may be in the middle of a download.
        "OLLAMA_NOPRUNE": "1",
    }


def _is_recent(program: Path) -> bool:
    """Says whether this Ollama is new enough to run the listed models."""
    # It names a running server's version first, and its own last.
    said = subprocess.run(
        [program, "--version"], stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    return read_version(said.stdout) >= _OLDEST


def _daemon(settings: Settings) -> Daemon:
    return Daemon(managed_file(settings).parent, "ollama")


def _lock(settings: Settings) -> Path:
    return managed_file(settings).with_suffix(".lock")


def _write(settings: Settings, record: ManagedOllama) -> None:
    write_whole(managed_file(settings), record.model_dump_json().encode())


async def pull(
    api: OllamaApi, name: str, settings: Settings, notify: Callable[[str], None]
) -> None:
    """Downloads a model from Ollama's library."""
    reported = -1
    async with locked(_download_lock(settings)):
        async for done, size in api.pull(name):
            step = 100 * done // size // _REPORTED_PERCENT if size > _REPORTED_BYTES else -1
            if step > reported:
                reported = step
                notify(f"{name}: {step * _REPORTED_PERCENT}% of {size / 1e9:.1f} GB")


async def import_weights(
    api: OllamaApi, model: Candidate, settings: Settings, notify: Callable[[str], None]
) -> None:
    """Imports a ChatML model's safetensors from Hugging Face. A broken download is resumed."""
    models = models_folder(settings)
    folder = models / "incoming" / model.name
    program = await ollama_program(settings, lambda _: None)
    async with locked(_download_lock(settings)):
        if model.name in await api.names():
            return
        _check_space(model, models)
        await asyncio.to_thread(_download, model.name, folder)
        notify(f"Preparing {model.name} for this machine. This is done once, and can take minutes.")
        (folder / "Modelfile").write_text(_CHATML_MODELFILE)
        environment = ollama_environment(settings, api.url)
        await asyncio.to_thread(_create, program, model, folder, environment)
        shutil.rmtree(folder)
        _remove_unused_weights(models)


def _download_lock(settings: Settings) -> Path:
    """Locks the folder that homes share, or one import's clearing up would undo another's."""
    return models_folder(settings) / "incoming.lock"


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
    """Deletes the two full-size copies that Ollama keeps of what it quantizes."""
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
