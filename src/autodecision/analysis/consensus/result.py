"""From the turns to the result: what was agreed, on what evidence, and whether to look back."""

from collections.abc import Iterator, Sequence

from autodecision.analysis.cases import distinct
from autodecision.analysis.caveats import small_model_caveats
from autodecision.analysis.consensus.briefs import leaning_warning
from autodecision.analysis.consensus.turns import latest_proposal, model_of_side
from autodecision.schemas.consensus import (
    AssumptionKind,
    CheckedClaim,
    ConsensusResult,
    ConsensusTerms,
    ConsensusTurn,
    FailedAssumption,
    HindsightReply,
    ReviewedChange,
    SideProposal,
)
from autodecision.schemas.runs import RunConfig

_LEAST_SURE_LAST = {"verified": 0, "assumption": 1, "unknown": 2}


def consensus_result(
    config: RunConfig,
    turns: Sequence[ConsensusTurn],
    judgement: ConsensusTurn | None,
    hindsight: HindsightReply | None,
    *,
    brief: str,
    changed: str | None,
    reviewed_change: ReviewedChange | None = None,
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
        caveats=list(_caveats(config, [*turns, *filter(None, [judgement])], brief)),
        reviewed_change=reviewed_change,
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
    """Failures of a kind that both final positions name. Critical only if both say so."""
    ours, theirs = (_stated(turn.proposal) for turn in finals)
    critical = {each.kind for each in theirs if each.critical}
    return [
        each.model_copy(update={"critical": each.critical and each.kind in critical})
        for each in ours
        if each.kind != "other" and any(other.kind == each.kind for other in theirs)
    ]


def _merged(claims: Sequence[CheckedClaim]) -> list[CheckedClaim]:
    """Each claim once. Where the sides rate it differently, the less sure rating stands."""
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
    yield from small_model_caveats(model_of_side(turn.side, config.casting) for turn in turns)
    if one.id == other.id:
        yield f"Both sides used the same model, {one.id}, so they share its blind spots."
    if warning := leaning_warning(brief, *(turn.leading_words for turn in turns)):
        yield warning
    yield from distinct(
        f"{turn.model} did not see all of: {', '.join(turn.abridged)}."
        for turn in turns
        if turn.abridged
    )
