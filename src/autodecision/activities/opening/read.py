"""Takes facts from attached documents, and from the pages that a search found."""

import asyncio
from collections.abc import Sequence

from autodecision.activities.runtime import StepContext, implements
from autodecision.analysis.evidence import (
    checked_facts,
    numbered_lines,
    picked_facts,
    source_of,
    worth_quoting,
)
from autodecision.analysis.text.chunks import pack, part_tokens
from autodecision.analysis.text.tokens import count_tokens
from autodecision.prompts.compose import compose
from autodecision.schemas.case import READ, SCOPE, Found, Reading, Scope
from autodecision.schemas.documents import DOCUMENT, Document, Passage
from autodecision.schemas.evidence import FINDINGS, SOURCE, Evidence, Fact, Source
from autodecision.schemas.models import Image
from autodecision.schemas.opening_replies import FactsReply, LinesReply, TranscriptReply

_FACTS_PER_PART = 25
_LONG_DOCUMENT = 200_000
_TOKENS_PER_FACT = 300


@implements(READ)
async def read(step: StepContext, reading: Reading) -> Found:
    scope = await step.folder.load(SCOPE.at(key=reading.scope))
    attachment = step.config.attachments[reading.document - 1]
    parts, notes = await _own_parts(step, reading, scope)
    facts = []
    for number, part in enumerate(parts, start=1):
        sources = [
            source_of("document", attachment.name, each.text, step.config.created, place=each.place)
            for each in part
        ]
        facts += await extract_facts(step, scope, sources, most=_FACTS_PER_PART, sample=str(number))
    if reading.shares == 1 and not facts:
        notes.append("it was read, and no fact was taken from it.")
    notes = [f"{attachment.name}: {note}" for note in notes]
    await step.folder.save(FINDINGS.at(key=step.key), Evidence(facts=facts, notes=notes))
    return Found(facts=len(facts))


async def _own_parts(
    step: StepContext, reading: Reading, scope: Scope
) -> tuple[list[list[Passage]], list[str]]:
    """Returns this step's parts and the reader's notes, so that the rest can leave memory."""
    document = await step.folder.load(DOCUMENT.at(number=reading.document))
    passages = document.passages
    if document.image:
        place = f"image, as {step.config.casting.role('extractor').name} read it"
        passages = [Passage(place=place, text=await _transcribe(step, document.image, "image"))]
    tokens = material_tokens(step, scope)
    heading = count_tokens(document.name)
    if sum(len(passage.text) for passage in passages) > _LONG_DOCUMENT:
        parts = await asyncio.to_thread(pack, passages, tokens, heading)
    else:
        parts = pack(passages, tokens, heading)
    start, end = (len(parts) * n // reading.shares for n in (reading.share - 1, reading.share))
    transcripts, unread = await _transcribe_pictures(step, reading, document)
    return [*parts[start:end], *pack(transcripts, tokens, heading)], [*document.notes, *unread]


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


async def extract_facts(
    step: StepContext,
    scope: Scope,
    sources: Sequence[Source],
    *,
    most: int,
    sample: str = "",
    angle: str = "",
) -> list[Fact]:
    """Asks for facts, checks them, and stores the sources that they quote."""
    if step.config.casting.role("extractor").profile.quotes:
        most = max(3, min(most, material_tokens(step, scope, angle) // _TOKENS_PER_FACT))
        facts = await _quote_facts(step, scope, sources, sample, most, angle)
    else:
        facts = await _pick_lines(step, scope, sources, sample)
    quoted = {fact.origin.id for fact in facts}
    for source in sources:
        if source.origin.id in quoted:
            await step.folder.save(SOURCE.at(id=source.origin.id), source)
    return facts


async def _quote_facts(
    step: StepContext, scope: Scope, sources: Sequence[Source], sample: str, most: int, angle: str
) -> list[Fact]:
    labelled = {f"S{number}": source for number, source in enumerate(sources, start=1)}
    reply = await step.models.ask(
        step.config.casting.role("extractor"),
        compose("opening/facts", scope=scope, sources=labelled, most=most, angle=angle),
        FactsReply,
        choices={"source": list(labelled)},
        sample=sample,
        max_tokens=1000 + most * 200,
        thinking=False,
    )
    facts = checked_facts(reply.facts, labelled)
    if dropped := len(reply.facts) - len(facts):
        await step.note(f"{dropped} offered facts were empty or had no known source: dropped.")
    return facts


async def _pick_lines(
    step: StepContext, scope: Scope, sources: Sequence[Source], sample: str
) -> list[Fact]:
    lines = numbered_lines(sources)
    reply = await step.models.ask(
        step.config.casting.role("extractor"),
        compose("opening/lines", scope=scope, lines=lines),
        LinesReply,
        choices={"line": worth_quoting(lines)},
        sample=sample,
        max_tokens=300,
        thinking=False,
    )
    return picked_facts(reply.lines, lines)
