"""Asks a gate on the terminal, and the data of its option one field at a time."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from autodecision.analysis.answers import objection_to
from autodecision.cli.output import Withdrawn, drop_typed_ahead, prompt, prompt_until, tell
from autodecision.client.api import Client
from autodecision.client.results import deliver_and_notify
from autodecision.errors import AlreadyAnswered, BadInput
from autodecision.schemas.gates import Answer, Decision, Gate, Option
from autodecision.schemas.runs import Run

Prompt = Callable[[str, str], str]
"""Takes a question and its default."""
_WATCH_SECONDS = 1
_PERSONA_FIELDS = {
    "pursues": "  What it pursues",
    "misses": "  What it tends to miss",
    "must_answer": "  What it must answer",
}
_STAND_IN = "?"
"""For a required field that is still to be asked, so that the fields before it can be checked."""


def describe_gate(gate: Gate) -> str:
    options = (f"  {n}. {each.id}: {each.label}" for n, each in enumerate(gate.options, start=1))
    advice = [f"The tribunal advises: {gate.advice}"] if gate.advice else []
    asked = (
        f"  Question {n} ({each.id}): {each.text} {each.hangs_on}"
        for n, each in enumerate(gate.questions, start=1)
    )
    return "\n".join([gate.question, *asked, *advice, *options])


def describe_offer(similar: dict[str, str]) -> str:
    lead = "Similar earlier decisions. One that you take goes to the models and into the brief:"
    return "\n".join([lead, *(f"  {label}: {text}" for label, text in similar.items())])


def find_option(gate: Gate, choice: str) -> Option | None:
    """Returns the option with this id or number."""
    numbered = {str(n): option for n, option in enumerate(gate.options, start=1)}
    return ({option.id.casefold(): option for option in gate.options} | numbered).get(
        choice.casefold()
    )


async def ask_in_place(client: Client, run: Run, *, by: str | None = None) -> Decision | None:
    """Asks until the run takes an answer. Returns None if somebody else's came first."""
    from autodecision.reports.markdown_reader import parse_blocks, plain_text

    assert run.gate
    if details := await client.gate_details(run.name):
        tell(f"\n{plain_text(parse_blocks(details)).strip()}")
    if similar := await client.similar_decisions(run.name):
        tell(f"\n{describe_offer(similar)}")
    drop_typed_ahead()
    while True:
        if (typed := await _while_open(client, run.name, run.gate)) is None:
            return None
        option, data = typed
        try:
            decision = await client.answer(run.name, option.id, data, gate_id=run.gate.id, by=by)
        except BadInput as error:
            tell(error)
            if isinstance(error, AlreadyAnswered) or not (await client.get(run.name)).gate:
                return None
        else:
            await deliver_and_notify(client, run)
            return decision


async def _while_open(
    client: Client, name: str, gate: Gate
) -> tuple[Option, dict[str, Any] | None] | None:
    """Returns the answer as it is typed, or None once the gate has closed without it."""
    closed = threading.Event()
    typing = asyncio.get_running_loop().run_in_executor(
        None, _typed_answer, gate, partial(prompt_until, closed)
    )
    try:
        while not (await asyncio.wait([typing], timeout=_WATCH_SECONDS))[0]:
            run = await client.get(name)
            if not (run.gate and run.gate.id == gate.id):
                closed.set()
                await asyncio.wait([typing])
                drop_typed_ahead()
                tell(f"\n{_how_it_closed(run, gate)}")
                return None
        return typing.result()
    finally:
        closed.set()


def _how_it_closed(run: Run, gate: Gate) -> str:
    taken = (each for each in reversed(run.course.decisions) if each.gate_id == gate.id)
    if decision := next(taken, None):
        return f"Meanwhile {decision.by} answered: {decision.label}"
    return f"The question is no longer open: the run is {run.status}."


def _typed_answer(gate: Gate, read: Prompt) -> tuple[Option, dict[str, Any] | None] | None:
    with suppress(Withdrawn):
        while True:
            tell(f"\n{describe_gate(gate)}")
            # No default: a gate's first option may spend, send, save or bind.
            if option := find_option(gate, read("Your choice", "")):
                return option, fill_in(gate, option, read)
            tell("Give one of these numbers or words.")
    return None


def fill_in(gate: Gate, option: Option, read: Prompt = prompt) -> dict[str, Any] | None:
    """Asks for an option's data, and again for each entry that the gate would refuse."""
    form = _Form(gate, option, read)
    match option.takes:
        case None:
            return None
        case "text":
            form.ask("Your words", "text", lambda text: text)
        case "limit":
            question = "New limit in dollars (Enter takes the one above)"
            form.ask(question, "max_cost", lambda limit: limit.removeprefix("$") or None)
        case "corrections":
            _corrections(form)
        case "answers":
            _answers(form)
    return {field: value for field, value in form.data.items() if value}


class _Form:
    def __init__(self, gate: Gate, option: Option, read: Prompt) -> None:
        self.gate, self.option, self._read = gate, option, read
        self.data: dict[str, Any] = {}

    def objection(self, data: dict[str, Any], *, whole: bool) -> str | None:
        answer = Answer(gate_id=self.gate.id, option=self.option.id, data=data)
        return objection_to(answer, self.gate, whole=whole)

    def take(self, field: str, value: object) -> bool:
        if objection := self.objection(self.data | {field: value}, whole=False):
            tell(objection)
            return False
        self.data[field] = value
        return True

    def ask(
        self, question: str, field: str, value_of: Callable[[str], object], default: str = ""
    ) -> None:
        while not self.take(field, value_of(self._read(question, default))):
            continue

    def entries(self, question: str) -> Iterator[str]:
        return iter(lambda: self._read(question, ""), "")

    def ask_list(self, question: str, field: str, read: Callable[[str], str] = str) -> None:
        for entry in self.entries(question):
            self.take(field, [*self.data.get(field, []), read(entry)])

    def ask_pairs(
        self, question: str, follow_up: str, field: str, read: Callable[[str], str] = str
    ) -> None:
        for key in map(read, self.entries(question)):
            with_value = partial(_with_item, self.data.get(field, {}), key)
            if self.take(field, with_value(_STAND_IN)):
                self.ask(follow_up.format(key), field, with_value)


def _answers(form: _Form) -> None:
    if form.gate.questions:
        tell("Give a value, a range such as 10%..20%, or words. Enter alone is “I don't know”.")
    for each in form.gate.questions:
        form.ask(each.text, "answers", partial(_with_item, form.data.get("answers", {}), each.id))
    if form.option.sends:
        form.ask_list("A query to send instead of those shown (Enter alone goes on)", "queries")


def _corrections(form: _Form) -> None:
    tell("Enter alone goes on to the next question.")
    if labels := ", ".join(form.gate.similar):
        form.ask_list(f"A similar decision to take in ({labels})", "recall", _tag)
    form.ask_list("A fact to add", "facts")
    form.ask_pairs(
        "The tag of a fact to correct", "  What is true instead", "corrected_facts", _tag
    )
    form.ask_list("The tag of a fact to remove", "removed_facts", _tag)
    if form.gate.statements:
        question = f"The label of a statement to remove, such as {form.gate.statements[0]}"
        form.ask_list(question, "removed_statements", str.lower)
    form.ask_list("A hard constraint to add", "constraints")
    form.ask_list("An assumption to add", "assumptions")
    form.ask_pairs("A misread name", "  {} means", "meanings")
    form.ask_list("An option that must be examined", "options")
    _council(form)


def _council(form: _Form) -> None:
    """Asks which personas to remove and add, and only then checks the council's size."""
    while True:
        form.ask_list("The id of a persona to remove", "removed_personas", str.lower)
        for persona_id in form.entries("The id of a persona to add or edit"):
            _persona(form, persona_id)
        if not (objection := form.objection(form.data, whole=True)):
            return
        kept_again = form.data.pop("removed_personas", [])
        tell(f"{objection} Name the personas to remove again." if kept_again else objection)


def _persona(form: _Form, persona_id: str) -> None:
    others = form.data.get("personas", [])

    for suggested in form.gate.suggested_personas:
        if suggested.id == persona_id.lower():
            form.take("personas", [*others, suggested.model_dump()])
            return

    def with_field(field: str, value: str) -> list[dict[str, str]]:
        return [*others, form.data["personas"][-1] | {field: value}]

    bare = {"id": persona_id, "name": _STAND_IN, "pursues": _STAND_IN}
    if form.take("personas", [*others, bare]):
        name = f"  The name of {persona_id}"
        form.ask(name, "personas", partial(with_field, "name"), persona_id.capitalize())
        for field, question in _PERSONA_FIELDS.items():
            form.ask(question, "personas", partial(with_field, field))


def _tag(typed: str) -> str:
    return typed.strip("[]").upper()


def _with_item(pairs: dict[str, str], key: str, value: str) -> dict[str, str]:
    return pairs | {key: value}
