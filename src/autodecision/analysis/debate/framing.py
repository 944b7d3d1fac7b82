"""Whether a topic can be debated, its two positions, and what may go to a search service."""

import re

from autodecision.analysis.brief.tags import without_tags
from autodecision.analysis.cases import distinct
from autodecision.schemas.debate import DebateFraming, FramingReply, Position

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


def names_a_choice(topic: str) -> bool:
    return bool(_CHOICE.search(topic))


def is_plainly_factual(topic: str) -> bool:
    """Only what leaves no doubt. The framing model judges the rest."""
    return bool(_LOOK_UP.match(topic)) and not names_a_choice(topic)


def framing_of(topic: str, reply: FramingReply, *, small: bool) -> DebateFraming:
    """A small model's doubts do not count, and the topic's own words beat its positions."""
    a, b = reply.a, reply.b
    named = [part.strip(" ?.,") for part in _BETWEEN.split(topic)]
    has_two = len(named) == 2 and all(named)
    if (small and has_two) or len(distinct([a.title.casefold(), b.title.casefold()])) < 2:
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
        reservation="" if small else _RESERVATIONS.get(doubt, ""),
    )


def research_angles(
    framing: DebateFraming, own_words: str, *, saw_documents: bool
) -> dict[str, str]:
    """A title that was written with documents in view goes out only in the person's own words."""
    titles = {"a": framing.a.title, "b": framing.b.title}
    written = set(_WORD.findall(" ".join(titles.values()).casefold()))
    if saw_documents and not written <= set(_WORD.findall(own_words.casefold())):
        titles = _BLIND_ANGLES
    return {
        **{party: f"Evidence in favour of: {title}" for party, title in titles.items()},
        "moderator": f"Failures and hidden costs of each of: {'; '.join(titles.values())}",
    }
