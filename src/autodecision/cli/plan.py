"""`plan`: scope a decision and save it, calling no model."""

import shlex
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from autodecision.analysis.text.names import slug
from autodecision.cli.flags import Json, RunFlags
from autodecision.cli.launch import checked, launch
from autodecision.cli.loop import Constraints, Options, Personas, Template, Tilt
from autodecision.cli.output import interactive, print_json, prompt, say, tell
from autodecision.client.api import Client
from autodecision.errors import BadInput
from autodecision.publishing.outputs import check_free
from autodecision.schemas.loop.requests import Plan

Documents = Annotated[
    list[Path] | None,
    Parameter(consume_multiple=True, help="Files or folders to take as evidence."),
]

_ONE_ANSWER = {
    "question": "What do you have to decide?",
    "template": "A template: pricing, expansion, build-vs-buy, hiring, your own, or Enter for none",
}
_MANY_ANSWERS = {
    "constraint": "What must hold, whatever is chosen? A budget, a deadline, a promise.",
    "option": "Which options must be examined? The council adds others, and doing nothing.",
    "persona": "Who sits on the council? By default: optimist, pessimist, competitor, regulator,"
    ' customer. Name those that you want, or add your own as "NAME: what they pursue".',
    "context": "Which documents should it read?",
}


async def plan(
    question: str | None = None,
    /,
    *,
    template: Template = None,
    constraint: Constraints = None,
    option: Options = None,
    persona: Personas = None,
    context: Documents = None,
    tilt: Tilt = None,
    iterations: int | None = None,
    out: Path | None = None,
    force: Annotated[bool, Parameter(alias="--overwrite")] = False,
    dry_run: bool = False,
    json: Json = False,
) -> int:
    """Describe a decision and save it for `run --plan`. On a terminal it asks for what is missing.

    Example: autodecision plan "Open in Spain?" --constraint "No new debt" --out spain.yaml

    Parameters
    ----------
    question
        The decision that you face.
    iterations
        How many passes of the council to plan, from 1 to 5.
    out
        Where to save it. By default a YAML file here, named after the question.
    force
        Replace the file if it exists.
    dry_run
        Print the phases, calls and cost of the planned run, and save nothing.
    """
    client = Client(notify=tell)
    fields: dict[str, Any] = {
        "question": question,
        "template": template,
        "constraint": constraint,
        "option": option,
        "persona": persona,
        "context": context,
        "tilt": tilt,
        "iterations": iterations,
    }
    if interactive() and not json:
        if out and not dry_run:
            check_free(out, force=force)  # Before the person has typed their answers.
        _interview(fields, lambda given: client.check_plan(checked(Plan, **given)))
    elif question is None:
        raise BadInput('There is no terminal to ask on. Give the question: plan "QUESTION".')
    if dry_run:
        return await launch(Plan, RunFlags(dry_run=True, json=json), **fields)
    scoped = checked(Plan, **fields)
    path = out or _free_path(slug(scoped.question))
    client.save_plan(scoped, path, overwrite=force)
    print_json({"file": path, "plan": scoped}) if json else say(path)
    tell(f"To start it: autodecision run --plan {shlex.quote(str(path))}")
    return 0


def _interview(fields: dict[str, Any], check: Callable[[dict[str, Any]], None]) -> None:
    """Fills in what no flag gave. An answer that cannot be used is asked for again."""

    def take(name: str, value: object) -> bool:
        try:
            check(fields | {name: value})
        except BadInput as error:
            tell(error)
            return False
        fields[name] = value
        return True

    check(fields | {"question": fields["question"] or "?"})
    for name, question in _ONE_ANSWER.items():
        while fields[name] is None and not take(name, prompt(question) or None):
            continue
    for name, question in _MANY_ANSWERS.items():
        if fields[name] is None:
            tell(f"\n{question}\nOne on each line; an empty line ends the list.")
            while answer := prompt("-"):
                take(name, [*(fields[name] or []), _path(answer) if name == "context" else answer])


def _path(typed: str) -> Path:
    """Terminals quote a file that is dragged into them."""
    return Path(typed.strip("'\"").replace("\\ ", " ")).expanduser()


def _free_path(stem: str) -> Path:
    paths = (Path(f"{stem}{f'-{n}' if n > 1 else ''}.plan.yaml") for n in count(1))
    return next(path for path in paths if not path.exists())
