"""Writes the paper as a Word document, with Word's own headings, lists, tables and footnotes."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

from docx import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import XmlPart
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph

from autodecision.reports.layout import (
    PaperLayout,
    figure_columns,
    is_breach,
    one_line,
    paper_shares,
    running,
)
from autodecision.reports.outline import (
    Block,
    Bold,
    Breach,
    Bullets,
    Grid,
    Lead,
    Marks,
    Notice,
    Phrase,
    Prose,
    Section,
    SmallPrint,
    inlines,
    plain,
)
from autodecision.reports.palette import COLOURS, Ink

_A4, _MARGIN = (210, 297), 18
_TEXT_WIDTH = _A4[0] - 2 * _MARGIN
_TABLE_EMS = 64
_STYLES: dict[str, tuple[float, Ink, int, int]] = {
    # Size, colour, and the points above and below.
    "Normal": (10, "text", 0, 4),
    "Title": (19, "text", 0, 8),
    "Subtitle": (9, "accent", 0, 2),
    "Heading 1": (11.5, "accent", 8, 2),
    "Lead": (11, "text", 2, 6),
    "Notice": (9.5, "text", 2, 6),
    "Small Print": (8, "muted", 3, 4),
    "Table Text": (9, "text", 1, 1),
    "footnote text": (8, "muted", 0, 0),
}
_PROSE: dict[type, str] = {Lead: "Lead", SmallPrint: "Small Print", Notice: "Notice"}


def to_docx(paper: PaperLayout) -> bytes:
    return _Writer(paper).content()


class _Writer:
    def __init__(self, paper: PaperLayout) -> None:
        self.paper, self.file = paper, _blank(paper.title)
        self.sources = {each.number: each.source for each in paper.footnotes}
        self.cited: dict[int, int] = {}
        """Word's number for each footnote that was cited so far."""
        self.footnotes = _footnotes_part(self.file)

    def content(self) -> bytes:
        self._write(self.file.add_paragraph(style="Subtitle"), self.paper.byline)
        self._write(self.file.add_paragraph(style="Title"), self.paper.title)
        self._blocks([*self.paper.blocks, *self.paper.basis])
        self.file.save(content := BytesIO())
        return content.getvalue()

    def _blocks(self, blocks: Sequence[Block]) -> None:
        for before, block in zip([None, *blocks], blocks, strict=False):
            match block:
                case Section():
                    self._write(self.file.add_heading(), block.heading)
                    self._blocks(block.blocks)
                case Prose() | Notice():
                    paragraph = self.file.add_paragraph(style=_PROSE.get(type(block)))
                    if isinstance(before, Grid):
                        paragraph.paragraph_format.space_before = Pt(5)
                    self._write(paragraph, block.text)
                case Bullets():
                    self._list(block)
                case Grid() if block.rows:
                    if isinstance(before, Grid):  # Word would join the two.
                        self.file.add_paragraph(style="Table Text")
                    self._table(block)

    def _list(self, bullets: Bullets) -> None:
        style = self.file.styles["List Number" if bullets.numbered else "List Bullet"]
        # A numbering of its own makes each list start at 1.
        numbering = self.file.part.numbering_part.element
        shared = numbering.num_having_numId(style.element.pPr.numPr.numId.val)
        own = numbering.add_num(shared.abstractNumId.val)
        own.add_lvlOverride(0).add_startOverride(1)
        for item in bullets.items:
            paragraph = self.file.add_paragraph(style=style)
            paragraph._p.get_or_add_pPr().get_or_add_numPr().get_or_add_numId().val = own.numId
            self._write(paragraph, item)

    def _table(self, grid: Grid) -> None:
        table = self.file.add_table(len(grid.rows) + 1, len(grid.columns))
        table.autofit, figures = False, figure_columns(grid)
        widths = [Mm(share * _TEXT_WIDTH) for share in paper_shares(grid, _TABLE_EMS)]
        for column, width in zip(table.columns, widths, strict=True):
            column.width = width
        for number, (row, texts) in enumerate(
            zip(table.rows, [grid.columns, *grid.rows], strict=True)
        ):
            row._tr.get_or_add_trPr().append(_xml("cantSplit"))
            if not number:
                row._tr.trPr.append(_xml("tblHeader"))
            for cell, text, width, figure in zip(row.cells, texts, widths, figures, strict=True):
                cell.width, paragraph = width, cell.paragraphs[0]
                cell._tc.tcPr.append(_rule("rule" if number else "muted"))
                if is_breach(text):
                    cell._tc.tcPr.append(_ground(COLOURS["blush"]))
                paragraph.style = "Table Text"
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT if figure else None
                paragraph.paragraph_format.keep_with_next = number < len(grid.rows)
                self._write(paragraph, text, bold=not number)

    def _write(self, paragraph: Any, phrase: Phrase, *, bold: bool = False) -> None:
        for piece in inlines(phrase):
            if isinstance(piece, Marks):
                for place, number in enumerate(sorted(piece.numbers, key=self._word_number)):
                    if place:
                        paragraph.add_run(",", "footnote reference")
                    self._cite(paragraph, number)
                continue
            run = paragraph.add_run(running(plain([piece])))
            run.bold = bold or isinstance(piece, Bold) or None
            if isinstance(piece, Breach):
                run.font.color.rgb = _colour("breach")

    def _word_number(self, number: int) -> int:
        return self.cited.get(number, len(self.cited) + 1)

    def _cite(self, paragraph: Any, number: int) -> None:
        """Adds a footnote, or a cross-reference to it if it was cited before."""
        bookmark, is_new = f"_RefNote{number}", number not in self.cited
        own = self.cited.setdefault(number, self._word_number(number))
        run = paragraph.add_run("" if is_new else str(own), "footnote reference")._r
        if not is_new:
            run.addprevious(field := _xml("fldSimple", f'w:instr="NOTEREF {bookmark} \\f \\h"'))
            field.append(run)
            return
        run.append(_xml("footnoteReference", f'w:id="{own}"'))
        run.addprevious(_xml("bookmarkStart", f'w:id="{own}" w:name="{bookmark}"'))
        run.addnext(_xml("bookmarkEnd", f'w:id="{own}"'))
        self.footnotes.append(footnote := _xml("footnote", f'w:id="{own}"', "<w:p/>"))
        note = Paragraph(footnote[0], self.file)
        note.style = "footnote text"
        note.add_run(style="footnote reference")._r.append(_xml("footnoteRef"))
        self._write(note, inlines(" ", self.sources[number]))


def _blank(title: str) -> Any:
    file: Any = Document()
    about, page = file.core_properties, file.sections[0]
    about.title, about.author, about.comments = one_line(title)[:250], "", ""
    page.page_width, page.page_height = map(Mm, _A4)
    page.left_margin = page.right_margin = Mm(_MARGIN)
    page.top_margin = page.bottom_margin = Mm(15)
    for name, (size, ink, above, below) in _STYLES.items():
        if name not in file.styles:
            file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = file.styles["Normal"]
        style = file.styles[name]
        # The template's rules and theme fonts would win over these.
        for each in style.element.xpath("w:rPr | w:pPr/w:pBdr"):
            each.getparent().remove(each)
        if name in ("Lead", "Notice"):
            ground = COLOURS["wash" if name == "Lead" else "caution"]
            style.element.get_or_add_pPr().extend([_padding(ground), _ground(ground)])
        style.font.name, style.font.size, style.font.color.rgb = "Calibri", Pt(size), _colour(ink)
        style.font.bold = name == "Heading 1"
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(above), Pt(below), 1
    file.styles.add_style("footnote reference", WD_STYLE_TYPE.CHARACTER).font.superscript = True
    return file


def _footnotes_part(file: Any) -> Any:
    """Adds the part that holds footnotes, for which python-docx has no call."""
    separators = "".join(
        f'<w:footnote w:type="{kind}" w:id="{n}"><w:p><w:r><w:{kind}/></w:r></w:p></w:footnote>'
        for n, kind in ((-1, "separator"), (0, "continuationSeparator"))
    )
    element, name = _xml("footnotes", inside=separators), PackURI("/word/footnotes.xml")
    part = XmlPart(name, CONTENT_TYPE.WML_FOOTNOTES, element, file.part.package)
    file.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    return element


def _xml(name: str, attributes: str = "", inside: str = "") -> Any:
    """No text of a person or a model may pass through here, as nothing is escaped."""
    return parse_xml(f"<w:{name} {nsdecls('w')} {attributes}>{inside}</w:{name}>")


def _rule(ink: Ink) -> Any:
    line = f'<w:bottom w:val="single" w:sz="4" w:color="{COLOURS[ink][1:]}"/>'
    return _xml("tcBorders", inside=line)


def _padding(colour: str) -> Any:
    """Word has no padding, so a border in the colour of the ground stands in for it."""
    line = f'w:val="single" w:sz="4" w:space="4" w:color="{colour[1:]}"'
    sides = (f"<w:{side} {line}/>" for side in ("top", "left", "bottom", "right"))
    return _xml("pBdr", inside="".join(sides))


def _ground(colour: str) -> Any:
    return _xml("shd", f'w:val="clear" w:color="auto" w:fill="{colour[1:]}"')


def _colour(ink: Ink) -> RGBColor:
    return RGBColor.from_string(COLOURS[ink][1:].upper())
