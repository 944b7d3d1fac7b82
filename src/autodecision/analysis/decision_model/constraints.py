"""A case's hard constraints, and which of them state one and the same limit."""

from collections.abc import Iterable, Mapping, Sequence

from autodecision.analysis.brief.tags import TAG
from autodecision.schemas.case import Case
from autodecision.schemas.model_results import ConstraintVerdict, HardConstraint
from autodecision.schemas.modelling import ModelDraft

_GRAVEST_FIRST = ("breaks", "unclear", "holds")


def hard_constraints(
    case: Case, tested: Mapping[str, list[str]] | None = None
) -> dict[str, HardConstraint]:
    """Returns those that a person typed, then those that were found, by their ids in a prompt."""
    tags, found = {fact.tag for fact in case.facts}, {}
    for number, text in enumerate(dict.fromkeys([*case.stated_constraints, *case.constraints]), 1):
        source = next((tag for tag in TAG.findall(text) if tag in tags), "")
        measures = (tested or {}).get(text, [])
        found[f"LIMIT-{number}"] = HardConstraint(text=text, source=source, measures=measures)
    return found


def joined_constraints(
    case: Case, draft: ModelDraft
) -> tuple[dict[str, HardConstraint], list[ConstraintVerdict]]:
    """Returns each limit once, under its first id, and the judged verdicts on those limits.

    Constraints are one limit if the drafter says so, or if the same measures test them. The
    limit keeps the words of them all. Of its verdicts on an option, the gravest counts.
    """
    listed, limits = hard_constraints(case, draft.tested), {}
    judged: dict[tuple[str, str], ConstraintVerdict] = {}
    for labels in _groups(listed, draft.repeats):
        members = [listed[label] for label in labels]
        limits[labels[0]] = limit = _joined(members)
        texts, about = [m.text for m in members], {"constraint": limit.text, "source": limit.source}
        for each in sorted(draft.judged, key=lambda each: _GRAVEST_FIRST.index(each.verdict)):
            if each.constraint in texts:
                judged.setdefault((limit.text, each.option), each.model_copy(update=about))
    return limits, list(judged.values())


def _groups(
    listed: Mapping[str, HardConstraint], repeats: Mapping[str, str]
) -> Iterable[list[str]]:
    def is_same(one: HardConstraint, other: HardConstraint) -> bool:
        said = repeats.get(one.text) == other.text or repeats.get(other.text) == one.text
        return said or (bool(one.measures) and set(one.measures) == set(other.measures))

    order = list(listed)
    groups: list[list[str]] = []
    for label, each in listed.items():
        alike = [group for group in groups if any(is_same(each, listed[at]) for at in group)]
        members = sorted([label, *(at for group in alike for at in group)], key=order.index)
        groups = [*(group for group in groups if group not in alike), members]
    return sorted(groups, key=lambda group: order.index(group[0]))


def _joined(members: Sequence[HardConstraint]) -> HardConstraint:
    return HardConstraint(
        text=" ".join(each.text for each in members),
        source=next((each.source for each in members if each.source), ""),
        measures=list(dict.fromkeys(name for each in members for name in each.measures)),
    )
