"""The questions that the opening puts to a person."""

from autodecision.activities.signatures.opening import Settled
from autodecision.schemas.case import REVIEW_PAGE
from autodecision.schemas.gates import Gate, Option
from autodecision.workflows.engine.gates import STOP

_STOP = Option(id=STOP, label="Stop here, keeping what was paid for")
_SKIP_SEARCH = Option(id="skip", label="Send nothing, and go on without a search")
_LONGEST_REASON = 200


def reword_gate(suggestion: str) -> Gate:
    suggested = [Option(id="reword", label=f"Decide this instead: {suggestion}")]
    return Gate(
        id="reword",
        kind="reword",
        question="The question does not read as a choice between actions. Reword it before the"
        " council is paid for? That costs one more scoping call, and holds for the whole run.",
        options=[
            *(suggested if suggestion else []),
            Option(id="rewrite", label="Decide a question that you write", takes="text"),
            Option(id="keep", label="Go on with the question as it is"),
            _STOP,
        ],
        cheapest=STOP,
        unattended="keep",
    )


def queries_gate(key: str, queries: list[str], most: int) -> Gate:
    listed = "; ".join(f"“{query}”" for query in queries)
    own = f"Send your own queries instead: up to {most}, parted by semicolons or lines"
    return Gate(
        id=f"queries-{key}",
        kind="queries",
        question=f"Send these queries to the search service, for {len(queries)} searches and the"
        f" calls that read them? Sending cannot be undone. {listed}",
        options=[
            Option(id="send", label="Send them as they are"),
            Option(id="rewrite", label=own, takes="text"),
            _SKIP_SEARCH,
            _STOP,
        ],
        cheapest="skip",
        reversible=False,
    )


def no_queries_gate(key: str, most: int) -> Gate:
    own = f"Send your own queries: up to {most}, parted by semicolons or lines"
    return Gate(
        id=f"queries-{key}",
        kind="queries",
        question="The model wrote no search query that keeps the question and its figures to"
        " itself. Send queries of your own? Sending cannot be undone.",
        options=[Option(id="rewrite", label=own, takes="text"), _SKIP_SEARCH, _STOP],
        cheapest="skip",
        unattended="skip",
        reversible=False,
    )


def no_evidence_gate(key: str, failure: str | None, cost: str) -> Gate:
    reason = " ".join((failure or "The pages found held no fact.").split())[:_LONGEST_REASON]
    return Gate(
        id=f"no-evidence-{key}",
        kind="no-evidence",
        question=f"There is no source, from search or documents. {reason}"
        f" Search again, for {cost}? The run can be stopped afterwards.",
        options=[
            Option(id="retry", label=f"Search again: {cost}"),
            Option(id="go-on", label="Go on without evidence: the brief's confidence will be LOW"),
            _STOP,
        ],
        cheapest=STOP,
        yes_no=("retry", "go-on"),
    )


def elicit_gate(settled: Settled) -> Gate:
    facts = "1 fact" if len(settled.tags) == 1 else f"{len(settled.tags)} facts"
    or_recall = ", or take in the similar decisions that `inbox` shows" if settled.similar else ""
    return Gate(
        id="elicit",
        kind="elicit",
        question=f"Start the council of {len(settled.seats)} on {facts} and the stated meanings and"
        " assumptions? Most of the run's cost follows; after this, a change takes `revise`.",
        options=[
            Option(id="accept", label="Start the council with them as they are"),
            Option(
                id="correct",
                label=f"Change facts, options, meanings or personas{or_recall}, then start"
                " (a changed meaning searches again)",
                takes="corrections",
            ),
            _STOP,
        ],
        cheapest=STOP,
        unattended="accept",
        detail_file=REVIEW_PAGE,
        personas=list(settled.seats),
        facts=settled.tags,
        similar=settled.similar,
    )
