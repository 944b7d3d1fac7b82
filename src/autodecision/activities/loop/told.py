"""Adds what a person or an agent tells a running council to its case."""

import zlib
from collections.abc import Sequence
from datetime import datetime

from autodecision.activities.look_ups.session import with_tags
from autodecision.activities.runtime import StepContext, implements
from autodecision.analysis.brief.wording import question_tag
from autodecision.analysis.evidence import source_of
from autodecision.analysis.keyed_figures import question_fact
from autodecision.schemas.case import LATER_FACTS, STATED_BY_AGENT
from autodecision.schemas.evidence import SOURCE, Context, Evidence, Fact
from autodecision.schemas.loop.finding_out import TELLING, Telling
from autodecision.schemas.loop.steps import JOIN_STEERED_FACTS, KEEP_STEER
from autodecision.schemas.steps import Nothing
from autodecision.store.case import load_case
from autodecision.store.finding_out import load_tellings


@implements(KEEP_STEER)
async def keep_steer(step: StepContext, telling: Telling) -> Nothing:
    await step.folder.save(TELLING.at(key=_key_of(telling)), telling)
    return Nothing()


@implements(JOIN_STEERED_FACTS)
async def join_steered_facts(step: StepContext, _: Nothing) -> Nothing:
    for each in await load_tellings(step.folder):
        if each.fact:
            fact = await stated(step, each.fact, "during the run", each.at, by_agent=each.by_agent)
            await join_case(step, [fact], f"steer-{_key_of(each)}")
    return Nothing()


async def stated(
    step: StepContext, words: str, when: str, at: datetime, *, by_agent: bool, asked: str = ""
) -> Fact:
    """Stores the words as a source. A model wrote what was `asked`, so that is only context."""
    title = f"{STATED_BY_AGENT if by_agent else 'Stated'} {when}"
    source = source_of("user", title, words, at, place=asked)
    await step.folder.save(SOURCE.at(id=source.origin.id), source)
    return Fact(
        claim=" ".join(words.split()),
        quotation=words,
        origin=source.origin,
        context=[Context(text=asked, source=source.origin.id)] if asked else [],
        told_later=True,
    )


async def join_case(step: StepContext, facts: Sequence[Fact], key: str) -> list[Fact]:
    """Gives the facts tags, of which none is the question's, and stores them under this key."""
    case = await load_case(step.folder)
    question = question_fact(case.question).model_copy(update={"tag": question_tag(case)})
    tagged = await with_tags(step.folder, facts, [*case.facts, *case.withdrawn, question])
    await step.folder.save(LATER_FACTS.at(key=key), Evidence(facts=tagged))
    return tagged


def _key_of(telling: Telling) -> str:
    digest = zlib.crc32(f"{telling.fact}\n{telling.direction}".encode())
    return f"{telling.at:%Y%m%d-%H%M%S-%f}-{digest:08x}"
