"""Turns the adversary's reply into a challenge's result, worded and tagged as a brief is."""

from collections.abc import Iterator

from autodecision.analysis.brief import caveats
from autodecision.analysis.brief.dossier import Dossier
from autodecision.analysis.brief.recommendation import SEVERITY
from autodecision.analysis.brief.references import references
from autodecision.analysis.brief.tags import under
from autodecision.schemas.brief import Circumstances
from autodecision.schemas.case import Case
from autodecision.schemas.challenge import (
    ChallengeReply,
    ChallengeResult,
    FailureKind,
    FailureMode,
    FailureReply,
    Premise,
)
from autodecision.schemas.loop.picture import Picture
from autodecision.schemas.runs import RunConfig

_NO_FAILURE = "The adversary described no failure. That is no sign that the action is safe."


def described_failures(reply: ChallengeReply) -> Iterator[tuple[FailureKind, FailureReply]]:
    """Yields the failures that have a title or a description, each with its kind."""
    kinds: dict[FailureKind, list[FailureReply]] = {
        "worst-case": reply.worst_cases,
        "black-swan": reply.black_swans,
        "irrational-actor": reply.irrational_actors,
    }
    for kind, failures in kinds.items():
        yield from ((kind, each) for each in failures if each.title or each.description)


def challenge_dossier(config: RunConfig, case: Case, circumstances: Circumstances) -> Dossier:
    return Dossier(
        config=config,
        case=case,
        picture=Picture([]),
        decision_model=None,
        circumstances=circumstances,
        quick_run=None,
        written=config.created,
    )


def challenge_result(dossier: Dossier, reply: ChallengeReply) -> ChallengeResult:
    case, word = dossier.case, dossier.wording.of_writer
    verified = {fact.tag for fact in case.facts if fact.verified}
    failures = [
        FailureMode(
            kind=kind,
            title=word(each.title or each.description),
            description=word(each.description),
            early_sign=word(each.early_sign),
            kill_criterion=word(each.kill_criterion),
            safeguard=word(each.safeguard),
            severity=each.severity,
            probability=each.probability / 100,
        )
        for kind, each in described_failures(reply)
    ]
    assumptions = [
        Premise(
            text=word(each.text),
            test=word(each.test),
            sources=dossier.wording.backing(each.text, [t for t in each.sources if t in verified]),
        )
        for each in reply.assumptions
        if each.text
    ]
    return ChallengeResult(
        action=under(dossier.question_tag, " ".join(case.question.split())),
        started=dossier.config.created,
        model=dossier.config.casting.role("adversary").id,
        notices=[*caveats.notices(dossier), *([] if failures else [_NO_FAILURE])],
        failures=sorted(failures, key=lambda each: -each.probability * SEVERITY[each.severity]),
        assumptions=assumptions,
        dropped=sum(len(written) for _, written in reply) - len(failures) - len(assumptions),
        facts=case.facts,
        key_figures=dossier.wording.findings(case.key_figures),
        conflicts=dossier.wording.findings(each.text for each in case.conflicts),
        evidence_notes=[*caveats.evidence_notes(dossier), *dossier.wording.check_notes()],
        references=references(dossier, ()),
    )
