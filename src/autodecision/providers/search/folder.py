"""Searches a folder of the user's own files."""

import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from autodecision.analysis.text.chunks import split
from autodecision.analysis.text.relevance import best_first
from autodecision.errors import BadInput, SearchFailed
from autodecision.providers.search.hits import HITS_PER_QUERY, Hit
from autodecision.schemas.documents import Document

MAX_FILES = 2000
MAX_BYTES = 200 * 2**20
_SUFFIXES = (".md", ".markdown", ".txt", ".pdf", ".csv", ".tsv", ".json", ".xlsx", ".docx")
_HIT_TOKENS = 600

Reader = Callable[[Path], Document]


def files_in(folder: Path) -> list[Path]:
    """Lists the documents under a folder, without hidden ones and without following links."""
    files, size = [], 0
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for path in (Path(parent, name) for name in names if not name.startswith(".")):
            if path.suffix.lower() in _SUFFIXES and path.is_file() and not path.is_symlink():
                files.append(path)
                size += path.stat().st_size
        if len(files) > MAX_FILES or size > MAX_BYTES:
            raise BadInput(
                f"{folder} is over the limit for a search: {MAX_FILES:,} documents"
                f" and {MAX_BYTES // 2**20} MB."
            )
    return sorted(files)


def search_folder(folder: Path, query: str, read: Reader) -> tuple[list[Hit], list[str]]:
    """Returns the passages that best match, and a note if any file could not be searched."""
    try:
        if not folder.is_dir():
            raise SearchFailed(f"The worker cannot see the folder {folder}.")
        versions = tuple((path, path.stat().st_mtime_ns) for path in files_in(folder))
    except (BadInput, OSError) as error:
        raise SearchFailed(str(error)) from None
    hits, refusals = _passages(folder, versions, read)
    best = best_first(query, [f"{hit.title}\n{hit.text}" for hit in hits])
    notes = [
        f"Files that the search could not read: {len(refusals)}. {why}" for why in refusals[:1]
    ]
    return [hits[at] for at in best[:HITS_PER_QUERY]], notes


@lru_cache(maxsize=1)
def _passages(
    folder: Path, versions: tuple[tuple[Path, int], ...], read: Reader
) -> tuple[list[Hit], list[str]]:
    hits, refusals = [], []
    for path, _ in versions:
        try:
            passages = read(path).passages
        except BadInput as refusal:
            refusals.append(str(refusal))
            continue
        title = path.relative_to(folder).as_posix()
        hits += [
            Hit(title=title, text=piece, place=passage.place)
            for passage in passages
            for piece in split(passage.text, _HIT_TOKENS)
        ]
    return hits, refusals
