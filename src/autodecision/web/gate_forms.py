"""Turns what was typed into a gate's form into the data of an answer."""

from collections.abc import Mapping
from typing import Any

from autodecision.errors import BadInput
from autodecision.schemas.case import Case
from autodecision.schemas.gates import DataShape, Gate, Option
from autodecision.schemas.personas import Persona, persona_named
from autodecision.web.request_fields import lines_of

Typed = Mapping[str, str]
_ADDED = ("facts", "constraints", "assumptions", "options")
REWRITTEN_AS = {"constraint": "constraints", "assumption": "assumptions"}
"""A statement of these kinds can be edited, and is then the person's own."""


def answer_data(gate: Gate, option: Option, case: Case | None, typed: Typed) -> dict[str, Any]:
    """Returns the option's data. Raises if the option would drop something that was typed."""
    offered = {each.takes for each in gate.options if each.takes}
    entered = {shape: _entered(shape, gate, case, typed) for shape in offered}
    data = entered.pop(option.takes) if option.takes else {}
    dropped = any(entered.values()) or (data.get("queries") and not option.sends)
    if dropped and option.id != "stop":
        raise BadInput(
            "That choice would drop what you entered. Choose one that takes it, or take it out."
        )
    if option.takes == "text" and not data:
        raise BadInput("That choice needs your words.")
    return data


def _entered(shape: DataShape, gate: Gate, case: Case | None, typed: Typed) -> dict[str, Any]:
    data: dict[str, Any] = {}
    match shape:
        case "text":
            data = {"text": typed.get("text", "").strip()}
        case "limit":
            data = {"max_cost": typed.get("max_cost", "").strip()}
        case "answers":
            said = {e.id: typed.get(f"answer.{e.id}", "").strip() for e in gate.questions}
            data = {"answers": _filled(said), "queries": lines_of(typed.get("queries", ""))}
        case "corrections" if case:
            data = _corrections(gate, case, typed)
    return _filled(data)


def _corrections(gate: Gate, case: Case, typed: Typed) -> dict[str, Any]:
    """Compares the form with the case. A text that was emptied counts as removed."""

    def edit(name: str, shown: str) -> str | None:
        shown = shown.replace("\0", "\ufffd")  # As a browser does.
        now = "" if f"remove.{name}" in typed else " ".join(typed.get(name, shown).split())
        return None if now == " ".join(shown.split()) else now

    data: dict[str, Any] = {name: lines_of(typed.get(name, "")) for name in _ADDED}
    facts = {each.tag: edit(f"fact.{each.tag}", each.words) for each in case.facts}
    data["corrected_facts"] = _filled(facts)
    data["removed_facts"] = [tag for tag, now in facts.items() if now == ""]
    data["removed_statements"] = []
    for label, text in case.statements.items():
        if (now := edit(f"statement.{label}", text)) is not None:
            data["removed_statements"].append(label)
            if now and (added_to := REWRITTEN_AS.get(label.partition("-")[0])):
                data[added_to].append(now)
    meanings = enumerate(case.meanings)
    data["meanings"] = _filled({e.name: edit(f"meaning.{n}", e.meaning) for n, e in meanings})
    seats = [(each, edit(f"persona.{each.id}", each.pursues)) for each in case.personas]
    data["removed_personas"] = [each.id for each, now in seats if now == ""]
    data["personas"] = [
        *(each.model_dump() | {"pursues": now} for each, now in seats if now),
        *(each.model_dump() for each in gate.suggested_personas if f"add.{each.id}" in typed),
        *(_persona(line).model_dump() for line in lines_of(typed.get("personas", ""))),
    ]
    data["recall"] = [label for label in gate.similar if f"recall.{label}" in typed]
    return data


def _persona(line: str) -> Persona:
    name, _, pursues = line.partition(":")
    try:
        return persona_named(name, pursues)
    except ValueError:
        raise BadInput(
            f"Write the new seat “{line}” as a short name, a colon, and what it pursues."
        ) from None


def _filled(data: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in data.items() if value}
