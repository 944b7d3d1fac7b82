"""Works out whether a council's choice still fits new numbers, and what they moved."""

from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import NamedTuple

from autodecision.analysis.brief.figures import figures_in, middle_key, model_figures
from autodecision.analysis.brief.limits import ruled_out
from autodecision.analysis.brief.recommendation import candidates
from autodecision.analysis.brief.tags import COMPUTED, under, without_tags
from autodecision.analysis.brief.wording import as_label, spelled_out
from autodecision.analysis.decision_model.readable import input_in_words
from autodecision.analysis.paper.phrases import Say
from autodecision.schemas.brief import Brief
from autodecision.schemas.brief.phrasebook import Phrasebook
from autodecision.schemas.evidence import KeyedFigure
from autodecision.schemas.model_results import Evaluation, ModelResult
from autodecision.schemas.numbers_only import EARLIER, CouncilView, Fit, NewNumbers
from autodecision.schemas.revise import Movement, RevisionDiff

_GAP_MAY_GROW = 2
"""If the council chose against the figures, that fits until the gap grows this many times."""
_KINDS = ("input", "best", "verdict", "limit", "value")
_TOLD: dict[Fit, Say] = {
    "fits": Say.STILL_FITS,
    "ruled-out": Say.NOW_RULED_OUT,
    "overtaken": Say.NOW_OVERTAKEN,
    "no-view": Say.HAD_NO_VIEW,
}


def fit_of(council: CouncilView, result: ModelResult) -> Fit:
    if council.option is None:
        return "no-view"
    if council.option in ruled_out(result):
        return "ruled-out"
    then, now = council.evaluation, result.evaluation
    if not (now and now.best) or council.option not in now.options:
        return "fits"
    if council.option in now.leading:
        return "fits"
    overruled = then.best in now.leading and council.option in then.options
    accepted = _GAP_MAY_GROW * _gap(then, council.option) if overruled else -1
    return "fits" if _gap(now, council.option) <= accepted else "overtaken"


def _gap(evaluation: Evaluation, option: str) -> float:
    best, own = (
        each.expected if each.certainty_equivalent is None else each.certainty_equivalent
        for each in (evaluation.options[evaluation.best or option], evaluation.options[option])
    )
    return abs(best - own)


def chosen_option(council: CouncilView, brief: Brief) -> str | None:
    """Returns the council's choice if it fits, else the best by the figures or by the rankings."""
    assert brief.decision_model and brief.evaluation
    if fit_of(council, brief.decision_model) == "fits":
        return council.option
    out = ruled_out(brief.decision_model)
    ranks = {h.hypothesis_id: h.standing.rank for h in brief.hypotheses if h.standing}
    liked = [brief.evaluation.best, *sorted(candidates(brief), key=lambda each: ranks[each])]
    return next((each for each in liked if each and each not in out), None)


def fit_in_words(council: CouncilView, brief: Brief, name: Callable[[str], str]) -> str:
    assert brief.decision_model
    told = _TOLD[fit_of(council, brief.decision_model)]
    earlier = name(council.option) if council.option else ""
    return f"{brief.say(Say.NEW_FIGURES)} {brief.say(told, option=earlier)}"


class Reading(NamedTuple):
    """What one result of a decision model says on one subject."""

    text: str = ""
    """With a slot for each of its figures, or else final."""
    figures: tuple[KeyedFigure, ...] = ()
    breach: bool = False

    def printed(self, shown: Callable[[KeyedFigure], str]) -> str:
        if not self.figures:
            return self.text
        value, *limit = (f"{spelled_out(shown(each))} [{each.tag}]" for each in self.figures)
        return self.text.replace("{value}", value).replace("{limit}", "".join(limit))


class Move(NamedTuple):
    kind: str
    """One of `_KINDS`."""
    subject: str
    before: Reading
    after: Reading


def moves(numbers: NewNumbers, brief: Brief, name: Callable[[str], str]) -> list[Move]:
    """Returns all that reads differently in the brief's decision model and its parent's."""
    assert brief.decision_model
    was = dict(_readings(numbers.before, EARLIER, brief.say, name))
    now = dict(_readings(brief.decision_model, "", brief.say, name))
    found = []
    for key, (subject, _) in (was | now).items():
        before, after = (side[key][1] if key in side else Reading() for side in (was, now))
        if before.printed(attrgetter("shown")) != after.printed(attrgetter("shown")):
            found.append(Move(key[0], subject, before, after))
    return sorted(found, key=lambda each: _KINDS.index(each.kind))


def with_new_numbers(diff: RevisionDiff, numbers: NewNumbers, after: Brief) -> RevisionDiff:
    assert after.decision_model
    english = after.model_copy(update={"phrasebook": Phrasebook()})

    def shown(reading: Reading) -> str | None:
        return without_tags(reading.printed(attrgetter("shown"))) or None

    moved = [
        Movement(subject=each.subject, before=shown(each.before), after=shown(each.after))
        for each in moves(numbers, english, lambda option: without_tags(after.title_of(option)))
    ]
    return diff.model_copy(
        update={"fit": fit_of(numbers.council, after.decision_model), "numbers": moved}
    )


def _readings(
    result: ModelResult, prefix: str, say: Phrasebook, name: Callable[[str], str]
) -> Iterator[tuple[tuple[str, ...], tuple[str, Reading]]]:
    model, found, out = result.model, result.evaluation, ruled_out(result)
    assert model and found
    figures = {
        each.key.removeprefix("model."): each.model_copy(update={"key": prefix + each.key})
        for each in figures_in(model_figures(result))
    }
    for key, given in model.inputs.items():
        text = under(COMPUTED, spelled_out(input_in_words(given)), closing=True)
        yield ("input", key), (as_label(model.input_label(key)), Reading(text))
    yield ("best",), (say(Say.BEST_ON_FIGURES), Reading(name(found.best) if found.best else ""))
    for option, own in found.options.items():
        is_out, called = option in out, name(option)
        verdict = Reading(say(Say.RULED_OUT if is_out else Say.POSSIBLE), breach=is_out)
        yield ("verdict", option), (called, verdict)
        value = Reading("{value}", (figures[f"{option}.{middle_key(own)}"],))
        yield ("value", option), (f"{called}: {as_label(model.name) or say(Say.VALUE)}", value)
        for measure, at in own.measures.items():
            if limit := figures.get(f"{option}.{measure}.limit"):
                text = f"{say(Say.AGAINST)}: {say(Say.HOLDS if at.met else Say.BREAKS)}"
                both = (figures[f"{option}.{measure}.{middle_key(at)}"], limit)
                subject = f"{called}: {as_label(model.measure_label(measure))}"
                yield ("limit", option, measure), (subject, Reading(text, both, not at.met))
