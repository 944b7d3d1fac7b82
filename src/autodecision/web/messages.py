"""Rewords the product's messages, which are written for a terminal, for a browser."""

import re
from collections.abc import Sequence
from contextvars import ContextVar

from autodecision.web.wording import FIELDS

SERVER_FOLDERS = ContextVar[Sequence[str]]("server_folders", default=())
"""The store and the home. The guard sets them for each request."""

_FLAG = re.compile(r"(?<![\w'\"“-])--([a-z][a-z-]*)(?: [A-Z][A-Z:=]+\b| \"…\")?")
_COMMAND = re.compile(r"(?:: |`)autodecision [a-z]")
_SENTENCE_END = re.compile(r"(?<=[.?!]) +")
_FIELD_OF_FLAG = {"set": "pins"}


def for_browser(message: object) -> str:
    """Leaves out the server's folders and advice to type a command. A flag becomes its field."""
    return "\n".join(map(_reworded, without_folders(message).split("\n")))


def without_folders(message: object) -> str:
    """For a text that may quote a model, and so must keep all of its sentences."""
    text = str(message)
    for folder in SERVER_FOLDERS.get():
        text = text.replace(f"{folder}/", "")
    return text


def _reworded(line: str) -> str:
    first, *rest = _SENTENCE_END.split(line)
    kept = [
        each for each in rest if not _COMMAND.search(each) and all(map(_label, _FLAG.findall(each)))
    ]
    return _FLAG.sub(lambda flag: _label(flag[1]) or flag[1], " ".join([first, *kept]))


def _label(flag: str) -> str:
    words = FIELDS.get(_FIELD_OF_FLAG.get(flag, flag.replace("-", "_")))
    return f"“{words[0]}”" if words else ""
