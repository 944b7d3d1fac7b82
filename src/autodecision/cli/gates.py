"""The commands by which a person directs runs: inbox, answer, steer and autonomy."""

import json as json_format
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from autodecision.cli.flags import Json, RunName, Yes, command_app
from autodecision.cli.output import (
    confirm,
    contract_fields,
    interactive,
    print_json,
    say,
    show_change,
    tell,
)
from autodecision.client.api import Client
from autodecision.client.results import deliver_and_notify
from autodecision.decoding import read_text
from autodecision.errors import BadInput
from autodecision.schemas.autonomy import ContractChange
from autodecision.schemas.contract import ContractLayer
from autodecision.schemas.gates import Gate

User = Annotated[
    bool,
    Parameter(name="--user", negative=(), help="Change your own defaults, and not the project's."),
]
autonomy = command_app("autonomy")


async def inbox(*, alerts: bool = False, dismiss: str | None = None, json: Json = False) -> None:
    """List the questions at which runs wait, and the decisions that actual values overturned.

    Example: `autodecision inbox`

    Parameters
    ----------
    alerts
        Only the overturned decisions. Without it, --json gives only the gates.
    dismiss
        Take this run's alert out of the inbox.
    """
    from autodecision.cli.gate_prompts import describe_gate, describe_offer
    from autodecision.cli.journal import describe_alert

    client = Client(notify=tell)
    if dismiss:
        await client.dismiss_alert(dismiss)
    runs, overturned = [] if alerts else await client.inbox(), await client.alerts()
    if json:
        print_json(overturned if alerts else runs)
        return
    for alert in overturned:
        say(f"{alert.run} (alert, since {alert.since.astimezone():%Y-%m-%d %H:%M})")
        say(f"{describe_alert(alert)}\nTo let it stand: autodecision inbox --dismiss {alert.run}\n")
    if alerts:
        tell(f"Alerts: {len(overturned)}.")
        return
    for run in runs:
        assert run.gate
        say(f"{run.name} ({run.gate.kind}, since {run.updated.astimezone():%Y-%m-%d %H:%M})")
        say(f"{describe_gate(run.gate)}\n")
        if similar := await client.similar_decisions(run.name):
            say(describe_offer(similar))
            say(f"To take one: autodecision answer {run.name} correct --recall LABEL\n")
    tell("To answer: autodecision answer RUN OPTION" if runs else "No run is waiting.")


async def answer(
    run: RunName,
    option: str | None = None,
    /,
    *,
    text: str | None = None,
    value: list[str] | None = None,
    query: list[str] | None = None,
    max_cost: float | None = None,
    fact: list[str] | None = None,
    constraint: list[str] | None = None,
    assume: list[str] | None = None,
    remove: list[str] | None = None,
    pin: list[str] | None = None,
    add_persona: list[str] | None = None,
    remove_persona: list[str] | None = None,
    recall: list[str] | None = None,
    file: Path | None = None,
    gate_id: Annotated[str | None, Parameter(name="--gate")] = None,
    by: str | None = None,
    json: Json = False,
) -> int:
    """Answer the question at which a run waits. With no option, it asks you on the terminal.

    Before its council starts, a run shows the facts that it found. The flags that correct them go
    with the option `correct`.

    Example: `autodecision answer cut-prices raise --max-cost 10`

    Parameters
    ----------
    option
        The option's id or number, as `inbox` shows them.
    text
        Your words, for an option that takes some.
    value
        An answer to one of the run's questions, as ID=VALUE or NUMBER=VALUE: 1=27%.
    query
        A web search to send in place of those that wait for approval, with the option `send`.
    max_cost
        The new limit in dollars, with the option `raise`.
    fact
        A fact to add. Repeatable.
    constraint
        A hard constraint to add.
    assume
        An assumption to add.
    remove
        The tag of a fact (D3) or the label of a statement (conflict-1) to remove.
    pin
        A course of action that must be examined.
    add_persona
        The id of a suggested persona to add.
    remove_persona
        The id of a persona to remove.
    recall
        The label of a similar decision to take in. `inbox` shows them.
    file
        The answer as JSON: {"option": …, "data": {…}}.
    gate_id
        Answer only if the open gate has this id.
    by
        Who answers. By default, your user name.
    """
    from autodecision.cli.gate_prompts import ask_in_place, describe_gate, find_option

    client, saved = Client(notify=tell), _read_answer(file) if file else {}
    flags: dict[str, Any] = {"text": text, "max_cost": max_cost, "facts": fact, "options": pin}
    flags |= {"constraints": constraint, "assumptions": assume, "removed_personas": remove_persona}
    flags["removed_facts"] = [each.upper() for each in remove or [] if "-" not in each] or None
    flags["removed_statements"] = [each.lower() for each in remove or [] if "-" in each] or None
    flags["recall"] = recall and [label.upper() for label in recall]
    flags |= {"answers": _by_question(value) if value else None, "queries": query}
    data = (saved.get("data") or {}) | {key: v for key, v in flags.items() if v is not None}
    state, option = await client.get(run), option or saved.get("option")
    if add_persona:
        data["personas"] = [*data.get("personas", []), *_suggested(state.gate, add_persona)]
    gate_id, by = gate_id or saved.get("gate_id"), by or saved.get("by")
    if option is None and state.gate and gate_id in (None, state.gate.id):
        if data or not interactive():
            raise BadInput(f"Name an option. {describe_gate(state.gate)}")
        decision = await ask_in_place(client, state, by=by)
        if decision is None:
            return BadInput.exit_code
    else:
        chosen = find_option(state.gate, option) if state.gate and option else None
        # The gate that was looked at, so that a number cannot land on the next one.
        gate_id = gate_id or (state.gate.id if state.gate else None)
        decision = await client.answer(
            state.name,
            chosen.id if chosen else option or "",
            data or None,
            gate_id=gate_id,
            by=by,
        )
        await deliver_and_notify(client, state)
    print_json(decision) if json else say(f"{state.name} took the answer: {decision.label}")
    return 0


def _by_question(values: list[str]) -> dict[str, str]:
    if bare := [each for each in values if "=" not in each]:
        raise BadInput(f"Name the question that is answered, as in --value '1={bare[0]}'.")
    return {key.strip(): said for key, _, said in (each.partition("=") for each in values)}


def _suggested(gate: Gate | None, ids: list[str]) -> list[dict[str, Any]]:
    offered = {each.id: each.model_dump() for each in gate.suggested_personas} if gate else {}
    if unknown := [each for each in ids if each.lower() not in offered]:
        raise BadInput(
            f"{unknown[0]!r} is not suggested. These are: {', '.join(offered) or 'none'}."
        )
    return [offered[each.lower()] for each in ids]


def _read_answer(file: Path) -> dict[str, Any]:
    try:
        saved = json_format.loads(read_text(file))
    except ValueError as error:
        raise BadInput(f"{file} is not valid JSON: {error}.") from None
    kinds = {"option": str, "data": dict, "gate_id": str, "answer_id": str, "by": str}
    if not isinstance(saved, dict) or not all(
        key in kinds and isinstance(value, kinds[key] | None) for key, value in saved.items()
    ):
        raise BadInput(f'{file} must hold {{"option": "…", "data": {{…}}}}, and may add "by".')
    return saved


async def steer(
    run: RunName,
    /,
    *phrase: str,
    fact: str = "",
    direction: str = "",
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Change how a live run goes on, or tell it something. The change ends with that run.

    Example: autodecision steer pricing "wrap up"

    Args:
        phrase: One of "wrap up", "go deeper", "keep going", "go light", "check with me more" and
            "don't ask".
        fact: Something that you know. The run cites it as a fact of yours.
        direction: What the council should look into from now on.
    """
    client, words, write = Client(notify=tell), " ".join(phrase), tell if json else say
    shown = await client.steer(run, words, fact=fact, direction=direction, dry_run=True)
    if words:
        show_change(shown, write)
    # A fact or a direction alone is just what was typed, so there is nothing to confirm.
    if not words or confirm("Make this change?", yes=yes):
        taken = await client.steer(run, words, fact=fact, direction=direction)
        if words and taken.after != shown.after:
            tell("Another steer came first. The contract is now:")
            show_change(taken, write)
        tell(" ".join(["The run took the steer.", *taken.told]))
        contract = taken.after
    else:
        tell("Nothing was changed.")
        contract = shown.before
    if json:
        print_json(contract_fields(contract))


@autonomy.default
def show(*, json: Json = False) -> None:
    """Show how hard runs work, when they stop and when they ask, and where each was set.

    Example: autodecision autonomy --json
    """
    contract = Client().autonomy()
    if json:
        print_json(contract_fields(contract))
    else:
        show_change(ContractChange(before=contract, after=contract), say)


@autonomy.command(name="set")
def set_fields(*pairs: str, user: User = False, yes: Yes = False, json: Json = False) -> None:
    """Save defaults for this project, or with --user for all your runs.

    Example: autodecision autonomy set effort=thorough ask=until-blocked --user

    Args:
        pairs: FIELD=VALUE, where FIELD is effort, stopping or ask.
    """
    if not pairs or not all("=" in pair for pair in pairs):
        raise BadInput("Give FIELD=VALUE, where FIELD is effort, stopping or ask.")
    _change(dict(pair.split("=", 1) for pair in pairs), user=user, yes=yes, as_json=json)


@autonomy.command
def clear(*fields: str, user: User = False, yes: Yes = False, json: Json = False) -> None:
    """Remove saved defaults.

    Example: autodecision autonomy clear effort

    Args:
        fields: effort, stopping or ask. By default, all three.
    """
    _change(dict.fromkeys(fields or ContractLayer.model_fields), user=user, yes=yes, as_json=json)


def _change(values: Mapping[str, str | None], *, user: bool, yes: bool, as_json: bool) -> None:
    client = Client()
    change = client.set_autonomy(values, user=user, dry_run=True)
    show_change(change, tell if as_json else say)
    for name, value in values.items():
        if value not in (None, getattr(change.after, name)):
            tell(f"Here, the {change.after.sources[name]} setting of {name} wins over this one.")
    if not change.changes_file:
        tell(f"Nothing to change in {change.file}.")
    elif confirm(f"Write this to {change.file}?", yes=yes):
        client.set_autonomy(values, user=user)
        tell(f"Saved in {change.file}.")
    else:
        tell("Nothing was written.")
    if as_json:
        print_json(contract_fields(client.autonomy()))
