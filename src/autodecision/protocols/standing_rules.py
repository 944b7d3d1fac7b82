"""Reads the standing rules by which the tribunal judges, on the client's machine."""

from collections.abc import Sequence
from pathlib import Path

from autodecision.decoding import read_text
from autodecision.errors import BadInput
from autodecision.settings import Settings

MAX_RULES = 100_000
_IN_ANY_FOLDER = ("AGENTS.md", "CLAUDE.md")
_AT_THE_ROOT = (
    ".claude/CLAUDE.md",
    ".github/copilot-instructions.md",
    *(f"{at}CONTRIBUTING{end}" for at in ("", ".github/", "docs/") for end in (".md", ".rst")),
)


def standing_rules(settings: Settings, directory: Path | None) -> dict[str, str]:
    """Returns each file's text by its name: those in `tribunal_rules`, or the project's guides."""
    named = settings.tribunal_rules
    if directory is None:
        return read_rules([Path(each).expanduser() for each in named or ()])
    here = directory.resolve()
    root = next((each for each in (here, *here.parents) if (each / ".git").exists()), here)
    if named is None:
        folders = [each for each in (*reversed(here.parents), here) if each.is_relative_to(root)]
        paths = [folder / name for folder in folders for name in _IN_ANY_FOLDER]
        paths += [root / name for name in _AT_THE_ROOT]
        return read_rules([each for each in paths if each.is_file() and _inside(each, root)], root)
    paths = [root / Path(each).expanduser() for each in named]
    # A project's file comes with a clone, and must not send a person's other files to a model.
    if settings.sources.get("tribunal_rules") == "project":
        for name, path in zip(named, paths, strict=True):
            if not _inside(path, root):
                raise BadInput(f"The project's tribunal_rules names {name}, which is outside it.")
    return read_rules(paths, root)


def read_rules(paths: Sequence[Path], root: Path | None = None) -> dict[str, str]:
    """Reads files of rules, a copy only once. Raises if they are over the limit together."""
    names: dict[str, str] = {}
    for path in paths:
        name = path.relative_to(root) if root and path.is_relative_to(root) else path
        if text := read_text(path).strip():
            names.setdefault(text, name.as_posix())
    if sum(map(len, names)) > MAX_RULES:
        raise BadInput(
            f"The rules in {', '.join(names.values())} are over the limit of {MAX_RULES:,}"
            " characters. Name shorter files in the setting tribunal_rules."
        )
    return {name: text for text, name in names.items()}


def _inside(path: Path, root: Path) -> bool:
    real = path.resolve()
    return real.is_relative_to(root) and ".git" not in real.relative_to(root).parts
