"""Users' bytes as text."""

import random

import pytest

from autodecision.decoding import decode
from autodecision.errors import BadInput

SAMPLES = [
    ("cp1252", "Größe €€€€ à"),
    ("cp1252", "Er sagte „groß“."),
    ("cp1252", "Should we charge £5?"),
    ("cp1252", "size\n5 m²\n"),
    ("cp1252", "mois;coût\nfévrier;12\naoût;15\n"),
    ("cp1252", "año,región\n2023,Cataluña\n2024,Aragón\n"),
    ("cp1251", "Выручка выросла за последний год на десять процентов."),
    ("koi8-r", "Поднять цены?"),
    ("cp1253", "Να αυξήσουμε τις τιμές;"),
    ("cp1254", "Fiyatları artırmalı mıyız?"),
    ("cp1255", "האם להעלות מחירים?"),
    ("cp1256", "هل نرفع الأسعار؟"),
    ("cp874", "ควรขึ้นราคาหรือไม่"),
    ("cp932", "品名,金額\nりんご,100\nみかん,200\n"),
    ("euc-jp", "価格を上げるべきか"),
    ("gb18030", "我们应该提高价格吗？"),
    ("big5", "我們應該提高價格嗎？"),
    ("cp949", "가격을 올려야 할까요?"),
    ("utf-16-le", "Sollen wir die Preise erhöhen?"),
    ("utf-16-be", "месяц;выручка\nмарт;12\n"),
]


@pytest.mark.parametrize(("encoding", "text"), SAMPLES)
def test_a_short_file_without_a_mark(encoding, text):
    assert decode(text.encode(encoding), "a") == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_unicode_with_a_byte_order_mark(encoding):
    for _, text in SAMPLES:
        assert decode(f"\ufeff{text}".encode(encoding), "a") == text


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("added", ["Café 5\n", "It’s 5\n", "Add £5\n"])
def test_utf8_to_which_an_older_program_added_a_line(mark, added):
    for _, text in SAMPLES:
        data = f"{mark}{text}\n".encode() + added.encode("cp1252")
        assert decode(data, "a") == f"{text}\n{added}"


def test_any_piece_of_utf8_text_is_read_as_utf8():
    pick, text = random.Random(1), " ".join(text for _, text in SAMPLES)
    for _ in range(200):
        piece = text[pick.randrange(len(text)) :][: pick.randrange(40)]
        assert decode(piece.encode(), "a") == piece


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_may_come_late_in_a_long_file(encoding):
    text = "a,b\n" * 80_000 + "café,£5\n"
    assert decode(text.encode(encoding), "a") == text


def test_line_ends_accents_and_padding_are_made_plain():
    data = "cafe\u0301,12\r\n".encode() * 50 + b"end\0\0\r"
    assert decode(data, "a") == "café,12\n" * 50 + "end\n"


def test_coloured_output_of_a_terminal_is_text():
    assert decode("\x1b[31m-café\x1b[0m".encode(), "a") == "\x1b[31m-café\x1b[0m"


@pytest.mark.parametrize("data", [random.Random(1).randbytes(500), "Größe à".encode()[:-1]])
def test_what_is_not_text_is_refused(data):
    with pytest.raises(BadInput, match=r"a\.txt is not text.*Save it as UTF-8"):
        decode(data, "a.txt")
