"""Plans the opening (scope, search, reading and reconciling) for the protocols that have one."""

from typing import Any

from pydantic import ValidationError

from autodecision.analysis.text.chunks import expected_parts
from autodecision.errors import BadInput
from autodecision.protocols.earlier_runs import Privacy
from autodecision.schemas.base import describe
from autodecision.schemas.look_ups import TURNS_BY_EFFORT
from autodecision.schemas.opening import (
    FURTHER_SEARCHES_BY_EFFORT,
    QUERIES_BY_EFFORT,
    RESEARCH_TURNS_BY_EFFORT,
    OpeningTerms,
)
from autodecision.schemas.requests import PlannedPhase, Request
from autodecision.schemas.runs import RunConfig
from autodecision.session import Session

_SHOWN_TOKENS = 20_000
"""About the most that a prompt holds of the documents, whole or as facts."""


def opening_terms(session: Session, request: Request, **terms: Any) -> OpeningTerms:
    searches = Privacy().passed_to(request).search_for(request, session.settings) != "none"
    # A comparison's side inherits a case that is reconciled already.
    usual = {"searches": searches, "reconciles": not terms.get("inherits")}
    usual["queries_approved"] = session.settings.approve_queries
    try:
        return OpeningTerms(**usual | terms)
    except ValidationError as error:
        raise BadInput(f"Bad request: {describe(error)}.") from None


def opening_phases(config: RunConfig, terms: OpeningTerms) -> list[PlannedPhase]:
    """Returns the opening's calls, for `--dry-run`."""
    searching = terms.searches and config.search != "none"
    effort = config.policy.contract.effort
    queries = QUERIES_BY_EFFORT[effort] if searching else 0
    reader = config.casting.role("extractor")
    parts = sum(expected_parts(each, reader) for each in config.attachments)
    images = sum(each.is_image + each.pictures for each in config.attachments)
    images *= reader.profile.sees_images
    read = (each for each in config.attachments if not each.only_described)
    part_tokens = sum(each.characters for each in read) // 3 // max(parts, 1)
    scoping = not (terms.skip_scope or terms.inherits)
    has_sources = searching or config.attachments or terms.inherits
    reconciling = terms.reconciles and has_sources
    phases = [
        PlannedPhase(
            phase="scope",
            calls=scoping + searching,
            role="planner",
            input_tokens=1500,
            output_tokens=500,
        ),
        PlannedPhase(
            phase="search",
            calls=queries if config.search == "anthropic" else 0,
            role="extractor",
            input_tokens=25_000,
            output_tokens=800,
            searches=2,
            further_calls=FURTHER_SEARCHES_BY_EFFORT[effort] * (not terms.private),
        ),
        PlannedPhase(
            phase="ground",
            calls=queries,
            role="extractor",
            input_tokens=6000,
            output_tokens=800,
            look_up_turns={} if terms.private else RESEARCH_TURNS_BY_EFFORT,
        ),
        PlannedPhase(
            phase="read", calls=parts + images, role="extractor", input_tokens=part_tokens + 1000
        ),
        *([_reconciling(config)] if reconciling else []),
    ]
    return [phase for phase in phases if phase.calls]


def _reconciling(config: RunConfig) -> PlannedPhase:
    profile = config.casting.role("planner").profile
    documents = min(sum(each.characters for each in config.attachments) // 3, _SHOWN_TOKENS)
    return PlannedPhase(
        phase="reconcile",
        calls=profile.looks_up,
        role="planner",
        input_tokens=6000 + documents,
        output_tokens=2000,
        look_up_turns=TURNS_BY_EFFORT,
    )
