"""Turns the reconciler's reply into statements whose figures code has printed."""

import re
from collections.abc import Sequence

from autodecision.analysis.evidence import distinct
from autodecision.analysis.keyed_figures import figures_of
from autodecision.schemas.case import Case, Conflict, Reconciled
from autodecision.schemas.evidence import Fact
from autodecision.schemas.reconciling import ReconcileReply

_KEY = re.compile(r"\{([A-Z]\d+\.\d+)\}")


def flaw_in_reconciling(reply: ReconcileReply, known: Sequence[Fact]) -> str | None:
    unknown = [key for key in _KEY.findall(reply.model_dump_json()) if key not in figures_of(known)]
    return f"no figure has the key {', '.join(distinct(unknown))}" if unknown else None


def reconciled(reply: ReconcileReply, known: Sequence[Fact], new: Sequence[Fact]) -> Reconciled:
    figures, tags = figures_of(known), {fact.tag for fact in known}

    def printed(text: str) -> str:
        return _KEY.sub(
            lambda key: f"{f.shown} [{f.tag}]" if (f := figures.get(key[1])) else "…", text
        )

    def among_facts(named: Sequence[str]) -> list[str]:
        bare = (each.strip("[]{}").partition(".")[0] for each in named)
        return distinct(each for each in bare if each in tags)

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
    return case.with_later([found]).model_copy(update=lists)
