"""A 50 MB CSV is ready for queries in 10 s and 500 MB, and ten times a document's size costs at
most twelve times the CPU and memory, in every format."""

import argparse
import gc
import io
import json
import random
import subprocess
import sys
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
    "pdf": lambda n: pdf(["\n".join(sentences(10))] * max(1, n // 500)),
    "png": lambda n: picture((4000, n // 2)),
}


READ_AND_QUERY = """
import json, resource, sys, time
from pathlib import Path
from autodecision.documents.reading import read_document
from autodecision.documents.sql import run_query
from autodecision.documents.tables.description import name_tables
from autodecision.protocols.base import CachedDocument

document = read_document(Path(sys.argv[1]), keep_rows=False)
stored = sum(map(len, CachedDocument(document).files(1).values()))
wall, used = time.time() - float(sys.argv[2]), resource.getrusage(resource.RUSAGE_SELF)
tables, started = name_tables([("t", document.sql_tables[0])]), time.time()
[[rows, cents]] = run_query(tables, "SELECT count(*), sum(round(amount * 100)) FROM t1_t").rows
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps([wall, sum(used[:2]), peak, stored, time.time() - started, rows, cents]))
"""


def write_ledger(path: Path, size: int, *, german: bool) -> tuple[int, int]:
    """Writes invoices whose numbers and amounts seldom repeat. Returns their count and sum."""
    chance, count, total = random.Random(1), 0, 0
    mark, marks = (";", str.maketrans(",.", ".,")) if german else (",", {ord(","): None})
    with path.open("w", encoding="cp1252" if german else "utf-8", newline="") as file:
        size -= file.write(mark.join(["invoice", "day", "customer", "plan", "units", "amount\n"]))
        while size > 100:
            count, cents = count + 1, chance.randrange(10_000_000)
            day, month = chance.randint(1, 28), chance.randint(1, 12)
            cells = [
                f"INV-{count:07}",
                f"{day:02}.{month:02}.2026" if german else f"2026-{month:02}-{day:02}",
                f"{'Händler' if german else 'Customer'} {chance.randrange(50_000)}",
                chance.choice(["Starter", "Business"]),
                str(chance.randrange(1, 500)),
                f"{cents / 100:,.2f}".translate(marks),
            ]
            size, total = size - file.write(mark.join(cells) + "\n"), total + cents
    return count, total


def large_csv(report: Report, folder: str, *, german: bool) -> None:
    """Reads in a process of its own, whose peak memory takes in DuckDB's."""
    name, seconds = "German CSV" if german else "CSV", []
    for size in (5 * 2**20, 50 * 2**20):
        expected = write_ledger(path := Path(folder, "ledger.csv"), size, german=german)
        command = [sys.executable, "-c", READ_AND_QUERY, str(path), str(time.time())]
        output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
        wall, cpu, peak, stored, query, *found = json.loads(output)
        if tuple(found) != expected:
            sys.exit(f"{name}: the query gave {found}, and the file holds {expected}.")
        seconds.append(cpu)
    report.at_most(f"50 MB {name}: ready for queries", wall, 10, " s")
    report.at_most(f"50 MB {name}: its memory", peak / 2**20, 500, " MB")
    report.at_most(f"50 MB {name}: against 5 MB", seconds[1] / seconds[0], 12, "x")
    report.note(
        f"{found[0]:,} rows in {cpu:.1f} s of CPU, stored in {stored / 2**20:.1f} MB;"
        f" a sum over them took {query:.1f} s"
    )


def cpu_seconds(path: Path, times: int) -> float:
    gc.collect()
    started = time.process_time()
    for _ in range(times):
        read_document(path, keep_rows=False)
    return (time.process_time() - started) / times


def peak_bytes(path: Path) -> int:
    """Python's own allocations only: a library in Rust or C is not seen."""
    tracemalloc.start()
    read_document(path, keep_rows=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1000, help="the smaller size, at least 100")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--only", nargs="+", choices=[*FORMATS, "large"], default=[*FORMATS, "large"]
    )
    options, report = parser.parse_args(), Report()
    with tempfile.TemporaryDirectory() as folder:
        for suffix in options.only:
            if suffix == "large":
                large_csv(report, folder, german=False)
                large_csv(report, folder, german=True)
                continue
            make = FORMATS[suffix]
            small, large = Path(folder, f"small.{suffix}"), Path(folder, f"large.{suffix}")
            small.write_bytes(make(options.rows))
            large.write_bytes(make(options.rows * 10))
            read_document(small, keep_rows=False)  # Loads the format's library.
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
