"""Takes facts from attached documents, and from the pages that a search found."""

import asyncio
from collections.abc import Sequence

from autodecision.activities.runtime import StepContext, implements
from autodecision.analysis.evidence import may_be_shown_whole, passages_of
from autodecision.analysis.picked_facts import picked_facts, worth_picking
from autodecision.analysis.text.chunks import part_tokens
from autodecision.analysis.text.units import Unit, parts_of, units_of, with_lead_in
from autodecision.calls.look_up_turns import LookUpSource
from autodecision.calls.model_call import load_earlier_calls
from autodecision.prompts.compose import compose
from autodecision.schemas.case import Scope
from autodecision.schemas.documents import DOCUMENT, Document, Passage
from autodecision.schemas.evidence import FINDINGS, SOURCE, Evidence, Fact, Source
from autodecision.schemas.models import Image
from autodecision.schemas.opening import READ, SCOPE, Found, Reading
from autodecision.schemas.opening_replies import (
    MOST_PICKS,
    FactsReply,
    LinesReply,
    TranscriptReply,
)

_FACTS_PER_PART_OF_MANY = 30
_TOKENS_PER_FACT = 150
_LEAD_IN_SHARE = 10


@implements(READ)
async def read(step: StepContext, reading: Reading) -> Found:
    if stored := await stored_findings(step):
        return Found(facts=len(stored.facts))
    scope = await step.folder.load(SCOPE.at(key=reading.scope))
    parts, evidence = await _own_parts(step, reading, scope)
    attachment = step.config.attachments[reading.document - 1]
    is_short = may_be_shown_whole([attachment])
    most, facts = MOST_PICKS if is_short else _FACTS_PER_PART_OF_MANY, []
    for number, part in enumerate([] if attachment.only_described else parts, start=1):
        facts += await pick_facts(step, scope, part, most=most, sample=str(number))
    notes = evidence.notes
    if reading.shares == 1 and not (facts or attachment.tables):
        notes = [*notes, "it was read, and no fact was taken from it."]
    found = {"facts": facts, "notes": [f"{attachment.name}: {note}" for note in notes]}
    await step.folder.save(FINDINGS.at(key=step.key), evidence.model_copy(update=found))
    return Found(facts=len(facts))


async def stored_findings(step: StepContext) -> Evidence | None:
    """Returns what this step found in an earlier try or release. Later work may cite its facts."""
    if stored := await step.folder.find(FINDINGS.at(key=step.key)):
        await load_earlier_calls(step.calls)
    return stored


async def _own_parts(
    step: StepContext, reading: Reading, scope: Scope
) -> tuple[list[list[Unit]], Evidence]:
    """Returns this step's parts, and its findings but for the facts."""
    config, document = step.config, await step.folder.load(DOCUMENT.at(number=reading.document))
    passages, name = document.passages, config.attachments[reading.document - 1].name
    if document.image:
        place = f"image, as {config.casting.role('extractor').name} read it"
        passages = [Passage(place=place, text=await _transcribe(step, document.image, "image"))]
    transcripts, unread = await _transcribe_pictures(step, reading, document)
    tokens = material_tokens(step, scope)

    def cut() -> tuple[list[list[Unit]], list[Source]]:
        own, seen = (passages_of(name, each, config.created) for each in (passages, transcripts))
        units, lead_in = units_of(own), tokens // _LEAD_IN_SHARE
        parts = parts_of(units, tokens - lead_in)
        start, end = (len(parts) * n // reading.shares for n in (reading.share - 1, reading.share))
        mine = [with_lead_in(part, units, lead_in) for part in parts[start:end]]
        whole = [*own, *seen] if reading.share == 1 else seen
        return [*mine, *parts_of(units_of(seen), tokens)], whole

    parts, whole = await asyncio.to_thread(cut)
    whole = whole if may_be_shown_whole(config.attachments) else []
    return parts, Evidence(passages=whole, notes=[*document.notes, *unread])


async def _transcribe_pictures(
    step: StepContext, reading: Reading, document: Document
) -> tuple[list[Passage], list[str]]:
    """Returns the text of this step's share of the pictures, and notes on those not read."""
    model = step.config.casting.role("extractor")
    if not model.profile.sees_images:
        return [], document.unread_pictures(f"{model.id} cannot see")
    passages, notes = [], []
    for at in range(reading.share - 1, len(document.pictures), reading.shares):
        place, image = document.pictures[at].place, document.pictures[at].image
        if text := (await _transcribe(step, image, f"picture-{at + 1}")).strip():
            passages.append(Passage(place=f"{place}, transcribed by {model.name}", text=text))
        else:
            notes.append(f"{model.name} could read nothing in {place}.")
    return passages, notes


async def _transcribe(step: StepContext, image: Image, sample: str) -> str:
    model = step.config.casting.role("extractor")
    reply = await step.models.ask(
        model, compose("opening/image"), TranscriptReply, sample=sample, images=[image]
    )
    return "\n".join(reply.lines)


def material_tokens(step: StepContext, scope: Scope, angle: str = "") -> int:
    """Returns how many tokens of the sources one call can take."""
    meanings = (f"{each.name} {each.meaning}" for each in scope.meanings)
    preamble = "\n".join([scope.question, angle, *scope.sub_questions, *meanings])
    return part_tokens(step.config.casting.role("extractor"), preamble)


async def pick_facts(
    step: StepContext,
    scope: Scope,
    units: Sequence[Unit],
    *,
    most: int,
    sample: str,
    angle: str = "",
    look_ups: LookUpSource | None = None,
) -> list[Fact]:
    """Asks for facts, and stores the sources that they quote. `look_ups` may add to `units`."""
    model = step.config.casting.role("extractor")
    tight, attached = model.profile.needs_tight_schema, units[0].source.origin.kind == "document"
    most = most if look_ups else min(most, len(units))
    most = max(3, min(most, material_tokens(step, scope, angle) // _TOKENS_PER_FACT))
    values = {"units": units, "most": most, "angle": angle, "attached": attached}

    def choices() -> dict[str, list[str]]:
        numbers = [str(number) for number in range(1, len(units) + 1)]
        return {"unit": worth_picking(units) if tight else numbers}

    reply = await step.models.ask(
        model,
        compose("opening/facts", scope=scope, model=model, **values),
        LinesReply if tight else FactsReply,
        choices=choices,
        sample=sample,
        max_tokens=600 if tight else 1500 + most * _TOKENS_PER_FACT,
        thinking=False,
        look_ups=look_ups,
    )
    if tight:  # Not every server holds a small model to its schema, and it would guess these.
        plain = {"following": 0, "context": [], "translation": "", "bearing": "decisive"}
        reply = FactsReply(
            facts=[pick.model_copy(update=plain) for pick in reply.facts], notations=[]
        )
    facts, unknown = picked_facts(reply, units)
    if unknown:
        await step.note(f"Picks that name no sentence or row were dropped: {unknown}")
    quoted = {source for fact in facts for source in fact.source_ids}
    sources = {each.source.origin.id: each.source for u in units for each in (u, *u.needs)}
    for source in sorted(quoted):
        await step.folder.save(SOURCE.at(id=source), sources[source])
    return facts
