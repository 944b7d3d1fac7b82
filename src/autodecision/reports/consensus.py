"""Writes DECISION.md, the log and the turns of a consensus run."""

from collections.abc import Sequence

from autodecision.analysis.text.names import one_line
from autodecision.reports.markdown import to_markdown
from autodecision.reports.outline import (
    Block,
    Bullets,
    Grid,
    Notice,
    Outline,
    Prose,
    Section,
    inlines,
    labelled,
    listed,
    paragraphs,
)
from autodecision.schemas.consensus import (
    DECISION_MARKDOWN,
    TURN_LOG,
    CheckedClaim,
    ConsensusResult,
    ConsensusTurn,
    FailedAssumption,
    ReviewedChange,
    SideProposal,
)

_QUOTED = (
    "Quoted means that the words were found there. The claim is a model's reading of them,"
    " nothing was run, and agreement proves nothing."
)
_VERDICTS = {
    "agreed": "Agreed.",
    "judged": "Judged, not agreed: a fresh call decided between the two sides.",
    "unresolved": "Unresolved.",
}


def consensus_files(result: ConsensusResult) -> dict[str, str]:
    turns = [*result.turns, *filter(None, [result.judgement])]
    log = Outline(f"Log: {result.question}", [*map(turn_section, turns), Prose(result.ending)])
    files = {DECISION_MARKDOWN: to_markdown(_decision(result)), TURN_LOG: to_markdown(log)}
    for turn in turns:
        name = f"{turn.number:02}-side-{turn.side}" if turn.side else "judge"
        files[f"turns/{name}.md"] = turn_markdown(turn)
    return files


def consensus_summary(result: ConsensusResult) -> list[str]:
    lines = [*result.caveats, f"{_VERDICTS[result.verdict]} {result.ending}"]
    if result.decision:
        lines += [result.decision.decision, f"Next action: {result.next_action}"]
    else:
        lines += [f"Open: {point}" for point in result.open_points[:3]]
    if result.hindsight:
        lines.append(f"In hindsight: {result.hindsight.build}")
    return [one_line(line, 400) for line in [*lines, _tally(result.claims)] if line]


def turn_section(turn: ConsensusTurn) -> Section:
    """Shows a turn without its model's name, so that no side or judge can go by reputation."""
    move = {
        "propose": f"proposal {turn.proposal_number}",
        "accept": f"accepts proposal {turn.proposal_number}",
        "impasse": "impasse",
        "void": "no valid move",
    }[turn.move]
    blocks = [
        *paragraphs(turn.reasoning),
        *(_proposal(turn.proposal, turn.proposal.failed_assumptions) if turn.proposal else []),
        *([Section("Claims", [_claims(turn.claims)])] if turn.claims else []),
        *listed("Open points", turn.open_points),
    ]
    return Section(
        f"Turn {turn.number}, side {turn.side}: {move}" if turn.side else "Judge", blocks
    )


def turn_markdown(turn: ConsensusTurn) -> str:
    section = turn_section(turn)
    return to_markdown(Outline(section.heading, section.blocks))


def _decision(result: ConsensusResult) -> Outline:
    blocks: list[Block] = [
        Prose(labelled("Status", f"{_VERDICTS[result.verdict]} {result.ending}")),
        *map(Notice, result.caveats),
    ]
    if result.changed:
        since = f" since {', '.join(result.earlier_runs)}" if result.earlier_runs else ""
        blocks.append(Prose(labelled(f"Changed{since}", result.changed)))
    if result.decision:
        blocks += _proposal(result.decision, result.failed_assumptions)
    if result.judgement:
        blocks.append(Section("The judge's reasons", paragraphs(result.judgement.reasoning)))
    if result.verdict != "agreed":
        blocks += [
            Section(f"Final position of side {turn.side}", _proposal(turn.proposal, []))
            for turn in result.final_positions
            if turn.proposal
        ]
    evidence: list[Block] = [Prose(f"{_tally(result.claims)} {_QUOTED}")]
    if result.claims:
        evidence += [_claims(result.claims), *map(Prose, result.check_notes)]
    models = {
        f"Side {turn.side}" if turn.side else "Judge": turn.model
        for turn in [*result.turns, *filter(None, [result.judgement])]
    }
    blocks += [
        *listed("Open points", result.open_points, empty="None was named."),
        *([] if result.decision else _failures(result.failed_assumptions)),
        Section("State of the evidence", evidence),
        *_hindsight(result),
        *_reviewed(result.reviewed_change),
        *listed("What the sides could read of the repository", result.repository),
        *listed("Models", (labelled(*each) for each in models.items())),
    ]
    return Outline(result.question, blocks)


def _proposal(proposal: SideProposal, failed: Sequence[FailedAssumption]) -> list[Block]:
    return [
        Section("Decision", paragraphs(proposal.decision) or [Prose("No text was given.")]),
        Section("Next action", [Prose(labelled(proposal.next_action, proposal.next_step))]),
        *listed("Blockers", proposal.blockers, empty="None."),
        *listed("Optional improvements", proposal.improvements, empty="None."),
        *listed("Consequences", proposal.consequences, empty="None was named."),
        *_failures(failed),
    ]


def _failures(failed: Sequence[FailedAssumption]) -> list[Block]:
    lines = (
        inlines(
            labelled(each.kind.capitalize() + ", critical" * each.critical, each.assumption, " "),
            labelled("Shown by", each.evidence),
        )
        for each in failed
        if each.assumption
    )
    return listed("Failed assumptions", lines)


def _hindsight(result: ConsensusResult) -> list[Block]:
    if not result.hindsight_reason:
        return []
    blocks: list[Block] = [Prose(result.hindsight_reason)]
    if hindsight := result.hindsight:
        blocks += [
            Prose(labelled("What to build now", hindsight.build)),
            Prose(labelled("First test", hindsight.first_test)),
            *listed("Keep", hindsight.keep),
            *listed("Drop", hindsight.drop),
        ]
    else:
        blocks.append(Prose("The run ended before the hindsight step."))
    return [Section("Hindsight", blocks)]


def _reviewed(change: ReviewedChange | None) -> list[Block]:
    if change is None:
        return []
    end = f"the working tree on {change.head}" if change.working_tree else change.head
    listed_only = f", of which the latest {len(change.commits)} are listed"
    blocks = [
        Prose(labelled("Range", f"{change.revisions}, from the merge base {change.base} to {end}")),
        Prose(
            labelled(
                "Commits",
                f"{change.commit_count:,}",
                listed_only if change.commit_count > len(change.commits) else "",
            )
        ),
    ]
    commits = Bullets([f"{each.id[:12]} {each.subject}" for each in change.commits])
    return [Section("The change under review", [*blocks, commits] if change.commits else blocks)]


def _claims(claims: Sequence[CheckedClaim]) -> Grid:
    rows = [[c.claim, _status(c), _source(c)] for c in claims]
    return Grid(["Claim", "Status", "Source"], rows)


def _status(claim: CheckedClaim) -> str:
    old = claim.removed and claim.status == "quoted"
    return "quoted from a line that the change removes" if old else claim.status


def _source(claim: CheckedClaim) -> str:
    words = f"“{claim.quotation}” ({claim.source})" if claim.source else ""
    return f"Offered as quoted, but {claim.flaw}. {words}".strip() if claim.flaw else words


def _tally(claims: Sequence[CheckedClaim]) -> str:
    statuses = [each.status for each in claims]
    quoted, assumed = statuses.count("quoted"), statuses.count("assumption")
    removed = sum(each.removed and each.status == "quoted" for each in claims)
    old = f" ({removed} from removed lines)" * bool(removed)
    return f"Claims: {quoted} quoted{old}, {assumed} assumed, {statuses.count('unknown')} unknown."
