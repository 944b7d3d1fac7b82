"""Makes short text: a run's name that is safe as a folder and an id, and a clipped line."""

import re
import unicodedata

from autodecision.errors import BadInput
from autodecision.logs import CONTROL

_MAX_BYTES = 120
_SLUG_CHARACTERS = 48


def slug(text: str, fallback: str = "decision") -> str:
    folded = unicodedata.normalize("NFKC", text).casefold().replace("'", "").replace("’", "")
    words = "".join(c if _is_wordlike(c) else " " for c in folded).split()
    name = re.sub(r"^\W+", "", "-".join(words))
    if len(name) > _SLUG_CHARACTERS:
        name = name[: _SLUG_CHARACTERS + 1].rsplit("-", 1)[0]
    return name.encode()[: _MAX_BYTES - 20].decode(errors="ignore").strip("-") or fallback


def check_name(name: str) -> str:
    plain = all(_is_wordlike(c) or c in "-_." for c in name)
    if not plain or not re.match(r"[^\W_]", name) or len(name.encode()) > _MAX_BYTES:
        raise BadInput(
            f"{name!r} cannot name a run. Start with a letter or a digit, go on with those,"
            f" '-', '_' or '.', and keep within {_MAX_BYTES} bytes."
        )
    return name


def _is_wordlike(character: str) -> bool:
    # Marks are how many scripts write vowels; variation selectors only dress up emoji.
    return unicodedata.category(character)[0] in "LNM" and not "\ufe00" <= character <= "\ufe0f"


def one_line(text: str, most: int) -> str:
    line = " ".join(CONTROL.sub(" ", text).split())
    return line if len(line) <= most else f"{line[: most - 1].rstrip()}…"
