"""The client's methods that serve one protocol each, most of them by giving its result a type.

A new protocol needs none of these, since `Client.result` reads the result of any.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from autodecision.errors import BadInput
from autodecision.schemas.base import File, RecordT
from autodecision.schemas.gates import Decision
from autodecision.schemas.runs import CONFIG, Run, RunState

if TYPE_CHECKING:
    from autodecision.client.api import Client
    from autodecision.schemas.backtest import BacktestReport, OutsideReport
    from autodecision.schemas.batch import BatchRow
    from autodecision.schemas.challenge import ChallengeResult
    from autodecision.schemas.compare import Comparison
    from autodecision.schemas.consensus import ConsensusResult
    from autodecision.schemas.debate import DebateResult
    from autodecision.schemas.revise import RevisionDiff

_ENDED = ("done", "unresolved")


async def comparison(client: "Client", run: str) -> "Comparison":
    """Returns the table and the verdict of a finished `Compare`."""
    from autodecision.schemas.compare import COMPARISON

    return await _result_file(client, run, COMPARISON)


async def challenge_result(client: "Client", run: str) -> "ChallengeResult":
    """Returns the failures that a finished `Challenge` found."""
    from autodecision.schemas.challenge import CHALLENGE_RESULT

    return await _result_file(client, run, CHALLENGE_RESULT)


async def revision(client: "Client", run: str) -> "RevisionDiff":
    """Returns what moved in a finished `Revise`."""
    from autodecision.schemas.revise import REVISION_DIFF

    return await _result_file(client, run, REVISION_DIFF)


async def batch_rows(client: "Client", run: str) -> "list[BatchRow]":
    """Returns a batch's rows, as they stood when it last ended."""
    from autodecision.schemas.batch import BATCH_TABLE

    return (await _result_file(client, run, BATCH_TABLE)).rows


async def live_batch(client: "Client", file: str | Path) -> Run | None:
    """Returns the batch that is still working through this file, if one is."""
    from autodecision.protocols import batch

    client.session.check_file(file)
    state = await batch.live_batch(client.session, Path(file))
    return client.session.report(state) if state else None


async def debate_result(client: "Client", run: str) -> "DebateResult":
    """Returns a debate's result, which exists from the moment its tie or save gate opens."""
    from autodecision.schemas.debate import DEBATE_RESULT, Debate

    folder = await client.session.folder(run)
    if result := await folder.find(DEBATE_RESULT):
        return result
    raise _no_result(await client.session.own_state(folder), Debate.protocol)


async def consensus_result(client: "Client", run: str) -> "ConsensusResult":
    """Returns the turns and the decision of a finished `Consensus`."""
    from autodecision.schemas.consensus import CONSENSUS_RESULT, Consensus

    folder = await client.session.folder(run)
    state = await client.session.own_state(folder)
    if state.protocol != Consensus.protocol or state.status not in _ENDED:
        raise _no_result(state, Consensus.protocol)
    return await folder.load(CONSENSUS_RESULT)


async def override(client: "Client", run: str, course: str, *, by: str | None = None) -> Run:
    """Records a person's own course as the result of a debate that has ended."""
    from autodecision.activities.debate import load_result, store_result
    from autodecision.journal.events import append, decided
    from autodecision.schemas.debate import DEBATE_MARKDOWN, DEBATE_RESULT, OVERRIDE, Debate
    from autodecision.store.runs import reseal

    folder = await client.session.folder(run)
    state = await client.session.own_state(folder)
    if state.protocol != Debate.protocol or state.status not in _ENDED:
        raise BadInput(f"{state.name} is no debate that has ended. See: autodecision inbox")
    if not course.strip():
        raise BadInput("An override needs the course that you choose.")
    decision = Decision(
        gate_id=f"override-{len(state.course.decisions)}",
        kind="tie",
        question="Which course stands?",
        option=OVERRIDE,
        label="Override the result",
        data={"text": course.strip()},
        decider="person",
        by=by or client.person,
        at=datetime.now(UTC),
    )
    decisions = [*state.course.decisions, decision]
    config = await folder.load(CONFIG)
    result = await load_result(folder, config, decisions)
    outcome = await store_result(folder, result)
    await reseal(folder, [DEBATE_MARKDOWN, DEBATE_RESULT.path])
    course_now = state.course.model_copy(update={"decisions": decisions})
    changes = {**dict(outcome), "course": course_now, "updated": decision.at}
    state = state.model_copy(update=changes)
    await append(client.session.store, decided(config, state, result, correction=decision.gate_id))
    await folder.set_state(state)
    return await client.session.run(folder)


async def backtest_report(client: "Client", run: str) -> "BacktestReport":
    """Returns the scores of a finished `Backtest`."""
    from autodecision.schemas.backtest import BACKTEST_REPORT

    folder = await client.session.folder(run)
    report = await folder.find(BACKTEST_REPORT)
    if report is None:
        raise BadInput(f"{folder.name} is not a finished backtest.")
    return report


async def score_forecasts(
    client: "Client", file: str | Path, *, columns: Sequence[str] = (), by: str | None = None
) -> "OutsideReport":
    """Scores a file of forecasts, pooled in several ways. Needs no model and no server."""
    from autodecision.analysis.backtest import outside_report
    from autodecision.documents.questions import read_forecasts

    client.session.check_file(file)
    return outside_report(*read_forecasts(Path(file), columns, by))


async def _result_file(client: "Client", run: str, file: File[RecordT]) -> RecordT:
    folder = await client.session.folder(run)
    if (result := await folder.find(file)) is None:
        raise BadInput(f"{folder.name} has no {file.path}: it is unfinished, or of another kind.")
    return result


def _no_result(state: RunState, protocol: str) -> BadInput:
    if state.protocol != protocol:
        return BadInput(f"{state.name} is a {state.protocol} run, not a {protocol} run.")
    return BadInput(f"{state.name} is {state.status}, and has no result.")
