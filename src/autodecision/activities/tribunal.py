"""The steps of a tribunal's hearing: the docket, the ballots, the ruling and its document."""

import asyncio
from collections.abc import Iterable
from datetime import UTC, datetime

from autodecision.activities.look_ups.repository import repository_tools
from autodecision.activities.look_ups.session import LookUps
from autodecision.activities.runtime import StepContext, implements
from autodecision.analysis.text.tokens import count_tokens
from autodecision.analysis.tribunal.irreversibility import screened
from autodecision.analysis.tribunal.tally import answered, rule
from autodecision.errors import AutodecisionError, BadInput
from autodecision.logs import printable, redact
from autodecision.prompts.compose import compose
from autodecision.schemas.case import Case
from autodecision.schemas.gates import Gate, Option
from autodecision.schemas.runs import Outcome
from autodecision.schemas.steps import Nothing
from autodecision.schemas.tribunal import (
    BALLOT,
    CAST_BALLOT,
    CONCLUDE_HEARING,
    DOCKET,
    FIRST_SEATS,
    OPEN_DOCKET,
    OWN_HEARING,
    RULE,
    SEAT_NAMES,
    WORD_DEFERRAL,
    Ballot,
    BallotReply,
    Conclusion,
    Docket,
    GateReferral,
    HeardBallots,
    HearingResult,
    SeatSummons,
    Sitting,
    TribunalLogEntry,
)
from autodecision.store import tribunal_log
from autodecision.store.case import find_case
from autodecision.store.repository import find_repository

_MOST_CONTEXT_TOKENS = 8000
_REPLY_TOKENS = 400
_LONGEST_REASON = 500
_DEFERRAL = "deferral.md"
_VERDICT = "verdict.md"


@implements(OPEN_DOCKET)
async def open_docket(step: StepContext, referral: GateReferral) -> Sitting:
    config, gate = step.config, referral.gate
    tokens = min(config.casting.role("tribunal").context_tokens // 3, _MOST_CONTEXT_TOKENS)
    docket = screened(
        Docket(
            id=f"{config.created:%Y%m%d-%H%M%S}-{config.seed:08x}-{referral.hearing}",
            asked=datetime.now(UTC),
            question=gate.question,
            context=_lines_that_fit(tokens, await _what_is_known(step, referral)),
            mode="advisory" if referral.advice_only else config.policy.tribunal,
            run=config.name,
            gate_id=gate.id,
        )
    )
    if referral.advice_only:
        # A person answers these in any case, and all of them speak of spending.
        docket = docket.model_copy(update={"irreversible": None})
    await step.folder.save(DOCKET.at(hearing=referral.hearing), docket)
    return Sitting(sits=docket.sits)


async def _what_is_known(step: StepContext, referral: GateReferral) -> list[str]:
    """Returns the context for a gate's question, one line for each thing, the weightiest first."""
    gate, contract = referral.gate, step.config.policy.contract
    assert gate.yes_no
    labels = {option.id: option.label for option in gate.options}
    lines = [
        f"Yes means: {labels[gate.yes_no[0]]}",
        f"No means: {labels[gate.yes_no[1]]}",
        f"The run's question: {step.config.question}",
        f"It began with effort {contract.effort} and stopping rule {contract.stopping}.",
        *(
            f"Answered earlier ({each.decider}): {each.question} {each.label} {each.data or ''}"
            for each in referral.earlier
        ),
    ]
    if case := await find_case(step.folder):
        lines += [f"Constraint: {constraint}" for constraint in case.constraints]
        lines += [
            f"{'Fact' if fact.verified else 'Unverified claim'} [{fact.tag}]: {fact.in_full}"
            for fact in case.facts_for(step.config.casting.role("tribunal"))
        ]
    details = await step.folder.read_text(gate.detail_file) if gate.detail_file else None
    return [*lines, *(details or "").splitlines()]


def _lines_that_fit(tokens: int, lines: Iterable[str]) -> str:
    kept, left_out = [], 0
    for line in lines:
        if (size := count_tokens(line)) <= tokens:
            kept.append(line)
            tokens -= size
        else:
            left_out += 1
    return "\n".join([*kept, f"({left_out} more lines did not fit.)"] if left_out else kept)


@implements(CAST_BALLOT)
async def cast_ballot(step: StepContext, summons: SeatSummons) -> Ballot:
    docket = await step.folder.load(DOCKET.at(hearing=summons.hearing))
    if await tribunal_log.find(step.services.store, docket.id):
        # The caller gave up waiting, or this is a `retry`. No vote could change the verdict.
        return Ballot(seat=summons.seat)
    try:
        async with asyncio.timeout(summons.seconds):
            ballot = await _vote(step, docket, summons)
    except TimeoutError:
        entries = step.calls.entries
        cause = next((f" {e.error}" for e in entries if e.failure != "unanswered" and e.error), "")
        ballot = Ballot(
            seat=summons.seat, reason=f"The time limit passed.{cause}"[:_LONGEST_REASON]
        )
    except AutodecisionError as error:
        ballot = Ballot(seat=summons.seat, reason=redact(str(error))[:_LONGEST_REASON])
    await step.folder.save(BALLOT.at(hearing=summons.hearing, seat=summons.seat), ballot)
    return ballot.model_copy(update={"reason": ""})


async def _vote(step: StepContext, docket: Docket, summons: SeatSummons) -> Ballot:
    model = step.config.casting.role("tribunal")
    # A verdict on a part of the rules could go against the rest.
    if count_tokens(docket.rules) > model.context_tokens // 2:
        raise BadInput(
            f"The standing rules are too long for {model.id}."
            " Name shorter files in the setting tribunal_rules."
        )
    ballots = [
        await step.folder.load(BALLOT.at(hearing=summons.hearing, seat=seat))
        for seat in (FIRST_SEATS if summons.seat == "thor" else ())
    ]
    repository = await find_repository(step.folder) if docket.snapshot_commit else None
    tools = repository_tools(repository, model)
    look_ups = await LookUps.open(step, model, Case(question=docket.question), tools)
    prompt = compose(
        "tribunal/seat",
        seat=summons.seat,
        names=SEAT_NAMES,
        docket=docket,
        ballots=ballots,
        reads_code=bool(look_ups.tools),
        model=model,
    )
    reply = await step.models.ask(
        model,
        prompt,
        BallotReply,
        max_tokens=_REPLY_TOKENS * (3 if tools else 1),
        thinking=False,
        look_ups=look_ups,
    )
    reason = reply.reason[:_LONGEST_REASON]
    reason = repository.with_versions(reason) if repository else reason
    return Ballot(seat=summons.seat, **dict(reply) | {"reason": reason})


@implements(RULE)
async def rule_on(step: StepContext, heard: HeardBallots) -> HearingResult:
    docket = await step.folder.load(DOCKET.at(hearing=heard.hearing))
    ballots = [
        await step.folder.find(BALLOT.at(hearing=heard.hearing, seat=ballot.seat)) or ballot
        for ballot in heard.ballots
    ]
    entry = await tribunal_log.enter(step.services.store, rule(docket, ballots))
    return HearingResult(verdict=entry.verdict, binding=entry.binding, reasoning=entry.reasoning)


@implements(WORD_DEFERRAL)
async def word_deferral(step: StepContext, _: Nothing) -> Gate:
    entry = await _entry(step)
    await step.folder.write(_DEFERRAL, _document(entry))
    risky = bool(entry.high_blast or entry.irreversible) or any(s.irreversible for s in entry.seats)
    # An agent reads the same text, so hidden instructions could dictate its answer too.
    tainted = entry.injection or any(ballot.injection for ballot in entry.seats)
    for_a_person = risky or tainted
    votes = [ballot.vote for ballot in entry.seats]
    options = [
        Option(id="yes", label="Tell the caller yes: it acts on that at once"),
        Option(id="no", label="Tell the caller no: it acts on that at once"),
    ]
    leans_yes = not for_a_person and votes.count("yes") > votes.count("no")
    return Gate(
        id="defer",
        kind="defer",
        question=" ".join(entry.question.split()) + (" This may not be reversible." * risky),
        options=options if leans_yes else options[::-1],
        cheapest="no",
        reversible=not for_a_person,
        detail_file=_DEFERRAL,
        advice=entry.reasoning,
    )


@implements(CONCLUDE_HEARING)
async def conclude_hearing(step: StepContext, conclusion: Conclusion) -> Outcome:
    entry = await _entry(step)
    if conclusion.answer and entry.verdict == "defer":
        entry = answered(entry, conclusion.answer)
        await tribunal_log.amend(step.services.store, entry)
    await step.folder.write(_VERDICT, _document(entry))
    return Outcome(document=_VERDICT, summary=[_headline(entry), entry.reasoning])


async def _entry(step: StepContext) -> TribunalLogEntry:
    docket = await step.folder.load(DOCKET.at(hearing=OWN_HEARING))
    entry = await tribunal_log.find(step.services.store, docket.id)
    assert entry, "the hearing logs its verdict before either step runs"
    return entry


def _headline(entry: TribunalLogEntry) -> str:
    return f"Verdict: {entry.verdict}" + (" (binding)" if entry.binding else "")


def _document(entry: TribunalLogEntry) -> str:
    seats = "\n".join(
        f"{SEAT_NAMES[each.seat]}: {each.vote or 'silent'} ({each.confidence:.2f}). {each.reason}"
        for each in entry.seats
    )
    parts = {
        "Question": entry.question,
        "Reasoning": entry.reasoning,
        "Seats": seats,
        "Context": entry.context,
        "Standing rules": "\n".join(entry.rule_files),
    }
    # Indented blocks, so that nobody's words are read as Markdown.
    sections = [
        f"## {title}\n\n" + "".join(f"    {printable(line)}\n" for line in text.splitlines())
        for title, text in parts.items()
        if text
    ]
    return "\n".join([f"# {_headline(entry)}\n", *sections])
