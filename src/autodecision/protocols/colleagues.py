"""What the request of a person who does not own the home may not name."""

from collections.abc import Sequence
from pathlib import Path

from autodecision.errors import NotAllowed
from autodecision.providers.catalog import look_up, split_id
from autodecision.providers.search.choice import FOLDER
from autodecision.schemas.requests import Request
from autodecision.session import Session
from autodecision.store.rights import account_key

_FOLDERS = ("project", "repository")
"""No upload can name these, so the home's owner may give them with a form too."""


def check_paths(session: Session, request: Request) -> None:
    """Checks every field that holds a path, so that a new protocol's fields are checked too."""
    for name, field in type(request).model_fields.items():
        value = getattr(request, name)
        if name in _FOLDERS and not session.is_colleague:
            continue
        for each in value if isinstance(value, list) else [value]:
            if isinstance(each, Path) and value != field.default:
                session.check_file(each)
    check_search(session, request.search or "")


def check_search(session: Session, search: str) -> None:
    """The one folder open to a colleague is the one that the home's settings give to all runs."""
    if not (session.is_colleague and search.startswith(FOLDER)):
        return
    usual = session.settings.search
    resolved = f"{FOLDER}{Path(usual.removeprefix(FOLDER)).expanduser().resolve()}"
    if not (usual.startswith(FOLDER) and search in (usual, resolved)):
        raise NotAllowed(
            "Only the owner of this installation can search its folders. Choose another search."
        )


def check_models(session: Session, named: Sequence[str], *, local: bool) -> None:
    """An Ollama name can hold a host to download from, and an unpriced model escapes the cap."""
    settings = session.settings
    offered = {*settings.model, *settings.roles.values(), *settings.seats.values()}
    for model in set(named) - offered - settings.catalog.keys() if session.is_colleague else ():
        if local or split_id(model)[0] == "ollama" or look_up(model, settings).price is None:
            raise NotAllowed(
                f"{model[:100]} is not set up here. Choose another model, or ask the owner of"
                " this installation to add it."
            )


def own_name(session: Session, name: str) -> str:
    """Ends a colleague's name with their mark, so that it neither meets nor takes another's."""
    mark = f"-{account_key(session.owner)[:6]}" if session.is_colleague else ""
    return name.removesuffix(mark) + mark
