"""Drawn PDFs, scans, mails and Outlook files, made in memory."""

import io
import struct
from email.message import EmailMessage

from pypdf import PdfWriter

from tests.support.sample_files import pdf, picture


def drawn(*commands):
    """A page of 600 by 800 points with these drawing commands."""
    writer = PdfWriter(clone_from=io.BytesIO(pdf(["x"])))
    stream = writer.pages[0].get_contents()
    stream.set_data("\n".join(commands).encode())
    writer.pages[0].replace_contents(stream)
    return written(writer.write)


def text_at(x, y, text, size=10):
    return f"BT /F1 {size} Tf {x} {y} Td ({text}) Tj ET"


def scan(width=600):
    return picture((width, 800), "PDF")


def joined(*files):
    writer = PdfWriter()
    for each in files:
        writer.append(io.BytesIO(each))
    return written(writer.write)


def mail(text="See attached.", **attachments):
    """Attachments are named with `_` for the dot."""
    message = EmailMessage()
    message["From"], message["Subject"] = "sales@example.com", "Offer"
    message.set_content(text)
    for name, data in attachments.items():
        message.add_attachment(data, "application", "octet-stream", filename=name.replace("_", "."))
    return message


def outlook(texts, attachments):
    """An msg file, from its texts by property number and its attachments' bytes by name."""

    def storage(values, header):
        entries, streams = b"", {}
        for number, value in values.items():
            is_text = isinstance(value, str)
            kind, data = (0x1F, value.encode("utf-16-le")) if is_text else (0x102, value)
            entries += struct.pack("<HHIII", kind, number, 6, len(data), 0)
            streams[f"__substg1.0_{number:04X}{kind:04X}"] = data
        return streams | {"__properties_version1.0": bytes(header) + entries}

    root = storage(texts, 32)
    for at, (name, data) in enumerate(attachments.items()):
        values = {0x3707: name} | ({0x3701: data} if data else {})
        root[f"__attach_version1.0_#{at:08X}"] = storage(values, 8)
    return _compound_file(root)


def _compound_file(root):
    """Small streams only: all of them lie in the mini stream."""
    end, free = 0xFFFFFFFE, 0xFFFFFFFF
    entries, mini, mini_table, body, table = [], bytearray(), [], bytearray(), [0xFFFFFFFD]

    def chain(data, store, links, size):
        start, count = len(links), -(-len(data) // size)
        store += bytes(data).ljust(count * size, b"\0")
        links += [*range(start + 1, start + count), end]
        return start

    def add(name, value):
        entry = {"name": name, "kind": 1, "right": free, "child": free, "start": 0, "size": 0}
        at = len(entries)
        entries.append(entry)
        if isinstance(value, bytes):
            entry.update(kind=2, start=chain(value, mini, mini_table, 64), size=len(value))
        else:
            for child in [add(*each) for each in value.items()]:
                entries[child]["right"], entry["child"] = entry["child"], child
        return at

    def packed(name, kind, right, child, start, size):
        fields = (name.encode("utf-16-le"), len(name) * 2 + 2, kind, 1, free, right, child)
        return struct.pack("<64sHBB3I36xIQ", *fields, start, size)

    def links(numbers):
        return struct.pack(f"<{len(numbers)}I", *numbers).ljust(512, b"\xff")

    add("Root Entry", root)
    entries[0].update(kind=5, start=chain(mini, body, table, 512), size=len(mini))
    mini_start = chain(links(mini_table), body, table, 512)
    directory = chain(b"".join(packed(**each) for each in entries), body, table, 512)
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H6x10I", 62, 3, 0xFFFE, 9, 6, 0, 1, directory, 0, 4096, mini_start, 1, end, 0, 0
    )
    return header.ljust(512, b"\xff") + links(table) + bytes(body)


def written(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()
