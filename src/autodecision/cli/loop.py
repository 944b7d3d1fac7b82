"""`run` and `quick`: from a question to a brief."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from autodecision.cli.flags import RunFlags
from autodecision.cli.launch import launch
from autodecision.cli.people import Deadline, Invitees, invite_for
from autodecision.client.api import Client
from autodecision.errors import BadInput
from autodecision.schemas.loop.requests import Decide, Quick

Template = Annotated[
    str | None,
    Parameter(
        help="The kind of decision: pricing, expansion, build-vs-buy, hiring, or your own"
        " template's name or file."
    ),
]
Tilt = Annotated[
    str | None,
    Parameter(
        help="What to favour in ranking the options: balanced (the default), enterprise-value,"
        " moat, capital-efficiency, time-to-market or risk."
    ),
]
Options = Annotated[
    list[str] | None, Parameter(help="An option that must be examined. Give up to four.")
]
Constraints = Annotated[
    list[str] | None, Parameter(help="A limit that must hold, whatever is chosen. Repeatable.")
]
Personas = Annotated[
    list[str] | None,
    Parameter(
        help="Who sits on the council: optimist, pessimist, competitor, regulator or customer,"
        ' all by default. "NAME: what they pursue" adds your own. Repeatable.'
    ),
]
OwnModel = Annotated[
    Path | None,
    Parameter(help="A file with your own formulas. They are reviewed, and used as they are."),
]
Private = Annotated[bool, Parameter(help="Ask you before any web search is sent.")]


async def run(
    question: str | None = None,
    /,
    *,
    plan: Path | None = None,
    iterations: int | None = None,
    template: Template = None,
    skip_elicit: bool = False,
    tilt: Tilt = None,
    private: Private = False,
    option: Options = None,
    constraint: Constraints = None,
    persona: Personas = None,
    decision_model: OwnModel = None,
    invite: Invitees = None,
    deadline: Deadline = None,
    flags: RunFlags = RunFlags(),
) -> int:
    """Have a council of models weigh a decision, and get a two-page paper and a full brief.

    Example: autodecision run "Should we cut prices by 20%?" --template pricing --context plan.pdf

    Parameters
    ----------
    question
        The decision that you face.
    plan
        A file that `plan` saved. Other flags win over it, and documents are added to its own.
    iterations
        How many passes of the council to plan, from 1 to 5. By default --effort sets it.
    skip_elicit
        Do not stop to show the facts and personas for correction.
    """
    given: dict[str, Any] = {
        "question": question,
        "iterations": iterations,
        "template": template,
        "skip_elicit": skip_elicit or None,
        "tilt": tilt,
        "private": private or None,
        "option": option,
        "constraint": constraint,
        "persona": persona,
        "decision_model": decision_model,
    }
    if plan:
        saved = Client().read_plan(plan)
        flags = replace(flags, context=[*saved.context, *(flags.context or [])])
        flagged = {name for name, value in flags.request_fields().items() if value is not False}
        planned = saved.model_dump(exclude_defaults=True, exclude=flagged)
        given = planned | {name: value for name, value in given.items() if value is not None}
    elif question is None:
        order = " Put it before --context, which takes every word after it." * bool(flags.context)
        raise BadInput(
            f"Give a question in quotes, or --plan FILE.{order} See: autodecision run --help"
        )
    return await launch(Decide, flags, invite_for(invite, deadline), **given)


async def quick(
    question: str,
    /,
    *,
    template: Template = None,
    tilt: Tilt = None,
    private: Private = False,
    option: Options = None,
    constraint: Constraints = None,
    invite: Invitees = None,
    deadline: Deadline = None,
    flags: RunFlags = RunFlags(),
) -> int:
    """Have one analyst weigh a decision on the evidence. It costs far less than `run`.

    Example: autodecision quick "Should we move the launch to March?"

    Parameters
    ----------
    question
        The decision that you face.
    """
    shaping: dict[str, Any] = {
        "template": template,
        "tilt": tilt,
        "private": private,
        "option": option,
        "constraint": constraint,
    }
    return await launch(Quick, flags, invite_for(invite, deadline), question=question, **shaping)
