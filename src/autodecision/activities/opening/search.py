"""Writes search queries, sends each, and takes facts from what it finds."""

from functools import partial

from autodecision.activities.look_ups.session import with_tags
from autodecision.activities.look_ups.web import may_send_blind
from autodecision.activities.opening.case import findings_of
from autodecision.activities.opening.read import material_tokens, pick_facts, stored_findings
from autodecision.activities.opening.researcher import Researcher
from autodecision.activities.runtime import StepContext, implements
from autodecision.activities.searching import first_search
from autodecision.analysis.evidence import distinct
from autodecision.analysis.text.queries import safe_queries, without_figures
from autodecision.analysis.text.units import parts_of, units_of
from autodecision.prompts.compose import compose
from autodecision.schemas.case import LATER_FACTS, OWN_QUESTION, Meaning, Scope
from autodecision.schemas.evidence import FINDINGS, Evidence
from autodecision.schemas.opening import (
    KEEP_SEARCHES,
    QUERIES,
    SEARCH,
    SEARCH_APPROVED,
    WRITE_QUERIES,
    ApprovedQuery,
    Asked,
    Found,
    Gathered,
    Queries,
    QueriesWritten,
    QueryOrder,
    SearchOrder,
)
from autodecision.schemas.opening_replies import QueriesReply
from autodecision.store.case import load_case

_FACTS_PER_SEARCH = 10
_TOKENS_PER_SEARCH = 10_000
_ALL_REPEAT = "every query repeats the decision. Give a few keywords on its general subject instead"
_blanked = partial(without_figures, blank="…")


@implements(WRITE_QUERIES)
async def write_queries(step: StepContext, order: QueryOrder) -> QueriesWritten:
    """Asks for queries. The call must see no document, nor the scope, which has seen them."""
    config = step.config
    if config.search == "none":
        return QueriesWritten(count=0)
    model, question = config.casting.role("planner"), await _own_question(step, order.asked)
    meanings = order.asked.meanings
    prompt = compose(
        "opening/queries",
        question=_blanked(question),
        meanings={_blanked(name): _blanked(meaning) for name, meaning in meanings.items()},
        template=config.template,
        angle=_blanked(order.angle),
        count=order.count,
        year=config.created.year,
        model=model,
    )
    usable = partial(_sendable, step, question, order.asked, order.angle)
    reply = await step.models.ask(
        model,
        prompt,
        QueriesReply,
        max_tokens=1000,
        thinking=False,
        flaw_in=lambda reply: None if usable(reply.queries) else _ALL_REPEAT,
    )
    # A `retry` after a steer may ask for another number, and must not change what was searched.
    file, queries = QUERIES.at(key=step.key), usable(reply.queries)[: order.count]
    if not await step.folder.create(file, Queries(queries=queries)):
        queries = (await step.folder.load(file)).queries
    elif held := [each for each in reply.queries if each and not usable([each])]:
        await step.note(f"Not sent, for repeating the question: {'; '.join(held)}")
    return QueriesWritten(
        count=len(queries), revealed=queries if order.reveal else [], withheld=not queries
    )


async def _own_question(step: StepContext, asked: Asked) -> str:
    """Returns the question's latest wording that no document has shaped."""
    if asked.question and not (asked.suggested and step.config.attachments):
        return asked.question
    inherited = await step.folder.find(OWN_QUESTION)
    return inherited.question if inherited else step.config.question


def _sendable(
    step: StepContext, question: str, asked: Asked, angle: str, written: list[str]
) -> list[str]:
    wordings = distinct([question, step.config.question, asked.question or ""])
    return safe_queries(written, wordings, [angle, *asked.meanings.values()])


@implements(SEARCH)
async def search(step: StepContext, order: SearchOrder) -> Found:
    """The researcher sends queries of its own, so it sees no more than their first writer did."""
    written = await step.folder.load(QUERIES.at(key=order.queries))
    question, template = await _own_question(step, order.asked), step.config.template
    blind = Scope(
        question=_blanked(question),
        sub_questions=template.sub_questions if template else [],
        meanings=[
            Meaning(name=_blanked(name), meaning=_blanked(meaning))
            for name, meaning in order.asked.meanings.items()
        ],
    )
    researcher = None
    if may_send_blind(step.config):
        sendable = partial(_sendable, step, question, order.asked, order.angle)
        researcher = Researcher(step, "" if step.config.by_agent else question, sendable)
    query = order.rewritten or written.queries[order.number]
    return await _search(step, query, blind, _blanked(order.angle), order.party, researcher)


@implements(SEARCH_APPROVED)
async def search_approved(step: StepContext, approved: ApprovedQuery) -> Found:
    return await _search(step, approved.query, Scope(question=step.config.question), approved.query)


async def _search(
    step: StepContext,
    query: str,
    scope: Scope,
    angle: str,
    party: str = "",
    researcher: Researcher | None = None,
) -> Found:
    if (stored := await stored_findings(step)) and not stored.failed_searches:
        return Found(facts=len(stored.facts))
    tokens = material_tokens(step, scope, angle)
    result = await first_search(step, query, min(tokens, _TOKENS_PER_SEARCH))
    if result.error:
        await step.note(f"The search for “{query}” failed. {result.error}")
        findings = Evidence(queries=[query], failed_searches=[f"A search failed. {result.error}"])
    else:
        # The sources were cut to fit one call before their sentences had numbers.
        parts, facts = parts_of(units_of(result.sources), tokens * 3 // 2), []
        pick = partial(pick_facts, step, scope, most=_FACTS_PER_SEARCH, angle=angle)
        for part in parts[:1]:
            if researcher:
                researcher.units = part
            facts += await pick(part, sample="", look_ups=researcher)
        for number, part in enumerate(parts[1:], start=2):
            facts += await pick(part, sample=f"part-{number}")
        findings = Evidence(
            queries=[query, *(researcher.queries if researcher else [])],
            facts=[fact.model_copy(update={"party": party}) for fact in facts],
            notes=result.notes,
        )
    await step.folder.save(FINDINGS.at(key=step.key), findings)
    return Found(facts=len(findings.facts), failure=result.error)


@implements(KEEP_SEARCHES)
async def keep_searches(step: StepContext, gathered: Gathered) -> Found:
    case, found = await load_case(step.folder), await findings_of(step, gathered)
    facts = [fact for each in found for fact in each.facts]
    facts = await with_tags(step.folder, facts, [*case.facts, *case.withdrawn])
    withdrawn = {fact.tag for fact in case.withdrawn}
    kept = Evidence(
        facts=[fact for fact in facts if fact.tag not in withdrawn],
        notes=[note for each in found for note in (*each.failed_searches, *each.notes)],
    )
    await step.folder.save(LATER_FACTS.at(key=step.calls.place), kept)
    return Found(facts=len(kept.facts))
