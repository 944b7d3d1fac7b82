"""The journal's commands: review, due, resolve, assumptions and calibration."""

import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from autodecision.analysis.text.names import one_line
from autodecision.cli.flags import USUAL_LENGTH, Json, Length, RunName
from autodecision.cli.output import (
    confirm,
    day,
    interactive,
    print_json,
    print_table,
    prompt,
    say,
    tell,
)
from autodecision.client.api import Client
from autodecision.errors import AutodecisionError, BadInput

if TYPE_CHECKING:
    from autodecision.schemas.journal import Alert, Calibration, JournalEntry
    from autodecision.schemas.review import Proposals
    from autodecision.schemas.scores import ReliabilityBin

_WIDTH = 50


@Parameter(name="*", group="Outcome")
@dataclass(frozen=True, kw_only=True)
class OutcomeFlags:
    outcome: str | None = None
    """What happened, in your own words."""
    chose: str | None = None
    """The option that was taken: its id or title, or "none" for another course."""
    yes: bool = False
    """Record what the model proposes without being asked."""
    model: list[str] | None = None
    """PROVIDER:NAME of the model that reads the outcome."""
    local: bool = False
    """Have a model on this machine read it."""
    no_model: bool = False
    """Have no model read it."""

    @property
    def given(self) -> bool:
        return self.outcome is not None or self.chose is not None


NO_OUTCOME = OutcomeFlags()


async def record(client: Client, run: str, flags: OutcomeFlags) -> "Proposals | None":
    """Records the outcome, and returns what a model proposed, if one did."""
    name = (await client.record_outcome(run, flags.outcome, chose=flags.chose)).decision.run
    tell("Recorded.")
    if flags.outcome is None:
        return None
    proposals = None
    if not flags.no_model:
        try:
            proposals = await client.propose(name, model=flags.model or (), local=flags.local)
        except AutodecisionError as error:
            tell(f"No model read the outcome. {error}")
    if proposals:
        await _confirm(client, name, proposals, yes=flags.yes)
    elif interactive() and not flags.yes:
        await _ask_each(client, name)
    return proposals


async def _confirm(client: Client, run: str, proposals: "Proposals", *, yes: bool) -> None:
    def agreed(proposal: str, *words: str) -> bool:
        tell(f"Proposed: {proposal}")
        if yes or interactive():
            return confirm("Record that?", yes=yes)
        tell(f"  To confirm: autodecision {shlex.join(words)}")
        return False

    if chosen := proposals.chosen:
        title = (await client.review(run)).decision.hypotheses.get(chosen, "another course")
        if agreed(f"you chose {title}", "review", run, "--chose", chosen):
            await client.record_outcome(run, chose=chosen)
    for each in proposals.results:
        proposal = f"{each.label} {each.result}: {each.statement}\n  From: “{each.quotation}”"
        if agreed(proposal, "resolve", run, each.label, each.result):
            await client.resolve(run, each.label, each.result, note=each.quotation)
    if not proposals.results:
        tell("The outcome was not found to settle any forecast or assumption.")
    if proposals.dropped:
        tell(f"Findings left out for naming nothing open or misquoting you: {proposals.dropped}.")


async def _ask_each(client: Client, run: str) -> None:
    entry = await client.review(run)
    if entry.decision.hypotheses and entry.chosen is None:
        for known, title in entry.decision.hypotheses.items():
            tell(f"{known}: {title}")
        if chosen := _one_of("Which did you choose?", [*entry.decision.hypotheses, "none"]):
            entry = await client.record_outcome(run, chose=chosen)
    for claim in entry.claims:
        if claim.result == "open" and (result := _one_of(claim.statement, ["yes", "no", "void"])):
            await client.resolve(run, claim.label, result)


def _one_of(question: str, allowed: list[str]) -> str:
    """Asks for one of the allowed answers. Returns "" if the person skips it."""
    answers = {each.casefold(): each for each in ("", *allowed)}
    while True:
        said = prompt(f"{question} ({'/'.join(allowed)}, or Enter to skip)").casefold()
        if said in answers:
            return answers[said]


async def review(
    run: str | None = None,
    /,
    *,
    flags: OutcomeFlags = NO_OUTCOME,
    length: Length = USUAL_LENGTH,
    json: Json = False,
) -> None:
    """List past decisions, show one beside its outcomes, or record what happened.

    Example: `autodecision review cut-prices --chose H2 --outcome "Sign-ups rose by 12%."`

    Parameters
    ----------
    run
        A run's name, or a unique start of it. Without one, all past decisions are listed.
    """
    client = Client(notify=tell)
    if run is None:
        if flags.given:
            raise BadInput("Name the run: autodecision review RUN --outcome TEXT")
        entries = length.cut(await client.journal(length.to_fetch))
        print_json([_fields(each) for each in entries]) if json else _print_entries(list(entries))
        return
    more = {"proposals": await record(client, run, flags)} if flags.given else {}
    entry = await client.review(run)
    inputs = await client.open_inputs(run)
    if json:
        print_json(_fields(entry) | more | {"open_inputs": inputs})
    else:
        _print_entry(entry)
        _print_inputs(entry, inputs)


async def resolve(
    run: RunName,
    claim: str,
    result: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    note: str = "",
    json: Json = False,
) -> None:
    """Settle a forecast or an assumption, or record what an input turned out to be.

    To correct it, give it again.

    Example: `autodecision resolve cut-prices churn 5% --note "From the March accounts."`

    Parameters
    ----------
    claim
        Its label in `review RUN`, such as F1 or A2, or the name of an input of the decision model.
    result
        yes or no (held or failed), or void if it was never put to the test. For an input, its
        value, such as 5% or $10.2M. open takes either back.
    note
        Where you have this from.
    """
    from autodecision.journal.entries import subject_named

    client = Client(notify=tell)
    entry = await client.resolve(run, claim, result, note=note)
    name = entry.decision.run
    is_claim = any(claim.upper() == each.label or claim == each.id for each in entry.claims)
    subject = subject_named(entry, entry.actuals, claim, result) if is_claim else claim
    if isinstance(subject, str):
        actual = entry.actuals[claim].actual if claim in entry.actuals else None
        if json:
            print_json({"input": claim, "actual": actual, "alert": entry.alert})
            return
        say(f"{claim}: {actual or 'open'}")
        if entry.alert:
            say(describe_alert(entry.alert))
        elif entry.actuals:
            say("The actual values so far change no best option, and break no limit of the choice.")
        return
    print_json(subject) if json else say(f"{subject.label} {subject.standing}: {subject.statement}")
    if subject in entry.settled and not entry.chosen:
        tell(f"It is scored once the choice is known: autodecision review {name} --chose OPTION")


def describe_alert(alert: "Alert") -> str:
    return f"{alert}\nTo decide again: autodecision revise {alert.run} --set INPUT=VALUE"


async def due(*, within: int = 0, ics: bool = False, json: Json = False) -> None:
    """List the forecasts and metrics that are ready to be settled, and the decisions to review.

    Example: `autodecision due --ics > decisions.ics`

    Parameters
    ----------
    within
        Also what comes due within this many days.
    ics
        Print a calendar of all that is open, whatever its date.
    """
    client = Client(notify=tell)
    if ics and json:
        print_json({"ics": await client.due_calendar()})
    elif ics:
        # A calendar is UTF-8 with its own line ends, whatever the console is.
        sys.stdout.buffer.write((await client.due_calendar()).encode())
    elif json:
        print_json(await client.due(within))
    elif items := await client.due(within):
        rows = (
            [each.due, each.run, each.label or "review", each.statement, each.presupposes or ""]
            for each in items
        )
        print_table(["Due", "Run", "What", "Statement", "If you chose"], rows)
        tell(f"\nTo go on: {items[0].command}")
    else:
        say("Nothing is due.")


async def assumptions(*, all: bool = False, json: Json = False) -> None:
    """Show the assumptions that recur or were put to the test, each with its record.

    Example: `autodecision assumptions`

    Parameters
    ----------
    all
        Also those that were used once and never settled.
    """
    records = await Client(notify=tell).assumptions(everything=all)
    if json:
        print_json(records)
    elif records:
        print_table(["Assumption", "Record"], ([each.statement, each] for each in records))
    else:
        say("No assumption has recurred or been settled yet.")


def _fields(entry: "JournalEntry") -> dict[str, Any]:
    own = entry.decision.model_dump(mode="json", exclude={"format", "id", "type"})
    return own | entry.model_dump(mode="json", exclude={"decision"})


def _print_entries(entries: list["JournalEntry"]) -> None:
    if not entries:
        say("The journal is empty. Each run joins it when it ends.")
        return
    rows = (
        [
            each.decision.run,
            day(each.decision.at),
            one_line(each.decision.recommendation or each.decision.question, 60),
            each.decision.confidence or "",
            _progress(each),
            one_line(each.outcomes[-1].text, 40) if each.outcomes else "",
        ]
        for each in entries
    )
    print_table(["Run", "Decided", "Recommendation", "Confidence", "Settled", "Outcome"], rows)


def _progress(entry: "JournalEntry") -> str:
    counted = [each for each in entry.forecasts if each.result != "void" and not each.counted_in]
    if entry.superseded_by and not counted:
        return f"see {entry.superseded_by}"
    return f"{len(entry.settled)} of {len(counted)}"


def _print_inputs(entry: "JournalEntry", inputs: dict[str, str]) -> None:
    rows = [[name, str(each.actual)] for name, each in entry.actuals.items()]
    if lines := [*rows, *([name, f"open: {about}"] for name, about in inputs.items())]:
        say()
        print_table(["Input", "Actual value"], lines)
    if entry.alert:
        say(f"\n{describe_alert(entry.alert)}")
    if inputs:
        tell(f"To record one: autodecision resolve {entry.decision.run} INPUT VALUE")


def _print_entry(entry: "JournalEntry") -> None:
    decision = entry.decision
    say(f"{decision.question}\n")
    facts = [
        ("Advised on", day(decision.at)),
        ("Revises", decision.revises),
        ("The version that stands", entry.superseded_by),
        ("Recommended", decision.recommendation),
        ("Confidence", decision.confidence),
        *((f"Option {known}", title) for known, title in decision.hypotheses.items()),
        *(("Boundary", each) for each in decision.boundaries),
        ("Review on", decision.review_date),
        *entry.record_lines,
        *((f"Outcome {day(each.at)}".strip(), each.text) for each in entry.outcomes),
    ]
    for name, value in facts:
        if value:
            say(f"{name}: {value}")
    if entry.forecasts:
        say()
        rows = (
            [
                f.label,
                f.statement,
                f.hypothesis_id,
                f"{f.probability:.0%}",
                f.settles_on,
                f"see {f.counted_in}" if f.counted_in else f.standing,
            ]
            for f in entry.forecasts
        )
        print_table(["", "Forecast", "If", "Chance", "By", "Came true"], rows)
    else:
        for effect in decision.top_effects:
            chance = "" if effect.probability is None else f" ({effect.probability:.0%})"
            say(f"Expected: {effect.description}{chance}")
    if entry.metrics:
        say()
        rows = ([m.label, m.statement, m.hypothesis_id, m.due, m.standing] for m in entry.metrics)
        print_table(["", "Metric", "If", "By", "Met"], rows)
    if entry.assumptions:
        say()
        rows = ([each.label, each.statement, each.standing] for each in entry.assumptions)
        print_table(["", "Assumption", "Result"], rows)
    if label := next((each.label for each in entry.claims if each.result == "open"), None):
        tell(f"\nTo settle one: autodecision resolve {decision.run} {label} yes|no|void")


async def calibration(*, html: Path | None = None, force: bool = False, json: Json = False) -> None:
    """Score the settled forecasts and the 80% ranges: overall, and by persona, model and person.

    Example: `autodecision calibration --html calibration.html`

    Parameters
    ----------
    html
        Also write the report to this file, as a page with charts.
    force
        Replace that file even if it is not an unedited page of this command.
    """
    from autodecision.reports import calibration as wording

    client = Client(notify=tell)
    report = await client.calibration()
    if html:
        await client.save_calibration_page(report, html, force=force)
    if json:
        print_json(report)
        return
    say(f"Forecasts: {report.overall.n:,} settled, {report.open:,} open, {report.void:,} void.")
    if report.caution:
        say(report.caution)
    for line in wording.awaiting_choice(report):
        say(line)
    if report.overall.n:
        _print_scores(report)
        _print_chart(report.overall.reliability)
    else:
        tell("To see what can be settled: autodecision due")
    if report.ranges:
        say()
        print_table(wording.RANGE_HEADINGS, wording.range_rows(report.ranges))
        say(f"{wording.RANGE_SCALE} {report.ranges.caution or ''}".strip())


def _print_scores(report: "Calibration") -> None:
    scores = {
        "overall": report.overall,
        **{f"persona {name}": each for name, each in report.personas.items()},
        **{f"model {name}": each for name, each in report.models.items()},
    }
    rows = (
        [name, s.n, f"{s.brier:.4f}", s.brier_interval or "too few decisions", f"{s.log_loss:.4f}"]
        for name, s in scores.items()
    )
    say()
    print_table(["", "Scored", "Brier", "95% interval", "Log loss"], rows)
    say("Lower is better. Always saying 50% scores a Brier of 0.25.")


def _print_chart(bins: list["ReliabilityBin"]) -> None:
    say(f"\nSaid {'0%':<{_WIDTH // 2}}50%{'100%':>{_WIDTH // 2}} Came true")
    for each in bins:
        say(f"{each.forecast:4.0%} [{_bar(each)}] {each.observed:.0%} of {each.n}")
    say("     | said   o came true   * both   - 95% interval")


def _bar(forecasts: "ReliabilityBin") -> str:
    shares = (
        forecasts.interval.low,
        forecasts.interval.high,
        forecasts.forecast,
        forecasts.observed,
    )
    low, high, forecast, observed = (round(share * _WIDTH) for share in shares)
    marks = ["-" if low <= at <= high else " " for at in range(_WIDTH + 1)]
    marks[forecast] = "|"
    marks[observed] = "*" if observed == forecast else "o"
    return "".join(marks)
