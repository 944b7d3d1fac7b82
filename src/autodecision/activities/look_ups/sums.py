"""The tools that compute: arithmetic on keyed figures, and SQL on the attached tables."""

from collections.abc import Sequence

from autodecision.activities.look_ups.tool import Found, Refused, Tool
from autodecision.activities.runtime import StepContext
from autodecision.analysis.computed_facts import calculate, computed_fact
from autodecision.analysis.keyed_figures import figures_of
from autodecision.errors import BadInput
from autodecision.schemas.evidence import Computation, Fact
from autodecision.schemas.look_ups import LookUp


async def _calculate(step: StepContext, asked: LookUp, known: Sequence[Fact]) -> Found:
    try:
        computation = calculate(asked.text, figures_of(known), next(iter(asked.units), ""))
    except BadInput as error:
        raise Refused(str(error)) from None
    return _as_fact(step, asked, computation)


def _as_fact(step: StepContext, asked: LookUp, computation: Computation) -> Found:
    fact, source = computed_fact(asked.about or "Result", computation, step.config.created)
    return Found([fact], [source])


CALCULATE = Tool("calculate", _calculate)
