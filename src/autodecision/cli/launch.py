"""Checks a command's request, and previews its run or starts and follows it."""

from dataclasses import replace
from math import ceil
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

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
from autodecision.schemas.models import Spend
from autodecision.schemas.people import Invite
from autodecision.schemas.requests import Preview, Request
from autodecision.settings import Settings

_ModelT = TypeVar("_ModelT", bound=BaseModel)
_FAULTS_SHOWN = 3
# A request's required fields are arguments, and the others are flags of their name, but for these.
_OTHER_NAMES = {
    "change": "change",
    "change_kind": "--kind",
    "forecasters": "--forecaster",
    "pins": "--set",
}
_QUESTIONS = {
    "effort": "How hard should a run work?",
    "stopping": "When should it stop?",
    "ask": "When should it ask you?",
}


def checked(kind: type[_ModelT], **fields: Any) -> _ModelT:
    """Validates a command's arguments as a record. None means "not given"."""
    try:
        return kind(**{key: value for key, value in fields.items() if value is not None})
    except ValidationError as error:
        faults = (_fault(kind, each) for each in error.errors()[:_FAULTS_SHOWN])
        raise BadInput(f"{'; '.join(faults)}.") from None


def _fault(kind: type[BaseModel], error: ErrorDetails) -> str:
    """Words a validation error with the name that the person typed."""
    problem = error["msg"].removeprefix("Value error, ")
    if error["type"] == "too_long":
        problem = f"it can be given at most {error['ctx']['max_length']} times"
    if not error["loc"]:
        return problem
    field = str(error["loc"][0])
    is_argument = field in kind.model_fields and kind.model_fields[field].is_required()
    name = field if is_argument else f"--{field.replace('_', '-')}"
    return f"{_OTHER_NAMES.get(field, name)}: {problem}"


async def launch(
    kind: type[Request], flags: RunFlags, invite: Invite | None = None, /, **fields: Any
) -> int:
    """Previews the run, or starts it and follows it. Returns the exit code."""
    flags = offer_interview(flags)
    # It is a setting and no field of the request, which a plan's file or an agent could fill in.
    client = Client(notify=tell, approve_queries=flags.approve_queries or None)
    request = checked(kind, **flags.request_fields() | fields)
    if flags.dry_run:
        preview = await client.preview(request)
        print_json(preview) if flags.json else _print_preview(preview, client.settings)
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


def _print_preview(preview: Preview, settings: Settings) -> None:
    rows = [(each.phase, each.calls, ", ".join(each.models)) for each in preview.phases]
    print_table(["Phase", "Calls", "Models"], rows)
    turns = preview.look_up_turns
    say(f"\nCalls:  {preview.calls}" + f", and up to {turns} more for look-ups" * bool(turns))
    say(f"Search: {preview.search}")
    for line in _cost_lines(preview, settings):
        say(line)
    say("\nNothing was called. To start the run, leave out --dry-run.")


def _cost_lines(preview: Preview, settings: Settings) -> list[str]:
    expected, high, limit = preview.cost_expected_usd, preview.cost_high_usd, preview.max_cost_usd
    at_limit = "        Before a call could pass it, the run waits for you to raise it or to stop."
    if expected is None or high is None:
        return [
            "Cost:   unknown, since a model's price is not in the catalog",
            f"Limit:  ${limit:.2f}, and {settings.max_unpriced_tokens:,} tokens of unknown price",
            at_limit,
        ]
    if not high:
        return ["Cost:   nothing"]
    advice = f". The estimate is higher, so consider --max-cost {ceil(2 * expected)}"
    return [
        f"Cost:   about {Spend(usd=expected)}, and more if the models think at length",
        f"        It could reach {Spend(usd=high)} if every call used all its thinking and"
        " look-ups.",
        f"Limit:  ${limit:.2f}" + advice * (expected > limit),
        at_limit,
    ]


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
