"""Scripted models that ask for look-ups and cite the results, and a check of the results' tags."""

import json
import random
import re
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from autodecision.schemas.case import LATER_FACTS
from tests.support.model_server import Call, Reply, asking

_CHANCE_OF_A_TURN = 0.2
_CHANCE_WITH_A_MODEL = 0.5
"""Few calls may question the decision model, so those ask more often."""
_WEIGHTS = {"sql": 0.25, "what_if": 3, "model_formula": 2}
"""Each query starts a process, and would otherwise take most of a campaign's time."""
_RESULTS = "# What you have looked up"
_PROSE = ("reasoning", "reasons", "answer", "finding", "text", "argument", "statement")
"""The fields of replies in which a citation may stand."""


def with_look_ups(reply: Reply, call: Call, rng: random.Random) -> Reply:
    """Returns a reply that asks for look-ups, or one that cites those that the call was shown."""
    chance = _CHANCE_WITH_A_MODEL if "what_if" in call.tools else _CHANCE_OF_A_TURN
    if call.tools and rng.random() < chance:
        offered = [each for each in _look_ups(call, rng) if each[0] in call.tools]
        weights = [_WEIGHTS.get(tool, 1) for tool, *_ in offered]
        return replace(reply, value=asking(*rng.choices(offered, weights, k=rng.randint(1, 4))))
    results = call.prompt.partition(_RESULTS)[2]
    if not (tags := re.findall(r"^\[([A-Z]\d+)\]", results, re.MULTILINE)):
        return reply
    tag = rng.choice(tags)
    figure = f" {{{tag}.1}}" if f"{{{tag}.1}}" in results else ""
    return replace(reply, edit=lambda value: _citing(value, call.schema, tag, figure))


def _look_ups(call: Call, rng: random.Random) -> list[tuple[str, ...]]:
    """Small factors make the seats of a run ask now for the same result, now for different ones."""
    facts = "".join(re.findall(r"^\[[DUQ]\d+\].*", call.prompt, re.MULTILINE))
    key = rng.choice(re.findall(r"\{[DUQ]\d+\.\d+\}", facts) or ["{U0.1}"])
    table = next(iter(re.findall(r"\bt\d+_quarters\b", call.prompt)), "none")
    factor = rng.randint(2, 5)
    return [
        ("calculate", f"{key} * {factor}", "$"),
        ("calculate", f"{key} / {factor}", "$"),
        ("calculate", rng.choice([f"{key} / 0", "{D99.1} + 1", "2 +"]), "$"),
        ("sql", f'SELECT sum("New customers") * {factor} AS won FROM {table}', ""),
        ("sql", f'SELECT sum("Lost customers") * {key} AS lost FROM {table}', "$"),
        ("sql", rng.choice([f"SELECT nothing FROM {table}", f"DROP TABLE {table}"]), ""),
        ("search_documents", rng.choice(["monthly churn", "payroll link", "cash", "zebra"])),
        ("read_document", rng.choice(["memo.md", "memo.md, line 9", "missing.md"])),
        ("what_if", f"churn = {factor}%"),
        ("what_if", rng.choice([f"margin = 7{factor}%", "nonsense"])),
        ("model_formula", rng.choice([f"Scaled: kept * {factor}", "Unknown: nothing"]), "$"),
        ("list_files", ""),
        ("read_file", rng.choice(["prices.py", "missing.py"])),
        ("search_code", "PRICE"),
        ("git_log", ""),
    ]


def _citing(value: Any, schema: dict[str, Any], tag: str, figure: str, name: str = "") -> Any:
    if isinstance(value, dict):
        fields = schema.get("properties", {})
        return {k: _citing(v, fields.get(k, {}), tag, figure, k) for k, v in value.items()}
    if isinstance(value, list):
        items = schema.get("items", {})
        if tag in items.get("enum", ()):
            return [tag, *(each for each in value[1:] if each != tag)]
        return [_citing(each, items, tag, figure, name) for each in value]
    if name in _PROSE and schema.get("type") == "string" and "enum" not in schema:
        return f"{value}{figure} [{tag}]"
    return value


def count_look_ups(run: Path) -> Counter[str]:
    """Counts what a run's folder holds."""
    turns = [_read(path)["results"] for path in run.glob("look-ups/*.json")]
    results = [each for turn in turns for each in turn]
    counts = Counter(
        f"look-up {each['look_up']['tool']} {'refused' if each['refusal'] else 'done'}"
        for each in results
    )
    counts["look-up turns"] = len(turns)
    counts["look-up runs"] = int(bool(turns))
    computed = {f["tag"] for each in results for f in each["facts"] if f["computation"]}
    kept = {fact["tag"] for fact in _facts_in(_case_files(run))}
    counts["look-up results computed"] = len(computed)
    counts["look-up results computed and cited into the case"] = len(computed & kept)
    return +counts


def tags_given_twice(run: Path) -> list[str]:
    """Returns the tags that stand for two results, in the look-ups, the claims or the case."""
    meanings = defaultdict(set)
    paths = [*run.glob("look-ups/*.json"), *run.glob("tags/*.json"), *_case_files(run)]
    for fact in _facts_in(paths):
        meaning = fact["computation"] or [fact["origin"]["id"], fact["quotation"]]
        meanings[fact["tag"]].add(json.dumps(meaning))
    return [f"{run.name}: {tag}" for tag, each in sorted(meanings.items()) if len(each) > 1]


def _case_files(run: Path) -> list[Path]:
    return [*run.glob("case.json"), *run.glob(LATER_FACTS.at(key="KEY").path.replace("KEY", "*"))]


def _facts_in(paths: list[Path]) -> list[dict[str, Any]]:
    holders = [each for file in map(_read, paths) for each in file.get("results", [file])]
    return [fact for each in holders for fact in each.get("facts", [each.get("fact")])]


def _read(path: Path) -> Any:
    return json.loads(path.read_text())
