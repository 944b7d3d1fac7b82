"""Users' text files, however they were saved."""

import codecs
import os
import re
import stat
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from autodecision.errors import BadInput

MAX_FILE_BYTES = 50 * 1024 * 1024

_SAMPLE_BYTES = 100_000
# Fixed-width exports pad with NUL; only binary files mix it with other control characters.
_BINARY = re.compile(r"\0[\x01-\x08\x0e-\x19]|[\x01-\x08\x0e-\x19]\0|\A\0")
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19]")
_STRAY = re.compile("[\udc80-\udcff]")
_HIGH_RUN = re.compile(rb"[\x80-\xff]{4,}")
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)

_ASCII_NAMES = sys.getfilesystemencoding() == "ascii"


def system_text(text: str) -> str:
    """A file's name or an argument as the system takes it: in UTF-8, under an ASCII locale."""
    return os.fsdecode(text.encode(errors="surrogateescape")) if _ASCII_NAMES else text


def system_path(path: str | Path) -> Path:
    return Path(system_text(str(path)))


def from_system(text: str) -> str:
    """The reverse of `system_text`."""
    return text.encode(errors="surrogateescape").decode(errors="replace") if _ASCII_NAMES else text


def check_file(path: Path, limit: int = MAX_FILE_BYTES) -> None:
    """Refuse what is missing or too large, and a device or a pipe, which may never end."""
    with _refusing_os_errors(path):
        status = os.stat(system_path(path))
    if not stat.S_ISREG(status.st_mode):
        raise BadInput(f"{path} is not a file.")
    if status.st_size > limit:
        raise BadInput(f"{path} is over the limit of {limit / 2**20:g} MB for one file.")


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """A user's file, or a one-line refusal."""
    check_file(path, limit)
    with _refusing_os_errors(path):
        return system_path(path).read_bytes()


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    return decode(read_bytes(path, limit), str(path))


def decode(data: bytes, name: str) -> str:
    """The text of `data`, with plain line ends, composed accents and no byte-order mark."""
    try:
        text = _text(data)
    except UnicodeDecodeError:
        text = None
    if text is None or _BINARY.search(text):
        raise BadInput(f"{name} is not text in a known encoding. Save it as UTF-8.")
    text = unicodedata.normalize("NFC", text.removeprefix("\ufeff").replace("\0", ""))
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _text(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding)
    if data.count(0) > len(data) / 8:
        return data.decode("utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be")
    with suppress(UnicodeDecodeError):
        return data.decode()
    if _is_mostly_utf8(data):
        # An older program added a line, or a few letters.
        return _STRAY.sub(_as_windows_letter, data.decode(errors="surrogateescape"))
    sample = data[:_SAMPLE_BYTES]
    if len(_CONTROL.findall(sample)) > len(sample) / 20:
        return None
    return data.decode(_legacy_encoding(data))


def _is_mostly_utf8(data: bytes) -> bool:
    """Other encodings give a valid sequence only now and then."""
    valid = data.decode(errors="ignore")
    letters = len(valid) - len(valid.encode("ascii", errors="ignore"))
    return data.startswith(codecs.BOM_UTF8) or letters > 2 * (len(data) - len(valid.encode()))


def _as_windows_letter(stray: re.Match[str]) -> str:
    return stray[0].encode(errors="surrogateescape").decode("cp1252", errors="replace")


def _legacy_encoding(data: bytes) -> str:
    # Detectors guess wrong on short Western files, where accents stand alone among ASCII letters.
    # Other scripts show as runs of varied high bytes, unlike a rule of dashes.
    if not any(len(set(run)) > 2 for run in _HIGH_RUN.findall(data[:_SAMPLE_BYTES])):
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(data).best()
    return best.encoding if best else "cp1252"


@contextmanager
def _refusing_os_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
