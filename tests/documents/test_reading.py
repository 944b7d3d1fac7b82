import base64
import io
import os
import zipfile
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from autodecision.documents.contents import Contents
from autodecision.documents.reading import read_documents
from autodecision.documents.tables.delimited import delimited_sheets
from autodecision.documents.tables.writing import write_sheets
from autodecision.errors import BadInput
from autodecision.schemas.documents import Document
from tests.support.sample_files import edited, pdf, picture, word, workbook


def passages(document):
    stored = Document.model_validate_json(document.model_dump_json())
    assert stored.model_dump() == document.model_dump()
    return {passage.place: passage.text for passage in document.passages}


def far_off_cell():
    return edited(workbook(S=[["a", 1]]), "xl/worksheets/sheet1.xml", b'r="B1"', b'r="XFD1048576"')


def zip_bomb():
    buffer = io.BytesIO()
    with (
        zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("word/document.xml", "w") as member,
    ):
        for _ in range(201):
            member.write(bytes(2**20))
    return buffer.getvalue()


def test_pdf_pages_keep_their_numbers_and_a_print_lock_is_no_obstacle(read):
    data = pdf(["One.", "", "Three."], user_password="", owner_password="x")
    assert passages(read(data, "a.pdf")) == {"page 1": "One.", "page 3": "Three."}


def test_a_workbook(read):
    rows = [[], ["", "day", "rate"], ["", date(2024, 2, 1), 1.234], ["", date(2024, 3, 1), "2,5"]]
    document = read(workbook(Costs=rows, Secret=[["x"]], hidden=["Secret"]), "a.xlsx")
    assert document.tables[0].rows == [["2024-02-01", 1.234], ["2024-03-01", 2.5]]
    assert "sheet Costs, rows 3–4" in passages(document)
    assert document.notes == ["The hidden sheet Secret was left out."]


def test_a_formula_that_was_never_computed_is_reported(read):
    data = workbook(S=[["a", "b"], [1, "=A2*2"]])
    document = read(edited(data, "xl/worksheets/sheet1.xml", b"<v>0</v>", b"<v/>"), "a.xlsx")
    assert "no saved result" in document.notes[0]


def test_a_word_document_with_a_tracked_change(read):
    data = word(["Price: @", [["Item", "Cost"], ["Rent", "$1,200"]], "End."])
    change = b"</w:t></w:r><w:del><w:r><w:delText>4</w:delText></w:r></w:del>"
    change += b"<w:ins><w:r><w:t>5</w:t></w:r></w:ins><w:r><w:t>"
    assert passages(read(edited(data, "word/document.xml", b"@", change), "a.docx")) == {
        "paragraph 1": "Price: 5",
        "table 1, row 2": "Item: Rent; Cost: $1200",
        "paragraph 2": "End.",
    }


def test_markdown_keeps_its_text_and_an_ambiguous_column(read):
    text = "# Plan\n\n| Day | Cost |\n|---|--:|\n| 1/2/2024 | 5 |\n| 2/3/2024 | 6 |\n\nEnd."
    document = read(text, "a.md")
    assert document.tables[0].rows == [["1/2/2024", 5], ["2/3/2024", 6]]
    assert "kept as text" in document.notes[0]
    assert (passages(document)["line 1"], passages(document)["line 8"]) == ("# Plan", "End.")


def test_json_and_json_lines(read):
    records = ['{"a": {"b": 1.234}}', '{"a": {"b": 2}, "c": "\\ud800"}']
    whole = read(f'{{"firm": {{"name": "X"}}, "rows": [{",".join(records)}]}}', "a.json")
    assert passages(whole)["value 1"] == "firm.name: X"
    for document in (whole, read("\n".join(records), "a.jsonl")):
        [table] = document.tables
        assert (table.columns, table.rows) == (["a.b", "c"], [[1.234, None], [2, "?"]])


def test_an_image_goes_by_its_content_and_a_large_one_is_scaled(read):
    assert read(picture((8, 8), "JPEG"), "a.png").image.media_type == "image/jpeg"
    image = read(picture((4000, 100), "BMP"), "a.bmp").image
    assert Image.open(io.BytesIO(base64.b64decode(image.base64))).size == (2000, 50)


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.md", lambda: "", "empty"),
        ("a.csv", lambda: ",,\n \n", "empty"),
        ("a.json", lambda: "[]", "empty"),
        ("a.json", lambda: '{"a":\n}', "line 2"),
        ("a.json", lambda: "[" * 100_000, "nested"),
        ("a.txt", lambda: bytes(range(256)), "not text"),
        ("a.xlsb", lambda: "x", "Save it as xlsx"),
        ("a.pdf", lambda: pdf(["One."])[:200], "damaged"),
        ("a.pdf", lambda: pdf(["One."], user_password="x"), "locked"),
        ("a.pdf", lambda: pdf([""] * 2001), "limit of 2,000"),
        ("a.xlsx", lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16"), "locked"),
        ("a.xlsx", lambda: word(["x"]), "damaged"),
        ("a.xlsx", far_off_cell, "far-off"),
        ("a.xlsx", lambda: workbook(S=[["x" * 32_000] * 100] * 70), "200 MB unpacked"),
        ("a.docx", zip_bomb, "200 MB unpacked"),
        ("a.docx", lambda: "text", "damaged"),
        ("a.png", lambda: picture((50, 50))[:60], "damaged"),
        ("a.png", lambda: picture((9000, 9000), mode="1"), "million pixels"),
    ],
)
def test_an_unusable_file_gets_one_line(name, make, cause, read, capfd):
    with pytest.raises(BadInput, match=rf"\A{name}.*{cause}.*\Z"):
        read(make(), name)
    assert not capfd.readouterr().err


def test_limits_are_checked_before_any_file_is_read(saved):
    broken, large = saved("x", "a.pdf"), saved("x", "b.txt")
    os.truncate(large, 50 * 2**20 + 1)
    for paths, cause in (
        ([broken] * 51, "limit of 50"),
        ([broken, large], "limit of 50 MB"),
        ([broken, Path("none")], "cannot be read"),
        ([Path(os.devnull)], "not a file"),
    ):
        with pytest.raises(BadInput, match=cause):
            read_documents(paths)


@given(st.lists(st.tuples(st.text("ab .", max_size=9), st.integers(0, 700)), max_size=9))
def test_cutting_text_into_passages_loses_nothing(parts):
    lines, contents = [text * times for text, times in parts], Contents()
    contents.add_lines(enumerate(lines), "line")
    assert all(0 < len(passage.text) <= 2000 for passage in contents.passages)
    kept = "".join(passage.text for passage in contents.passages)
    assert "".join(kept.split()) == "".join("".join(lines).split())


@given(st.lists(st.sampled_from([*',,;\n\n"$%(', "a", "1", "1.234", "Total", "1/2/24", "2024"])))
def test_any_text_gives_rectangular_tables_or_a_refusal(pieces):
    try:
        tables = write_sheets(delimited_sheets("".join(pieces), "t")).tables
    except BadInput as refusal:
        assert ", line " in str(refusal)
    else:
        assert all(len(row) == len(table.columns) for table in tables for row in table.rows)
