"""Writes a `PageLayout` as one HTML file, with no script and nothing to fetch."""

from autodecision.reports.html.page import to_html

__all__ = ["to_html"]
