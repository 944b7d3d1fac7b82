"""What code works out in a debate: its framing, and the record from the parties' replies."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from autodecision.analysis.brief.tags import without_tags
from autodecision.analysis.brief.wording import Wording
from autodecision.analysis.caveats import no_advice_caveats
from autodecision.analysis.evidence import distinct
from autodecision.schemas.case import Case
from autodecision.schemas.debate import (
    COURSES,
    OVERRIDE,
    PARTIES,
    AdvocacyReply,
    BindingReply,
    ComparedCriterion,
    CriterionView,
    DebateFraming,
    DebateResult,
    FramingReply,
    ModerationReply,
    Party,
    PersonsRuling,
    Position,
    RebuttalReply,
)
from autodecision.schemas.evidence import Fact
from autodecision.schemas.gates import Decision
from autodecision.schemas.models import Model
from autodecision.schemas.profile import ModelProfile
from autodecision.schemas.replies import Reply
from autodecision.schemas.runs import ModelAssignment, RunConfig

HINT = 'Name two courses, as in "Postgres or DynamoDB for orders?", or ask what you should do.'
_CHOICE = re.compile(
    r"\b(?:vs|versus|or|should|shall|ought|whether|better|best|right|worth|choose|pick|instead"
    r"|rather|decide|strategy|approach|way|we|us|our|i|my)\b",
    re.IGNORECASE,
)
_LOOK_UP = re.compile(
    r"(?:who (?:is|was|wrote|invented|founded|won)|when (?:did|was|were)|where (?:is|was)"
    r"|what year|how (?:many|tall|old|far) .*\b(?:is|are|was|were|does|did)"
    r"|what (?:is|was) the (?:capital|population|definition|meaning|boiling point)"
    r"|what is \d|what does .* (?:mean|stand for)|define)",
    re.IGNORECASE,
)
_BETWEEN = re.compile(r"\s(?:vs\.?|versus|or)\s", re.IGNORECASE)
_WORD = re.compile(r"\w+")
_MOST_CRITERIA = 6
_RESERVATIONS = {
    "factual": "The topic reads as a question of fact.",
    "single_option": "The topic names only one option.",
    "overlap": "The two positions overlap.",
    "leading": "The question leads toward one answer.",
    "same_outcome": "The two positions come to the same outcome.",
}
_BLIND_ANGLES = {
    "a": "the first course that the question names, or else the most established answer to it",
    "b": "the second course that the question names, or else the strongest alternative",
}
_ReplyT = TypeVar("_ReplyT", bound=Reply)
_SOURCES_WANTED = 2


def names_a_choice(topic: str) -> bool:
    return bool(_CHOICE.search(topic))


def is_plainly_factual(topic: str) -> bool:
    """Returns True only if the wording leaves no doubt. The framing model judges the rest."""
    return bool(_LOOK_UP.match(topic)) and not names_a_choice(topic)


def framing_of(topic: str, reply: FramingReply, profile: ModelProfile) -> DebateFraming:
    """Builds the framing. The topic's own words overrule a model that cannot interpret it."""
    a, b = reply.a, reply.b
    named = [part.strip(" ?.,") for part in _BETWEEN.split(topic)]
    has_two = len(named) == 2 and all(named)
    differ = len(distinct([a.title.casefold(), b.title.casefold()])) == 2
    if not differ or (has_two and not profile.interprets_requests):
        titles = named if has_two else [f"For: {topic}", f"Against: {topic}"]
        a, b = (Position(title=title[:200], summary="") for title in titles)
    doubt = reply.flaw if reply.topic_kind == "choice" else reply.topic_kind
    criteria = distinct(map(without_tags, reply.criteria))
    return DebateFraming(
        topic=topic,
        a=a,
        b=b,
        constraints=distinct(map(without_tags, reply.constraints)),
        criteria=criteria[:_MOST_CRITERIA] or ["Cost", "Risk", "Time"],
        reservation=_RESERVATIONS.get(doubt, "") if profile.interprets_requests else "",
    )


def research_angles(
    framing: DebateFraming, own_words: str, *, saw_documents: bool
) -> dict[str, str]:
    """Returns what each party searches for. No word that came from a document goes out."""
    titles = {"a": framing.a.title, "b": framing.b.title}
    written = set(_WORD.findall(" ".join(titles.values()).casefold()))
    if saw_documents and not written <= set(_WORD.findall(own_words.casefold())):
        titles = _BLIND_ANGLES
    return {
        **{party: f"Evidence in favour of: {title}" for party, title in titles.items()},
        "moderator": f"Failures and hidden costs of each of: {'; '.join(titles.values())}",
    }


@dataclass(frozen=True)
class Speeches:
    """The replies so far, as the ledger has them."""

    cases: Mapping[Party, AdvocacyReply]
    moderation: ModerationReply | None
    rebuttals: Mapping[Party, RebuttalReply]
    binding: BindingReply | None


def model_of(party: Party, assignment: ModelAssignment) -> Model:
    if party == "moderator":
        return assignment.role("judge")
    return assignment.seat(f"advocate-{party}", int(party == "b"))


def debate_wording(case: Case) -> Wording:
    return Wording.of(case, keeps_ids=True)


def debate_result(
    config: RunConfig,
    framing: DebateFraming,
    case: Case,
    said: Speeches,
    decisions: Sequence[Decision],
    wording: Wording,
) -> DebateResult:
    models = {party: model_of(party, config.casting) for party in PARTIES}

    def first_round(party: Party, reply: _ReplyT) -> _ReplyT:
        seen = replace(wording, facts=case.seen_by(party).facts)
        return _worded(reply, seen, {fact.tag for fact in seen.facts if fact.verified})

    cases = {party: first_round(party, reply) for party, reply in said.cases.items()}
    moderation = said.moderation and first_round("moderator", said.moderation)
    views = {party: reply.views for party, reply in cases.items()}
    if moderation:
        views["moderator"] = moderation.views
    agreements, tensions = compared(framing.criteria, views)
    return DebateResult(
        run=config.name,
        created=config.created,
        framing=framing,
        models={party: model.id for party, model in models.items()},
        cases=cases,
        moderation=moderation,
        agreements=agreements,
        tensions=tensions,
        rebuttals={party: _worded(each, wording) for party, each in said.rebuttals.items()},
        binding=said.binding and _worded(said.binding, wording.of_writer),
        dissenters=[
            party
            for party, each in said.rebuttals.items()
            if said.binding and said.binding.course not in (each.backs, *each.could_accept)
        ],
        rulings=list(_rulings(framing, decisions)),
        facts=case.facts,
        shortfalls=[*_shortfalls(cases, moderation, case.facts), *case.failed_searches],
        caveats=[*no_advice_caveats(models.values()), *filter(None, [framing.reservation])],
        question_tag=wording.question_tag,
        check_notes=wording.check_notes(),
    )


def compared(
    criteria: Sequence[str], views: Mapping[Party, Sequence[CriterionView]]
) -> tuple[list[ComparedCriterion], list[ComparedCriterion]]:
    """Splits the criteria into agreements (two parties or more, none differing) and tensions."""
    agreements: list[ComparedCriterion] = []
    tensions: list[ComparedCriterion] = []
    for criterion in criteria:
        held = {
            party: view
            for party, given in views.items()
            for view in reversed(given)
            if view.criterion == criterion
        }
        agreed = len(held) > 1 and len({view.favours for view in held.values()}) == 1
        row = ComparedCriterion(criterion=criterion, views=held)
        (agreements if agreed else tensions).append(row)
    return agreements, tensions


def _worded(reply: _ReplyT, word: Callable[[str], str], citable: Collection[str] = ()) -> _ReplyT:
    """Returns the reply with its figures printed, and without sources that it may not cite."""

    def kept(value: Any, field: str = "") -> Any:
        if field == "sources":
            return [tag for tag in dict.fromkeys(value) if tag in citable]
        if isinstance(value, dict):
            return {name: kept(each, name) for name, each in value.items()}
        if isinstance(value, list):
            return [kept(each) for each in value]
        if field == "criterion" or not isinstance(value, str):
            return value
        return "\n".join(map(word, value.splitlines()))

    return type(reply).model_validate(kept(reply.model_dump()))


def _shortfalls(
    cases: Mapping[Party, AdvocacyReply], moderation: ModerationReply | None, facts: Sequence[Fact]
) -> Iterator[str]:
    cited = {f"{PARTIES[party]}'s case": reply.sources for party, reply in cases.items()}
    if moderation:
        cited["The moderator's case against A"] = moderation.against_a.sources
        cited["The moderator's case against B"] = moderation.against_b.sources
    for whose, tags in cited.items():
        # Two facts from one page or one document are one source.
        found = {fact.origin.url or fact.origin.title for fact in facts if fact.tag in tags}
        if len(found) < _SOURCES_WANTED:
            yield f"{whose} has {len(found)} of the {_SOURCES_WANTED} sources asked for."


def _rulings(framing: DebateFraming, decisions: Sequence[Decision]) -> Iterator[PersonsRuling]:
    for each in decisions:
        who: dict[str, Any] = {"by": each.by, "at": each.at}
        if each.option == OVERRIDE:
            yield PersonsRuling(kind="override", course=None, text=each.data["text"], **who)
        for course in COURSES:
            if each.kind == "tie" and each.option == course:
                name = framing.name_of(course)
                yield PersonsRuling(kind="tie-break", course=course, text=name, **who)
