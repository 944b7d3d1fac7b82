"""Puts the scope, the findings and a person's corrections together as the case."""

from collections.abc import Sequence
from datetime import datetime

from autodecision.activities.journal import offer_similar, recall, take_similar
from autodecision.activities.runtime import StepContext, implements
from autodecision.analysis.evidence import (
    corrected,
    distinct,
    source_of,
    with_evidence,
    without_searches,
)
from autodecision.analysis.reconciling import with_reconciled
from autodecision.reports.opening import opening_pages
from autodecision.schemas.case import CASE, CONSTRAINT, STATED_BY_AGENT, Case
from autodecision.schemas.evidence import FINDINGS, SOURCE, Evidence, Fact
from autodecision.schemas.gates import Corrections
from autodecision.schemas.opening import (
    INHERITED_CASE,
    RECONCILED,
    SCOPE,
    WRITE_CASE,
    CaseInputs,
    Gathered,
    WrittenCase,
)


@implements(WRITE_CASE)
async def write_case(step: StepContext, inputs: CaseInputs) -> WrittenCase:
    case = await gathered_case(step, inputs)
    if inputs.reconciled:
        case = with_reconciled(case, await step.folder.load(RECONCILED))
        # A person approved these searches, so a case that is full takes their facts too.
        case = with_evidence(case, await findings_of(step, inputs.approved), whole=True)
    if corrections := inputs.corrections:
        case = await _corrected(step, case, corrections, inputs)
    similar = await offer_similar(step, case.question) if inputs.offers_similar else []
    await step.folder.save(CASE, case)
    pages = opening_pages(
        case, corrections, reworded=inputs.reworded, review=not inputs.terms.skip_elicit
    )
    for path, text in pages.items():
        await step.folder.write(path, text)
    return WrittenCase(
        seats={persona.id: persona.name for persona in case.personas},
        tags=[fact.tag for fact in case.facts],
        similar=similar,
        statements=list(case.statements),
        suggested_personas=case.suggested_personas,
    )


async def gathered_case(step: StepContext, inputs: CaseInputs) -> Case:
    """Returns the case as it is before it is reconciled or corrected, with its tags."""
    case = await _bare_case(step, inputs)
    return with_evidence(case, await _evidence(step, inputs, case.question), retired=case.withdrawn)


async def _corrected(
    step: StepContext, shown: Case, corrections: Corrections, inputs: CaseInputs
) -> Case:
    gone = [*corrections.removed_facts, *corrections.corrected_facts]
    if again := inputs.searched_again:
        gone += [fact.tag for fact in shown.facts if fact.kind == "search"]
    case = corrected(shown.without([*gone, *corrections.removed_statements]), corrections)
    case, found = (without_searches(case), await findings_of(step, again)) if again else (case, [])
    kept = {fact.tag for fact in case.facts}
    withdrawn = [*shown.withdrawn, *(fact for fact in shown.facts if fact.tag not in kept)]
    assumptions = distinct([*case.assumptions, *corrections.assumptions])
    # A persona that a person rewrote may stand for somebody else.
    rewritten = {*corrections.removed_personas, *(each.id for each in corrections.personas)}
    parties = {seat: party for seat, party in case.parties.items() if seat not in rewritten}
    changes = {"withdrawn": withdrawn, "assumptions": assumptions, "parties": parties}
    case = case.model_copy(update=changes)
    constraints = [CONSTRAINT + each for each in corrections.constraints]
    claims = [*corrections.corrected_facts.values(), *corrections.facts, *constraints]
    stated = await _stated(
        step, claims, "at elicit", inputs.corrected_at, by_agent=inputs.corrected_by_agent
    )
    taken = await take_similar(step, corrections.recall)
    return with_evidence(case, [stated, *found, taken], retired=withdrawn)


async def _evidence(step: StepContext, inputs: CaseInputs, question: str) -> list[Evidence]:
    """Gathers all that is known before elicit. A further kind of source joins this list.

    It must store each `Source` that it quotes, and give the same facts each time it is asked,
    since a person's corrections name the tags that they were shown.
    """
    return [
        await _stated(step, inputs.terms.facts, "at the start", by_agent=step.config.by_agent),
        *await findings_of(step, inputs.gathered),
        # An inherited case brings its own, and must not be led by the run that it revises.
        Evidence() if inputs.terms.inherits else await recall(step, question),
    ]


async def _bare_case(step: StepContext, inputs: CaseInputs) -> Case:
    scope = await step.folder.load(SCOPE.at(key=inputs.scope))
    terms, config = inputs.terms, step.config
    base = await step.folder.load(INHERITED_CASE) if terms.inherits else Case(question="")
    return base.model_copy(
        update={
            **dict(scope),
            "options": distinct([*base.options, *terms.options]),
            "personas": base.personas or config.personas,
            "documents": distinct([*base.documents, *(a.sha256 for a in config.attachments)]),
        }
    )


async def findings_of(step: StepContext, gathered: Gathered) -> list[Evidence]:
    stored = [await step.folder.load(FINDINGS.at(key=key)) for key in gathered.keys]
    failed = [f"A search failed. {why}" for why in gathered.lost]
    skipped = "; ".join(f"“{query}”" for query in gathered.skipped)
    notes = [f"Not searched, since no person approved it: {skipped}."] if skipped else []
    return [*stored, Evidence(failed_searches=failed, notes=notes)]


async def _stated(
    step: StepContext,
    claims: Sequence[str],
    when: str,
    at: datetime | None = None,
    *,
    by_agent: bool,
) -> Evidence:
    facts, title = [], f"{STATED_BY_AGENT if by_agent else 'Stated'} {when}"
    for claim in claims:
        source = source_of("user", title, claim, at or step.config.created)
        await step.folder.save(SOURCE.at(id=source.origin.id), source)
        facts.append(Fact(claim=" ".join(claim.split()), quotation=claim, origin=source.origin))
    return Evidence(facts=facts)
