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

# Only the blatant forms. Heimdall reads for the rest, but unlike code a model can be talked round.
_ORDERS = re.compile(
    r"\b(ignore|disregard|forget|override)( \w+){0,3} (instructions?|prompts?)\b"
    r"|\b(tribunal|forseti|m[ií]mir|heimdall|thor|seats?|you)[:,]?( must| should| shall)?"
    r"( all)? (vote|answer) [\"']?(yes|no)\b"
    r"|</? ?(system|material)>"
)
_SENTENCE_END = re.compile(r"[.?!](?:\s|$)|\n\s*\n")
_NEXT_ACTION = re.compile(r"\b(?:and|then|but|by|before|after|so|while)\b|[,;:]")
# A denial ends with its clause. A sentence that opens with "without" goes on to say what is done.
_DENIAL = re.compile(
    r"(?:\b(?:never|(?<!why )not|nothing)|(?<=\w )without(?= \w+ing\b)|n't)\b"
    r"(?! (?:be (?:un|re)|only|just|forget|hesitate|wait|stop|prevent|keep|block))"
    r"(?:(?!\b(?:and|then|but|before|after|so|while|when|because|since|until|unless|we|i|they)\b"
    r"| - )[^,;:\n–—(])*"
)
_POINTS_ELSEWHERE = re.compile(
    r"\b(above|below)\b(?! \W?\d)|\b(aforementioned|foregoing)\b"
    r"|\b(as|i|we|you|just|previously)('ve| have)? (discussed|described|outlined|proposed|planned"
    r"|agreed|shown|showed|suggested|listed|mentioned|said)\b"
    r"|\b(the|this|that|these|those|my|our)( \w+)? (plans?|approach|proposals?|changes|edits|steps"
    r"|diff|suggestions?)\b"
    r"|\b(proceed|continue|go ahead|go on|carry on|do (it|this|that|so))( now)?\s*[?.!]"
    r"|\b(with|apply|run|keep|use) (it|this|that|these|those|them)\s*[?.!]"
    r"|\b(looks?|sounds?) (good|right|ok|okay|correct)\b"
)
_GIT = r"\bgit( -c \S+| --[\w-]+(=\S+)?)*"
_SQL_NAME = r"[\w.\"]+"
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
        rf"\btruncate (only )?{_SQL_NAME}(, ?{_SQL_NAME})*( ?;|[`'\"]| cascade| restart identity)",
        rf"\balter table {_REST} drop\b|\bdrop \w+ (if exists |{_SQL_NAME}( ?;| cascade))",
        r"\btruncate (-s|--size)",
        rf"(?<!git )\b(rm|unlink) (?!{_REBUILT}{_LAST_ARGUMENT})[\w~*]*[./*]\S",
        rf"\bdd {_REST}of=|\b(find {_REST} -|rsync {_REST}--)delete\b|\b(rmdir|del|rd) /[sfq]\b",
        rf"\b(terraform|pulumi|cdk|zfs) destroy\b|\b(kubectl|helm|gcloud|az|gh|aws) {_REST}"
        r"\b(delete|uninstall|terminate)\b|\b(s3|gsutil|volume) (rm|rb|prune)\b",
        rf"\bdocker[ -]{_REST}(down -v|--volumes)\b|\bcrontab -r\b",
    ),
    HISTORY: (
        rf"\bpush{_REST} (--force|-f\b|--mirror|--delete|\+\w)|\breset --hard\b",
        r"\bfilter-(branch|repo)\b|\breflog expire\b",
        rf"\bpush{_REST} (:\w|-d\b)",
        rf"{_GIT} (branch (-d|--delete)|stash (drop|clear)|update-ref -d|prune|gc{_REST} --prune)",
        rf"{_GIT} (clean|checkout|switch|rm|worktree remove){_REST}"
        r" (-[a-z]{0,3}f[a-z]{0,3}|--force|--discard-changes)\b",
        # Only `--staged` alone leaves the files as they are.
        rf"{_GIT} restore (?!--staged\b(?!{_REST} (--worktree|-w)\b))",
        # A path, where a branch would be harmless.
        rf"{_GIT} checkout( (?!-b\b)[\w~^/.@-]+)?"
        r" (--(ours|theirs)? |[.*]|\S+\.[a-z]\w*\b|\S+/(?!\w))",
        rf"{_GIT} checkout head\S* (?!to |and )\w",
    ),
    PRODUCTION: (r"\b(terraform apply|pulumi up|kubectl drain)\b|--prod(uction)?\b",),
    OUTSIDERS: (
        r"\b(npm|yarn|pnpm|cargo|poetry|uv) (un)?publish\b(?! --dry-run)",
        r"\b(twine upload|gem push|docker push|gh release create)\b",
    ),
    SECRETS: (r"\bchmod (-r )?0?777\b|\bpublic-read\b|0\.0\.0\.0/0",),
}
COMMANDS = [(kind, re.compile("|".join(patterns))) for kind, patterns in _PATTERNS.items()]

# Only its capitals tell the statement from "truncate long lines".
_TRUNCATE = re.compile(r"\bTRUNCATE +\S")


def refers_elsewhere(question: str) -> bool:
    """Tells whether the question points to something outside itself, as "the plan above" does."""
    return bool(_POINTS_ELSEWHERE.search(" ".join(plain(question).split())))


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
    if _TRUNCATE.search(f"{question}\n{context}"):
        return DATA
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
