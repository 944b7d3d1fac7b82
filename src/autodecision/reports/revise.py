"""Writes REVISION-DIFF.md, which says what a revision changed."""

from collections.abc import Sequence

from autodecision.reports.brief.phrases import NOTHING, counted
from autodecision.reports.outline import Block, Bullets, Grid, Outline, Prose, Section, labelled
from autodecision.schemas.numbers_only import Fit
from autodecision.schemas.revise import Movement, RestartPoint, RevisionDiff

_MOST_EFFECTS = 25
_REUSED: dict[RestartPoint, str] = {
    "simulate": "The scope, the evidence and the hypotheses were reused unpaid.",
    "hypothesize": "The scope and the evidence were reused unpaid.",
    "ground": "The scope and the earlier evidence were reused unpaid.",
    "decide": "All of the council's work was reused unpaid.",
}
_FITS: dict[Fit, str] = {
    "fits": "The council's choice still fits the numbers.",
    "ruled-out": "The council's choice is ruled out, and no council has weighed the new numbers.",
    "overtaken": "The council's choice has fallen behind on numbers that it has not weighed.",
    "no-view": "The council had recommended nothing, and has not weighed the new numbers.",
}
_NOISE = (
    "Models do not answer the same twice, so a small move may be chance and not the change."
    " Each figure has its tag in the brief that it comes from."
)


def revision_outline(diff: RevisionDiff) -> Outline:
    restart = Prose(labelled("Restarted at", f"{diff.restart}. {_REUSED[diff.restart]}"))
    blocks: list[Block] = [
        Prose(verdict_line(diff)),
        Section("What Was Changed", [Bullets(diff.changes), restart]),
        Section("Recommendation", [_table("Aspect", diff.advice)]),
    ]
    if diff.fit:
        moved = _table("Figure", diff.numbers) if diff.numbers else Prose("No figure moved.")
        return Outline(f"Revision of {diff.parent}", [*blocks, Section("What Moved", [moved])])
    blocks.append(Section("Hypotheses", [_table("Hypothesis", diff.hypotheses)]))
    if diff.values:
        blocks.append(Section("Expected Values", [_table("Hypothesis", diff.values)]))
    blocks.append(Section("Effects That Moved", _effects(diff)))
    if diff.assumptions:
        blocks.append(Section("Sensitivities", [_table("Assumption", diff.assumptions)]))
    if diff.new_facts:
        blocks.append(Section("New Facts", [Bullets(diff.new_facts)]))
    return Outline(f"Revision of {diff.parent}", [*blocks, Prose(_NOISE)])


def verdict_line(diff: RevisionDiff) -> str:
    return f"{_held(diff)} {_FITS[diff.fit]}" if diff.fit else _held(diff)


def _held(diff: RevisionDiff) -> str:
    if diff.held is None:
        return "Whether the recommendation held cannot be said: one of the two runs makes none."
    return "The recommendation held." if diff.held else "The recommendation changed."


def _effects(diff: RevisionDiff) -> list[Block]:
    tally = (
        f"Under the hypotheses that both runs have, {counted(len(diff.effects), 'effect')} moved,"
        f" came or went, and {diff.steady_effects} held."
    )
    if len(diff.effects) > _MOST_EFFECTS:
        tally += f" The first {_MOST_EFFECTS} are shown; revision/diff.json has all."
    return [Prose(tally), *([_table("Effect", diff.effects[:_MOST_EFFECTS])] * bool(diff.effects))]


def _table(subject: str, movements: Sequence[Movement]) -> Grid:
    rows = [[each.subject, each.before or NOTHING, each.after or NOTHING] for each in movements]
    return Grid([subject, "Before", "After"], rows)
