"""Reads mail, as eml or as Outlook's msg, with its attachments."""

import email
import email.policy
import mimetypes
import quopri
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from autodecision.decoding import decode
from autodecision.documents.contents import Contents
from autodecision.documents.html import read_html
from autodecision.documents.images import add_embedded
from autodecision.documents.limits import check_unpacked, refusing_damage
from autodecision.documents.prose import read_plain
from autodecision.errors import BadInput

_HEADERS = ("From", "To", "Cc", "Date", "Subject")
_BODIES = ("text/plain", "text/html")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_DISPLAY_TO, _DISPLAY_CC = 0x0E04, 0x0E03

Reader = Callable[[bytes, str], Contents]
"""Reads an attachment, given its content and its name."""


def read_eml(data: bytes, file: str, read: Reader) -> Contents:
    with refusing_damage(file, "a mail"):
        # The parser cuts an encoded text short at a lone CR.
        lines = data if b"\n" in data else data.replace(b"\r", b"\n")
        message = email.message_from_bytes(
            lines.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=email.policy.default
        )
        headers = {name: message[name] for name in _HEADERS}
        if not any(headers.values()):
            raise ValueError("A mail has headers")
        if message.get_content_type() in _ENCRYPTED:
            raise BadInput(f"{file} is locked or sealed by S/MIME or PGP. Attach a plain copy.")
        mail = _Mail(headers, file, read)
        if any("Boundary" in type(defect).__name__ for defect in message.defects):
            mail.contents.notes.append("The mail is cut short, so parts of it may be missing.")
        for number, part in enumerate(_parts(message), start=1):
            kind, name = part.get_content_type(), part.get_filename()
            if kind == "message/rfc822":
                mail.attach(f"{name or f'mail {number}'}".removesuffix(".eml") + ".eml", _raw(part))
            elif kind in _BODIES and not name and not part.is_attachment():
                mail.add_body(_text(part, file), is_html=kind == "text/html")
            else:
                name = name or f"part {number}{mimetypes.guess_extension(kind) or ''}"
                mail.attach(name, _raw(part), is_picture=kind.startswith("image/"))
    return mail.contents


def read_msg(data: bytes, file: str, read: Reader) -> Contents:
    from oxmsg import Message

    with refusing_damage(file, "an Outlook mail"):
        message = Message.load(data)
        if message.message_class.upper() == "IPM.NOTE.SMIME":
            raise BadInput(f"{file} is locked or sealed by S/MIME or PGP. Attach a plain copy.")
        to, cc = map(message.properties.str_prop_value, (_DISPLAY_TO, _DISPLAY_CC))
        values = (message.sender, to, cc, message.sent_date, message.subject)
        mail = _Mail(dict(zip(_HEADERS, values, strict=True)), file, read)
        if body := message.html_body or message.body:
            mail.add_body(body, is_html=bool(message.html_body))
        else:
            mail.contents.notes.append("The mail's text is empty or only in RTF, and was not read.")
        for number, attachment in enumerate(message.attachments, start=1):
            name = _valid(attachment.file_name or f"part {number}")
            if attachment.file_bytes is None:
                mail.contents.leave_out("Attached Outlook items and links were not read", name)
            else:
                is_picture = (attachment.mime_type or "").startswith("image/")
                mail.attach(name, attachment.file_bytes, is_picture=is_picture)
    return mail.contents


class _Mail:
    def __init__(self, headers: Mapping[str, object], file: str, read: Reader) -> None:
        self._file, self._read, self._size = file, read, 0
        self.contents = Contents()
        lines = (f"{name}: {value}" for name, value in headers.items() if value)
        self.contents.add_text("headers", _valid("\n".join(lines)))

    def add_body(self, text: str, *, is_html: bool) -> None:
        body = (read_html if is_html else read_plain)(_valid(text), self._file)
        self.contents.include("message", body)

    def attach(self, name: str, data: bytes, *, is_picture: bool = False) -> None:
        """An attachment that cannot be read is named, and the rest of the mail is used."""
        name = " ".join(_valid(name).split())[-200:]
        if is_picture:
            add_embedded(self.contents, f"attachment {name}", data)
            return
        try:
            attached = self._read(data, name)
        except BadInput as refusal:
            self.contents.notes.append(f"An attachment was not read: {refusal}")
            return
        self._size += sum(len(passage.text) for passage in attached.passages)
        check_unpacked(self._size, self._file)
        self.contents.include(f"attachment {name}", attached)


def _parts(part: Any) -> Iterator[Any]:
    """Yields the texts and attachments. Of one text's versions, HTML keeps the most meaning."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    children = [list(_parts(child)) for child in part.iter_parts()]
    if part.get_content_subtype() == "alternative":
        texts = [
            at for at, each in enumerate(children) if each and each[0].get_content_type() in _BODIES
        ]
        html = [at for at in texts if children[at][0].get_content_subtype() == "html"]
        dropped = set(texts) - set((html or texts)[-1:])
        children = [each[at in dropped :] for at, each in enumerate(children)]
    for each in children:
        yield from each


def _raw(part: Any) -> bytes:
    if part.is_multipart():
        return b"\n".join(each.as_bytes() for each in part.get_payload())
    # Gateways pad lines with spaces, after which the library leaves a part encoded.
    if encoding := part.get("Content-Transfer-Encoding", "").strip().lower():
        part.replace_header("Content-Transfer-Encoding", encoding)
    if encoding != "quoted-printable":
        return bytes(part.get_payload(decode=True) or b"")
    del part["Content-Transfer-Encoding"]
    lines = part.get_payload(decode=True).splitlines()
    return quopri.decodestring(b"\n".join(line.rstrip() for line in lines))


def _text(part: Any, file: str) -> str:
    data = _raw(part)
    if (charset := part.get_content_charset("us-ascii")) != "us-ascii":
        with suppress(LookupError):
            return unicodedata.normalize("NFC", data.decode(charset, errors="replace"))
    return decode(data, file) if data.strip() else ""


def _valid(text: str) -> str:
    """Raw bytes in a header come as halves of surrogate pairs, which cannot be stored."""
    return text.encode(errors="surrogateescape").decode(errors="replace").replace("\0", "")
