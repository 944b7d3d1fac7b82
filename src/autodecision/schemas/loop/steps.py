"""The signatures of the loop's steps."""

from autodecision.schemas.base import Record
from autodecision.schemas.brief import BRIEF, SEAL, Circumstances
from autodecision.schemas.case import CASE_FILES, LATER_FACTS, LOOK_UP_READS, LOOK_UP_WRITES
from autodecision.schemas.evidence import SOURCE
from autodecision.schemas.gates import Decision
from autodecision.schemas.journal import TRACK_RECORDS
from autodecision.schemas.look_ups import LOOK_UP_RECORDS
from autodecision.schemas.loop.effects import EFFECTS, SEAT_ANALYSIS
from autodecision.schemas.loop.finding_out import (
    AGENDA,
    ANSWERED,
    ASKING,
    HELD_BY_SEAT,
    ROUND_FILES,
    SOUGHT,
    TELLING,
    Asking,
    Telling,
)
from autodecision.schemas.loop.hypotheses import HYPOTHESES, NEXT_HYPOTHESES
from autodecision.schemas.loop.judge import JUDGE_SCORE, Verdict
from autodecision.schemas.loop.scrutiny import ADVERSARY, CRITIQUE, PEER_REVIEW, SENSITIVITY
from autodecision.schemas.model_results import MODEL_RESULT
from autodecision.schemas.modelling import EVALUATION_READS
from autodecision.schemas.paper import PAPER
from autodecision.schemas.runs import Outcome
from autodecision.schemas.steps import Nothing, Step


class Judging(Record):
    single_pass: bool
    """Only one iteration is planned."""
    pooled: bool = False
    """The seats were pooled and the model evaluated for scrutiny, as in a full iteration."""


class Stock(Record):
    verdict: Verdict | None
    """Of the last iteration whose council reached a quorum."""


class Putting(Record):
    attended: bool
    """A person would be asked."""


class ToSend(Record):
    queries: list[str]


class Learned(Record):
    to_estimate: bool
    """There is new evidence on an input that the seats estimate."""


SEND = "send"
"""The option of the gate for finding out that approves web queries."""


def questions_gate_id(iteration: int) -> str:
    return f"find-out-{iteration}"


_PICTURE = (HYPOTHESES, EFFECTS, PEER_REVIEW, CRITIQUE, ADVERSARY, SENSITIVITY, JUDGE_SCORE)
"""All that the iterations so far have found."""
_POOL_READS = (*CASE_FILES, HYPOTHESES, NEXT_HYPOTHESES, SEAT_ANALYSIS, EFFECTS)
_MODEL_READS = (*EVALUATION_READS, MODEL_RESULT)
_JUDGE_READS = (*_POOL_READS, *_PICTURE, *_MODEL_READS, TELLING)
_JUDGE_WRITES = (EFFECTS, HYPOTHESES, NEXT_HYPOTHESES, MODEL_RESULT, JUDGE_SCORE)
_BRIEF_READS = (*LOOK_UP_READS, *_PICTURE, SEAT_ANALYSIS, MODEL_RESULT, *ROUND_FILES, TRACK_RECORDS)
_BRIEF_WRITES = (BRIEF, PAPER, TRACK_RECORDS, SEAL, *LOOK_UP_WRITES)


HYPOTHESIZE = Step(
    "hypothesize",
    "hypothesize",
    Nothing,
    Nothing,
    reads=LOOK_UP_READS,
    writes=(HYPOTHESES, *LOOK_UP_WRITES),
)
SIMULATE = Step(
    "simulate",
    "simulate",
    Nothing,
    Nothing,
    reads=(
        *LOOK_UP_READS,
        HYPOTHESES,
        NEXT_HYPOTHESES,
        EFFECTS,
        SEAT_ANALYSIS,
        MODEL_RESULT,
        *ROUND_FILES,
        TELLING,
    ),
    writes=(SEAT_ANALYSIS, HELD_BY_SEAT, SOURCE, *LOOK_UP_WRITES),
)
POOL = Step(
    "pool",
    "simulate",
    Nothing,
    Nothing,
    reads=_POOL_READS,
    writes=(EFFECTS, HYPOTHESES),
    local=True,
)
EVALUATE_MODEL = Step(
    "evaluate-model",
    "sensitivity",
    Nothing,
    Nothing,
    reads=(HYPOTHESES, *_MODEL_READS),
    writes=(MODEL_RESULT,),
    local=True,
)
"""Runs before the reviewer and the adversary, who are shown its results."""
REVIEW = Step(
    "critique",
    "critique",
    Nothing,
    Nothing,
    reads=(*LOOK_UP_READS, HYPOTHESES, EFFECTS, SEAT_ANALYSIS, MODEL_RESULT),
    writes=(PEER_REVIEW, CRITIQUE, *LOOK_UP_WRITES),
)
ATTACK = Step(
    "adversary",
    "adversary",
    Nothing,
    Nothing,
    reads=(*LOOK_UP_READS, HYPOTHESES, EFFECTS, MODEL_RESULT),
    writes=(ADVERSARY, *LOOK_UP_WRITES),
)
VARY_ASSUMPTIONS = Step(
    "sensitivity",
    "sensitivity",
    Nothing,
    Nothing,
    reads=(*CASE_FILES, HYPOTHESES, EFFECTS, MODEL_RESULT),
    writes=(SENSITIVITY,),
)
CONVERGE = Step(
    "converge", "converge", Judging, Verdict, reads=_JUDGE_READS, writes=_JUDGE_WRITES, local=True
)
TAKE_STOCK = Step(
    "take-stock", "converge", Judging, Stock, reads=_JUDGE_READS, writes=_JUDGE_WRITES, local=True
)
"""Pools and judges whatever has been paid for, in a run that is cut short."""
FIND_OUT = Step(
    "find-out",
    "find out",
    Nothing,
    Nothing,
    reads=(*LOOK_UP_READS, *_PICTURE, MODEL_RESULT, AGENDA, *ROUND_FILES, TELLING),
    writes=(AGENDA, SOUGHT, SOURCE, *LOOK_UP_WRITES),
)
"""It makes no call if nothing is open."""
PUT_QUESTIONS = Step(
    "put-questions",
    "find out",
    Putting,
    Asking,
    reads=(*CASE_FILES, MODEL_RESULT, *ROUND_FILES, HELD_BY_SEAT),
    writes=(ASKING,),
    local=True,
)
_TOLD_WRITES = (SOURCE, LATER_FACTS, *LOOK_UP_RECORDS)
TAKE_ANSWERS = Step(
    "take-answers",
    "find out",
    Decision,
    ToSend,
    reads=(*CASE_FILES, *LOOK_UP_RECORDS, ASKING),
    writes=(ANSWERED, *_TOLD_WRITES),
    local=True,
)
TAKE_FINDINGS = Step(
    "take-findings",
    "find out",
    Nothing,
    Learned,
    reads=(HYPOTHESES, *_MODEL_READS),
    writes=(MODEL_RESULT,),
    local=True,
)
"""Evaluates the decision model with the answers, for the next seats to see."""
KEEP_STEER = Step("keep-steer", "record", Telling, Nothing, writes=(TELLING,), local=True)
JOIN_STEERED_FACTS = Step(
    "join-steered-facts",
    "record",
    Nothing,
    Nothing,
    reads=(*CASE_FILES, *LOOK_UP_RECORDS, TELLING),
    writes=_TOLD_WRITES,
    local=True,
)
"""Runs only once the opening has given its tags."""
ATTACK_THE_REST = Step(
    "adversary-rest",
    "adversary",
    Verdict,
    Nothing,
    reads=(*LOOK_UP_READS, HYPOTHESES, EFFECTS, ADVERSARY, MODEL_RESULT),
    writes=(ADVERSARY, *LOOK_UP_WRITES),
)
"""Makes one call for each hypothesis that the verdict lists as unattacked."""
DECIDE = Step("decide", "decide", Circumstances, Outcome, reads=_BRIEF_READS, writes=_BRIEF_WRITES)
"""Asks the writer, then writes brief and paper. It runs alone, so it may hold all of the budget."""
BRIEF_SO_FAR = Step(
    "brief-so-far",
    "decide",
    Circumstances,
    Outcome,
    reads=_BRIEF_READS,
    writes=_BRIEF_WRITES,
    local=True,
)
"""Writes the brief from the data alone, for a run that is cut short or still in progress."""
