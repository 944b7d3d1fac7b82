"""Any text as one short line."""

from autodecision.logs import CONTROL


def one_line(text: str, most: int) -> str:
    line = " ".join(CONTROL.sub(" ", text).split())
    return line if len(line) <= most else f"{line[: most - 1].rstrip()}…"
