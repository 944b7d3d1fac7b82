"""The standing autonomy contract, and the files that hold it."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import get_args

from autodecision.analysis.contract import resolve
from autodecision.decoding import read_text
from autodecision.errors import BadInput, not_one_of
from autodecision.schemas.autonomy import DefaultsChange
from autodecision.schemas.contract import (
    Ask,
    Contract,
    ContractLayer,
    ContractSource,
    Effort,
    Stopping,
)
from autodecision.session import Session
from autodecision.settings import PROJECT_FILE, USER_FILE, Settings, find_project_file
from autodecision.store.files import write_whole

_ALLOWED = {"effort": get_args(Effort), "stopping": get_args(Stopping), "ask": get_args(Ask)}


def contract_for(settings: Settings, flags: ContractLayer) -> Contract:
    """Returns the contract of a run that starts now with these flags."""
    return resolve([("flag", flags), *_layers(settings, get_args(ContractSource))])


def change_defaults(
    session: Session, values: Mapping[str, str | None], *, user: bool, write: bool
) -> DefaultsChange:
    """Sets fields, or clears those given as None. The rest of the file stays as it is."""
    import tomlkit

    for name, value in values.items():
        if name not in _ALLOWED:
            raise not_one_of("field", name, _ALLOWED)
        if value is not None and value not in _ALLOWED[name]:
            raise not_one_of(name, value, _ALLOWED[name])
    settings, paths = session.settings, dict[ContractSource, Path]()
    if session.directory or not user:
        paths["project"] = _project_file(session.project_directory())
    paths["user"] = settings.home / USER_FILE
    files = {
        source: tomlkit.parse(read_text(path) if path.is_file() else "")
        for source, path in paths.items()
    }

    def contract() -> Contract:
        saved = [
            (source, ContractLayer(**{name: file.unwrap().get(name) for name in _ALLOWED}))
            for source, file in files.items()
        ]
        return resolve([*_layers(settings, ("flag", "environment")), *saved])

    target: ContractSource = "user" if user else "project"
    before, file = contract(), files[target]
    changes = {name: value for name, value in values.items() if file.get(name) != value}
    for name, value in changes.items():
        if value is None:
            del file[name]
        else:
            file[name] = value
    if write and changes:
        _replace(paths[target], file.as_string())
    return DefaultsChange(
        before=before, after=contract(), file=str(paths[target]), changes_file=bool(changes)
    )


def with_contract(settings: Settings, contract: Contract) -> Settings:
    """Returns the settings with the contract's fields and their sources."""
    others = {name: source for name, source in settings.sources.items() if name not in _ALLOWED}
    own = {name: source for name, source in contract.sources.items() if source != "default"}
    values = {name: getattr(contract, name) for name in _ALLOWED}
    return settings.model_copy(update=values | {"sources": others | own})


def _layers(
    settings: Settings, sources: Collection[ContractSource]
) -> list[tuple[ContractSource, ContractLayer]]:
    return [
        (settings.sources[name], ContractLayer(**{name: getattr(settings, name)}))
        for name in _ALLOWED
        if settings.sources.get(name) in sources
    ]


def _project_file(here: Path) -> Path:
    """Returns the file in force, or else a new one's place: the repository's root, or `here`."""
    root = next((each for each in (here, *here.parents) if (each / ".git").exists()), here)
    return find_project_file(here) or root / PROJECT_FILE


def _replace(path: Path, text: str) -> None:
    path = path.resolve()
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        uses_crlf = path.exists() and b"\r\n" in path.read_bytes()
        write_whole(path, (text.replace("\n", "\r\n") if uses_crlf else text).encode())
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror}.") from None
