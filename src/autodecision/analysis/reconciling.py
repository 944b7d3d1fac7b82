"""Turns the reconciler's reply into statements whose figures code has printed."""

from collections.abc import Sequence

from autodecision.analysis.brief.wording import Wording
from autodecision.analysis.evidence import distinct
from autodecision.analysis.keyed_figures import QUESTION_TAG, question_figures
from autodecision.schemas.case import Case, Conflict, Reconciled
from autodecision.schemas.evidence import Fact
from autodecision.schemas.reconciling import ReconcileReply


def reconcilers_wording(question: str, known: Sequence[Fact]) -> Wording:
    """The question keeps its provisional tag, since a person may still add facts before it."""
    return Wording(known, question, QUESTION_TAG, list(question_figures(question).values()))


def flaw_in_reconciling(reply: ReconcileReply, wording: Wording) -> str | None:
    conflicts = (text for each in reply.conflicts for text in (each.about, each.finding))
    return wording.flaw_in([*reply.key_figures, *conflicts, *reply.constraints, *reply.unknowns])


def reconciled(reply: ReconcileReply, wording: Wording, new: Sequence[Fact]) -> Reconciled:
    printed = wording.of_writer

    def among_facts(named: Sequence[str]) -> list[str]:
        bare = (each.strip("[]{}").partition(".")[0] for each in named)
        return distinct(each for each in bare if each in wording.tags)

    conflicts = [
        Conflict(
            about=printed(each.about),
            finding=printed(each.finding),
            governs=among_facts(each.governs),
            overruled=among_facts(each.overruled),
        )
        for each in reply.conflicts
        if each.finding
    ]
    return Reconciled(
        facts=list(new),
        key_figures=distinct(map(printed, reply.key_figures)),
        conflicts=conflicts,
        constraints=distinct(map(printed, reply.constraints)),
        unknowns=distinct(map(printed, reply.unknowns)),
    )


def with_reconciled(case: Case, found: Reconciled) -> Case:
    """Returns the case with the reconciler's facts, and with its lists in place of earlier ones."""
    lists = {name: getattr(found, name) for name in ("key_figures", "conflicts", "unknowns")}
    lists["constraints"] = found.constraints or case.constraints
    # In a revision, a look-up may have found again what a person withdrew from the first run.
    withdrawn = [fact.tag for fact in case.withdrawn]
    return case.with_later([found]).model_copy(update=lists).without(withdrawn)
