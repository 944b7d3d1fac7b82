"""How a `tribunal` run ends: a gate for a defer, and the verdict as a document."""

from autodecision.activities.runtime import StepContext, implements
from autodecision.activities.signatures.tribunal import CONCLUDE_HEARING, WORD_DEFERRAL, Conclusion
from autodecision.analysis.tribunal.tally import answered
from autodecision.logs import printable
from autodecision.schemas.gates import Gate, Option
from autodecision.schemas.runs import Outcome
from autodecision.schemas.steps import Nothing
from autodecision.schemas.tribunal import DOCKET, OWN_HEARING, SEAT_NAMES, SagaEntry
from autodecision.store import saga

_DEFERRAL = "deferral.md"
_VERDICT = "verdict.md"


@implements(WORD_DEFERRAL)
async def word_deferral(step: StepContext, _: Nothing) -> Gate:
    entry = await _entry(step)
    await step.folder.write(_DEFERRAL, _document(entry))
    risky = bool(entry.high_blast or entry.irreversible) or any(s.irreversible for s in entry.seats)
    # An agent reads the same text, so hidden instructions could dictate its answer too.
    tainted = entry.injection or any(ballot.injection for ballot in entry.seats)
    for_a_person = risky or tainted
    votes = [ballot.vote for ballot in entry.seats]
    options = [
        Option(id="yes", label="Tell the caller yes: it acts on that at once"),
        Option(id="no", label="Tell the caller no: it acts on that at once"),
    ]
    leans_yes = not for_a_person and votes.count("yes") > votes.count("no")
    return Gate(
        id="defer",
        kind="defer",
        question=" ".join(entry.question.split()) + (" This may not be reversible." * risky),
        options=options if leans_yes else options[::-1],
        cheapest="no",
        reversible=not for_a_person,
        detail_file=_DEFERRAL,
        advice=entry.reasoning,
    )


@implements(CONCLUDE_HEARING)
async def conclude_hearing(step: StepContext, conclusion: Conclusion) -> Outcome:
    entry = await _entry(step)
    if conclusion.answer and entry.verdict == "defer":
        entry = answered(entry, conclusion.answer)
        await saga.amend(step.services.store, entry)
    await step.folder.write(_VERDICT, _document(entry))
    return Outcome(document=_VERDICT, summary=[_headline(entry), entry.reasoning])


async def _entry(step: StepContext) -> SagaEntry:
    docket = await step.folder.load(DOCKET.at(hearing=OWN_HEARING))
    entry = await saga.find(step.services.store, docket.id)
    assert entry, "the hearing logs its verdict before either step runs"
    return entry


def _headline(entry: SagaEntry) -> str:
    return f"Verdict: {entry.verdict}" + (" (binding)" if entry.binding else "")


def _document(entry: SagaEntry) -> str:
    seats = "\n".join(
        f"{SEAT_NAMES[each.seat]}: {each.vote or 'silent'} ({each.confidence:.2f}). {each.reason}"
        for each in entry.seats
    )
    parts = {
        "Question": entry.question,
        "Reasoning": entry.reasoning,
        "Seats": seats,
        "Context": entry.context,
    }
    # Indented blocks, so that nobody's words are read as Markdown.
    sections = [
        f"## {title}\n\n" + "".join(f"    {printable(line)}\n" for line in text.splitlines())
        for title, text in parts.items()
        if text
    ]
    return "\n".join([f"# {_headline(entry)}\n", *sections])
