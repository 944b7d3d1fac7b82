"""Reading a batch's file. None of this starts a run."""

import hashlib
import json
from importlib.resources import files
from unittest import mock

import pytest
import xlsxwriter

from autodecision import Client
from autodecision.documents import reading
from autodecision.documents.batch import read_entries
from autodecision.protocols.prepare import prepare
from autodecision.schemas.batch import Batch

FIRST, SECOND = "Hire, or wait?", "¿Subir un 15 %?"


def asked(path):
    return [entry.cells["question"] for entry in read_entries(path, print)]


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("q.txt", f"{FIRST}\r\n\r\n{SECOND}\r\n", "cp1252"),
        ("q.md", f"# Ours\n\n- {FIRST}\n2. {SECOND}\n---\n", "utf-8"),
        ("q.txt", f"Question\ttilt\n{FIRST}\trisk\n{SECOND}\t\n", "utf-16"),
        ("q.csv", f"{FIRST}\n{SECOND}\n", "utf-8"),
        ("q.csv", f"question;iterations\n{FIRST};1\n{SECOND};2\nTotal;3\n", "utf-8"),
        ("q.csv", f"question\n{FIRST}\n{SECOND}\n", "utf-8-sig"),
        ("q.csv", f"Our list\n\nTilt;Question\nrisk;{FIRST}\n;\n;{SECOND}\n", "utf-8"),
        ("q.csv", f'question,tilt,template\n"{FIRST}",risk,hiring\n\n{SECOND}\n', "utf-8"),
    ],
)
def test_questions_are_read_as_people_save_them(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert asked(tmp_path / name) == [FIRST, SECOND]


def test_a_workbook_is_read(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "q.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["Question", FIRST, SECOND])
        sheet.write_column("B1", ["Iterations", 1])
    assert asked(tmp_path / "q.xlsx") == [FIRST, SECOND]
    assert read_entries(tmp_path / "q.xlsx", print)[0].cells["iterations"] == "1"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("question,tilt\nHire?,risk\nLease?,bold\n", "line 3: tilt"),
        ("question,template\nHire?,nope\n", "line 2: Unknown template"),
        ("question,context\nHire?,gone.pdf\n", "line 2: gone.pdf cannot be read"),
        ("question,name\nHire?,../x\n", "line 2: '../x' cannot name a run"),
        ("question,name\nHire?,x\nLease?,x\n", "line 3: An earlier row has the name"),
        ("question,tilt\n,risk\nHire?,risk\n", "line 2: question: it is empty"),
        ("topic,tilt\nHire?,risk\n", "none is headed 'question'"),
        ("question\n", "holds no question"),
    ],
)
def test_a_bad_row_is_named(tmp_path, command, text, cause):
    (tmp_path / "q.csv").write_text(text)
    assert cause in command("batch", "q.csv", expect=1).err


def test_a_dry_run_counts_each_row_once_in_its_own_mode(tmp_path, command):
    (tmp_path / "q.csv").write_text("question,mode\nHire?,quick\nHire?,quick\nLease?,run\n")
    flags = ("--model", "anthropic:claude-sonnet-4-5", "--search", "none", "--dry-run", "--json")
    calls = [command(*words, *flags).json["calls"] for words in (["quick", "A?"], ["run", "A?"])]
    assert command("batch", "q.csv", *flags).json["calls"] == sum(calls)


async def prepared_files(file, **fields):
    request = Batch(file=file, model=["anthropic:claude-sonnet-4-5"], search="none", **fields)
    return (await prepare(Client().session, request, install=False)).files


async def test_a_document_is_read_and_held_once_for_all_rows(tmp_path):
    (tmp_path / "q.csv").write_text("question,context\nHire?,own.md\nLease?,\nBuild?,own.md\n")
    for name in ("own.md", "all.md"):
        (tmp_path / name).write_text(f"The text of {name}.")
    with mock.patch.object(reading, "read_document", wraps=reading.read_document) as read:
        held = await prepared_files("q.csv", context=["all.md"])
    assert read.call_count == 2
    copies = [content for path, content in held.items() if "documents/" in path]
    assert (len(copies), len(set(map(id, copies)))) == (6, 2)


async def test_a_rows_template_is_beside_the_file_from_any_directory(tmp_path, monkeypatch):
    (folder := tmp_path / "lists").mkdir()
    (folder / "q.csv").write_text("question,template\nHire?,ours.toml\n")
    shipped = files("autodecision.prompts") / "templates" / "hiring.toml"
    (folder / "ours.toml").write_bytes(shipped.read_bytes())
    from_outside = await prepared_files("lists/q.csv")
    monkeypatch.chdir(folder)
    assert (await prepared_files("q.csv"))["batch.json"] == from_outside["batch.json"]


async def test_a_rows_name_does_not_depend_on_the_order_of_fields(tmp_path):
    (tmp_path / "q.txt").write_text("Hire?")
    [row] = json.loads((await prepared_files("q.txt", quick=True))["batch.json"])["rows"]
    asked = b'quick\n{"ask": "until-blocked", "model": ["anthropic:claude-sonnet-4-5"],'
    asked += b' "question": "Hire?", "search": "none"}'
    assert row["run"] == f"hire-{hashlib.sha256(asked).hexdigest()[:8]}"


def test_iterations_are_refused_where_no_row_has_any(tmp_path, command):
    flags = ("--quick", "--iterations", 3, "--model", "anthropic:claude-sonnet-4-5", "--dry-run")
    (tmp_path / "q.csv").write_text("question,mode\nHire?,\n")
    assert "Leave out --iterations" in command("batch", "q.csv", *flags, expect=1).err
    (tmp_path / "q.csv").write_text("question,mode\nHire?,\nLease?,run\n")
    assert "Nothing was called" in command("batch", "q.csv", *flags).out
