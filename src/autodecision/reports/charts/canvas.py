"""Shapes and words on an SVG. Each has its ink as a colour, and as a class for dark mode."""

from html import escape
from typing import Literal

import svg

from autodecision.reports.layout import one_line
from autodecision.reports.palette import COLOURS, Ink, seat_colour

Anchor = Literal["start", "middle", "end"]
SEAT_RADIUS = 7


class Canvas:
    def __init__(self, width: int) -> None:
        self.width = width
        self._shapes: list[svg.Element] = []

    def box(self, left: float, top: float, right: float, bottom: float, ink: Ink) -> None:
        x, y, width, height = (round(each, 1) for each in (left, top, right - left, bottom - top))
        self._shapes.append(
            svg.Rect(x=x, y=y, width=width, height=height, fill=COLOURS[ink], class_=[ink])
        )

    def line(self, x1: float, y1: float, x2: float, y2: float, ink: Ink) -> None:
        x1, y1, x2, y2 = (round(each, 1) for each in (x1, y1, x2, y2))
        self._shapes.append(svg.Line(x1=x1, y1=y1, x2=x2, y2=y2, stroke=COLOURS[ink], class_=[ink]))

    def dot(self, x: float, y: float, radius: float, ink: Ink) -> None:
        x, y, radius = (round(each, 1) for each in (x, y, radius))
        self._shapes.append(svg.Circle(cx=x, cy=y, r=radius, fill=COLOURS[ink], class_=[ink]))

    def seat(self, x: float, y: float, number: int) -> None:
        """Draws a numbered disc, so that colour alone never tells seats apart."""
        disc = svg.Circle(cx=round(x, 1), cy=round(y, 1), r=SEAT_RADIUS, fill=seat_colour(number))
        self._shapes.append(disc)
        self.words(x, y + 3.4, str(number), 10, "paper", "middle")

    def words(
        self, x: float, y: float, text: str, size: int, ink: Ink, anchor: Anchor = "start"
    ) -> None:
        self._shapes.append(
            svg.Text(
                x=round(x, 1),
                y=round(y, 1),
                # The library writes text as it is given.
                text=escape(one_line(text)),
                font_size=size,
                text_anchor=anchor,
                fill=COLOURS[ink],
                class_=[ink],
            )
        )

    def finished(self, height: float) -> str:
        drawing = svg.G(elements=self._shapes, extra={"font-family": "Libertinus Serif"})
        return str(
            svg.SVG(viewBox=svg.ViewBoxSpec(0, 0, self.width, round(height)), elements=[drawing])
        )
