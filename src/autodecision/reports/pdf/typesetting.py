"""Runs Typst, and reports the characters that no font has."""

import json
import unicodedata
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from io import BytesIO

import typst
from pypdf import PdfReader

from autodecision.reports.layout import PageLayout, PaperLayout
from autodecision.reports.markdown import to_markdown
from autodecision.reports.outline import Bullets, Notice, Outline, Prose, Section, labelled
from autodecision.reports.pdf.content import content_of

_ONE_TO_A_PAGE = b"#for each in json(bytes(sys.inputs.content)) { page(each) }"
_SCRIPTS_NAMED = 4


@dataclass(frozen=True)
class Typeset:
    content: bytes
    warnings: list[str]


def to_pdf(layout: PageLayout | PaperLayout) -> Typeset:
    content, warnings = content_of(layout), []
    if missing := _without_glyphs(json.dumps(content, ensure_ascii=False)):
        warnings = [_warning(missing)]
        warned = _with_notice(layout, Notice(warnings[0]))
        content = content_of(warned) | {"attached": _as_text(layout)}
    template = files(__package__).joinpath("report.typ").read_bytes()
    return Typeset(_compiled(template, content), warnings)


def _with_notice(layout: PageLayout | PaperLayout, notice: Notice) -> PageLayout | PaperLayout:
    if isinstance(layout, PaperLayout):
        return replace(layout, blocks=[notice, *layout.blocks])
    return replace(layout, outline=replace(layout.outline, blocks=[notice, *layout.outline.blocks]))


def _compiled(source: bytes, content: object) -> bytes:
    return typst.compile(source, font_paths=_fonts(), sys_inputs={"content": json.dumps(content)})


@cache
def _fonts() -> typst.Fonts:
    """Returns Typst's own fonts, and the system's for other scripts."""
    return typst.Fonts()


def _without_glyphs(text: str) -> list[str]:
    """Finds characters that Typst would draw as empty boxes. In a trial PDF they read as NUL."""
    doubtful = sorted(
        each for each in set(text) if each > "ſ" and each not in "–—‘’“”…€" and each.isprintable()
    )
    if not doubtful:
        return []
    pages = PdfReader(BytesIO(_compiled(_ONE_TO_A_PAGE, doubtful))).pages
    return [each for each, page in zip(doubtful, pages, strict=True) if "\0" in page.extract_text()]


def _warning(missing: list[str]) -> str:
    scripts = dict.fromkeys(
        unicodedata.name(each, "other").split()[0] if each.isalpha() else "SYMBOLS"
        for each in missing
        if not unicodedata.category(each).startswith("M")
    )
    names = ", ".join(list(scripts)[:_SCRIPTS_NAMED]) or "MARKS"
    return (
        f"The fonts lack {len(missing)} of the characters ({names}), which show as boxes."
        " The whole text is attached to the PDF, and the HTML has it too."
        " To mend it, install a font that has them, such as Noto, and render again."
    )


def _as_text(layout: PageLayout | PaperLayout) -> str:
    if isinstance(layout, PageLayout):
        return _report_as_text(layout)
    sources = Bullets([labelled(str(each.number), each.source) for each in layout.footnotes])
    paper = to_markdown(Outline(layout.title, [*layout.blocks, *layout.basis, sources]))
    return f"{paper}\n{_report_as_text(layout.record)}" if layout.record else paper


def _report_as_text(page_layout: PageLayout) -> str:
    blocks = list(page_layout.outline.blocks)
    if headline := page_layout.headline:
        blocks[:0] = [
            Prose(labelled(headline.label, headline.action, " ", headline.reasoning)),
            Prose(labelled("Confidence", f"{headline.confidence}. ", headline.limits)),
        ]
    notes = page_layout.notes.items()
    if quoted := [
        labelled(tag, n.quotation or n.working, " ", n.beside) for tag, n in notes if n.has_proof
    ]:
        blocks.append(Section("Quotations", [Bullets(quoted)]))
    return to_markdown(Outline(page_layout.outline.title, blocks))
