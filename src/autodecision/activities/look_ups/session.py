"""Carries out the look-ups of one call, stores their results, and gives their facts tags.

look_ups = await LookUps.open(step, model, case)
reply = await step.models.ask(model, prompt, SeatReply, look_ups=look_ups)
await look_ups.keep_cited(reply)
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

from autodecision.activities.look_ups.documents import READ_DOCUMENT, SEARCH_DOCUMENTS
from autodecision.activities.look_ups.sums import CALCULATE, SQL
from autodecision.activities.look_ups.tool import Held, Refused, Tool
from autodecision.activities.runtime import StepContext
from autodecision.analysis.brief.wording import Wording
from autodecision.analysis.keyed_figures import for_prompt, question_fact
from autodecision.analysis.text.tokens import count_tokens
from autodecision.prompts.compose import compose
from autodecision.schemas.case import LATER_FACTS, Case
from autodecision.schemas.evidence import SOURCE, TAG_LETTERS, Evidence, Fact, tags_in
from autodecision.schemas.look_ups import (
    CLAIMED_TAG,
    LOOK_UP_TURN,
    MOST_PER_TURN,
    TURNS_BY_EFFORT,
    ClaimedTag,
    LookUp,
    LookUpResult,
    LookUpTurn,
)
from autodecision.schemas.models import Model
from autodecision.schemas.replies import Reply
from autodecision.store.questions import reserve_tag
from autodecision.store.runs import RunFolder

LOCAL_TOOLS = (
    CALCULATE,
    SQL,
    SEARCH_DOCUMENTS,
    READ_DOCUMENT,
)
"""They send nothing anywhere."""


@dataclass
class LookUps:
    step: StepContext
    model: Model
    case: Case
    by_name: Mapping[str, Tool]
    shown: Mapping[str, str]
    """What each tool's guide shows of this run."""
    taken: dict[tuple[str, int], LookUpTurn] = field(default_factory=dict)

    @classmethod
    async def open(
        cls, step: StepContext, model: Model, case: Case, tools: Sequence[Tool] = LOCAL_TOOLS
    ) -> "LookUps":
        """Offers those of the tools that this run and this model can use."""
        usable = tools if model.profile.looks_up else ()
        offers = {tool.name: await tool.offer(step) for tool in usable}
        shown = {name: text for name, text in offers.items() if text is not None}
        return cls(step, model, case, {t.name: t for t in usable if t.name in shown}, shown)

    @property
    def tools(self) -> list[str]:
        return list(self.by_name)

    @property
    def turns(self) -> int:
        return TURNS_BY_EFFORT[self.step.models.effort]

    @property
    def all_results(self) -> list[LookUpResult]:
        return [result for turn in self.taken.values() for result in turn.results]

    @property
    def known(self) -> list[Fact]:
        """The case's facts, and those that have been looked up so far."""
        found = (fact for result in self.all_results for fact in result.facts)
        return list({fact.tag: fact for fact in (*self.case.facts, *found)}.values())

    @property
    def held(self) -> list[LookUp]:
        return [result.look_up for result in self.all_results if result.held]

    def cited_in(self, reply: Reply) -> list[Fact]:
        """Returns the new facts whose tag or key is in the reply, and those that they rest on."""
        tags, old = set(tags_in(reply.model_dump_json())), {f.tag for f in self.case.facts}
        new = [fact for fact in self.known if fact.tag not in old]
        for fact in reversed(new):
            if fact.tag in tags and fact.computation:
                tags |= {each.tag for each in fact.computation.inputs}
        return [fact for fact in new if fact.tag in tags]

    async def keep_cited(self, reply: Reply, sample: str = "") -> Case:
        """Adds what the reply cites to the run's case, and returns the case with it."""
        if not (facts := self.cited_in(reply)):
            return self.case
        found = Evidence(facts=facts)
        key = "--".join(filter(None, [self.step.calls.place, sample]))
        await self.step.folder.save(LATER_FACTS.at(key=key), found)
        return self.case.with_later([found])

    async def guide(self) -> str:
        values = {"tools": self.by_name, "shown": self.shown, "most": MOST_PER_TURN}
        return compose("look-ups/guide", **values).task

    async def results(self, call: str, attempt: int, asked: Sequence[LookUp]) -> str:
        if (call, attempt) not in self.taken:
            folder, file = self.step.folder, LOOK_UP_TURN.at(call=call, attempt=attempt)
            if not (turn := await folder.find(file)):
                turn = await self._carry_out(asked)
                # A worker that was given up for dead may have done it too. The first stands.
                turn = turn if await folder.create(file, turn) else await folder.load(file)
            self.taken[call, attempt] = turn
        results = self.taken[call, attempt].results
        return compose("look-ups/results", results=results, for_prompt=for_prompt).task

    async def _carry_out(self, asked: Sequence[LookUp]) -> LookUpTurn:
        results, known, tokens = [], self.known, self.model.profile.look_up_tokens
        for look_up in asked:
            try:
                result = await self._result(look_up, known, tokens)
            except Refused as refusal:
                held = isinstance(refusal, Held)
                result = LookUpResult(look_up=look_up, refusal=str(refusal), held=held)
                await self.step.note(f"A look-up ({look_up.tool}) was not done: {refusal}")
            known += result.facts
            tokens -= _tokens(result.facts, result.text)
            results.append(result)
        return LookUpTurn(results=results)

    async def _result(self, look_up: LookUp, known: list[Fact], tokens: int) -> LookUpResult:
        if look_up.tool not in self.by_name:
            raise Refused(f"The tools are {', '.join(self.by_name)}.")
        asked = question_fact(self.case.question)
        # It becomes a fact's title, in which no document prints a key.
        about = Wording([asked, *known]).plain(look_up.about)
        titled = look_up.model_copy(update={"about": about})
        found = await self.by_name[look_up.tool].run(self.step, titled, [asked, *known])
        if _tokens(found.facts, found.text) > tokens:
            raise Refused("The results of this turn would be too long. Ask for less.")
        for source in found.sources:
            await self.step.folder.save(SOURCE.at(id=source.origin.id), source)
        facts = await with_tags(self.step.folder, found.facts, [*known, *self.case.withdrawn])
        withdrawn = {fact.tag for fact in self.case.withdrawn}
        kept = [fact for fact in facts if fact.tag not in withdrawn]
        if facts and not kept:
            raise Refused("The person withdrew this result from the case. Rest nothing on it.")
        return LookUpResult(look_up=look_up, facts=kept, text=found.text)


async def with_tags(folder: RunFolder, facts: Sequence[Fact], known: Sequence[Fact]) -> list[Fact]:
    """Gives each fact the tag that it already has, or else the next that no step has claimed."""
    tagged: list[Fact] = []
    for fact in facts:
        earlier = [*known, *tagged]
        same = next((each for each in earlier if _is_same(each, fact)), None)
        tagged.append(same or await _claim_tag(folder, fact, earlier))
    return tagged


async def _claim_tag(folder: RunFolder, fact: Fact, known: Sequence[Fact]) -> Fact:
    last = max((int(each.tag[1:]) for each in known if each.kind == fact.kind), default=0)
    numbers = count(last + 1)
    while True:
        claim = fact.model_copy(update={"tag": f"{TAG_LETTERS[fact.kind]}{next(numbers)}"})
        if not await reserve_tag(folder, claim.tag):
            continue
        file = CLAIMED_TAG.at(tag=claim.tag)
        if await folder.create(file, ClaimedTag(fact=claim)):
            return claim
        if _is_same(there := (await folder.load(file)).fact, fact):
            return there


def _is_same(one: Fact, other: Fact) -> bool:
    if one.computation or other.computation:
        return one.computation == other.computation
    return (one.origin.id, one.quotation) == (other.origin.id, other.quotation)


def _tokens(facts: Sequence[Fact], text: str) -> int:
    return count_tokens("\n".join([*map(for_prompt, facts), text]))
