"""From a user's files to documents. A format's library is loaded only for a file of its kind."""

import gc
import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from autodecision.decoding import check_file, decode, from_system, read_bytes, system_path
from autodecision.documents.base import MAX_DOCUMENTS, Contents, check_unpacked
from autodecision.documents.json_data import read_json
from autodecision.documents.prose import read_markdown, read_plain
from autodecision.documents.tables.delimited import delimited_sheets, is_tabbed
from autodecision.documents.tables.reading import WORKBOOK_SUFFIXES
from autodecision.documents.tables.writing import write_sheets
from autodecision.errors import BadInput
from autodecision.schemas.documents import Document

_KINDS = {
    suffix: kind
    for kind, suffixes in {
        "markdown": (".md", ".markdown"),
        "csv": (".csv", ".tsv", ".tab"),
        "json": (".json", ".jsonl", ".ndjson"),
        "pdf": (".pdf",),
        "xlsx": WORKBOOK_SUFFIXES,
        "docx": (".docx",),
        "image": (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff"),
    }.items()
    for suffix in suffixes
}
_SIGNATURES = {b"%PDF-": "pdf", b"\x89PNG\r\n": "image", b"\xff\xd8\xff": "image"}
_SAVE_AS = {
    **dict.fromkeys((".xlsb", ".numbers"), "xlsx or CSV"),
    **dict.fromkeys((".doc", ".odt", ".rtf", ".pages"), "docx or PDF"),
    **dict.fromkeys((".ppt", ".pptx", ".odp"), "PDF"),
    **dict.fromkeys((".heic", ".heif"), "JPEG or PNG"),
}


def read_documents(paths: Sequence[Path]) -> list[Document]:
    """The documents in order. A file that is given twice is read once."""
    if len(paths) > MAX_DOCUMENTS:
        raise BadInput(f"{len(paths)} documents are over the limit of {MAX_DOCUMENTS}.")
    for path in paths:
        check_file(path)
    documents, size = [], 0
    for path in {system_path(path).resolve(): path for path in paths}.values():
        documents.append(read_document(path))
        size += sum(len(passage.text) for passage in documents[-1].passages)
        check_unpacked(size, f"With {path}, the text of the documents")
    return documents


def read_document(path: Path) -> Document:
    data, file = read_bytes(path), from_system(str(path)).encode(errors="replace").decode()
    if not data:
        raise BadInput(f"{file} is empty.")
    kind = _kind(path, data)
    with _collector_paused():
        contents = _read(kind, data, file)
    if not contents.passages and not contents.image:
        raise BadInput(" ".join([f"{file} is empty.", *contents.notes]))
    digest = hashlib.sha256(data).hexdigest()
    return Document(name=Path(file).name, kind=kind, sha256=digest, **vars(contents))


def _kind(path: Path, data: bytes) -> str:
    suffix = path.suffix.lower()
    if suffix in _SAVE_AS:
        raise BadInput(f"{path}: {suffix} files cannot be read. Save it as {_SAVE_AS[suffix]}.")
    signed = (kind for signature, kind in _SIGNATURES.items() if data.startswith(signature))
    return next(signed, _KINDS.get(suffix, "text"))


def _read(kind: str, data: bytes, file: str) -> Contents:
    if kind == "pdf":
        from autodecision.documents.pdf import read_pdf

        return read_pdf(data, file)
    if kind == "docx":
        from autodecision.documents.word import read_word

        return read_word(data, file)
    if kind == "image":
        from autodecision.documents.images import read_image

        return read_image(data, file)
    if kind == "xlsx":
        from autodecision.documents.tables.workbook import read_workbook

        return read_workbook(data, file)
    text = decode(data, file)
    if kind == "csv" or (file.lower().endswith(".txt") and is_tabbed(text)):
        return write_sheets(delimited_sheets(text, file))
    return {"markdown": read_markdown, "json": read_json}.get(kind, read_plain)(text, file)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A table is millions of small objects and no garbage, which the collector would rescan."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
