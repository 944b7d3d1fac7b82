"""Ten times a document's size costs at most twelve times the CPU and memory, in every format."""

import argparse
import gc
import io
import json
import tempfile
import time
import tracemalloc
import zipfile
from collections.abc import Callable
from pathlib import Path

import xlsxwriter

from autodecision.documents.reading import read_document
from benchmarks.report import Report
from tests.support.sample_files import pdf, picture, word, workbook

COLUMNS = ["day", "shop", "units", "sales"]


def rows(count: int) -> list[list[object]]:
    return [
        [f"2024-03-{n % 28 + 1:02}", f"Shop {n:07}", n % 900 + 100, n % 9000 + 1000.25]
        for n in range(count)
    ]


def sentences(count: int) -> list[str]:
    return [f"Shop {n:07} sold more in spring than in the winter before it." for n in range(count)]


def delimited(count: int, mark: str) -> bytes:
    return "\n".join(mark.join(map(str, row)) for row in [COLUMNS, *rows(count)]).encode()


def records(count: int) -> list[dict[str, object]]:
    return [dict(zip(COLUMNS, row, strict=True)) for row in rows(count)]


def formatted_workbook(count: int) -> bytes:
    """Each tenth row is hidden, and each has a currency and is merged with a neighbour."""
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        sheet, money = book.add_worksheet(), book.add_format({"num_format": '"$"#,##0'})
        sheet.write_row(0, 0, COLUMNS)
        for at, row in enumerate(rows(count), start=1):
            if at % 2:
                sheet.merge_range(at, 0, at + 1, 0, row[0])
            sheet.write_row(at, 1, row[1:], money)
            sheet.set_row(at, options={"hidden": at % 10 == 0})
    return buffer.getvalue()


def open_document(count: int) -> bytes:
    cell = "<table:table-cell><text:p>{}</text:p></table:table-cell>"
    body = "".join(
        f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>"
        for row in [COLUMNS, *rows(count)]
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("table", "text")
    )
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("content.xml", f"<table:table {spaces}>{body}</table:table>")
    return buffer.getvalue()


FORMATS: dict[str, Callable[[int], bytes]] = {
    "txt": lambda n: "\n".join(sentences(n * 10)).encode(),
    "md": lambda n: "\n\n".join(sentences(n * 5)).encode(),
    "csv": lambda n: delimited(n, ","),
    "tsv": lambda n: delimited(n, "\t"),
    "json": lambda n: json.dumps(records(n)).encode(),
    "jsonl": lambda n: "\n".join(map(json.dumps, records(n))).encode(),
    "xlsx": lambda n: workbook(Sales=[COLUMNS, *rows(n)]),
    "formatted.xlsx": formatted_workbook,
    "ods": open_document,
    "stacked.csv": lambda n: b"\n\n".join(
        b"Year %d\n" % k + delimited(10, ",") for k in range(n // 10)
    ),
    "docx": lambda n: word(sentences(n)),
    "pdf": lambda n: pdf(["\n".join(sentences(40))] * (n // 100)),
    "png": lambda n: picture((4000, n // 4)),
}


def cpu_seconds(path: Path, times: int) -> float:
    gc.collect()
    started = time.process_time()
    for _ in range(times):
        read_document(path)
    return (time.process_time() - started) / times


def peak_bytes(path: Path) -> int:
    """Python's own allocations only: a library in Rust or C is not seen."""
    tracemalloc.start()
    read_document(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2000, help="the smaller size, at least 100")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=FORMATS, default=list(FORMATS))
    options, report = parser.parse_args(), Report()
    with tempfile.TemporaryDirectory() as folder:
        for suffix in options.only:
            make = FORMATS[suffix]
            small, large = Path(folder, f"small.{suffix}"), Path(folder, f"large.{suffix}")
            small.write_bytes(make(options.rows))
            large.write_bytes(make(options.rows * 10))
            read_document(small)  # Loads the format's library.
            # Both are timed in turn and for equally long, so that a busy machine slows them alike.
            pairs = [
                (cpu_seconds(small, 10), cpu_seconds(large, 1)) for _ in range(options.repeats)
            ]
            short, long = map(min, zip(*pairs, strict=True))
            report.at_most(f"{suffix}: ten times the size", long / short, 12, "x")
            report.note(f"{large.stat().st_size / 1e6:.2f} MB in {long:.3f} s of CPU")
            report.at_most(f"{suffix}: its memory", peak_bytes(large) / peak_bytes(small), 12, "x")
    report.finish()


if __name__ == "__main__":
    main()
