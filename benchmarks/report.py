"""A benchmark's measures, each beside its target."""

import sys


class Report:
    def __init__(self) -> None:
        self._missed = False

    def at_most(self, label: str, value: float, limit: float, unit: str = "") -> None:
        self._measure(label, value, unit, f"at most {limit:g}", met=value <= limit)

    def at_least(self, label: str, value: float, limit: float, unit: str = "") -> None:
        self._measure(label, value, unit, f"at least {limit:g}", met=value >= limit)

    def holds(self, text: str, met: bool) -> None:
        self._missed |= not met
        print(f"{'met   ' if met else 'MISSED'} {text}", flush=True)

    def note(self, text: str) -> None:
        print(f"       {text}", flush=True)

    def finish(self) -> None:
        """Exit, with 1 if any target was missed."""
        sys.exit(int(self._missed))

    def _measure(self, label: str, value: float, unit: str, target: str, *, met: bool) -> None:
        shown = f"{value:,}" if isinstance(value, int) else f"{value:,.3f}"
        self.holds(f"{label}: {shown}{unit} ({target})", met)
