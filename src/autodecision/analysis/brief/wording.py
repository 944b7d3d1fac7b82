"""A model's text, made fit for the brief: no ids, no stray tags, every figure accounted for."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from autodecision.analysis.brief.tags import (
    COMPUTED,
    ESTIMATED,
    MEASURED,
    POOLED,
    checkable_figures,
    only_tags,
    seat_tag,
    with_tags,
    without_tags,
)
from autodecision.analysis.text.figures import (
    Figure,
    FigureKind,
    find_figures,
    rounds_to,
    setting,
    signs_agree,
)
from autodecision.analysis.text.stemming import stem
from autodecision.schemas.amounts import amount
from autodecision.schemas.brief import Brief
from autodecision.schemas.evidence import Fact

_ESTIMATE_LABEL = "council's estimate"

_SNAKE_CASE = re.compile(r"(?<![\w/])\w*[^\W_]_+[^\W_]\w*+(?!\.[a-z]{2,4}\b)")
_LONG_WORD = re.compile(r"(?<!\w)[^\W\d]{4,}")


class _Known(NamedTuple):
    """A value that some tag answers for."""

    tag: str
    kind: FigureKind
    value: float
    about: str
    currency: str = ""


def spelled_out(text: str, keep: str = "") -> str:
    """`price_war` as "price war". File names stay, and so do the words of `keep`."""
    if "_" not in text:
        return text
    return _SNAKE_CASE.sub(lambda id: id[0] if id[0] in keep else id[0].replace("_", " "), text)


class Wording:
    """For the text of the phases before Decide. A figure is a source's, or else an estimate."""

    def __init__(self, asked: str, asked_tag: str, facts: Sequence[Fact]) -> None:
        self._asked, self._asked_tag, self._facts = asked, asked_tag, facts
        self.tags = {asked_tag, *(fact.tag for fact in facts)}

    def __call__(self, text: str) -> str:
        text = self.cleaned(text)
        return with_tags(text, lambda figure, cited: self._tag_for(figure, cited, text))

    def cleaned(self, text: str) -> str:
        return only_tags(spelled_out(" ".join(text.split()), self._asked), self.tags)

    @cached_property
    def sourced(self) -> list[_Known]:
        known = list(_stated(self._asked_tag, self._asked))
        for fact in self._facts:
            if fact.verified:
                known += _stated(fact.tag, f"{fact.claim}\n{fact.quotation}")
        return known

    def _tag_for(self, figure: Figure, cited: Sequence[str], text: str) -> str:
        # The same figure about something else is chance, and no source.
        related = [
            each
            for each in _backing(self.sourced, figure, text)
            if each.tag in cited or _stems(each.about) & _stems(text)
        ]
        return _likeliest(related, cited, text)


class ProseCheck:
    """For the writer's prose, whose figures must be among those that the draft holds."""

    def __init__(self, draft: Brief, wording: Wording) -> None:
        self._draft, self._wording = draft, wording
        self._tags = {reference.tag for reference in draft.references}
        self._label = f"({draft.say(_ESTIMATE_LABEL)})"

    def unbacked(self, text: str) -> list[str]:
        """The figures that are neither in a fact, nor pooled, nor computed, nor the council's."""
        text = self._cleaned(text)
        return [
            figure.text
            for figure in checkable_figures(text)
            if not (_backing(self._known, figure, text) or _backing(self._estimates, figure, text))
        ]

    def __call__(self, text: str) -> str:
        text = self._cleaned(text)

        def tag_for(figure: Figure, cited: Sequence[str]) -> str:
            if ESTIMATED in cited:
                return ESTIMATED
            return _likeliest(_backing(self._known, figure, text), cited, text)

        return with_tags(text, tag_for).replace(f"[{ESTIMATED}]", f"{self._label} [{ESTIMATED}]")

    def _cleaned(self, text: str) -> str:
        text = " ".join(text.replace(self._label, "").split())
        return only_tags(spelled_out(text, self._draft.question), self._tags)

    @cached_property
    def _known(self) -> list[_Known]:
        return [*self._wording.sourced, *_pooled(self._draft), *_computed(self._draft)]

    @cached_property
    def _estimates(self) -> list[_Known]:
        draft = self._draft
        texts = [each.description for each in draft.effects]
        texts += [f"{each.text} {each.boundary}" for each in draft.assumptions]
        texts += [f"{each.title}. {each.description}" for each in draft.hypotheses]
        known = []
        for scenario in draft.adversary.scenarios:
            texts += [scenario.description, scenario.early_sign]
            known.append(_Known(ESTIMATED, "percentage", scenario.probability * 100, ""))
        return known + [each for text in texts for each in _stated(ESTIMATED, without_tags(text))]


def _backing(known: Iterable[_Known], figure: Figure, text: str) -> list[_Known]:
    low, high = min(figure.sizes) - figure.step, max(figure.sizes) + figure.step
    return [
        each
        for each in known
        if low <= abs(each.value) <= high
        and figure.kind in (each.kind, "number")
        and (each.currency == figure.currency or not (each.currency and figure.currency))
        and rounds_to(each.value, figure)
        and signs_agree(each.value, each.about, figure.value, setting(figure, text))
    ]


def _likeliest(backing: Sequence[_Known], cited: Sequence[str], text: str) -> str:
    """The tag that was cited, else that of the value whose subject is most like the text."""
    if tag := next((each.tag for each in backing if each.tag in cited), None):
        return tag
    stems = _stems(text)
    best = max(backing, key=lambda each: len(stems & _stems(each.about)), default=None)
    return best.tag if best else ESTIMATED


def _stems(text: str) -> set[str]:
    return set(map(stem, _LONG_WORD.findall(text.lower())))


def _stated(tag: str, text: str) -> Iterator[_Known]:
    for figure in find_figures(text):
        for size in figure.sizes:
            yield _Known(tag, figure.kind, math.copysign(size, figure.value), text, figure.currency)


def _shares(tag: str, shares: Iterable[float], about: str) -> Iterator[_Known]:
    return (_Known(tag, "percentage", share * 100, about) for share in shares)


def _pooled(brief: Brief) -> Iterator[_Known]:
    for effect in brief.effects:
        values = (effect.probability, *effect.probability_range)
        yield from _shares(POOLED, values, effect.description)
        for persona, vote in effect.votes.items():
            yield _Known(seat_tag(persona), "percentage", vote * 100, effect.description)
    stabilities = (score.assumption_stability for score in brief.convergence)
    yield from _shares(MEASURED, (each for each in stabilities if each is not None), "stability")


@lru_cache(maxsize=64)
def _one(unit: str) -> Figure:
    return find_figures(amount(1, unit))[0]


def _computed(brief: Brief) -> Iterator[_Known]:
    result = brief.decision_model
    if not (result and result.model and result.evaluation):
        return
    model, evaluation = result.model, result.evaluation

    def amounts(values: Iterable[float], unit: str, about: str) -> Iterator[_Known]:
        """As they are shown: to four digits, and in the scale of their unit."""
        one = _one(unit)
        for value in values:
            yield _Known(COMPUTED, one.kind, float(f"{value:.4g}") * one.value, about, one.currency)

    yield from amounts([evaluation.evpi], model.unit, "perfect knowledge")
    for name, option in evaluation.options.items():
        about = f"expected value, best: {model.name} {model.option_label(name)}"
        values = (option.expected, option.p10, option.p50, option.p90, option.expected_regret or 0)
        yield from amounts(values, model.unit, about)
        yield from _shares(COMPUTED, [option.p_best], about)
    for name, found in evaluation.inputs.items():
        about, points = model.input_label(name), [switch.at for switch in found.switches]
        yield from amounts([found.evppi, found.swing], model.unit, about)
        points += [found.base, found.low, found.high]
        yield from amounts(points, model.input_unit(name), about)
