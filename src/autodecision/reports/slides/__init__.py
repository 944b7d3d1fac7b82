"""Writes the paper and the brief as PowerPoint slides, with native tables and charts."""

from autodecision.reports.slides.content import render_slides

__all__ = ["render_slides"]
