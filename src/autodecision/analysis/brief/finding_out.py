"""What a brief says was sought, found and changed."""

from collections.abc import Iterator

from autodecision.analysis.brief.dossier import Dossier
from autodecision.analysis.brief.tags import COMPUTED, MEASURED, POOLED, under
from autodecision.analysis.brief.wording import spelled_out
from autodecision.analysis.council.movement import option_values
from autodecision.schemas.amounts import amount
from autodecision.schemas.brief.parts import FoundOut
from autodecision.schemas.loop.finding_out import AskedQuestion, Finding, Round, SearchOutcome

_OUTCOMES: dict[SearchOutcome, str] = {
    "found": "Found",
    "only-asker": "Only the asker can know it",
    "not-found": "Not found",
}
_UNANSWERED = {
    "contract": "Not asked, since the run was not to wait.",
    "timeout": "No answer came in time.",
}


def found_out(dossier: Dossier) -> list[FoundOut]:
    return [
        FoundOut(
            iteration=each.iteration,
            sought=[_sought(dossier, f) for f in each.findings if f.outcome in _OUTCOMES],
            asked=[*(_asked(dossier, each, q) for q in each.questions), *_queries(dossier, each)],
            changed=list(_changed(dossier, each)) if each.findings or each.told else [],
        )
        for each in dossier.rounds
    ]


def _sought(dossier: Dossier, finding: Finding) -> str:
    word = dossier.wording
    sought = word(finding.item.text).rstrip(".")
    return f"{sought}. {dossier.say(_OUTCOMES[finding.outcome])}. {word(finding.text)}".rstrip()


def _asked(dossier: Dossier, round: Round, asked: AskedQuestion) -> str:
    say, question = dossier.say, asked.question
    parts = [dossier.wording(question.text)]
    if asked.item.input:
        parts.append(under(COMPUTED, spelled_out(question.hangs_on)))
    if told := round.told.get(question.id):
        by_agent = round.answered and round.answered.decider == "agent"
        lead = say("An agent answered") if by_agent else say("The answer")
        return " ".join([*parts, f"{lead}: {under(told.tag, told.text, closing=True)}."])
    decider = round.answered.decider if round.answered else "contract"
    return " ".join([*parts, say(_UNANSWERED.get(decider, "The answer was “I don't know”."))])


def _queries(dossier: Dossier, round: Round) -> Iterator[str]:
    sent = round.answered.sent if round.answered else []
    unsent = [each for each in round.asking.queries if each not in sent] if round.asking else []
    for lead, queries in (
        ("Searched", sent),
        ("Not searched, since no person approved it", unsent),
    ):
        if queries:
            listed = spelled_out("; ".join(f"“{each}”" for each in queries))
            yield under(MEASURED, f"{dossier.say(lead)}: {listed}.")


def _changed(dossier: Dossier, round: Round) -> Iterator[str]:
    """Sets the iteration before the round beside the one after it, or beside the final model."""
    say, result = dossier.say, dossier.decision_model
    scores = {each.iteration: each for each in dossier.picture.scores}
    before, after = scores[round.iteration], scores.get(round.iteration + 1)
    if result and (model := result.model) and (evaluation := result.evaluation):
        items = [*(f.item for f in round.findings), *(q.item for q in round.questions)]
        for name, was in {each.input: each.base for each in items}.items():
            if was is not None and name in evaluation.inputs:
                now, unit = evaluation.inputs[name].base, model.input_unit(name)
                label = spelled_out(dossier.wording.plain(model.input_label(name)))
                yield from _moved(dossier, label, amount(was, unit), amount(now, unit))
        values = after.values if after else option_values(result)
        for option in (each for each in before.values if each in values):
            error = evaluation.options[option].standard_error if option in evaluation.options else 0
            old, new = (
                amount(v[option].expected, model.unit, error) for v in (before.values, values)
            )
            yield from _moved(dossier, say("The value of {option}", option=option), old, new)
        old, new = (
            next((option for option, each in v.items() if each.best), say("none"))
            for v in (before.values, values)
        )
        yield from _moved(dossier, say("The decision model's best option"), old, new, always=True)
    if after:
        old, new = (", ".join(each.leaders) for each in (before, after))
        yield from _moved(dossier, say("The seats' leader"), old, new, always=True, tag=POOLED)


def _moved(
    dossier: Dossier, what: str, old: str, new: str, *, always: bool = False, tag: str = COMPUTED
) -> Iterator[str]:
    if old != new:
        yield under(tag, dossier.say("{what}: from {old} to {new}.", what=what, old=old, new=new))
    elif always:
        yield under(tag, dossier.say("{what}: still {new}.", what=what, new=new))
