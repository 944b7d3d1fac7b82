"""Reads users' text files, however they were saved."""

import codecs
import os
import re
import stat
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from autodecision.errors import BadInput

MAX_FILE_BYTES = 50 * 1024 * 1024
MAX_FOLDER_BYTES = 200 * 1024 * 1024

# With these allowed, short Western files are misread: "£5" as "Ł5", and "coût" as "coūt".
_LIKE_WESTERN = ("cp1250", "cp1257")

_STRAYS = "autodecision-strays"
_ASCII_NAMES = sys.getfilesystemencoding() == "ascii"


def system_text(text: str) -> str:
    """Returns a name or an argument as the system takes it: in UTF-8, under an ASCII locale."""
    return os.fsdecode(text.encode(errors="surrogateescape")) if _ASCII_NAMES else text


def system_path(path: str | Path) -> Path:
    return Path(system_text(str(path)))


def from_system(text: str) -> str:
    """Reverses `system_text`."""
    return text.encode(errors="surrogateescape").decode(errors="replace") if _ASCII_NAMES else text


def check_file(path: Path, limit: int = MAX_FILE_BYTES) -> None:
    """Raises for a missing or oversized file, and for a device or pipe, which may not end."""
    with _refusing_os_errors(path):
        status = os.stat(system_path(path))
    if not stat.S_ISREG(status.st_mode):
        raise BadInput(f"{path} is not a file.")
    if status.st_size > limit:
        raise BadInput(f"{path} is over the limit of {limit / 2**20:g} MB for one file.")


def files_in(folder: Path, most: int) -> tuple[list[Path], list[str]]:
    """Returns the files under a folder, and a sentence on each thing that was skipped."""
    files, skipped, size, waiting = [], [], 0, [system_path(folder)]
    while waiting:
        parent = waiting.pop()
        try:
            entries = [(path, path.lstat()) for path in parent.iterdir()]
        except OSError as error:
            skipped.append(f"{name_in(folder, parent)} cannot be read: {error.strerror}.")
            continue
        for path, status in entries:
            name = name_in(folder, path)
            if path.name.startswith("."):
                skipped.append(f"{name} is hidden.")
            elif stat.S_ISDIR(status.st_mode):
                waiting.append(path)
            elif not stat.S_ISREG(status.st_mode):
                skipped.append(f"{name} is a link or a device.")
            elif status.st_size > MAX_FILE_BYTES:
                skipped.append(f"{name} is over the limit of {MAX_FILE_BYTES // 2**20} MB.")
            else:
                files.append(path)
                size += status.st_size
        if len(files) > most or size > MAX_FOLDER_BYTES:
            raise BadInput(
                f"{folder} is over the limit of {most:,} files or {MAX_FOLDER_BYTES // 2**20} MB."
                " Name a part of it."
            )
    return sorted(files), sorted(skipped)


def name_in(folder: Path, path: Path) -> str:
    """Returns a file's path below its folder, as text that can be stored."""
    name = path.relative_to(system_path(folder)).as_posix()
    return from_system(name).encode(errors="replace").decode()


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """Reads a user's file, or raises with one line that says why it cannot."""
    check_file(path, limit)
    with _refusing_os_errors(path):
        return system_path(path).read_bytes()


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    return decode(read_bytes(path, limit), str(path))


def decode(data: bytes, name: str) -> str:
    """Returns the text of `data`, with plain line ends, composed accents and no byte-order mark."""
    import chardet

    encoding = chardet.detect(
        data.replace(b"\x1b[", b" ["),  # A terminal's colour codes would count as binary.
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=_LIKE_WESTERN,
        max_bytes=MAX_FILE_BYTES,
        prefer_superset=True,
        compat_names=False,
    )["encoding"]
    refusal = BadInput(f"{name} is not text in a known encoding. Save it as UTF-8.")
    if encoding is None:
        raise refusal
    try:
        text = data.decode("utf-8", _STRAYS) if _is_mixed(data, encoding) else data.decode(encoding)
    except UnicodeDecodeError:
        raise refusal from None
    # Fixed-width exports pad with NUL.
    text = unicodedata.normalize("NFC", text.removeprefix("\ufeff").replace("\0", ""))
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _is_mixed(data: bytes, detected: str) -> bool:
    """Says whether this is UTF-8 with stray bytes. For one such byte, chardet misreads the file."""
    if detected.startswith("utf"):
        return detected == "utf-8-sig"
    text = data.decode(errors="replace")
    sound = re.sub("[\0-\x7f\ufffd]+", "", text)
    # Other encodings form a valid sequence now and then, but hardly that of a Western letter.
    western = len(sound.encode("cp1252", errors="ignore"))
    return len(sound) + western > text.count("\ufffd") or (detected == "cp1252" and western > 0)


def _read_stray(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError) or error.end == len(error.object):
        raise error  # The file may be cut short inside a letter.
    return error.object[error.start : error.end].decode("cp1252"), error.end


codecs.register_error(_STRAYS, _read_stray)


@contextmanager
def _refusing_os_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
