"""A protocol that uses every part of the engine and nothing else."""

from temporalio import workflow

from autodecision.activities.runtime import implements
from autodecision.cli.flags import RunFlags
from autodecision.cli.launch import launch
from autodecision.prompts.compose import Prompt
from autodecision.protocols.base import Design
from autodecision.registry import ProtocolSpec
from autodecision.schemas.base import Record
from autodecision.schemas.gates import Gate, Option
from autodecision.schemas.replies import Reply, Sentence
from autodecision.schemas.requests import PlannedPhase, Request
from autodecision.schemas.runs import Outcome, RunStart
from autodecision.schemas.steps import Nothing, Step
from autodecision.workflows.engine.run import RunWorkflow


class Probe(Request):
    """Five seats say a word each, and then one more does."""

    protocol = "probe"
    question: str = "Is the engine sound?"
    gate: bool = False


class Terms(Record):
    gate: bool


class ProbeReply(Reply):
    word: Sentence


class Word(Record):
    word: str


SPEAK = Step("speak", "speak", Nothing, Word)
GATE = Gate(
    id="fork",
    kind="confirm",
    question="Which way?",
    options=[
        Option(id="left", label="Go left"),
        Option(id="say", label="Say where", takes="text"),
        Option(id="stop", label="Stop"),
    ],
    cheapest="left",
    unattended="left",
)


@implements(SPEAK)
async def speak(step, _):
    reply = await step.models.ask(
        # The tests of budgets count on a call of at most 4,000 tokens.
        step.config.casting.models[0].model_copy(update={"thinks": False}),
        Prompt("", "", f"seat {step.key}"),
        ProbeReply,
        max_tokens=4000,
        flaw_in=lambda reply: "it is flawed" if reply.word == "flawed" else None,
    )
    return Word(word=reply.word)


@workflow.defn(name="probe", sandboxed=False)
class ProbeWorkflow(RunWorkflow):
    @workflow.run
    async def run(self, start: RunStart[Terms]) -> Outcome:
        return await self.conduct(start, self._outline)

    async def _outline(self, terms):
        seats = await self.steps.council(SPEAK, Nothing(), {seat: seat for seat in "abcde"})
        if terms.gate:
            await self.gates.ask(GATE)
        last = await self.steps.run(SPEAK, Nothing(), key="last")
        return Outcome(summary=["".join(seats), last.word])


async def design(session, request):
    return Design(
        question=request.question,
        terms=Terms(gate=request.gate),
        phases=lambda _: [PlannedPhase(phase="speak", calls=6)],
    )


async def probe(*, gate: bool = False, flags: RunFlags = RunFlags()) -> int:
    """Try the engine. Example: autodecision probe --gate"""
    return await launch(Probe, flags, gate=gate)


PROTOCOL = ProtocolSpec(request=Probe, design=design)
