"""Outside programs: a suitable one from PATH, or else from conda-forge into the user's cache."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from autodecision.errors import ServiceUnavailable
from autodecision.service.host import locked


@dataclass(frozen=True)
class Program:
    command: str
    package: str
    megabytes: int
    suits: Callable[[Path], bool] = lambda _: True
    """Whether a copy on PATH will do."""


TEMPORAL = Program("temporal", "temporalio-cli >=1.7,<2", 50)


def find_program(program: Program, cache: Path) -> Path | None:
    prefix = cache / program.command
    if (found := shutil.which(program.command)) and program.suits(Path(found)):
        return Path(found)
    places = os.pathsep.join(str(prefix / folder) for folder in ("bin", "Library/bin"))
    found = shutil.which(program.command, path=places)
    return Path(found) if found and (prefix / ".complete").exists() else None


async def provide_program(program: Program, cache: Path, notify: Callable[[str], None]) -> Path:
    if found := find_program(program, cache):
        return found
    try:
        async with locked(cache / f"{program.command}.lock"):
            if not find_program(program, cache):
                notify(f"Downloading {program.command} (about {program.megabytes} MB) into {cache}")
                await _install(program, cache)
    except OSError as error:
        raise ServiceUnavailable(
            f"{cache} cannot be written: {error.strerror}. Name another in AUTODECISION_CACHE."
        ) from None
    if found := find_program(program, cache):
        return found
    raise ServiceUnavailable(f"{program.package} holds no {program.command}. Put one on PATH.")


async def _install(program: Program, cache: Path) -> None:
    import rattler

    prefix = cache / program.command
    try:
        records = await rattler.solve(
            ["conda-forge"],
            [program.package],
            gateway=rattler.Gateway(cache_dir=cache / "repodata"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=False)
    except Exception as error:  # rattler's errors share no base class.
        raise ServiceUnavailable(
            f"{program.command} could not be installed from conda-forge: {error}. Put it on PATH."
        ) from None
    (prefix / ".complete").touch()
