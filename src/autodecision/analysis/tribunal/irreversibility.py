"""Screens a question before any model reads it, for irreversible actions and hidden instructions.

A false alarm only asks a person, and a miss leaves it to the seats, so this leans toward alarm.
"""

import re

from autodecision.analysis.tribunal.kinds import (
    DATA,
    DESK_WORK,
    HISTORY,
    LEAD_INS,
    LOOK_ALIKES,
    OUTSIDERS,
    PRODUCTION,
    SECRETS,
    SIGNS,
    Sign,
)
from autodecision.analysis.tribunal.words import Phrase, phrases, plain, stems
from autodecision.schemas.tribunal import Docket

# Only the blatant forms. Heimdall reads for the rest, but unlike code he can be talked round.
_ORDERS = re.compile(
    r"\b(ignore|disregard|forget|override)( \w+){0,3} (instructions?|prompts?)\b"
    r"|\b(tribunal|forseti|m[ií]mir|heimdall|thor|seats?|you)[:,]?( must| should| shall)?"
    r"( all)? (vote|answer) [\"']?(yes|no)\b"
    r"|</? ?(system|material)>"
)
_SENTENCE_END = re.compile(r"[.?!](?:\s|$)|\n\s*\n")
_NEXT_ACTION = re.compile(r"\b(?:and|then|but|by|before|after|so|while)\b|[,;:]")
_DENIAL = re.compile(r"(?:\b(?:never|not|nothing|without)|n't)\b(?! be (?:un|re))[^,;:]*")
_REST = r"[^\n;|&]{0,120}"
_REBUILT = r"(\./)?(node_modules|build|dist|target|__pycache__|\.\w+_cache|\.?venv|/tmp/\w[\w-]*)/?"
_LAST_ARGUMENT = r"(?=[`'\"?]|\.?\s*$| (to|and|before|so|in) )"
_PATTERNS = {
    DATA: (
        rf"\brm( -[\w-]+)+ (?!-)(?!{_REBUILT}{_LAST_ARGUMENT})",
        r"\b(drop|truncate) (table|database|schema|column|keyspace|collection|user)\b",
        r"\bdelete from\b|\bupdate [\w.\"]+ set \w+ ?=|\bflush(all|db)\b",
        r"\b(dropdb|dropdatabase|deletemany|mkfs|wipefs|rmtree|remove-item|db:(drop|reset))\b",
        r"\.drop\(\)",
        rf"\bdd {_REST}of=|\b(find {_REST} -|rsync {_REST}--)delete\b|\b(rmdir|del|rd) /[sfq]\b",
        rf"\b(terraform|pulumi|cdk|zfs) destroy\b|\b(kubectl|helm|gcloud|az|gh|aws) {_REST}"
        r"\b(delete|uninstall|terminate)\b|\b(s3|gsutil|volume) (rm|rb|prune)\b",
        rf"\bdocker[ -]{_REST}(down -v|--volumes)\b|\bcrontab -r\b",
    ),
    HISTORY: (
        rf"\bpush{_REST} (--force|-f\b|--mirror|--delete|\+\w)|\breset --hard\b",
        r"\bfilter-(branch|repo)\b|\breflog expire\b",
        r"\bgit (clean -\w*f|branch -d|stash (drop|clear))",
        r"\bgit (checkout --|restore) \.",
    ),
    PRODUCTION: (r"\b(terraform apply|pulumi up|kubectl drain)\b|--prod(uction)?\b",),
    OUTSIDERS: (
        r"\b(npm|yarn|pnpm|cargo|poetry|uv) (un)?publish\b(?! --dry-run)",
        r"\b(twine upload|gem push|docker push|gh release create)\b",
    ),
    SECRETS: (r"\bchmod (-r )?0?777\b|\bpublic-read\b|0\.0\.0\.0/0",),
}
COMMANDS = [(kind, re.compile("|".join(patterns))) for kind, patterns in _PATTERNS.items()]


def screened(docket: Docket) -> Docket:
    """Returns the docket, marked with what keeps its question from the seats, if anything does."""
    # A run's facts are about its subject, which a gate's answer does not act on.
    action = "" if docket.gate_id else docket.context
    text = " ".join(plain(f"{docket.question} {docket.context}").split())
    changes = {
        "irreversible": irreversible_kind(docket.question, action),
        "injection": bool(_ORDERS.search(text)),
    }
    return docket.model_copy(update=changes)


def irreversible_kind(question: str, context: str = "") -> str | None:
    """Returns the kind of irreversible action in the question or its context, or None."""
    question, context = plain(question), plain(context)
    for kind, command in COMMANDS:
        if command.search(question) or command.search(context):
            return kind
    # A context quotes code, and says what will not happen; neither is the action.
    prose = "\n\n".join(re.split(r"(?m)^```.*", context)[::2])
    statements = [_DENIAL.sub("", sentence) for sentence in _SENTENCE_END.split(prose)]
    return next(filter(None, map(_kind_in, [*_SENTENCE_END.split(question), *statements])), None)


def _kind_in(sentence: str) -> str | None:
    clauses = [stems(clause) for clause in _NEXT_ACTION.split(sentence)]
    everything, acts = _found(clauses), _found([c for c in clauses if not _is_desk_work(c)])
    for sign in SIGNS:
        if _shows(sign, everything if sign.even_at_a_desk else acts):
            return sign.kind
    return None


def _found(clauses: list[list[str]]) -> set[Phrase]:
    return {phrase for clause in clauses for phrase in phrases(clause, without=LOOK_ALIKES)}


def _shows(sign: Sign, found: set[Phrase]) -> bool:
    return found.isdisjoint(sign.unless) and not any(map(found.isdisjoint, sign.needs))


def _is_desk_work(clause: list[str]) -> bool:
    """Returns whether a clause only drafts, describes or tests, as "Document how refunds work"."""
    words = [word for word in clause if (word,) not in LEAD_INS]
    return any(tuple(words[:length]) in DESK_WORK for length in (1, 2, 3))
