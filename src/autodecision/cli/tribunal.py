"""The tribunal's commands: tribunal and hook."""

from json import loads
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from autodecision.cli.flags import Json
from autodecision.cli.output import print_json, print_table, say, tell
from autodecision.cli.piped import ask_piped, read_stdin
from autodecision.client.api import Client

Mode = Annotated[
    str | None, Parameter(help="off, advisory or binding. By default, the tribunal setting.")
]
Models = Annotated[list[str] | None, Parameter(help="PROVIDER:NAME, for the seats.")]
tribunal = App(
    name="autodecision tribunal", version_flags=[], default_parameter=Parameter(negative=())
)


@tribunal.default
async def ask(
    *,
    mode: Mode = None,
    wait: bool = False,
    model: Models = None,
    local: bool = False,
    confidential: bool = False,
    json: Json = True,
) -> None:
    """Settle a yes/no question that follows from rules or facts. Prints one JSON verdict.

    Example: echo '{"question": "Use tabs?", "context": "The style guide says spaces."}' |
    autodecision tribunal --mode binding

    Args:
        wait: Put a defer in the inbox, and print the person's answer.
        local: Use a model on this machine, installing one if need be.
        confidential: Keep the question out of the webhook's text.
    """
    await ask_piped(mode, wait=wait, model=model or (), local=local, confidential=confidential)


@tribunal.command
async def review(
    revisions: Annotated[str, Parameter(name="RANGE")],
    /,
    *,
    rules: Annotated[list[Path] | None, Parameter(consume_multiple=True)] = None,
    mode: Mode = None,
    model: Models = None,
    json: Json = False,
) -> None:
    """List the decisions made in a git range, and put the eligible ones to the tribunal.

    Example: autodecision tribunal review main..HEAD --rules CONTRIBUTING.md --mode advisory

    Args:
        revisions: A range as git reads it.
        rules: Text files with the project's rules.
    """
    rows = await Client(notify=tell).tribunal_review(
        revisions, rules=rules or (), mode=mode, model=model or ()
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


async def hook(*, mode: str | None = None, json: Json = True) -> None:
    """Answer Claude Code's yes/no questions on a binding verdict, as a PreToolUse hook.

    It prints nothing for any other question, or when it fails, so that the person is asked.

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
