"""The tribunal's commands: tribunal and hook."""

from json import loads
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from autodecision.analysis.text.names import one_line
from autodecision.cli.flags import USUAL_LENGTH, Json, Length, command_app
from autodecision.cli.output import day, print_json, print_table, say, tell
from autodecision.cli.piped import ask_piped, read_stdin
from autodecision.client.api import Client
from autodecision.errors import BadInput
from autodecision.schemas.tribunal import SEAT_NAMES, TribunalLog, TribunalLogEntry

Mode = Annotated[
    str | None, Parameter(help="off, advisory or binding. By default, the tribunal setting.")
]
Models = Annotated[list[str] | None, Parameter(help="PROVIDER:NAME, for the seats.")]
Rules = Annotated[
    list[Path] | None,
    Parameter(
        consume_multiple=True, help="Text files to judge by, in place of the standing rules."
    ),
]
tribunal = command_app("tribunal")


@tribunal.default
async def ask(
    *,
    mode: Mode = None,
    wait: bool = False,
    model: Models = None,
    local: bool = False,
    confidential: bool = False,
    rules: Rules = None,
    json: Json = True,
) -> None:
    """Settle a yes/no question that follows from rules or facts. Prints one JSON verdict.

    Example: echo '{"question": "Use tabs?", "context": "The style guide says spaces."}' |
    autodecision tribunal --mode binding

    Args:
        wait: If the tribunal defers, put the question in the inbox, and print the person's answer.
        local: Use a model on this machine, installing one if need be.
        confidential: Keep the question out of the webhook's text.
    """
    await ask_piped(
        mode,
        wait=wait,
        model=model or (),
        local=local,
        confidential=confidential,
        rules=rules or (),
    )


@tribunal.command
async def review(
    revisions: Annotated[str, Parameter(name="RANGE")],
    /,
    *,
    rules: Rules = None,
    mode: Mode = None,
    model: Models = None,
    no_repository: bool = False,
    json: Json = False,
) -> None:
    """List the decisions made in a git range, and put the eligible ones to the tribunal.

    Example: autodecision tribunal review main..HEAD --rules CONTRIBUTING.md --mode advisory

    Args:
        revisions: A range as git reads it.
        no_repository: Show the seats only each commit. Otherwise they can read the tracked files.
    """
    rows = await Client(notify=tell).tribunal_review(
        revisions, rules=rules or (), mode=mode, model=model or (), no_repository=no_repository
    )
    if json:
        print_json(rows)
    elif rows:
        print_table(
            ["Commit", "Decision", "Routed", "Verdict", "Why"],
            [
                (
                    row.commit,
                    row.decision,
                    "yes" if row.routed else "no",
                    row.verdict,
                    row.reasoning,
                )
                for row in rows
            ],
        )
    else:
        say(f"There are no commits in {revisions}.")


@tribunal.command
async def log(
    verdict: Annotated[str | None, Parameter(name="ID")] = None,
    /,
    *,
    wrong: bool = False,
    right: bool = False,
    note: str = "",
    length: Length = USUAL_LENGTH,
    json: Json = False,
) -> None:
    """Sum up the verdicts, show one, or mark one as wrong.

    Example: autodecision tribunal log 3fa9c2d1 --wrong --note "Makefiles need tabs."

    Args:
        verdict: A verdict's id, or the end of it.
        wrong: Mark that verdict as wrong. With no id, list only those that are marked.
        right: Take the mark back.
        note: Why it is wrong.
    """
    client = Client(notify=tell)
    if (wrong and right) or (note and not wrong) or (verdict is None and (right or note)):
        raise BadInput("Give: tribunal log ID --wrong [--note TEXT], or tribunal log ID --right")
    if verdict is None:
        summary = await client.tribunal_log(length.to_fetch, only_wrong=wrong)
        summary = summary.model_copy(update={"entries": list(length.cut(summary.entries))})
        print_json(summary) if json else _print_log(summary)
        return
    if wrong or right:
        await client.mark_verdict(verdict, wrong=wrong, note=note)
    entry = await client.tribunal_entry(verdict)
    print_json(entry) if json else _print_entry(entry)


def _print_log(log: TribunalLog) -> None:
    if not log.questions:
        say("The tribunal has been asked nothing yet.")
        return
    say(f"Questions: {log.questions:,}")
    say(f"Settled: {log.yes + log.no:,} ({log.yes:,} yes, {log.no:,} no; {log.binding:,} binding)")
    say(f"Marked wrong: {log.wrong:,} ({log.wrong_and_binding:,} binding)")
    say(f"Deferred: {sum(log.deferred.values()):,} ({log.answered:,} answered at a gate since)")
    for cause, count in log.deferred.items():
        say(f"  {count:,} {cause}")
    if log.entries:
        say()
        rows = (
            [each.id, day(each.asked), each.mode, _standing(each), one_line(each.question, 60)]
            for each in log.entries
        )
        print_table(["Id", "Asked", "Mode", "Verdict", "Question"], rows)
        tell("\nTo mark one: autodecision tribunal log ID --wrong --note TEXT")


def _print_entry(entry: TribunalLogEntry) -> None:
    say(f"{entry.question}\n\nVerdict: {_standing(entry)}. {entry.reasoning}")
    for each in entry.seats:
        vote = f"{each.vote or 'silent'} ({each.confidence:.2f})"
        say(f"{SEAT_NAMES[each.seat]}: {vote}. {each.reason}")
    if entry.rule_files:
        say(f"Standing rules: {', '.join(entry.rule_files)}")
    if entry.context:
        say(f"Context: {entry.context}")
    if mark := entry.wrong:
        say(f"Marked wrong by {mark.by} on {day(mark.at)}. {mark.note}".strip())


def _standing(entry: TribunalLogEntry) -> str:
    if entry.wrong:
        return f"{entry.verdict} (wrong)"
    return entry.verdict if entry.decider == "tribunal" else f"{entry.verdict} ({entry.decider})"


async def hook(*, mode: str | None = None, json: Json = True) -> None:
    """Answer Claude Code's two-way questions on a binding verdict, as a PreToolUse hook.

    Otherwise the person is asked, and is shown the tribunal's advice if it has any.

    Example: autodecision hook --mode binding < event.json

    Args:
        mode: off, advisory or binding. By default, the tribunal setting.
    """
    try:
        output = await Client().answer_hook(loads(read_stdin()), mode=mode)
    except Exception as error:
        tell(f"The question goes to the person: {type(error).__name__}: {error}")
        return
    if output:
        print_json(output)
