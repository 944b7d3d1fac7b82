"""The colours of every format, on white. The HTML's style sheet has those for dark mode."""

from typing import Literal

Ink = Literal[
    "text",
    "muted",
    "rule",
    "wash",
    "accent",
    "neutral",
    "harm",
    "breach",
    "blush",
    "caution",
    "paper",
]

COLOURS: dict[Ink, str] = {
    "text": "#1c2430",
    "muted": "#5b6675",
    "rule": "#dbe0e6",
    "wash": "#f0f5f8",
    "accent": "#17618c",
    "neutral": "#aab6c3",
    "harm": "#c2553d",
    "breach": "#a3321c",
    "blush": "#f9ece9",
    "caution": "#fbf2dc",
    "paper": "#ffffff",
}
_SEATS = ("#1f7f5c", "#b8472f", "#6f55b5", "#8f6a00", "#1c70b0", "#ad3f80", "#5b6675")


def seat_colour(number: int) -> str:
    """Returns a seat's colour, counting from 1. White digits can be read on each."""
    return _SEATS[(number - 1) % len(_SEATS)]
