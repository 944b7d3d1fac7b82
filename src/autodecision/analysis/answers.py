"""Checks whether an answer fits a gate, for both the client and the workflow."""

from pydantic import ValidationError

from autodecision.analysis.told import objection_to_answers
from autodecision.schemas.base import describe
from autodecision.schemas.gates import DATA_SHAPES, Answer, Answers, Corrections, Gate, Option
from autodecision.schemas.personas import MAX_PERSONAS

AGENT = "agent"


def objection_to(answer: Answer, gate: Gate, *, whole: bool = True) -> str | None:
    """Returns why the gate cannot take this answer, or None if it can.

    An answer that is not yet `whole` may leave a council of any size.
    """
    if answer.gate_id != gate.id:
        return f"The open gate is {gate.id!r}, not {answer.gate_id!r}."
    declines = gate.kind == "queries" and answer.option == gate.unattended
    if answer.by == AGENT and (gate.kind == "budget" or not gate.reversible) and not declines:
        return (
            "Only a person can answer a gate about the budget, about what cannot be undone,"
            " or about a text with hidden instructions."
        )
    options = {option.id: option for option in gate.options}
    if answer.option not in options:
        return f"Unknown option {answer.option!r}. Allowed: {', '.join(options)}."
    if answer.by == AGENT and (answer.data or {}).get("recall"):
        return "Only a person can take an earlier decision into a run."
    if answer.by == AGENT and options[answer.option].sends:
        return "Only a person can have queries sent. Choose another option, or pass it to one."
    return _objection_to_data(answer, options[answer.option], gate, whole=whole)


def _objection_to_data(answer: Answer, option: Option, gate: Gate, *, whole: bool) -> str | None:
    if (shape := option.takes) is None:
        return f"The option {answer.option!r} takes no data." if answer.data else None
    try:
        data = DATA_SHAPES[shape].model_validate(answer.data or {})
    except ValidationError as error:
        return f"The option {answer.option!r} cannot take this data: {describe(error)}."
    if isinstance(data, Answers):
        if data.queries and not option.sends:
            return f"The option {answer.option!r} sends no queries."
        return objection_to_answers(data, gate.questions)
    if not isinstance(data, Corrections):
        return None
    return _unknown_in(data, gate) or (_objection_to_council(data, gate) if whole else None)


def _unknown_in(corrections: Corrections, gate: Gate) -> str | None:
    for tag in (*corrections.corrected_facts, *corrections.removed_facts):
        if tag not in gate.facts:
            return f"Unknown fact {tag!r}. Known: {', '.join(gate.facts) or 'none'}."
    for label in corrections.removed_statements:
        if label not in gate.statements:
            return f"Unknown label {label!r}. Known: {', '.join(gate.statements) or 'none'}."
    for label in corrections.recall:
        if label not in gate.similar:
            return (
                f"Unknown similar decision {label!r}. Known: {', '.join(gate.similar) or 'none'}."
            )
    for persona in corrections.removed_personas:
        if persona not in gate.personas:
            return f"Unknown persona {persona!r}. Known: {', '.join(gate.personas)}."
    return None


def _objection_to_council(corrections: Corrections, gate: Gate) -> str | None:
    kept = set(gate.personas) - set(corrections.removed_personas)
    council = kept | {persona.id for persona in corrections.personas}
    if gate.personas and not 1 <= len(council) <= MAX_PERSONAS:
        return f"A council has 1 to {MAX_PERSONAS} personas; this would leave {len(council)}."
    return None
