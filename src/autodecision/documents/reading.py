"""Reads a user's files as documents. A format's library is loaded only for a file of its kind."""

import gc
import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path

from autodecision.decoding import (
    check_file,
    decode,
    files_in,
    from_system,
    name_in,
    read_bytes,
    system_path,
)
from autodecision.documents.contents import Contents, stored_size
from autodecision.documents.json_data import read_json
from autodecision.documents.limits import MAX_DOCUMENTS, check_unpacked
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
        "pptx": (".pptx",),
        "html": (".html", ".htm", ".xhtml"),
        "eml": (".eml",),
        "msg": (".msg",),
        "image": (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff"),
    }.items()
    for suffix in suffixes
}
_SIGNATURES = {b"%PDF-": "pdf", b"\x89PNG\r\n": "image", b"\xff\xd8\xff": "image"}
_SAVE_AS = {
    **dict.fromkeys((".xlsb", ".numbers"), "xlsx or CSV"),
    **dict.fromkeys((".doc", ".odt", ".rtf", ".pages"), "docx or PDF"),
    **dict.fromkeys((".ppt", ".odp"), "pptx or PDF"),
    **dict.fromkeys((".heic", ".heif"), "JPEG or PNG"),
    **dict.fromkeys((".zip", ".7z", ".rar", ".tar", ".gz"), "a folder"),
}
_DEEPEST_MAIL = 5
_LARGE_CSV = 1_000_000


def read_documents(paths: Sequence[Path], *, keep_rows: bool = True) -> list[Document]:
    """Returns the documents in order. A file that is given twice is read once.

    Without `keep_rows`, a large CSV is missing from `tables`, and is read far more quickly.
    """
    if len(paths) > MAX_DOCUMENTS:
        raise BadInput(f"{len(paths)} documents are over the limit of {MAX_DOCUMENTS}.")
    for path in paths:
        if not system_path(path).is_dir():
            check_file(path)
    documents, size = [], 0
    for path in {system_path(path).resolve(): path for path in paths}.values():
        documents.append(read_document(path, keep_rows=keep_rows))
        size += stored_size(documents[-1])
        check_unpacked(size, f"With {path}, the text of the documents")
    return documents


def read_document(path: Path, *, keep_rows: bool = True) -> Document:
    """Reads a file, or a folder as one document whose places begin with its files' names."""
    file = from_system(str(path)).encode(errors="replace").decode()
    if system_path(path).is_dir():
        kind, contents, digest = "folder", _read_folder(path, file, keep_rows), content_hash(path)
        file = from_system(os.path.abspath(system_path(path))).encode(errors="replace").decode()
    else:
        data = read_bytes(path)
        kind, contents = _kind(path, data), _read_file(data, file, keep_rows=keep_rows)
        digest = hashlib.sha256(data).hexdigest()
    return Document(
        name=Path(file).name,
        kind=kind,
        sha256=digest,
        passages=contents.passages,
        tables=contents.tables,
        sql_tables=contents.sql_tables,
        image=contents.image,
        pictures=contents.pictures,
        notes=contents.all_notes(),
    )


def content_hash(path: Path) -> str:
    """Returns the SHA-256 of a file, or of the names and contents of a folder's files."""
    if not system_path(path).is_dir():
        return hashlib.sha256(read_bytes(path)).hexdigest()
    digest = hashlib.sha256()
    for each in files_in(path, MAX_DOCUMENTS)[0]:
        with suppress(BadInput):
            digest.update(f"{name_in(path, each)}\0{content_hash(each)}".encode())
    return digest.hexdigest()


def _read_folder(folder: Path, file: str, keep_rows: bool) -> Contents:
    contents, size = Contents(), 0
    paths, skipped = files_in(folder, MAX_DOCUMENTS)
    for path in paths:
        name = name_in(folder, path)
        try:
            found = _read_file(read_bytes(path), name, keep_rows=keep_rows)
        except BadInput as refusal:
            skipped.append(str(refusal))
            continue
        size += stored_size(found)
        check_unpacked(size, file)
        contents.include(name, found)
    contents.notes += [f"Not read: {each}" for each in skipped]
    return _unless_empty(contents, f"{file} holds no file that can be read.")


def _read_file(data: bytes, file: str, depth: int = 0, *, keep_rows: bool) -> Contents:
    if not data:
        raise BadInput(f"{file} is empty.")
    if depth > _DEEPEST_MAIL:
        raise BadInput(f"{file} is inside more than {_DEEPEST_MAIL} mails.")
    kind = _kind(Path(file), data)
    if kind in ("eml", "msg"):
        from autodecision.documents.mail import read_eml, read_msg

        read_mail = read_eml if kind == "eml" else read_msg
        contents = read_mail(data, file, partial(_read_file, depth=depth + 1, keep_rows=keep_rows))
    else:
        # A PDF's pages leave much garbage.
        with nullcontext() if kind == "pdf" else _collector_paused():
            contents = _read(kind, data, file, keep_rows)
    return _unless_empty(contents, f"{file} is empty.")


def _unless_empty(contents: Contents, refusal: str) -> Contents:
    if not (contents.passages or contents.image or contents.pictures):
        raise BadInput(" ".join(" ".join([refusal, *contents.all_notes()[:5]]).split()))
    return contents


def _kind(path: Path, data: bytes) -> str:
    suffix = path.suffix.lower()
    if suffix in _SAVE_AS:
        raise BadInput(f"{path}: {suffix} files cannot be read. Save it as {_SAVE_AS[suffix]}.")
    signed = (kind for signature, kind in _SIGNATURES.items() if data.startswith(signature))
    return next(signed, _KINDS.get(suffix, "text"))


def _read(kind: str, data: bytes, file: str, keep_rows: bool) -> Contents:
    if kind == "pdf":
        from autodecision.documents.pdf import read_pdf

        return read_pdf(data, file)
    if kind == "docx":
        from autodecision.documents.word import read_word

        return read_word(data, file)
    if kind == "pptx":
        from autodecision.documents.slides import read_slides

        return read_slides(data, file)
    if kind == "html":
        from autodecision.documents.html import read_html

        return read_html(decode(data, file), file)
    if kind == "image":
        from autodecision.documents.images import read_image

        return read_image(data, file)
    if kind == "xlsx":
        from autodecision.documents.tables.workbook import read_workbook

        return read_workbook(data, file)
    text = decode(data, file)
    if kind == "csv" or (file.lower().endswith(".txt") and is_tabbed(text)):
        if not keep_rows and len(text) > _LARGE_CSV:
            from autodecision.documents.tables.large_csv import read_large_csv

            if contents := read_large_csv(text, file):
                return contents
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
