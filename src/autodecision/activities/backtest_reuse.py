"""Lets a scheduled backtest take the forecasts that the schedule's earlier ones paid for.

A forecast is taken only from the run that paid for it, never from a copy. So once that run is
deleted, no later one uses its work.
"""

import hashlib
import json
from collections.abc import Sequence

from autodecision.analysis.backtest import pooled
from autodecision.journal.erasure import readable
from autodecision.schemas.backtest import ANSWER_KEY, ATTEMPTS, POSED, REUSE, BacktestTerms, Reuse
from autodecision.schemas.runs import CONFIG, MEMBER_CONFIG, STATE, RunConfig
from autodecision.store.endpoints import own_endpoints
from autodecision.store.runs import RunFolder


async def reuse_forecasts(
    folder: RunFolder, config: RunConfig, earlier: Sequence[RunFolder]
) -> None:
    """Copies the forecasts for every question that an earlier run asked in the same way."""
    selection = BacktestTerms.model_validate(config.terms).selection
    if not selection.needs_model:
        return
    key = await folder.load(ANSWER_KEY)
    procedure = [
        config.model_dump(mode="json", include={"casting", "personas", "prompts_hash", "version"}),
        config.policy.contract.model_dump(mode="json"),
        sorted(selection.calls_per_question(len(config.personas))),
        await own_endpoints(folder),
    ]
    members = {
        seat: (await folder.load(MEMBER_CONFIG.at(key=seat))).fingerprint for seat in key.decisions
    }
    digests, decisions = dict[int, str](), dict[int, str | None]()
    for number in range(1, len(key.rows) + 1):
        posed = await folder.load(POSED.at(number=number))
        parts = [procedure, posed.model_dump(mode="json"), members.get(posed.decision or "")]
        digests[number] = hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
        decisions[number] = posed.decision
    taken: dict[int, str] = {}
    for run in earlier:
        if not digests:
            break
        for number in await _take_from(run, folder, digests):
            taken[number] = run.name
            del digests[number], decisions[number]
    needed = set(decisions.values())
    reuse = Reuse(
        own={digest: number for number, digest in digests.items()},
        taken=taken,
        decisions=[seat for seat in key.decisions if seat in needed],
    )
    await folder.save(REUSE, reuse)


async def _take_from(run: RunFolder, folder: RunFolder, wanted: dict[int, str]) -> list[int]:
    """Copies what `run` has of the wanted questions. One that a forecaster failed is asked anew."""
    theirs = await readable(run, REUSE)
    if theirs is None or await _was_steered(run):
        return []
    taken = []
    for number, digest in wanted.items():
        if digest not in theirs.own:
            continue
        attempts = await readable(run, ATTEMPTS.at(number=theirs.own[digest]))
        if attempts and all(pooled(each) is not None for each in attempts.by_forecaster.values()):
            await folder.save(ATTEMPTS.at(number=number), attempts)
            taken.append(number)
    return taken


async def _was_steered(run: RunFolder) -> bool:
    """Says whether a person changed the run's effort, which its digests do not show."""
    config, state = await readable(run, CONFIG), await readable(run, STATE)
    steered = state and state.course.contract
    return bool(config and steered and steered.effort != config.policy.contract.effort)
