"""Searches a folder of the user's own files."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from autodecision.analysis.text.chunks import split
from autodecision.analysis.text.relevance import best_first
from autodecision.decoding import files_in, name_in
from autodecision.errors import BadInput, SearchFailed
from autodecision.providers.search.hits import HITS_PER_QUERY, Hit
from autodecision.schemas.documents import Document

MAX_FILES = 2000
_MOST_NAMED = 50
_HIT_TOKENS = 600

Reader = Callable[[Path], Document]


def search_folder(folder: Path, query: str, read: Reader) -> tuple[list[Hit], list[str]]:
    """Returns the passages that best match, and a note that names what was not searched."""
    try:
        if not folder.is_dir():
            raise SearchFailed(f"The worker cannot see the folder {folder}.")
        files, skipped = files_in(folder, MAX_FILES)
        versions = tuple((path, path.stat().st_mtime_ns) for path in files)
    except (BadInput, OSError) as error:
        raise SearchFailed(str(error)) from None
    hits, refusals, in_part = _passages(folder, versions, read)
    best = best_first(query, [f"{hit.title}\n{hit.text}" for hit in hits])
    unread = [*(f"Not searched: {each}" for each in (*refusals, *skipped)), *in_part]
    more = f" And {len(unread) - _MOST_NAMED:,} more." if unread[_MOST_NAMED:] else ""
    notes = [" ".join(unread[:_MOST_NAMED]) + more] if unread else []
    return [hits[at] for at in best[:HITS_PER_QUERY]], notes


@lru_cache(maxsize=1)
def _passages(
    folder: Path, versions: tuple[tuple[Path, int], ...], read: Reader
) -> tuple[list[Hit], list[str], list[str]]:
    hits, refusals, in_part = [], [], []
    for path, _ in versions:
        try:
            document = read(path)
        except BadInput as refusal:
            refusals.append(str(refusal))
            continue
        title = name_in(folder, path)
        if document.image:
            refusals.append(f"{title} is an image.")
        unread = [*document.notes, *document.unread_pictures("a search takes only text")]
        in_part += [f"{title}: {note}" for note in unread]
        hits += [
            Hit(title=title, text=piece, place=passage.place)
            for passage in document.passages
            for piece in split(passage.text, _HIT_TOKENS)
        ]
    return hits, refusals, in_part
