"""Scope: what the question asks, and what there is to read."""

from collections.abc import Collection
from contextlib import suppress
from functools import partial

from autodecision.activities.attached import in_thread_if_long
from autodecision.activities.journal import prepare_recall
from autodecision.activities.runtime import StepContext, implements
from autodecision.analysis.evidence import distinct, with_meanings
from autodecision.analysis.text.chunks import part_tokens, reading_shares
from autodecision.analysis.text.material import fit_documents
from autodecision.prompts.compose import compose
from autodecision.schemas.case import Case, Meaning, Scope
from autodecision.schemas.documents import DOCUMENT, Document
from autodecision.schemas.models import Model
from autodecision.schemas.opening import (
    INHERITED_CASE,
    SCOPE,
    SCOPE_QUESTION,
    TAKE_QUESTION,
    Inheritance,
    Reading,
    Scoped,
    ScopeOrder,
)
from autodecision.schemas.opening_replies import ScopeReply
from autodecision.schemas.personas import Persona, persona_named

_MOST_SUB_QUESTIONS = 5
_MOST_OF_A_LIST = 8
_MOST_SUGGESTED = 2
_PREVIEW_TOKENS = 10_000
_LARGEST_PREVIEWED = 1_000_000


@implements(SCOPE_QUESTION)
async def scope_question(step: StepContext, asked: ScopeOrder) -> Scoped:
    model, template = step.config.casting.role("planner"), step.config.template
    question = asked.question or step.config.question
    prepare_recall(step, question)
    # A lone analyst stands for nobody.
    council = step.config.personas if len(step.config.personas) > 1 else []
    seats = [each.id for each in council]
    prompt = compose(
        "opening/scope",
        question=question,
        meanings=asked.meanings,
        stated=asked.stated,
        template=template,
        council=council,
        previews=await _document_previews(step, model, question),
        model=model,
    )
    reply = await step.models.ask(
        model, prompt, ScopeReply, choices={"persona": seats}, max_tokens=3000, thinking=False
    )
    guessed = [
        Meaning(name=each.name, meaning=each.meaning)
        for each in reply.meanings
        if each.name and each.meaning
    ]
    interprets = model.profile.interprets_requests
    if not interprets:  # It explains words that nobody used.
        guessed = [each for each in guessed if each.name.casefold() in question.casefold()]
    sub_questions = distinct(reply.sub_questions)
    # Short instructions leave the template out, so its questions are added here.
    if template and (model.profile.needs_short_instructions or len(sub_questions) < 2):
        sub_questions = distinct([*template.sub_questions, *sub_questions])
    scope = Scope(
        question=question,
        language=reply.language if interprets else "",
        sub_questions=sub_questions[:_MOST_SUB_QUESTIONS],
        constraints=distinct(reply.constraints)[:_MOST_OF_A_LIST],
        meanings=with_meanings(guessed[:_MOST_OF_A_LIST], asked.meanings),
        assumptions=distinct(reply.assumptions)[:_MOST_OF_A_LIST],
        parties={e.persona: e.party for e in reply.parties if e.party and e.persona in seats},
        suggested_personas=_suggested(reply, seats) if seats else [],
    )
    scoped = await _store_scope(step, scope)
    if reply.is_decision or not interprets:
        return scoped
    return scoped.model_copy(update={"is_decision": False, "rewording": reply.rewording[:500]})


def _suggested(reply: ScopeReply, seats: Collection[str]) -> list[Persona]:
    personas = {}
    for each in reply.missing_personas[:_MOST_SUGGESTED]:
        with suppress(ValueError):
            persona = persona_named(each.name, each.pursues)
            personas[persona.id] = persona
    return [persona for persona in personas.values() if persona.id not in seats]


@implements(TAKE_QUESTION)
async def take_question(step: StepContext, inheritance: Inheritance) -> Scoped:
    if inheritance.inherits:
        case = await step.folder.load(INHERITED_CASE)
        scope = Scope(**{field: getattr(case, field) for field in Scope.model_fields})
        return await _store_scope(step, scope, case)
    template = step.config.template
    scope = Scope(
        question=inheritance.question or step.config.question,
        sub_questions=template.sub_questions if template else [],
        constraints=template.constraints if template else [],
    )
    return await _store_scope(step, scope)


async def _store_scope(step: StepContext, scope: Scope, inherited: Case | None = None) -> Scoped:
    await step.folder.save(SCOPE.at(key=step.key), scope)
    config, read = step.config, inherited.documents if inherited else []
    reader = config.casting.role("extractor")
    readings = [
        Reading(scope=step.key, document=each.number, share=share, shares=shares)
        for each in config.attachments
        if each.sha256 not in read
        for shares in [reading_shares(each, reader)]
        for share in range(1, shares + 1)
    ]
    return Scoped(
        readings=readings,
        has_material=bool(config.attachments or (inherited and inherited.facts)),
    )


async def _document_previews(step: StepContext, model: Model, question: str) -> list[str]:
    """Returns the documents, or excerpts of them, which often tell what a question means."""
    attachments = step.config.attachments[: model.profile.previewed_documents]
    documents = [
        await step.folder.load(DOCUMENT.at(number=each.number))
        if each.characters <= _LARGEST_PREVIEWED
        else Document(name=each.name, kind="", sha256=each.sha256)
        for each in attachments
    ]
    tokens = min(part_tokens(model, question), _PREVIEW_TOKENS)
    fit = partial(fit_documents, documents, question, tokens)
    shown, _ = await in_thread_if_long(step.config, fit)
    return shown
