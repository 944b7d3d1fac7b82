"""What a model can do, and how much it is shown and asked for.

Code and prompts ask `model.profile` for the ability or the number that they need. Only
`profile_of` knows which models have it. A profile is worked out from the facts, and never stored.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from autodecision.schemas.models import ModelFacts

_CONTEXT_TOKENS_PER_LISTED_ITEM = 300
MOST_WHOLE_TOKENS = 30_000
"""Every analyst's call reads the whole documents, so their size is a matter of cost."""


@dataclass(frozen=True, kw_only=True)
class ModelProfile:
    # How it is asked.
    needs_short_instructions: bool
    """Its task is a sentence or two, with no rules and no advice on method."""
    needs_tight_schema: bool
    """Its schema holds it to few items and to the patterns in `shapes`, or it would run on."""

    # What it can do.
    reads_detail: bool
    """It is shown the scope, descriptions, odds and formulas, and not only titles and facts."""
    sees_images: bool
    may_think: bool
    """Its calls get tokens for thinking, beside those for the reply."""
    interprets_requests: bool
    """It can tell what a person's words ask for: their language, their kind and their flaws."""
    adds_assumptions: bool
    """As a seat, it may cite assumptions of its own beside the listed ones."""
    mends_replies: bool
    """It can act on a complaint about its reply. A model that cannot would copy the complaint."""
    looks_up: bool
    """It can ask for look-ups before it answers."""
    drafts_models: bool
    """It can write, review and mend a decision model."""
    advises: bool
    """Its documents count as advice. Otherwise they say that they do not, and confidence is LOW."""

    # The most that one prompt shows it.
    fact_bytes: int
    document_tokens: int
    """Of documents that are shown whole, and again of a discussion."""
    whole_document_tokens: int
    """Of a case's documents. If they take more, it is shown only their facts."""
    chunk_tokens: int
    """Of the sources from which it extracts facts."""
    look_up_tokens: int
    """Of the results of one turn of look-ups."""
    background_tokens: int
    """Of the material that comes with a backtest's question."""
    summary_tokens: int
    """Of the summary of the last iteration."""
    previewed_documents: int
    """Documents whose first lines it sees while it scopes the question."""
    listed_items: int
    """Effects, or assumptions."""
    findings_per_kind: int
    """Effects, attacks and so on, when it writes the recommendation."""
    outcome_reports: int
    """A person's latest accounts of how a decision turned out."""

    # The most that it is asked to write.
    reply_tokens: int
    """For a reply whose length grows with the case, such as a seat's analysis."""
    estimate_tokens: int
    """For its estimates of a decision model's inputs."""
    tested_assumptions: int
    """Assumptions that it supposes false, in the sensitivity phase."""


def profile_of(facts: "ModelFacts") -> ModelProfile:
    small, context = facts.small, facts.context_tokens
    return ModelProfile(
        needs_short_instructions=small,
        needs_tight_schema=small,
        reads_detail=not small,
        sees_images=facts.sees_images,
        may_think=facts.thinks and not small,
        interprets_requests=not small,
        adds_assumptions=not small,
        mends_replies=not small,
        looks_up=not small,
        drafts_models=not small,
        advises=not small,
        fact_bytes=min(context // 2, 1200 if small else 60_000),
        # A third of the context each for the documents, a discussion and the reply.
        document_tokens=min(context // 3, 1000 if small else 100_000),
        whole_document_tokens=0 if small else min(context // 4, MOST_WHOLE_TOKENS),
        chunk_tokens=2000 if small else 24_000,
        look_up_tokens=0 if small else min(context // 8, 12_000),
        background_tokens=200 if small else context // 2,
        summary_tokens=120 if small else 500,
        previewed_documents=0 if small else 12,
        listed_items=9 if small else min(context // _CONTEXT_TOKENS_PER_LISTED_ITEM, 300),
        findings_per_kind=1 if small else 8,
        outcome_reports=1 if small else 5,
        reply_tokens=1500 if small else facts.max_output_tokens,
        estimate_tokens=400 if small else 6000,
        tested_assumptions=2 if small else 8,
    )
