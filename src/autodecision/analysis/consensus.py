"""What code works out in a consensus run: its brief, each turn's claims, and what was agreed."""

import heapq
import re
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

from autodecision.analysis.brief.wording import Wording
from autodecision.analysis.caveats import no_advice_caveats
from autodecision.analysis.code_citations import Code
from autodecision.analysis.evidence import distinct, source_of
from autodecision.analysis.text.material import find_quotation
from autodecision.analysis.text.quotations import fold
from autodecision.schemas.consensus import (
    AssumptionKind,
    BlindOpeningReply,
    CheckedClaim,
    ClaimReply,
    ConsensusResult,
    ConsensusTerms,
    ConsensusTurn,
    FailedAssumption,
    HindsightReply,
    JudgedReply,
    ReviewedChange,
    SideProposal,
    TurnReply,
)
from autodecision.schemas.documents import Document
from autodecision.schemas.evidence import Fact
from autodecision.schemas.models import Model
from autodecision.schemas.repository import Snapshot
from autodecision.schemas.runs import ModelAssignment, RunConfig

NEARLY_IDENTICAL, SAME_MATTER = 0.9, 0.6
_LONGEST_QUESTION = 500
_LANDMARKS = 12
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
_QUESTION_LABEL = re.compile(r"(?:the )?question(?:\W*$|\**:\**)", re.IGNORECASE)
_LEADING = re.compile(
    r"\b(?:(?:obviously|clearly|surely|undoubtedly) (?:the )?(?:best|better|right|superior|wins?)"
    r"|(?:the )?obvious (?:choice|answer|option|winner)|no-brainer"
    r"|(?:I|we) (?:strongly |really |would )?(?:prefer|recommend|favou?r|lean|think we should)"
    r"|(?:my|our|the) (?:preferred|recommended|favou?rite) (?:option|choice|answer|approach)"
    r"|the (?:right|correct|best) (?:answer|choice|option) is"
    r"|(?:please |just )(?:confirm|agree|approve)|(?:don't|do not|wouldn't) you agree)\b"
    r"|\((?:recommended|preferred)\)",
    re.IGNORECASE,
)
JUDGE = 0
"""The judge's side, and the number of its turn."""
# A word or two stands in any text, and shows nothing.
_SHORTEST_SOURCE = 10
_LEAST_SURE_LAST = {"quoted": 0, "assumption": 1, "unknown": 2}


def question_of(brief: str) -> str:
    """Returns the text under a "Question" label, else the first line that asks, else the first."""
    lines = [line for each in brief.splitlines() if (line := each.strip("#*> \t"))]
    labelled = (
        line[label.end() :].strip() or " ".join(lines[at + 1 : at + 2])
        for at, line in enumerate(lines)
        if (label := _QUESTION_LABEL.match(line))
    )
    asking = (line for line in lines if line.endswith(("?", "？")))
    question = next(labelled, "") or next(asking, "") or " ".join(lines[:1])
    return " ".join(question.split())[:_LONGEST_QUESTION]


def leaning_warning(brief: str, *also: str) -> str | None:
    """Returns a warning if the brief favours an answer. `also` are its words that a side named."""
    words = list(dict.fromkeys(filter(None, [*_LEADING.findall(brief), *also])))[:3]
    if not words:
        return None
    quoted = ", ".join(f"“{each}”" for each in words)
    return f"The brief seems to favour an answer ({quoted}). Both sides may follow it."


def filtered_warning(change: ReviewedChange | None) -> list[str]:
    if not (change and change.filtered):
        return []
    return [
        f"The diff leaves out {', '.join(change.filtered[:10])}: git would have to run a filter"
        " on them. To review those, commit them and give a range."
    ]


def landmarks(text: str) -> list[str]:
    """Returns the lowest hashes of a text's runs of three words. Like texts share most of them."""
    words = _WORD.findall(text.casefold())
    runs = (" ".join(words[at : at + 3]) for at in range(max(len(words) - 2, 1)))
    hashes = {zlib.crc32(run.encode()) for run in runs}
    return [f"{each:08x}" for each in heapq.nsmallest(_LANDMARKS, hashes)]


def likeness(one: str, other: str) -> float:
    """Returns the share of their words that two texts have in common, in order."""
    from rapidfuzz.distance import Indel

    words = [_WORD.findall(text.casefold()) for text in (one, other)]
    return Indel.normalized_similarity(words[0], words[1], score_cutoff=SAME_MATTER)


def model_of_side(side: int, assignment: ModelAssignment) -> Model:
    return assignment.role("judge") if side == JUDGE else assignment.seat(f"side-{side}", side - 1)


def latest_proposal(turns: Sequence[ConsensusTurn], side: int) -> ConsensusTurn:
    return next(turn for turn in reversed(turns) if turn.side == side and turn.move == "propose")


def turn_of(
    reply: BlindOpeningReply | TurnReply | JudgedReply,
    earlier: Sequence[ConsensusTurn],
    material: Sequence[Document],
    code: Code,
    *,
    number: int,
    side: int,
    model: str,
    abridged: list[str],
) -> ConsensusTurn:
    """Builds a turn from a reply, checking its claims. `material` begins with the brief."""
    move: dict[str, Any] = {"move": "propose", "proposal": reply.proposal, "proposal_number": None}
    if isinstance(reply, TurnReply):
        move = _move(reply, earlier, side)
    elif isinstance(reply, BlindOpeningReply):
        leading = reply.leading_words if _found(reply.leading_words, material[:1]) else ""
        move |= {"proposal_number": number, "leading_words": leading}
    return ConsensusTurn(
        number=number,
        side=side,
        model=model,
        reasoning=reply.reasoning,
        claims=[checked_claim(each, material, code) for each in reply.claims if each.claim],
        open_points=[] if isinstance(reply, JudgedReply) else distinct(reply.open_points),
        abridged=abridged,
        **move,
    )


def checked_claim(offered: ClaimReply, material: Sequence[Document], code: Code) -> CheckedClaim:
    """A claim counts as quoted if its words are found. That says nothing of its reading of them."""
    claim, words = offered.claim, offered.quotation
    if offered.status != "quoted":
        return CheckedClaim(claim=claim, status=offered.status)
    if cited := code.cite(words, offered.place) or code.cite_shown(words):
        return CheckedClaim(
            claim=claim,
            status="quoted",
            quotation=cited.words,
            source=cited.source,
            removed=cited.removed,
        )
    if found := _found(words, [each for each in material if each.name not in code.documents]):
        return CheckedClaim(claim=claim, status="quoted", quotation=words, source=found[0])
    return CheckedClaim(claim=claim, status="assumption", flaw="its source is not in the material")


def claims_wording(result: ConsensusResult, config: RunConfig) -> Wording:
    """Takes the quotation of the result's nth claim as the fact `Dn`, for the sentence check."""
    facts = [
        # Nobody cites these figures, and a key inside code would read as part of it.
        Fact(tag=f"D{number}", claim=words, quotation=words, origin=source.origin, figures=[])
        for number, each in enumerate(result.claims, start=1)
        if (words := each.quotation)
        for source in [source_of("document", each.source, words, config.created)]
    ]
    return Wording(facts, keeps_ids=True)


def with_checked_claims(result: ConsensusResult, wording: Wording) -> ConsensusResult:
    """A claim that the sentence check did not find in its quotation counts as an assumption."""
    failed = {"status": "assumption", "flaw": "a separate check found that its words do not say so"}
    claims = [
        each.model_copy(update=failed)
        if each.quotation and not wording.backing(each.claim, [f"D{number}"])
        else each
        for number, each in enumerate(result.claims, start=1)
    ]
    return result.model_copy(update={"claims": claims, "check_notes": wording.check_notes()[:1]})


def _found(quotation: str, material: Sequence[Document]) -> tuple[str, str] | None:
    long_enough = len(fold(quotation).encode()) >= _SHORTEST_SOURCE
    return find_quotation(quotation, material) if long_enough else None


def _move(reply: TurnReply, earlier: Sequence[ConsensusTurn], side: int) -> dict[str, Any]:
    latest = latest_proposal(earlier, 3 - side).proposal_number
    if reply.move == "accept" and reply.accepts == str(latest):
        return {"move": "accept", "proposal": None, "proposal_number": latest}
    if reply.move == "propose" and reply.proposal:
        number = 1 + sum(turn.move == "propose" for turn in earlier)
        return {"move": "propose", "proposal": reply.proposal, "proposal_number": number}
    move = "impasse" if reply.move == "impasse" else "void"
    return {"move": move, "proposal": None, "proposal_number": None}


def consensus_result(
    config: RunConfig,
    turns: Sequence[ConsensusTurn],
    judgement: ConsensusTurn | None,
    hindsight: HindsightReply | None,
    *,
    brief: str,
    changed: str | None,
    reviewed_change: ReviewedChange | None = None,
    snapshot: Snapshot | None = None,
) -> ConsensusResult:
    terms, last = ConsensusTerms.model_validate(config.terms), turns[-1]
    finals = [latest_proposal(turns, side) for side in (1, 2)]
    last_words = list({turn.side: turn for turn in turns}.values())
    agreed = last.move == "accept"
    deciding = latest_proposal(turns, 3 - last.side) if agreed else judgement
    decision = deciding.proposal if deciding else None
    behind = [deciding, *([last] if agreed else [])] if deciding else [*finals, *last_words]
    failed = _stated(decision) if decision else _held_by_both(finals)
    reason = hindsight_reason(decision, failed, terms.earlier_failures)
    return ConsensusResult(
        run=config.name,
        question=config.question,
        verdict="agreed" if agreed else "judged" if judgement else "unresolved",
        ending=_ending(last, terms),
        decision=decision,
        next_action=decision.next_action if decision else None,
        claims=_merged([claim for turn in behind for claim in turn.claims]),
        final_positions=finals,
        open_points=distinct(
            point for turn in ([last] if agreed else last_words) for point in turn.open_points
        ),
        failed_assumptions=failed,
        hindsight_reason=reason,
        hindsight=hindsight,
        turns=list(turns),
        judgement=judgement,
        changed=changed,
        earlier_runs=terms.earlier_runs,
        caveats=[
            *_caveats(config, [*turns, *filter(None, [judgement])], brief),
            *filtered_warning(reviewed_change),
        ],
        reviewed_change=reviewed_change,
        repository=[snapshot.description, *snapshot.omissions] if snapshot else [],
    )


def hindsight_reason(
    decision: SideProposal | None,
    failed: Sequence[FailedAssumption],
    earlier: Sequence[AssumptionKind],
) -> str | None:
    if again := [each.kind for each in failed if each.kind in earlier and each.kind != "other"]:
        return f"An assumption about {again[0]} has failed for the second time."
    if any(each.critical for each in failed):
        return "A critical assumption failed."
    if decision and decision.next_action == "reassess_approach":
        return "The decision is to reassess the approach."
    return None


def _stated(proposal: SideProposal | None) -> list[FailedAssumption]:
    return [each for each in proposal.failed_assumptions if each.assumption] if proposal else []


def _held_by_both(finals: Sequence[ConsensusTurn]) -> list[FailedAssumption]:
    """Returns the failures of a kind that both sides name, as critical only if both say so."""
    ours, theirs = (_stated(turn.proposal) for turn in finals)
    critical = {each.kind for each in theirs if each.critical}
    return [
        each.model_copy(update={"critical": each.critical and each.kind in critical})
        for each in ours
        if each.kind != "other" and any(other.kind == each.kind for other in theirs)
    ]


def _merged(claims: Sequence[CheckedClaim]) -> list[CheckedClaim]:
    """Returns each claim once. Where the sides rate it differently, the less sure rating stands."""
    ordered = sorted(claims, key=lambda each: _LEAST_SURE_LAST[each.status])
    return list({each.claim.casefold(): each for each in ordered}.values())


def _ending(last: ConsensusTurn, terms: ConsensusTerms) -> str:
    if last.move == "accept":
        return f"Side {last.side} accepted proposal {last.proposal_number} in turn {last.number}."
    if last.move == "impasse":
        return f"Side {last.side} declared an impasse in turn {last.number}."
    if last.number < terms.max_turns:
        return f"The run was wrapped up after turn {last.number}, with no proposal accepted."
    return f"No proposal was accepted in {last.number} turns."


def _caveats(config: RunConfig, turns: Sequence[ConsensusTurn], brief: str) -> Iterator[str]:
    one, other = (model_of_side(side, config.casting) for side in (1, 2))
    yield from no_advice_caveats(model_of_side(turn.side, config.casting) for turn in turns)
    if one.id == other.id:
        yield f"Both sides used the same model, {one.id}, so they share its blind spots."
    if warning := leaning_warning(brief, *(turn.leading_words for turn in turns)):
        yield warning
    yield from distinct(
        f"{turn.model} did not see all of: {', '.join(turn.abridged)}."
        for turn in turns
        if turn.abridged
    )
