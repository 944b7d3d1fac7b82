"""Writes convergence-summary.md, which shows a person what the next iteration's seats are told."""

from autodecision.reports.markdown import to_markdown
from autodecision.reports.outline import Bullets, Outline


def convergence_markdown(summary: str) -> str:
    standing, *points = summary.splitlines()
    return to_markdown(Outline(standing, [Bullets([each.removeprefix("- ") for each in points])]))
