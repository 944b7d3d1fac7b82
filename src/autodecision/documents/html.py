"""Reads the visible words of a web page or a mail. Nothing is fetched and no script runs."""

import base64
import binascii
import re
from typing import Any

from lxml import etree
from lxml.html import defs

from autodecision.documents.contents import HIDDEN, STRUCK, Contents, raised
from autodecision.documents.grids import GridCell, add_table
from autodecision.documents.images import add_embedded
from autodecision.documents.limits import check_cells, check_markup
from autodecision.documents.white_text import HtmlWhiteText
from autodecision.documents.word_styles import numeral
from autodecision.errors import BadInput

_UNSEEN = {"script", "style", "template", "noscript", "datalist"}
_EMBEDDED = {"iframe", "frame", "object", "embed", "video", "audio", "canvas", "svg"}
_BLOCKS = (defs.block_tags - {"del", "ins"}) | {
    *("br", "title", "section", "article", "header", "footer", "main", "nav", "aside"),
    *("figure", "figcaption", "details", "summary"),
}
_HIDES = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*hidden|(?<![\w-])opacity\s*:\s*0\s*(?:[;!]|$)", re.I
)
_NUMERALS = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
_SPACES = re.compile(r"\s+")
_WIDEST_CELL = 1000


def read_html(text: str, file: str) -> Contents:
    check_markup(text.count("<"), file)
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
    )
    root = etree.fromstring(text.encode(errors="replace") or b" ", parser)
    if root is None:
        return Contents()
    too_deep = BadInput(f"{file} is nested too deeply. Print it to PDF and attach that.")
    if any(each.type_name == "ERR_RESOURCE_LIMIT" for each in parser.error_log):
        raise too_deep
    try:
        return _Reader(root, file).read()
    except RecursionError:
        raise too_deep from None


class _Reader:
    def __init__(self, root: Any, file: str) -> None:
        self._root, self._file = root, file
        self._contents = Contents()
        self._rules = _style_rules(root)
        self._white_text = HtmlWhiteText(root)
        self._pieces: list[str] = []
        self._paragraphs: list[tuple[int, str]] = []
        self._count = self._tables = self._inline = self._verbatim = self._quoted = 0

    def read(self) -> Contents:
        self._visit(self._root)
        self._end_passage()
        return self._contents

    @property
    def _place(self) -> str:
        return f"paragraph {self._count + 1}"

    def _visit(self, element: Any, label: str = "") -> None:
        tag = element.tag
        if tag in _UNSEEN or self._is_left_out(element):
            return
        if tag in _EMBEDDED:
            self._contents.leave_out("Frames, media and drawings were not read", self._place)
        elif tag == "img":
            self._picture(element)
        elif tag in ("input", "select"):
            self._add(_field_value(element))
        elif tag == "sup":
            self._add(raised("".join(self._pieces[-3:]), self._text(element)))
        elif tag == "table" and not self._inline and _holds_data(element):
            self._table(element)
        else:
            if tag in _BLOCKS:
                self._end_paragraph()
            self._verbatim += tag == "pre"
            self._quoted += tag == "blockquote"
            self._add(label + (element.text or ""))
            number, form = _integer(element, "start", 1), _NUMERALS.get(element.get("type"))
            for child in element:
                is_item = tag == "ol" and child.tag == "li"
                number = _integer(child, "value", number) if is_item else number
                self._visit(child, f"{numeral(number, form)}. " if is_item else "")
                number += is_item
                self._add(child.tail)
            self._verbatim -= tag == "pre"
            if tag in _BLOCKS:
                self._end_paragraph()
            self._quoted -= tag == "blockquote"

    def _is_left_out(self, element: Any) -> bool:
        names = [f".{name}" for name in element.get("class", "").split()]
        rules = (self._rules.get(name, "") for name in (*names, f"#{element.get('id')}"))
        style = ";".join([*rules, element.get("style", "")])
        is_hidden = element.get("hidden") is not None or _HIDES.search(style)
        if is_hidden or self._white_text.hides(element):
            what = HIDDEN
        elif element.tag in ("s", "strike", "del") or "line-through" in style:
            what = STRUCK
        else:
            return False
        if any(text.strip() for text in element.itertext()):
            self._contents.leave_out(what, self._place)
        return True

    def _add(self, text: str | None) -> None:
        if text:
            self._pieces.append(text if self._verbatim else _SPACES.sub(" ", text))

    def _text(self, element: Any) -> str:
        """Returns what is inside an element, on one line."""
        outer, self._pieces = self._pieces, []
        self._inline += 1
        self._add(element.text)
        for child in element:
            self._visit(child)
            self._add(child.tail)
        self._inline -= 1
        inner, self._pieces = self._pieces, outer
        return " ".join("".join(inner).split())

    def _end_paragraph(self) -> None:
        if self._inline:
            self._add(" ")
            return
        text, self._pieces = "".join(self._pieces).strip(), []
        if text:
            self._count += 1
            # In a reply, only this tells the writer's words from those that they answer.
            marks = "> " * self._quoted
            self._paragraphs.append((self._count, marks + re.sub(r"(?<=\S)  +", " ", text)))

    def _end_passage(self) -> None:
        self._end_paragraph()
        self._contents.add_lines(self._paragraphs, "paragraph")
        self._paragraphs = []

    def _table(self, table: Any) -> None:
        for caption in table.iterfind("caption"):
            self._visit(caption)
        self._end_passage()
        self._tables += 1
        rows = [
            row
            for group in table.xpath(". | thead | tbody | tfoot")
            if not self._is_left_out(group)
            for row in group.iterfind("tr")
            if not self._is_left_out(row)
        ]
        cells, area = [], 0
        free_from: dict[int, int] = {}
        for number, row in enumerate(rows):
            column = 0
            for cell in row.iterchildren("td", "th"):
                while free_from.get(column, 0) > number:
                    column += 1
                down = min(_integer(cell, "rowspan", 1) or len(rows), len(rows) - number)
                across = min(_integer(cell, "colspan", 1) or 1, _WIDEST_CELL)
                check_cells(0, area := area + down * across, self._file)
                text = "" if self._is_left_out(cell) else self._text(cell)
                cells.append(GridCell(text, number, column, down, across))
                free_from |= dict.fromkeys(range(column, column + across), number + down)
                column += across
        headed = bool(rows) and rows[0].find("td") is None
        add_table(self._contents, cells, self._file, f"table {self._tables}", headed=headed)

    def _picture(self, element: Any) -> None:
        source, place = element.get("src", ""), f"{self._place}, picture"
        if described := element.get("alt", "").strip():
            self._add(f" [Picture: {described}] ")
        if source.startswith("data:"):
            try:
                data = base64.b64decode(source.partition(",")[2])
            except (binascii.Error, ValueError):
                data = b""
            add_embedded(self._contents, place, data)
        elif not source.startswith("cid:"):  # Such a picture is a part of the mail.
            self._contents.leave_out("Linked pictures were not fetched", self._place)


def _style_rules(root: Any) -> dict[str, str]:
    """Returns the page's own rules that hide or strike, by selector, except those under @media."""
    rules, depth, selectors = dict[str, str](), 0, ""
    sheet = "".join(each.text or "" for each in root.iter("style"))
    sheet = re.sub(r"/\*.*?(?:\*/|\Z)", "", sheet, flags=re.DOTALL)
    for text, brace in re.findall(r"([^{}]*)([{}]|\Z)", sheet):
        if brace == "{" and not depth:
            selectors = text
        elif brace == "}" and depth == 1 and (_HIDES.search(text) or "line-through" in text):
            rule = "display:none" if _HIDES.search(text) else "line-through"
            rules |= dict.fromkeys(map(str.strip, selectors.split(",")), rule)
        depth = max(0, depth + (1 if brace == "{" else -1))
    return rules


def _holds_data(table: Any) -> bool:
    """Whether this is a table of data. Mails and old pages also use tables for their layout."""
    return (
        table.get("role") != "presentation"
        and next(table.iterdescendants("table"), None) is None
        and len(rows := table.xpath("tr | thead/tr | tbody/tr | tfoot/tr")) > 1
        and any(len(row) > 1 for row in rows)
        and len(table.xpath(".//td | .//th")) == sum(len(row.xpath("td | th")) for row in rows)
    )


def _field_value(field: Any) -> str:
    if field.tag == "select":
        chosen = field.xpath(".//option[@selected]") or field.xpath(".//option")[:1]
        return f" {', '.join(each.text or '' for each in chosen)} "
    kind = field.get("type", "").lower()
    if kind in ("checkbox", "radio"):
        return "☐ " if field.get("checked") is None else "☒ "
    return "" if kind in ("hidden", "password") else f" {field.get('value', '')} "


def _integer(element: Any, name: str, usual: int) -> int:
    value = element.get(name, "").strip()
    return int(value) if value.isdecimal() and len(value) < 10 else usual
