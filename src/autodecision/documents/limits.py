"""Refuses a file that is too large, locked or damaged, with one line that says so."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

from autodecision.errors import BadInput

MAX_DOCUMENTS = 50
MAX_UNPACKED_BYTES = 200 * 2**20
MAX_PAGES = 2000
MAX_ROWS = 2**20
MAX_CELLS = 10_000_000
COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
"""How an old or a locked Office file begins."""
_MAX_MEMBERS = 10_000
_MAX_TAGS = 6_000_000


def check_unpacked(size: int, name: str) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise BadInput(f"{name} is over the limit of {MAX_UNPACKED_BYTES // 2**20} MB unpacked.")


def check_markup(tags: int, name: str) -> None:
    if tags > _MAX_TAGS:
        raise BadInput(f"{name} is over the limit of {_MAX_TAGS:,} pieces of markup.")


def check_cells(rows: int, cells: int, name: str) -> None:
    if rows > MAX_ROWS or cells > MAX_CELLS:
        raise BadInput(
            f"{name} is over the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells."
            " Attach a summary or a part of it."
        )


def zipped_parts(data: bytes, file: str) -> Iterator[tuple[str, bytes]]:
    """Yields the name and content of each part of an Office file, within the limits.

    A part that is larger than it claims fails its checksum.
    """
    if data.startswith(COMPOUND_FILE):
        raise BadInput(
            f"{file} is locked with a password, or is in an old Office format."
            " Save it as xlsx, docx or pptx, without a password."
        )
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        entries = archive.infolist()
        check_unpacked(sum(entry.file_size for entry in entries), file)
        if len(entries) > _MAX_MEMBERS:
            raise BadInput(f"{file} is over the limit of {_MAX_MEMBERS:,} parts.")
        for entry in entries:
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile("Office files are deflated")
            with archive.open(entry) as member:
                yield entry.filename, member.read(entry.file_size + 1)


@contextmanager
def refusing_damage(file: str, kind: str) -> Iterator[None]:
    """Libraries raise errors of any class on a damaged file; each becomes the same refusal."""
    try:
        yield
    except (BadInput, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in a Rust library is no `Exception`.
        raise BadInput(f"{file} is damaged or is not {kind}. Save or export it again.") from error
