"""A gate, asked on the terminal."""

from autodecision.client.api import Client
from autodecision.client.cli.forms import fill_in
from autodecision.client.cli.output import drop_typed_ahead, prompt, tell
from autodecision.errors import AlreadyAnswered, BadInput
from autodecision.schemas.gates import Decision, Gate, Option
from autodecision.schemas.runs import Run


def describe_gate(gate: Gate) -> str:
    options = (f"  {n}. {each.id}: {each.label}" for n, each in enumerate(gate.options, start=1))
    advice = [f"The tribunal advises: {gate.advice}"] if gate.advice else []
    return "\n".join([gate.question, *advice, *options])


def describe_offer(similar: dict[str, str]) -> str:
    lead = "Similar earlier decisions. One that you take goes to the models and into the brief:"
    return "\n".join([lead, *(f"  {label}: {text}" for label, text in similar.items())])


def find_option(gate: Gate, choice: str) -> Option | None:
    """The option with this id or number."""
    numbered = {str(n): option for n, option in enumerate(gate.options, start=1)}
    return ({option.id.casefold(): option for option in gate.options} | numbered).get(
        choice.casefold()
    )


async def ask_in_place(client: Client, run: Run, *, by: str | None = None) -> Decision | None:
    """Ask until the run takes an answer. None if somebody else's came first."""
    assert run.gate
    if details := await client.gate_details(run.name):
        tell(f"\n{details.strip()}")
    if similar := await client.similar_decisions(run.name):
        tell(f"\n{describe_offer(similar)}")
    drop_typed_ahead()
    while True:
        tell(f"\n{describe_gate(run.gate)}")
        # No default: a gate's first option spends, sends, saves or binds.
        option = find_option(run.gate, prompt("Your choice"))
        if option is None:
            tell("Give one of these numbers or words.")
            continue
        data = fill_in(run.gate, option)
        try:
            return await client.answer(run.name, option.id, data, gate_id=run.gate.id, by=by)
        except BadInput as error:
            tell(error)
            if isinstance(error, AlreadyAnswered) or not (await client.get(run.name)).gate:
                return None
