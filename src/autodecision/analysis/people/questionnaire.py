"""What a colleague is shown before answering, and how the answer is read."""

import hashlib
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from typing import Any

from autodecision.analysis.brief.tags import without_tags
from autodecision.analysis.brief.wording import Wording, spelled_out
from autodecision.analysis.decision_model.builder import BEYOND_REASON
from autodecision.analysis.decision_model.colleagues import as_range, open_to_people
from autodecision.analysis.decision_model.setting import reach_of
from autodecision.analysis.people.comparison import range_in_words
from autodecision.analysis.told import value_in
from autodecision.errors import BadAnswer, BadInput
from autodecision.schemas.amounts import SHARE
from autodecision.schemas.case import Case
from autodecision.schemas.decision_model import DecisionModel, ModelInput
from autodecision.schemas.evidence import Fact
from autodecision.schemas.gates import Question
from autodecision.schemas.loop.hypotheses import Slate
from autodecision.schemas.people import (
    LONGEST_WORRY,
    MOST_DAYS,
    AskedInput,
    AskedOption,
    Contribution,
    GivenRange,
    Invitation,
    PersonsAnswer,
    Receipt,
    ShownRange,
    TypedRange,
)
from autodecision.schemas.written_amounts import parse_typed_amount

_SPAN = re.compile(r"(\d{1,7}) ?([smhdw])")
_SPANS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_LONGEST_FIGURE = 40


def deadline_of(given: str | datetime, now: datetime) -> datetime:
    """Reads a span, a date or a time. `now` has the zone in which those are meant."""
    try:
        when = given if isinstance(given, datetime) else _moment(given.strip(), now)
        when = (when if when.tzinfo else when.replace(tzinfo=now.tzinfo)).astimezone(UTC)
    except (ValueError, OverflowError):
        raise BadInput(
            f"The deadline {str(given)[:40]!r} cannot be read. Write a span such as 4h or 2d, a"
            f" date such as {now:%Y-%m-%d}, or a time such as {now:%Y-%m-%d}T17:00."
        ) from None
    if not now < when <= now + timedelta(days=MOST_DAYS):
        raise BadInput(f"The deadline must lie ahead, by at most {MOST_DAYS} days.")
    return when


def _moment(text: str, now: datetime) -> datetime:
    if span := _SPAN.fullmatch(text.lower()):
        return now + timedelta(**{_SPANS[span[2]]: int(span[1])})
    if ":" in text:
        return datetime.fromisoformat(text)
    return datetime.combine(date.fromisoformat(text), time(23, 59))


@dataclass(frozen=True)
class Form:
    """One invitation's questions. `case` is the opening's, from before any seat spoke."""

    invitation: Invitation
    seed: int
    case: Case
    slate: Slate
    model: DecisionModel | None
    pinned: Collection[str] = ()

    @cached_property
    def _shown_case(self) -> Case:
        return self.case.without([each.tag for each in self.case.facts if _is_withheld(each)])

    @cached_property
    def _wording(self) -> Wording:
        return Wording.of(self._shown_case)

    @cached_property
    def _inputs(self) -> dict[str, ModelInput]:
        return open_to_people(self.model, self.pinned) if self.model else {}

    @cached_property
    def _titles(self) -> dict[str, str]:
        """By key. Sorting by the key shuffles the options anew for each person."""
        salt = f"{self.seed} {self.invitation.id}"
        return {
            hashlib.sha256(f"{salt} {each.hypothesis_id}".encode()).hexdigest()[:12]: each.title
            for each in self.slate.hypotheses
        }

    def plain(self, text: str) -> str:
        return spelled_out(without_tags(self._wording.plain(text)))

    def blind_fields(self) -> dict[str, Any]:
        """Returns the fields of a `Questionnaire` that anybody with the link may see."""
        case, evidence = self._shown_case, dict[str, list[str]]()
        # Sums, key figures and conflicts are left out: they value the options, and so rank them.
        for fact in case.facts:
            if fact.verified and not fact.computation:
                evidence.setdefault(fact.origin.title or fact.origin.label, []).append(fact.in_full)
        inputs = [
            AskedInput(
                name=name,
                label=self._label(name, each.about),
                unit=each.unit,
                is_event=each.bernoulli is not None,
            )
            for name, each in self._inputs.items()
        ]
        return {
            "question": case.question,
            "evidence": evidence,
            "options": [
                AskedOption(key=key, title=self.plain(title))
                for key, title in sorted(self._titles.items())
            ],
            "inputs": sorted(inputs, key=lambda each: each.label.casefold()),
        }

    def read(self, answer: PersonsAnswer, now: datetime) -> Contribution:
        """Raises `BadAnswer` with every mistake. None of them tells of anybody's estimate."""
        ranges, mistakes = {}, {}
        for name, typed in answer.ranges.items():
            try:
                if typed.low or typed.middle or typed.high:
                    ranges[name] = self._range(name, typed)
            except ValueError as error:
                mistakes[f"ranges.{name}"] = f"{str(error)[0].upper()}{str(error)[1:]}."
        if any(key not in self._titles for key in answer.ranking):
            mistakes["ranking"] = "It names an option that is not on offer."
        elif len(set(answer.ranking)) < len(answer.ranking):
            mistakes["ranking"] = "It names an option twice."
        worry = " ".join(answer.worry.encode(errors="replace").decode().split())
        if len(worry) > LONGEST_WORRY:
            mistakes["worry"] = f"Keep it to {LONGEST_WORRY:,} characters. It has {len(worry):,}."
        if not (mistakes or ranges or answer.ranking or worry):
            mistakes["answer"] = "Nothing is filled in. Give a range, a ranking or a worry."
        if mistakes:
            raise BadAnswer(mistakes)
        return Contribution(
            invitation=self.invitation.id,
            person=self.invitation.person,
            at=now,
            ranges=ranges,
            ranking=[self._titles[key] for key in answer.ranking],
            worry="".join(filter(str.isprintable, worry)),
        )

    def receipt(self, answer: Contribution, models: Mapping[str, ModelInput]) -> Receipt:
        """`models` are the inputs to show beside the person's own."""
        ranges = [
            ShownRange(
                label=self._label(name, each.about),
                own=range_in_words(each.estimate, each.unit, each.is_event),
                models=range_in_words(as_range(theirs), each.unit, each.is_event)
                if (theirs := models.get(name))
                else "",
            )
            for name, each in answer.ranges.items()
        ]
        ranking = list(map(self.plain, answer.ranking))
        return Receipt(ranges=ranges, ranking=ranking, worry=answer.worry)

    def _label(self, name: str, about: str) -> str:
        return self.plain(about or name.replace("_", " "))

    def _range(self, name: str, typed: TypedRange) -> GivenRange:
        if (held := self._inputs.get(name)) is None:
            raise ValueError("this is not asked for, or no longer")
        is_event = held.bernoulli is not None
        if is_event and (typed.low or typed.high):
            raise ValueError("an event takes one chance, such as 30%")
        if not (is_event or (typed.low and typed.high)):
            raise ValueError("give both a low and a high figure, or leave all three empty")
        parts = [
            _without_commas(each.removesuffix(f" {held.unit}").strip())
            for each in (typed.low, typed.middle, typed.high)
            if each
        ]
        reach = reach_of(held)
        # The size of the models' range must not show in what is refused.
        blind = reach.model_copy(update={"size": 1}) if held.unit == SHARE else reach
        asked = Question(id=name, text="", hangs_on="", input=held, reach=blind)
        is_short = all(len(each) <= _LONGEST_FIGURE for each in parts)
        if not (is_short and (value := value_in("..".join(parts), asked))):
            raise ValueError("write each figure as a number, such as 1200, 4.5% or $1.2M")
        estimate = as_range(value)
        if max(-estimate.p10, estimate.p90) > BEYOND_REASON:
            raise ValueError("that is too large to compute with")
        return GivenRange(about=held.about, unit=held.unit, is_event=is_event, estimate=estimate)


def _without_commas(typed: str) -> str:
    """Takes "45,000" for 45000. A gate finds it ambiguous, but here a receipt shows the reading."""
    written = parse_typed_amount(typed)
    return typed.replace(",", "") if written and written.point is not None else typed


def _is_withheld(fact: Fact) -> bool:
    """Earlier decisions are the owner's. A revision's case may hold its council's results."""
    of_the_model = fact.computation and fact.computation.kind in ("what-if", "formula")
    return fact.kind == "journal" or bool(of_the_model)
