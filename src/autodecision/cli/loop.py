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
    str | None, Parameter(help="pricing, expansion, build-vs-buy, hiring, your own, or a file.")
]
Tilt = Annotated[
    str | None,
    Parameter(
        help="What rankings favour: balanced, enterprise-value, moat, capital-efficiency,"
        " time-to-market or risk."
    ),
]
Options = Annotated[
    list[str] | None, Parameter(help="A course of action that must be examined. Up to four times.")
]
Constraints = Annotated[
    list[str] | None, Parameter(help="What must hold, whatever is chosen. Repeatable.")
]
Personas = Annotated[
    list[str] | None,
    Parameter(
        help='An id, to seat only those named, or "NAME: what they pursue" to add one. Repeatable.'
    ),
]
OwnModel = Annotated[
    Path | None,
    Parameter(help="Your own decision model, as a file. It is reviewed, and used as it is."),
]
Private = Annotated[bool, Parameter(help="Show the search queries for approval before sending.")]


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
    """Take a question through the council to a brief.

    Example: autodecision run "Should we cut prices by 20%?" --template pricing --context plan.pdf

    Parameters
    ----------
    question
        The decision that you face.
    plan
        A file that `plan` saved. Other flags win over it, and documents are added to its own.
    iterations
        How many to plan, from 1 to 5. 1 is medium mode: one pass and no check.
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
        raise BadInput("Give a question in quotes, or --plan FILE. See: autodecision run --help")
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
    """One grounded analyst and a decision model, with no council and no iteration.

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
