"""Runs each sum and query again, and checks that a sum's inputs are still what their facts say."""

import asyncio
from collections.abc import Mapping

from autodecision.activities.tables import query_tables
from autodecision.analysis.brief.figures import figures_in, model_figures
from autodecision.analysis.computed_facts import calculate, computed_fact, query_with_values
from autodecision.analysis.keyed_figures import figures_of, question_figures
from autodecision.analysis.model_facts import formula_computation, what_if_computation
from autodecision.documents.sql import QueryRefused
from autodecision.errors import BadInput
from autodecision.schemas.evidence import SOURCE, Computation, KeyedFigure
from autodecision.schemas.model_results import MODEL_RESULT, ModelResult
from autodecision.store.case import find_case_with_paper
from autodecision.verification.audit import Audit


async def check_computed_facts(audit: Audit) -> None:
    if (case := await find_case_with_paper(audit.folder)) is None:
        return
    figures = figures_of([*case.withdrawn, *case.facts])
    result = await audit.folder.find(MODEL_RESULT)
    figures |= {each.key: each for each in figures_in(model_figures(result))}
    asked = question_figures(case.question)

    async def attempt(stored: Computation) -> Computation | BadInput | QueryRefused:
        # A revision may have reworded the question whose figures an inherited sum used.
        own = {each.key: each for each in stored.inputs if each.key.startswith("U0.")}
        known = figures | (own if audit.config.parent else asked)
        try:
            return await _run_again(audit, stored, known, result)
        except (BadInput, QueryRefused) as error:
            return error

    computed = [(fact, fact.computation) for fact in case.facts if fact.computation]
    # Together, since each query waits for a process of its own.
    attempts = await asyncio.gather(*(attempt(stored) for _, stored in computed))
    for (fact, stored), again in zip(computed, attempts, strict=True):
        file, place = SOURCE.at(id=fact.origin.id).path, f"fact {fact.tag}"
        if isinstance(again, Exception):
            audit.report(file, f"its {stored.kind} no longer runs: {again}", place)
            continue
        printed, _ = computed_fact(fact.origin.title, stored, fact.origin.retrieved)
        audit.compare(
            file,
            {place: [_comparable(stored), fact.quotation, fact.figures]},
            {place: [_comparable(again), printed.quotation, printed.figures]},
            f"running the {stored.kind} again gives",
        )
    if computed:
        audit.checked.append(f"Sums and queries, run again: {len(computed)}")


async def _run_again(
    audit: Audit,
    stored: Computation,
    figures: Mapping[str, KeyedFigure],
    result: ModelResult | None,
) -> Computation:
    if stored.kind == "sum":
        return calculate(stored.text, figures, next(iter(stored.units), ""))
    if stored.kind != "query":
        if not (result and result.model):
            raise BadInput("the run has no decision model")
        if stored.kind == "what-if":
            return what_if_computation(result.model, stored.text)
        return formula_computation(result.model, stored.text, stored.asked_units)
    sql, inputs = query_with_values(stored.text, figures)
    found = await query_tables(audit.folder, audit.config, sql)
    again = {"inputs": inputs, "columns": found.columns, "rows": found.rows}
    return stored.model_copy(update=again)


def _comparable(computation: Computation) -> Computation:
    """A query with no ORDER BY may give its rows in any order."""
    return computation.model_copy(update={"rows": sorted(computation.rows, key=repr)})
