"""Writes a `PageLayout` as a PDF, set by Typst."""

from autodecision.reports.pdf.typesetting import Typeset, to_pdf

__all__ = ["Typeset", "to_pdf"]
