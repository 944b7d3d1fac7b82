"""Adversary: worst cases, black swans and irrational actors, for every hypothesis standing."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from autodecision.activities.look_ups.session import LookUps
from autodecision.activities.runtime import StepContext, implements
from autodecision.analysis.brief.limits import ruled_out
from autodecision.analysis.council.computed_attacks import with_results
from autodecision.analysis.council.model_view import model_view
from autodecision.analysis.council.scrutiny import attack
from autodecision.analysis.text.tokens import reply_tokens
from autodecision.errors import NoUsableReply
from autodecision.prompts.compose import compose
from autodecision.schemas.case import Case
from autodecision.schemas.loop.effects import EFFECTS, Pool
from autodecision.schemas.loop.hypotheses import HYPOTHESES, Slate
from autodecision.schemas.loop.judge import Verdict
from autodecision.schemas.loop.replies import AdversaryReply
from autodecision.schemas.loop.scrutiny import ADVERSARY, Adversary
from autodecision.schemas.loop.steps import ATTACK, ATTACK_THE_REST
from autodecision.schemas.model_results import MODEL_RESULT, ModelResult
from autodecision.schemas.steps import Nothing
from autodecision.store.case import load_case


@implements(ATTACK)
async def attack_standing(step: StepContext, _: Nothing) -> Nothing:
    attacker = await _Attacker.of(step)
    found = await attacker.attack(attacker.pool.standing)
    await step.folder.save(ADVERSARY.at(iteration=step.iteration), found)
    return Nothing()


@implements(ATTACK_THE_REST)
async def attack_the_rest(step: StepContext, verdict: Verdict) -> Nothing:
    """Attacks each hypothesis that was passed over in a call of its own, which cannot skip it."""
    attacker, file = await _Attacker.of(step), ADVERSARY.at(iteration=step.iteration)
    results = await asyncio.gather(
        *(attacker.attack([target], sample=target) for target in verdict.unattacked),
        return_exceptions=True,
    )
    earlier = await step.folder.find(file)
    attacks = [earlier] if earlier else []
    outcomes = dict(zip(verdict.unattacked, results, strict=True))
    # With no leader to recommend, a brief would pass a failure off as a result.
    leaders = attacker.pool.leaders_without(ruled_out(attacker.result))
    has_leader = any(not isinstance(outcomes.get(each), BaseException) for each in leaders)
    for target, result in outcomes.items():
        if isinstance(result, NoUsableReply) and has_leader:
            await step.note(f"{target} was not attacked, and cannot be recommended. {result}")
        elif isinstance(result, BaseException):
            raise result
        elif not (earlier and target in earlier.attacked):
            attacks.append(result)
    await step.folder.save(file, Adversary.combining(attacks))
    return Nothing()


@dataclass(frozen=True)
class _Attacker:
    step: StepContext
    case: Case
    slate: Slate
    pool: Pool
    result: ModelResult | None

    @classmethod
    async def of(cls, step: StepContext) -> "_Attacker":
        folder, at = step.folder, step.iteration
        slate = await folder.load(HYPOTHESES.at(iteration=at))
        pool = await folder.load(EFFECTS.at(iteration=at))
        return cls(step, await load_case(folder), slate, pool, await folder.find(MODEL_RESULT))

    async def attack(self, targets: Sequence[str], sample: str = "") -> Adversary:
        model = self.step.config.casting.role("adversary")
        effects = [effect for effect in self.pool.effects if effect.hypothesis_id in targets]

        def empty(reply: AdversaryReply) -> str | None:
            return None if attack(reply, targets).attacked else "it describes no scenario"

        numbers = model_view(self.result, model, with_definition=True)
        look_ups = await LookUps.open(self.step, model, self.case)
        reply = await self.step.models.ask(
            model,
            compose(
                "loop/adversary",
                case=self.case,
                model=model,
                slate=self.slate,
                pool=self.pool,
                out=ruled_out(self.result),
                numbers=numbers,
                targets=targets,
                effects=effects[: model.profile.listed_items // 2],
            ),
            AdversaryReply,
            choices={"hypothesis": targets, "input": numbers.inputs if numbers else []},
            sample=sample,
            max_tokens=reply_tokens(model, 4000 if sample else 8000),
            flaw_in=empty if sample else None,
            look_ups=look_ups,
        )
        await look_ups.keep_cited(reply, sample)
        return await asyncio.to_thread(with_results, attack(reply, targets), self.result)
