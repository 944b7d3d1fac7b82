"""Turns a Claude Code hook's event into questions, and verdicts into its output."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from autodecision.schemas.tribunal import TribunalQuestion, TribunalVerdict

# "Yes" or "No, keep it", and not "No tests" or "Yesterday's".
_YES_OR_NO = re.compile(r"(yes|no)\s*($|[,.:;!(–—]|- )", re.IGNORECASE)


@dataclass(frozen=True)
class TwoWayQuestion:
    text: str
    labels: Mapping[str, str]
    """The label of the option that means yes, and of the one that means no."""
    question: TribunalQuestion


def two_way_questions(event: Mapping[str, Any]) -> list[TwoWayQuestion]:
    """Returns the event's questions if each has two options, since a hook cannot answer a part."""
    if event.get("tool_name") != "AskUserQuestion":
        return []
    if event.get("hook_event_name", "PreToolUse") != "PreToolUse":
        return []
    asked = event["tool_input"]["questions"]
    found = {each.text: each for each in map(_two_way, asked) if each}
    return list(found.values()) if len(found) == len(asked) else []


def hook_output(
    event: Mapping[str, Any], asked: Sequence[TwoWayQuestion], verdicts: Sequence[TribunalVerdict]
) -> dict[str, Any] | None:
    """Returns the answers if every verdict binds, and else what the seats said, if they sat."""
    if not verdicts or not all(verdict.binding for verdict in verdicts):
        advice = [_advice(*each) for each in zip(asked, verdicts, strict=True) if each[1].seats]
        return {"systemMessage": "\n".join(advice)} if advice else None
    answers = {
        each.text: each.labels[verdict.verdict]
        for each, verdict in zip(asked, verdicts, strict=True)
    }
    reasons = " ".join(verdict.reasoning for verdict in verdicts)
    return {
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": "allow",
            "permissionDecisionReason": f"Answered by the tribunal. {reasons}",
            "updatedInput": {**event["tool_input"], "answers": answers},
        }
    }


def _advice(asked: TwoWayQuestion, verdict: TribunalVerdict) -> str:
    from autodecision.logs import printable

    label = asked.labels.get(verdict.verdict)
    view = f"advises “{label}”" if label else "leaves it to you"
    return printable(f"On “{asked.text}” the tribunal {view}. {verdict.reasoning}")


def _two_way(asked: Mapping[str, Any]) -> TwoWayQuestion | None:
    """Yes stands for the first option, unless a label says that it is the other way round."""
    labels = [option["label"] for option in asked["options"]]
    if asked.get("multiSelect") or len(labels) != 2 or labels[0] == labels[1]:
        return None
    said = [match[1].lower() if (match := _YES_OR_NO.match(e.strip())) else None for e in labels]
    if said[0] and said[0] == said[1]:
        return None
    votes = ("no", "yes") if said[0] == "no" or said[1] == "yes" else ("yes", "no")
    lines = [f"Topic: {asked['header']}"] if asked.get("header") else []
    for vote, option in zip(votes, asked["options"], strict=True):
        told = filter(None, map(option.get, ("label", "description", "preview")))
        lines.append(f"{vote.capitalize()} means: {'. '.join(told)}")
    return TwoWayQuestion(
        text=asked["question"],
        labels=dict(zip(votes, labels, strict=True)),
        question=TribunalQuestion(question=asked["question"], context="\n\n".join(lines)),
    )
