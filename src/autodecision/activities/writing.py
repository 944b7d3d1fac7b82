"""Asks a document's writer for its text, and has that checked. Every protocol does it this way.

    reply, case = await ask_writer(step, model, case, prompt, Verdict, wording=Wording.of)
    draft = Draft(model, Wording.of(case), lambda wording: document(reply, wording))
    result = draft.write(await check_sentences(step, draft, prompt))

`stored_check` gives the same `Wording` from the ledger, for `verify` and for later steps.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, Protocol, TypeVar

from pydantic import BaseModel

from autodecision.activities.look_ups.session import LOCAL_TOOLS, LookUps
from autodecision.activities.look_ups.tool import Tool
from autodecision.activities.runtime import StepContext
from autodecision.analysis.brief.keys import KEY
from autodecision.analysis.brief.sentence_check import Citation, SentenceCheck, verdicts_of
from autodecision.analysis.brief.wording import Wording
from autodecision.analysis.computed_facts import with_values
from autodecision.analysis.keyed_figures import for_prompt
from autodecision.analysis.text.tokens import reply_tokens
from autodecision.calls.reading import ReplyT
from autodecision.calls.step_calls import NeedsAllowance, StepCalls
from autodecision.calls.stored import stored_reply
from autodecision.errors import NoUsableReply, ProviderError
from autodecision.prompts.compose import Prompt, compose
from autodecision.schemas.case import Case
from autodecision.schemas.evidence import Evidence
from autodecision.schemas.models import Model
from autodecision.schemas.sentence_check import MendedSentencesReply, SentenceCheckReply
from autodecision.store.ledger import attempts_at
from autodecision.store.runs import RunFolder

_SENTENCES_IN_A_CALL = 60
_TOKENS_FOR_A_SENTENCE = 100

DocumentT = TypeVar("DocumentT")
_ResultT = TypeVar("_ResultT")


async def ask_writer(
    step: StepContext,
    model: Model,
    case: Case,
    prompt: Prompt,
    schema: type[ReplyT],
    *,
    wording: Callable[[Case], Wording],
    tools: Sequence[Tool] = LOCAL_TOOLS,
    flaw_in: Callable[[ReplyT], str | None] = lambda _: None,
    more_flaws: Callable[[ReplyT, Case], Iterable[str]] = lambda *_: (),
    joins_case: bool = True,
    **options: Any,
) -> tuple[ReplyT, Case]:
    """Returns the reply, and the case with what it looked up and cites. `options` go to `ask`.

    A wrong key, or a number without one, is sent back once, with `more_flaws`. Without
    `joins_case`, the caller must keep the new facts, and no later step sees them.
    """
    look_ups = await LookUps.open(step, model, case, tools)
    old = await answered_by_format_1(step.calls)

    def flaw(reply: ReplyT) -> str | None:
        if (own := flaw_in(reply)) or old or not model.profile.mends_replies:
            return own
        known = case.model_copy(update={"facts": look_ups.known})
        flaws = [*more_flaws(reply, known), wording(known).flaw_in(_texts_of(reply))]
        return "; ".join(filter(None, flaws)) or None

    reply = await step.models.ask(model, prompt, schema, flaw_in=flaw, look_ups=look_ups, **options)
    if joins_case:
        return reply, await look_ups.keep_cited(reply)
    return reply, case.with_later([Evidence(facts=look_ups.cited_in(reply))])


async def ask_if_possible(
    step: StepContext, otherwise: str, call: Awaitable[_ResultT]
) -> _ResultT | None:
    """Awaits a call that a document can do without. `otherwise` begins the note of its failure."""
    try:
        return await call
    except NeedsAllowance as short:
        if not step.models.skip_optional:
            raise NeedsAllowance(short.needs, optional=True) from None
        why = "The budget had no room."
    except (NoUsableReply, ProviderError) as error:
        if isinstance(error, ProviderError) and error.transient:
            raise
        why = str(error)
    await step.note(f"{otherwise} {why}")
    return None


@dataclass(frozen=True)
class Draft(Generic[DocumentT]):
    """A document that is written and not yet checked."""

    model: Model
    wording: Wording
    write: Callable[[Wording], DocumentT]
    """Builds the document. What it prints through the wording is what gets checked."""
    in_one_call: bool = False
    """All its sentences are checked together, however many they are."""


async def check_sentences(
    step: StepContext, draft: Draft[Any], prompt: Prompt | None = None, *, name: str = ""
) -> Wording:
    """Returns the wording that prints the checked document.

    `prompt` is the writer's, which only the call that mends sees. `name` tells a step's
    documents apart.
    """
    old = await answered_by_format_1(step.calls)

    async def ask(
        sample: str, schema: type[ReplyT], asked: Sequence[Citation], check: SentenceCheck
    ) -> ReplyT | None:
        if old:
            return None
        mends = schema is MendedSentencesReply
        own = compose(
            "check/mend" if mends else "check/sentences",
            citations=asked,
            sources=list(_sources(draft.wording, asked)),
            problems=check.problems,
        )
        call = step.models.ask(
            draft.model,
            replace(prompt, task=f"{prompt.task}\n\n{own.task}") if mends and prompt else own,
            schema,
            choices={"sentence": [each.id for each in asked]},
            sample=_sample(name, sample),
            max_tokens=reply_tokens(draft.model, 500 + len(asked) * _TOKENS_FOR_A_SENTENCE),
        )
        lost = f"Some sentences that cite a source were not {'mended' if mends else 'checked'}."
        return await ask_if_possible(step, lost, call)

    return await _checked(draft, ask)


async def stored_check(
    folder: RunFolder, place: str, draft: Draft[Any], *, name: str = ""
) -> Wording:
    """Returns what `check_sentences` returned in the step at this place, with no call."""

    async def ask(sample: str, schema: type[ReplyT], *_: object) -> ReplyT | None:
        return await stored_reply(folder, f"{place}--{_sample(name, sample)}", schema)

    return await _checked(draft, ask)


def _sample(name: str, call: str) -> str:
    return f"{name}-{call}" if name else call


class _Ask(Protocol):
    async def __call__(
        self, sample: str, schema: type[ReplyT], asked: Sequence[Citation], check: SentenceCheck, /
    ) -> ReplyT | None: ...


async def _checked(draft: Draft[Any], ask: _Ask) -> Wording:
    cited, check = _citations(draft, SentenceCheck()), SentenceCheck()
    if draft.model.profile.advises:
        check = await _with_verdicts(check, "check", cited, draft, ask)
    failed = {c.id: c for c in cited if c.mendable and c.sentence in check.problems}
    if failed and (reply := await ask("mend", MendedSentencesReply, [*failed.values()], check)):
        mended = {
            failed[m.sentence].sentence: m.text for m in reply.sentences if m.sentence in failed
        }
        check, before = replace(check, mended=mended), {each.sentence for each in cited}
        cited = _citations(draft, check)
        new = [each for each in cited if each.sentence not in before]
        check = await _with_verdicts(check, "recheck", new, draft, ask)
    return replace(draft.wording, check=replace(check, cited=tuple(cited)))


def _citations(draft: Draft[Any], check: SentenceCheck) -> list[Citation]:
    wording = replace(draft.wording, check=check, citations={})
    draft.write(wording)
    return list(wording.citations.values())


async def _with_verdicts(
    check: SentenceCheck, name: str, cited: Sequence[Citation], draft: Draft[Any], ask: _Ask
) -> SentenceCheck:
    most = min(_SENTENCES_IN_A_CALL, draft.model.profile.listed_items)
    most = max(most, len(cited)) if draft.in_one_call else most
    shares = [cited[start : start + most] for start in range(0, len(cited), most)]
    calls = (
        ask(f"{name}-{number}", SentenceCheckReply, share, check)
        for number, share in enumerate(shares, start=1)
    )
    verdicts = dict(check.verdicts)
    # No call is abandoned when another fails, since its reply is being paid for.
    for share, reply in zip(
        shares, await asyncio.gather(*calls, return_exceptions=True), strict=True
    ):
        if isinstance(reply, BaseException):
            raise reply
        verdicts |= verdicts_of(reply, share) if reply else {}
    return replace(check, verdicts=verdicts)


def _sources(wording: Wording, cited: Sequence[Citation]) -> Iterator[str]:
    """Yields the cited sources, and those from which they were computed."""
    tags = {tag for each in cited for tag in each.tags}
    for fact in reversed(wording.facts):
        if fact.tag in tags and fact.computation:
            tags |= {each.tag for each in fact.computation.inputs}
    if wording.question_tag in tags:
        yield f"[{wording.question_tag}] (The person's question) {wording.question}"
    for fact in (each for each in wording.facts if each.tag in tags):
        how = f"\nComputed as: {with_values(fact.computation)}" if fact.computation else ""
        yield for_prompt(fact) + how
    for key in dict.fromkeys(key for each in cited for key in KEY.findall(each.sentence)):
        if meaning := wording.meanings.get(key):
            figure = wording.figures[key]
            yield f"[{figure.tag}] {wording.printed_as(figure)}{{{key}}} is: {meaning}"


def _texts_of(value: object) -> Iterator[str]:
    """Yields what a model wrote in a reply, and not what it picked from a list."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for each in value:
            yield from _texts_of(each)
    elif isinstance(value, BaseModel):
        for name, field in type(value).model_fields.items():
            if not (isinstance(extra := field.json_schema_extra, dict) and "x-choices" in extra):
                yield from _texts_of(getattr(value, name))


async def answered_by_format_1(calls: StepCalls) -> bool:
    """Such a writer knew no keys, and its finished work is not paid for again."""
    entries = await attempts_at(calls.folder, calls.place)
    return any(each.reply and each.fitted is None for each in entries)
