"""The Ollama that `--local` installs and starts. It belongs to one home."""

import subprocess
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

from autodecision.client.local_model.shortlist import has_nvidia_gpu
from autodecision.client.service.processes import LOOPBACK, Daemon, free_port, listens, locked
from autodecision.client.service.programs import Program, provide_program
from autodecision.client.service.variables import keyless_variables
from autodecision.providers.ollama.address import ManagedOllama, managed_file, managed_ollama
from autodecision.providers.ollama.api import read_version
from autodecision.settings import Settings
from autodecision.store.files import write_whole

_OLDEST = (0, 24)
_PACKAGE = f"ollama >={_OLDEST[0]}.{_OLDEST[1]}"


def pid(settings: Settings) -> int | None:
    started = _daemon(settings).running()
    return started.pid if started else None


async def ensure_running(settings: Settings, notify: Callable[[str], None]) -> None:
    """Start it again if it has stopped. In a home that never had one, do nothing."""
    if managed_ollama(settings) and not pid(settings):
        await start(settings, notify)


async def start(settings: Settings, notify: Callable[[str], None]) -> str:
    """Install and start it as needed, and give its address."""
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
    """False if it was not running."""
    if not pid(settings):
        return False
    async with locked(_lock(settings)):
        return await _daemon(settings).stop()


async def record_model(settings: Settings, name: str) -> None:
    """Let the worker know that this server is the one that holds a model."""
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
    """An older Ollama may not run the models of the shortlist."""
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
