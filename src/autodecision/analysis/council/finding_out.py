"""Reads what was found and answered, and puts it into the decision model's draft."""

from collections.abc import Collection, Sequence

from autodecision.analysis.told import said_to, value_in
from autodecision.schemas.evidence import tags_in
from autodecision.schemas.gates import Answers, Question
from autodecision.schemas.loop.finding_out import Finding, FindOutReply, OpenItem, Round, Told
from autodecision.schemas.model_results import ModelResult
from autodecision.schemas.modelling import ModelDraft
from autodecision.schemas.runs import RunConfig


def finds_out(config: RunConfig) -> bool:
    return (
        bool(config.terms.get("finds_out"))
        and not config.terms.get("quick")
        and can_find_out(config)
    )


def can_find_out(config: RunConfig) -> bool:
    return config.casting.role("planner").profile.looks_up


def numbered(items: Sequence[OpenItem]) -> dict[str, OpenItem]:
    return {f"item-{number}": each for number, each in enumerate(items, start=1)}


def estimable(result: ModelResult | None) -> list[str]:
    """Returns the inputs that seats may estimate again. A person's own model has none."""
    inputs = result.model.inputs if result and result.model and not result.own_model else {}
    return [name for name, each in inputs.items() if not (each.is_known or each.source)]


def findings_in(
    reply: FindOutReply, items: Sequence[OpenItem], tags: Collection[str], inputs: Collection[str]
) -> list[Finding]:
    """Returns a finding for each item. What cites no known fact does not count as found."""
    given, findings = {each.item: each for each in reversed(reply.findings)}, []
    for label, item in numbered(items).items():
        if (said := given.get(label)) is None:
            findings.append(Finding(item=item))
            continue
        sources = [tag for tag in tags_in(said.finding) if tag in tags]
        is_found = said.outcome == "found"
        named = dict.fromkeys([item.input, *said.inputs] if is_found else said.inputs)
        findings.append(
            Finding(
                item=item,
                outcome="not-found" if is_found and not sources else said.outcome,
                text=said.finding,
                sources=sources,
                question=said.question,
                inputs=[name for name in named if name in inputs and sources],
            )
        )
    return findings


def told_in(answers: Answers, questions: Sequence[Question]) -> list[Told]:
    """Returns what was answered, in the order of the questions and as yet without tags."""
    said = said_to(answers, questions)
    return [
        Told(question=each.id, text=said[each.id], tag="", value=value_in(said[each.id], each))
        for each in questions
        if each.id in said
    ]


def with_rounds(draft: ModelDraft, rounds: Sequence[Round]) -> ModelDraft:
    """Sets the inputs that were answered, and opens those with new evidence to estimates."""
    if draft.model is None or not rounds:
        return draft
    inputs, estimated, asked = dict(draft.model.inputs), draft.to_estimate, draft.only_asker_knows
    for each in rounds:
        asked = [*asked, *(q.item.input for q in each.questions if q.item.input in inputs)]
        estimated = [*estimated, *(n for n in each.to_estimate if n in asked and not draft.own)]
        for name, told in each.told.items():
            if told.value and name in inputs:
                inputs[name] = told.value.model_copy(update={"source": told.tag})
                estimated, asked = ([n for n in old if n != name] for old in (estimated, asked))
    changes = {
        "model": draft.model.model_copy(update={"inputs": inputs}),
        "to_estimate": list(dict.fromkeys(estimated)),
        "only_asker_knows": list(dict.fromkeys(asked)),
    }
    return draft.model_copy(update=changes)
