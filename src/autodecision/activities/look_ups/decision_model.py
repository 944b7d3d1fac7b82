"""The tools that question a run's decision model."""

import asyncio
from collections.abc import Callable, Sequence

from autodecision.activities.look_ups.session import LOCAL_TOOLS
from autodecision.activities.look_ups.sums import CALCULATE, as_fact, calculate_with
from autodecision.activities.look_ups.tool import Found, Refused, Tool
from autodecision.activities.runtime import StepContext
from autodecision.analysis.brief.figures import figures_in, model_figures
from autodecision.analysis.model_facts import formula_computation, what_if_computation
from autodecision.errors import BadInput
from autodecision.schemas.evidence import Computation, Fact
from autodecision.schemas.look_ups import LookUp
from autodecision.schemas.model_results import ModelResult


def tools_with_model(result: ModelResult | None) -> list[Tool]:
    """Returns the local tools, with those for this model. Sums then take its keys too.

    What they find holds for this model alone, so it must not join the case.
    """
    if not (result and (model := result.model) and result.evaluation):
        return list(LOCAL_TOOLS)
    return [
        calculate_with(figures_in(model_figures(result))),
        _tool("what_if", lambda asked: what_if_computation(model, asked.text)),
        _tool("model_formula", lambda asked: formula_computation(model, asked.text, asked.units)),
        *(each for each in LOCAL_TOOLS if each is not CALCULATE),
    ]


def _tool(name: str, compute: Callable[[LookUp], Computation]) -> Tool:
    async def run(step: StepContext, asked: LookUp, _: Sequence[Fact]) -> Found:
        try:
            return as_fact(step, asked, await asyncio.to_thread(compute, asked))
        except BadInput as error:
            raise Refused(str(error)) from None

    return Tool(name, run)
