"""What every command that starts a run does with its request."""

from dataclasses import replace
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from autodecision.cli.flags import RunFlags
from autodecision.cli.follow import attach
from autodecision.cli.output import (
    MEANINGS,
    interactive,
    print_json,
    print_table,
    prompt,
    say,
    tell,
)
from autodecision.cli.people import describe_links
from autodecision.client.api import Client
from autodecision.errors import BadInput
from autodecision.schemas.base import describe
from autodecision.schemas.people import Invite
from autodecision.schemas.requests import Preview, Request

_ModelT = TypeVar("_ModelT", bound=BaseModel)
_QUESTIONS = {
    "effort": "How hard should a run push?",
    "stopping": "When should it stop?",
    "ask": "When should it ask you?",
}


def checked(kind: type[_ModelT], **fields: Any) -> _ModelT:
    """Validates a command's arguments as a record. None means "not given"."""
    try:
        return kind(**{key: value for key, value in fields.items() if value is not None})
    except ValidationError as error:
        raise BadInput(f"{describe(error)}.") from None


async def launch(
    kind: type[Request], flags: RunFlags, invite: Invite | None = None, /, **fields: Any
) -> int:
    """Previews the run, or starts it and follows it. Returns the exit code."""
    flags = offer_interview(flags)
    # It is a setting and no field of the request, which a plan's file or an agent could fill in.
    client = Client(notify=tell, approve_queries=flags.approve_queries or None)
    request = checked(kind, **flags.request_fields() | fields)
    if flags.dry_run:
        (print_json if flags.json else _print_preview)(await client.preview(request))
        return 0
    run = await client.start(request, invite=invite)
    if run.invited:
        tell(describe_links(run.invited))
    elif invite:
        tell(f"{run.name} had begun already. See who is invited: autodecision invite {run.name}")
    if run.finished or not flags.detach:
        return await attach(client, run, as_json=flags.json)
    print_json(run) if flags.json else say(run.name)
    return 0


def _print_preview(preview: Preview) -> None:
    rows = [(each.phase, each.calls, ", ".join(each.models)) for each in preview.phases]
    print_table(["Phase", "Calls", "Models"], rows)
    cost = "at an unknown price"
    if preview.cost_high_usd is not None:
        cost = f"for about ${preview.cost_low_usd:.2f} to ${preview.cost_high_usd:.2f}"
    say(f"\n{preview.calls} calls, {cost}, within a limit of ${preview.max_cost_usd:.2f}.")
    if preview.look_up_turns:
        turns = f"{preview.look_up_turns} turn{'s' * (preview.look_up_turns > 1)}"
        say(f"The range allows for up to {turns} of look-ups besides.")
    say(f"Search: {preview.search}. Nothing was called.")


def offer_interview(flags: RunFlags) -> RunFlags:
    """Asks for the contract on a terminal if nothing sets it, and returns the flags to use."""
    scripted = flags.json or flags.dry_run or flags.detach
    if scripted or not interactive() or flags.request_fields().keys() & _QUESTIONS.keys():
        return flags
    client = Client()
    fallback = client.autonomy()
    if set(fallback.sources.values()) != {"default"}:
        return flags
    tell("Three questions before the first run. Enter takes the answer in brackets.")
    answers = {name: _choose(name, getattr(fallback, name)) for name in _QUESTIONS}
    if prompt("\nSave these for all your runs, so as not to be asked again? (y/n)", "y")[0] in "yY":
        saved = client.set_autonomy(answers, user=True)
        tell(f"Saved in {saved.file}. To change them: autodecision autonomy set --user FIELD=VALUE")
        return flags
    return replace(
        flags, effort=answers["effort"], stopping=answers["stopping"], ask=answers["ask"]
    )


def _choose(field: str, default: str) -> str:
    numbered = {str(number): value for number, value in enumerate(MEANINGS[field], start=1)}
    tell(f"\n{_QUESTIONS[field]}")
    for number, value in numbered.items():
        tell(f"  {number}  {value:<21}{MEANINGS[field][value]}")
    while True:
        answer = prompt("Choice", default).lower()
        if (value := numbered.get(answer, answer)) in MEANINGS[field]:
            return value
        tell(f"Give a number from 1 to {len(numbered)}, or one of the names.")
