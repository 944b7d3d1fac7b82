"""The tools that compute: arithmetic on keyed figures, and SQL on the attached tables."""

from collections.abc import Sequence

from autodecision.activities.look_ups.tool import Found, Refused, Tool
from autodecision.activities.runtime import StepContext
from autodecision.activities.tables import describe_tables, query_tables
from autodecision.analysis.computed_facts import (
    calculate,
    check_units,
    computed_fact,
    query_with_values,
)
from autodecision.analysis.keyed_figures import figures_of
from autodecision.documents.sql import QueryRefused
from autodecision.errors import BadInput
from autodecision.schemas.evidence import Computation, Fact, KeyedFigure
from autodecision.schemas.look_ups import LookUp


def calculate_with(more: Sequence[KeyedFigure]) -> Tool:
    """Returns the tool for sums over the facts' figures and these."""

    async def run(step: StepContext, asked: LookUp, known: Sequence[Fact]) -> Found:
        figures = figures_of(known) | {each.key: each for each in more}
        try:
            computation = calculate(asked.text, figures, next(iter(asked.units), ""))
        except BadInput as error:
            raise Refused(str(error)) from None
        return as_fact(step, asked, computation)

    return Tool("calculate", run)


async def _query(step: StepContext, asked: LookUp, known: Sequence[Fact]) -> Found:
    try:
        check_units(asked.units)
        sql, inputs = query_with_values(asked.text, figures_of(known))
        rows = await query_tables(step.folder, step.config, sql)
    except (BadInput, QueryRefused) as refusal:
        raise Refused(str(refusal)) from None
    if rows.truncated:
        raise Refused("The result is too long to show whole. Aggregate it, or add a LIMIT.")
    # With one missing, the others would fall on the wrong columns.
    if asked.units and len(asked.units) != len(rows.columns):
        raise Refused(f"Give one unit for each column, in order: {', '.join(rows.columns)}.")
    computation = Computation(
        kind="query",
        text=asked.text,
        inputs=inputs,
        tables=rows.tables,
        columns=rows.columns,
        units=asked.units,
        rows=rows.rows,
    )
    if not rows.tables:
        raise Refused("A query must read a table. For arithmetic on keyed figures, use calculate.")
    return as_fact(step, asked, computation, "\n".join(rows.notes))


async def _tables(step: StepContext) -> str | None:
    return await describe_tables(step.folder, step.config) or None


def as_fact(step: StepContext, asked: LookUp, computation: Computation, notes: str = "") -> Found:
    fact, source = computed_fact(asked.about or "Result", computation, step.config.created)
    return Found([fact], [source], notes)


CALCULATE = calculate_with(())
SQL = Tool("sql", _query, _tables)
