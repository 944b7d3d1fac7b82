"""What the checks of one run share, and how two versions of a file are told apart."""

import json
import math
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property
from itertools import zip_longest
from typing import Any

from pydantic_core import to_jsonable_python

from autodecision.schemas.checking import Discrepancy
from autodecision.schemas.runs import RunConfig, RunState
from autodecision.store.runs import RunFolder
from autodecision.verification.rebuilt_model import RebuiltModel

FROM_REPLIES = "the stored replies give"
_NAMING_FIELDS = ("tag", "effect_id", "scenario_id", "assumption_id", "id", "persona")
_SHOWN = 90
_LEAD_IN = 40


@dataclass
class Audit:
    """Collects what the checks of one run looked at, and the differences that they found."""

    folder: RunFolder
    config: RunConfig
    state: RunState
    checked: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)
    differences: list[Discrepancy] = field(default_factory=list)

    @cached_property
    def model(self) -> RebuiltModel:
        return RebuiltModel(self.folder)

    @property
    def has_result(self) -> bool:
        return self.state.status in ("done", "unresolved")

    def report(self, file: str, problem: str, place: str = "") -> None:
        self.differences.append(Discrepancy(file=file, place=place, problem=problem))

    def compare(self, file: str, stored: object, expected: object, basis: str) -> None:
        """Reports each value that differs. `basis` is what gave the expected ones."""
        ours, theirs = to_jsonable_python([stored, expected])
        for place, found, wanted in _unequal(ours, theirs, ""):
            self.report(file, _contrast(found, wanted, basis), place.lstrip("."))

    async def compare_text(self, file: str, expected: str, basis: str) -> None:
        """Reports each stretch of lines that differs."""
        if (stored := await self.folder.read_text(file)) is None:
            self.report(file, "is missing")
            return
        found, wanted = stored.splitlines(), expected.splitlines()
        for kind, start, end, first, last in SequenceMatcher(None, found, wanted).get_opcodes():
            if kind != "equal":
                one, other = "\n".join(found[start:end]), "\n".join(wanted[first:last])
                self.report(file, _contrast(one, other, basis), f"line {start + 1}")


Checks = Mapping[str, Callable[[Audit], Awaitable[None]]]
"""Checks by their subject, such as "The result", which a message names if the check breaks."""


def _unequal(found: Any, wanted: Any, place: str) -> Iterator[tuple[str, Any, Any]]:
    if isinstance(found, dict) and isinstance(wanted, dict):
        for key in {**wanted, **found}:
            yield from _unequal(found.get(key), wanted.get(key), f"{place}.{key}")
    elif isinstance(found, list) and isinstance(wanted, list):
        ours, theirs = _by_name(found), _by_name(wanted)
        for name in {**theirs, **ours}:
            yield from _unequal(ours.get(name), theirs.get(name), f"{place}[{name}]")
        if ours.keys() == theirs.keys() and list(ours) != list(theirs):
            yield f"{place} (order)", ", ".join(ours), ", ".join(theirs)
    elif isinstance(found, float) and isinstance(wanted, float):
        # Another processor may round the decision model's sums differently.
        if not math.isclose(found, wanted, rel_tol=1e-9, abs_tol=1e-12):
            yield place, found, wanted
    elif found != wanted:
        yield place, found, wanted


def _by_name(items: list[Any]) -> dict[str, Any]:
    """Keys items by their names where those tell them apart, and else by position."""
    named = {_name(item): item for item in items}
    if "" in named or len(named) < len(items):
        return {str(position): item for position, item in enumerate(items)}
    return named


def _name(item: Any) -> str:
    if not isinstance(item, dict):
        return ""
    own = next((item[name] for name in _NAMING_FIELDS if name in item), "")
    return ".".join(str(part) for part in (item.get("hypothesis_id"), own) if part)


def _contrast(found: Any, wanted: Any, basis: str) -> str:
    if isinstance(found, str) and isinstance(wanted, str):
        pairs = enumerate(zip_longest(found, wanted))
        if (alike := next((at for at, (a, b) in pairs if a != b), 0) - _LEAD_IN) > 0:
            found, wanted = f"…{found[alike:]}", f"…{wanted[alike:]}"
    return f"has {_shown(found)}, but {basis} {_shown(wanted)}"


def _shown(value: Any) -> str:
    if value is None or value == "":
        return "nothing"
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _SHOWN else f"{text[:_SHOWN]}…"
