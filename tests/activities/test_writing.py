"""The writer's call and the sentence check, with scripted replies."""

import re
from dataclasses import replace

import pytest

from autodecision.activities.writing import Draft, ask_writer, check_sentences, stored_check
from autodecision.analysis.brief.wording import Wording
from autodecision.calls.step_calls import NeedsAllowance
from autodecision.prompts.compose import Prompt
from autodecision.schemas.models import ModelReply, Spend
from autodecision.schemas.replies import Paragraph, Reply
from autodecision.store import ledger
from tests.support.briefs import sample_dossier
from tests.support.defaults.sentence_check import verdicts
from tests.support.model_server import Failure, asking

CASE = sample_dossier(numbers=False).case
PROMPT = Prompt("You write.", "", "The writer's own reasons.")
WRITTEN = "Go ahead now. Revenue is {D1.1}. Profit is {D1.1} too."
SEATS = "Profit margin is {D2.1}."
UNMARKED = ["Go ahead now. Revenue is $4.2M [D1]. Profit is $4.2M [D1] too."]
UNMARKED += [
    "Profit margin is 80% [D2].",
    "The sentences that cite a source were not checked against it.",
]


class Essay(Reply):
    text: Paragraph


def draft_by(model):
    return Draft(
        model, Wording.of(CASE), lambda w: [w.of_writer(WRITTEN), w(SEATS), *w.check_notes()]
    )


async def checked(step, context=None, model=None):
    draft = draft_by(model or step.request.model)
    document = draft.write(await check_sentences(context or step.context(), draft, PROMPT))
    assert draft.write(await stored_check(step.folder, "attack", draft)) == document
    return document


def mend_with(server, text):
    def rule(call):
        (id,) = re.findall(r"^([0-9a-f]{8}): ", call.prompt, flags=re.M)
        return {"sentences": [{"sentence": id, "text": text}]}

    server.on("MendedSentencesReply", rule)


@pytest.fixture
def strict(server):
    server.on("SentenceCheckReply", lambda call: verdicts(call, lambda line: "Profit" in line))


async def test_a_number_is_sent_back_once_and_can_be_mended_with_a_look_up(step, server):
    replies = iter(
        [
            {"text": "Gross profit is $3.4M."},
            asking(("calculate", "{D1.1} * {D2.1}", "$")),
            {"text": "Gross profit is {Q1.1}, or $9M."},
        ]
    )
    server.on("Essay", lambda _: next(replies))
    reply, case = await ask_writer(
        step.context(), step.request.model, CASE, PROMPT, Essay, wording=Wording.of
    )
    assert len(server.calls) == 3 and "have no key: $3.4M" in server.calls[1].prompt
    printed = Wording.of(case).of_writer(reply.text)
    assert printed == "Gross profit is $3.36M [Q1], or $9M (model's estimate) [C2]."


@pytest.mark.parametrize(
    ("mended", "shown", "tally"),
    [
        ("The margin is {D2.1}.", " The margin is 80% [D2].", "2. Not supported: 1"),
        ("", "", "1. Not supported: 1"),
        (
            "Profit is {D2.1}.",
            " (Not supported by its source) Profit is 80% [D2].",
            "1. Not supported: 2",
        ),
    ],
)
async def test_what_fails_is_mended_once_and_then_marked(
    step, server, strict, mended, shown, tally
):
    mend_with(server, mended)
    writers, seats, summary, *objections = await checked(step)
    assert writers == f"Go ahead now. Revenue is $4.2M [D1].{shown}"
    assert seats == "(Not supported by its source) Profit margin is 80% [D2]."
    assert f"Supported: {tally}. Not checked: 0." in summary
    assert objections[-1] == "Not supported: “Profit margin is 80% [D2].” It says otherwise."

    first = server.calls[0].prompt
    assert "Annual recurring revenue is $4.2M{D1.1}" in first
    assert not any(each in first for each in ("own reasons", "Go ahead", "named price"))
    paid = len(server.calls)
    await checked(step)
    assert len(server.calls) == paid == 2 + bool(mended)


async def test_a_failed_call_does_not_pass_as_a_check(step, server):
    server.on("SentenceCheckReply", Failure(400))
    assert await checked(step) == UNMARKED


async def test_a_sentence_with_no_verdict_is_marked_as_unchecked(step, server):
    server.on("SentenceCheckReply", lambda call: {"verdicts": verdicts(call)["verdicts"][:2]})
    writers, seats, summary = await checked(step)
    assert (writers, seats) == (UNMARKED[0], f"(Not checked against its source) {UNMARKED[1]}")
    assert summary.endswith("Not checked: 1.")


async def test_the_check_gives_way_to_the_budget(step, server):
    context = step.context()
    context.calls.allowance = Spend(usd=0.000001)
    with pytest.raises(NeedsAllowance) as short:
        await checked(step, context)
    assert short.value.optional
    poor = replace(context, models=replace(context.models, skip_optional=True))
    assert (await checked(step, poor), server.calls) == (UNMARKED, [])


async def test_a_small_model_checks_nothing(step, server):
    small = step.request.model.model_copy(update={"small": True})
    assert (await checked(step, model=small), server.calls) == (UNMARKED, [])


async def test_what_a_writer_finished_in_format_1_costs_nothing_more(step, server):
    reply = ModelReply(text="{}", stop="complete", usage={})
    await ledger.append(step.folder, step.entry(reply=reply))
    assert (await checked(step), server.calls) == (UNMARKED, [])


async def test_an_assumption_loses_the_source_that_does_not_support_it(step, server):
    server.on("SentenceCheckReply", lambda call: verdicts(call, lambda line: "Rivals" in line))
    listed = [("Price loses deals", ["D3"]), ("Rivals hold still", ["G1"])]
    draft = Draft(step.request.model, Wording.of(CASE), lambda w: [w.backing(*e) for e in listed])
    assert draft.write(await check_sentences(step.context(), draft, PROMPT)) == [["D3"], []]
