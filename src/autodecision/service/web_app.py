"""Keeps a home's web app running in the background."""

import hashlib
import ipaddress
import os
import sys
from pathlib import Path

from autodecision.errors import BadInput
from autodecision.service import renewal, variables
from autodecision.service.host import LOOPBACK, free_port, locked
from autodecision.service.processes import Daemon, Started
from autodecision.settings import PREFIX, Settings

_SIGN_IN = ("oidc_issuer", "oidc_client_id", "oidc_client_secret", "oidc_allowed")


def check_exposure(settings: Settings, host: str) -> None:
    """Raises if sign-in is half set up, or if other machines could connect without it."""
    try:
        ipaddress.ip_address(host)
    except ValueError:
        raise BadInput(f"--host takes an IP address, such as {LOOPBACK}, not {host!r}.") from None
    missing = [name for name in _SIGN_IN if not getattr(settings, name)]
    if host not in (LOOPBACK, "::1") and (missing or not settings.public_url):
        missing += ["public_url"] * (not settings.public_url)
        raise BadInput(
            f"The web app listens beyond this machine only with sign-in. Set {', '.join(missing)},"
            " or leave out --host."
        )
    if 0 < len(missing) < len(_SIGN_IN):
        raise BadInput(f"Sign-in is only partly set up. Set {', '.join(missing)} too.")


def address_at(settings: Settings, host: str, port: int) -> str:
    """Returns the address for a browser on this machine."""
    if settings.public_url and settings.oidc_issuer:
        return settings.public_url
    return f"http://{'[::1]' if host == '::1' else host}:{port}"


def repository_of(directory: Path | None) -> Path | None:
    """Returns the root of the git repository that holds this folder, if one does."""
    folders = (directory, *directory.parents) if directory else ()
    return next((each for each in folders if os.path.exists(each / ".git")), None)


async def ensure_web_app(
    daemon: Daemon, settings: Settings, directory: Path | None, host: str | None, port: int | None
) -> Started:
    """Starts the app, or renews one whose code, settings, keys or repository differ."""
    async with locked(daemon.folder / "web.lock"):
        last, running = daemon.last(), daemon.running()
        host = host or (running.details["host"] if running else LOOPBACK)
        check_exposure(settings, host)
        own, held = _variables(settings), running.environment() if running else {}
        changed = variables.differing(own, held) if held else set(variables.GROUPS)
        wanted = {
            "host": host,
            "build": renewal.build_id(),
            "settings": settings_digest(settings),
        } | ({"port": port} if port else {})
        if repository := repository_of(directory):
            wanted["repository"] = str(repository)
        ready = daemon.folder / "web.ready"
        is_same = running and wanted.items() <= running.details.items() and not changed
        if not (running and is_same and daemon.began_here(running)):
            await daemon.stop(alone=True)
            before = last.details["port"] if last and daemon.began_here(last) else 0
            # A proxy or a provider knows the port, so another would be of no use.
            is_known = before and (settings.public_url or settings.oidc_issuer)
            port = port or (before if is_known else free_port(before))
            ready.unlink(missing_ok=True)
            module = "autodecision.web.server"
            folder = str(directory or daemon.folder.anchor)
            words = [host, str(port), folder, str(ready)]
            command = [sys.executable, "-P", "-m", module, *words]
            environment = variables.merged(own, held, changed)
            running = daemon.start(command, environment, **wanted | {"port": port}, project=folder)
        await daemon.until(ready.exists)
        return running


def settings_digest(settings: Settings) -> str:
    shaping = settings.model_dump_json(exclude={"sources"}) + os.environ.get("TEMPORAL_ADDRESS", "")
    return hashlib.sha256(shaping.encode()).hexdigest()


def _variables(settings: Settings) -> dict[str, str]:
    """Returns this process's variables, with the client's arguments and whole paths among them."""
    given = [
        name
        for name, source in settings.sources.items()
        if source in ("environment", "flag") and getattr(settings, name) is not None
    ]
    own = {PREFIX + name.upper(): variables.as_text(settings, name) for name in given}
    return {**os.environ, **own, f"{PREFIX}HOME": str(settings.home)}
