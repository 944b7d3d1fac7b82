"""The text of a PDF, page by page."""

import io
import logging
import time
from collections.abc import Sequence

from pypdf import PageObject, PasswordType, PdfReader
from pypdf.errors import LimitReachedError

from autodecision.documents.base import MAX_PAGES, Contents, check_unpacked, refusing_damage
from autodecision.errors import BadInput

_MAX_PAGE_BYTES = 10 * 2**20
_MAX_SECONDS = 300
_LIGATURES = str.maketrans(
    {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\0": "", "\xad": "-"}
)
_STAMP_CHARACTERS = 40

# The library logs each flaw that it mends, and Python would print those beside our one line.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


def read_pdf(data: bytes, file: str) -> Contents:
    with refusing_damage(file, "a PDF"):
        reader = PdfReader(io.BytesIO(data))
        if reader.is_encrypted and reader.decrypt("") == PasswordType.NOT_DECRYPTED:
            raise BadInput(f"{file} is locked with a password. Attach a copy without one.")
        try:
            _check_size(reader.pages, file)
            texts = _texts(reader.pages, file)
        except LimitReachedError:
            raise BadInput(f"{file} is over the limit for one part of a PDF, unpacked.") from None
        # A scanner's app often stamps its name or a page number on the picture.
        scanned = [
            number
            for number, (page, text) in enumerate(zip(reader.pages, texts, strict=True), start=1)
            if len(text) < _STAMP_CHARACTERS and _has_picture(page)
        ]
    if scanned and all(not text or at in scanned for at, text in enumerate(texts, start=1)):
        raise BadInput(f"{file} is scanned: it has pictures and no text. Run OCR on it first.")
    if not any(texts):
        raise BadInput(f"{file} has no text: it is empty or scanned. Run OCR on a scan first.")
    contents = Contents()
    for number, text in enumerate(texts, start=1):
        contents.add_text(f"page {number}", text)
    if scanned:
        listed = ", ".join(map(str, scanned[:20])) + (" and more" if scanned[20:] else "")
        contents.notes.append(f"Pages that are scans or pictures were not read: {listed}.")
    return contents


def _check_size(pages: Sequence[PageObject], file: str) -> None:
    if len(pages) > MAX_PAGES:
        raise BadInput(f"{file} has {len(pages):,} pages, over the limit of {MAX_PAGES:,}.")
    total = 0
    for number, page in enumerate(pages, start=1):
        stream = page.get_contents()
        size = 0 if stream is None else len(stream.get_data())
        if size > _MAX_PAGE_BYTES:
            limit = _MAX_PAGE_BYTES // 2**20
            raise BadInput(f"{file}, page {number} is over the limit of {limit} MB unpacked.")
        total += size
        check_unpacked(total, file)


def _texts(pages: Sequence[PageObject], file: str) -> list[str]:
    deadline = time.thread_time() + _MAX_SECONDS

    def check_time(*_: object) -> None:
        if time.thread_time() > deadline:
            raise BadInput(f"{file} takes over {_MAX_SECONDS} s to read. Attach a part of it.")

    texts = []
    for page in pages:
        text = page.extract_text(visitor_text=check_time)
        check_time()
        texts.append(text.translate(_LIGATURES).encode(errors="replace").decode().strip())
    return texts


def _has_picture(page: PageObject) -> bool:
    return len(page.images) > 0
