"""What a reader must know about how the run went."""

from collections.abc import Iterable, Iterator

from autodecision.analysis.brief.dossier import Dossier
from autodecision.analysis.brief.tags import MEASURED, under
from autodecision.analysis.brief.wording import spelled_out
from autodecision.analysis.caveats import no_advice
from autodecision.schemas.gates import Decider
from autodecision.schemas.loop.ending import EndReason
from autodecision.schemas.runs import EXAMPLE_NOTICE, LostStep

_EARLY_ENDS: dict[EndReason, str] = {
    "wrap-up": "This run was cut short: a person asked it to wrap up.",
    "budget": "This run was cut short: its budget was spent.",
    "in-progress": "This is the picture so far. The run has not finished.",
}
_DECIDERS: dict[Decider, str] = {
    "agent": "An agent",
    "contract": "The autonomy contract",
    "tribunal": "The tribunal",
    "timeout": "A time-out",
}


def notices(dossier: Dossier) -> list[str]:
    """What stands at the very top."""
    lines = []
    if dossier.unfit_models:
        lines.append(no_advice(", ".join(dossier.unfit_models)))
    if end := _EARLY_ENDS.get(dossier.circumstances.ending.reason):
        lines.append(end)
    if (result := dossier.decision_model) and result.unmended:
        lines.append(
            "The decision model has faults that could not be mended. Its section lists them."
        )
    if lost := dossier.lost_seats:
        lines.append(f"The council lost the seat of: {', '.join(map(dossier.name_of, lost))}.")
    label = [EXAMPLE_NOTICE] if dossier.config.example else []
    return [under(MEASURED, line) for line in (*label, *map(dossier.say, lines))]


def evidence_notes(dossier: Dossier) -> list[str]:
    case, lines = dossier.case, []
    if not case.has_sources:
        lines.append(
            "No fact comes from a search or a document, so the analysis rests on the models'"
            " general knowledge and on what the person said."
        )
    if dossier.config.search == "none":
        lines.append("The web was not searched.")
    return _on_record([*lines, *case.failed_searches, *case.notes], dossier)


def run_notes(dossier: Dossier) -> list[str]:
    # The case has told of failed searches already.
    steps = (each for each in dossier.circumstances.lost if not each.place.startswith("search-"))
    lost = (_loss(step, dossier) for step in steps)
    return _on_record([*lost, *_unused(dossier), *_answers(dossier)], dossier)


def _on_record(lines: Iterable[str], dossier: Dossier) -> list[str]:
    say, question = dossier.say, dossier.case.question
    return [
        under(MEASURED, say(spelled_out(dossier.wording.throughout(line), question)))
        for line in lines
    ]


def _loss(step: LostStep, dossier: Dossier) -> str:
    task = step.place.removesuffix(f"-{step.seat}").replace("-", " ")
    if any(persona.id == step.seat for persona in dossier.case.personas):
        return f"{dossier.name_of(step.seat)} gave no answer in “{task}”. {step.reason}"
    return f"The run went on without the step “{task}”. {step.reason}"


def _unused(dossier: Dossier) -> Iterator[str]:
    picture = dossier.picture
    if picture.dropped:
        yield f"Parts of the models' replies that were unusable and dropped: {picture.dropped}."
    for pool in picture.pools:
        if pool.spoiled_rankings:
            names = ", ".join(map(dossier.name_of, pool.spoiled_rankings))
            yield f"Spoiled rankings in iteration {pool.iteration}, which counted nothing: {names}."
    if picture.review and picture.review.ballot.spoiled:
        yield "The reviewer's ranking of the analyses was spoiled, and counted nothing."
    if dossier.decision_model:
        yield from (f"Decision model: {note}" for note in dossier.decision_model.notes)


def _answers(dossier: Dossier) -> Iterator[str]:
    for decision in dossier.circumstances.decisions:
        # What came of a run's own questions is told with them.
        if decision.kind != "find-out" and (decider := _DECIDERS.get(decision.decider)):
            yield f"{decider}, not a person, answered “{decision.question}” → {decision.label}"
