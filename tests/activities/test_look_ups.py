"""A model asks for sums before it answers. Replies are scripted."""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from structlog.testing import capture_logs

from autodecision.activities.look_ups.session import LookUps, with_tags
from autodecision.analysis.computed_facts import calculate, computed_fact
from autodecision.analysis.evidence import source_of
from autodecision.analysis.keyed_figures import figures_of
from autodecision.calls.step_calls import NeedsAllowance
from autodecision.calls.stored import stored_reply
from autodecision.prompts.compose import Prompt
from autodecision.schemas.case import CASE, Case
from autodecision.schemas.evidence import Computation, Fact, KeyedFigure
from autodecision.schemas.look_ups import LookUp
from autodecision.schemas.models import Spend
from autodecision.store import ledger
from autodecision.store.case import load_case
from tests.support.model_server import asking
from tests.support.probe import ProbeReply

NOW = datetime(2026, 12, 1, tzinfo=UTC)
WORDS = "Debt is $14.35M, EBITDA is $3.9M and the margin is 30%."
ORIGIN = source_of("document", "accounts.txt", WORDS, NOW).origin
CASE_OF_ONE = Case(
    question="Buy?", facts=[Fact(tag="D1", claim=WORDS, quotation=WORDS, origin=ORIGIN)]
)
LEVERAGE = ("calculate", "{D1.1} / {D1.2}", "x")


def in_turn(server, *replies):
    server.on("ProbeReply", lambda call: replies[min(call.number, len(replies)) - 1])


async def ask(context, model=None, **options):
    model = model or context.config.casting.models[0]
    look_ups = await LookUps.open(context, model, CASE_OF_ONE)
    prompt = Prompt("", "", "Say a word.")
    reply = await context.models.ask(model, prompt, ProbeReply, look_ups=look_ups, **options)
    await context.folder.save(CASE, CASE_OF_ONE)
    await look_ups.keep_cited(reply)
    return reply


async def test_a_cited_sum_joins_the_case_with_what_it_rests_on_and_an_idle_one_does_not(
    step, server
):
    idle, doubled = ("calculate", "{D1.3} * 2", "share"), ("calculate", "{Q1.1} * 2", "x")
    in_turn(server, asking(LEVERAGE, idle), asking(doubled), {"word": "Twice it is {Q3.1}."})
    await ask(step.context())
    assert "60%{Q2.1}" in server.calls[1].prompt
    values = {
        key: each.value for key, each in figures_of((await load_case(step.folder)).facts).items()
    }
    assert {key: value for key, value in values.items() if key[0] == "Q"} == pytest.approx(
        {"Q1.1": 14.35 / 3.9, "Q3.1": 28.7 / 3.9}
    )
    assert len(await ledger.all_entries(step.folder)) == 3
    assert (await stored_reply(step.folder, "attack", ProbeReply)).word == "Twice it is {Q3.1}."


async def test_a_step_that_stops_between_turns_goes_on_without_paying_again(step, server):
    in_turn(server, asking(LEVERAGE), {"word": "{Q1.1}"})
    short = step.context()

    def spend_it_all(entry):
        short.calls.allowance = Spend()

    short.calls.on_entry = spend_it_all
    with pytest.raises(NeedsAllowance):
        await ask(short)
    for _ in range(2):
        assert (await ask(step.context())).word == "{Q1.1}"
    assert server.count == 2
    assert [fact.tag for fact in (await load_case(step.folder)).facts] == ["D1", "Q1"]


@pytest.mark.parametrize(("effort", "turns"), [("minimal", 1), ("balanced", 3)])
async def test_effort_limits_the_turns(step, server, effort, turns):
    server.on("ProbeReply", lambda call: asking(LEVERAGE) if call.tools else {"word": "done"})
    assert (await ask(step.context(effort))).word == "done"
    assert [bool(call.tools) for call in server.calls] == [True] * turns + [False]


@pytest.mark.parametrize(
    ("look_up", "reason"),
    [
        (("calculate", "240000"), "at least one figure"),
        (("calculate", "{D9.1} * 2"), "No figure has the key D9.1"),
        (("calculate", "{D1.1} / 0"), "not a number"),
        (("calculate", "{D1.1} * rent"), "'rent' is not the key"),
        (("calculate", "{D1.1} +"), "expected a number"),
        (("calculate", "{D1.2} / {D1.1}", "%"), "Give a fraction of one"),
        (("calculate", "{D1.1} + {D1.2}", "$M"), "$M has a scale"),
        (("shell", "ls"), "The tools are calculate"),
    ],
)
async def test_the_model_is_told_why_a_look_up_was_not_done(step, server, look_up, reason):
    in_turn(server, asking(look_up), {"word": "done"})
    assert (await ask(step.context())).word == "done"
    assert reason in server.calls[1].prompt


async def results_of(step, case, about):
    look_ups = await LookUps.open(step.context(), step.config.casting.models[0], case)
    asked = LookUp(tool="calculate", about=about, text="{D1.1} / {D1.2}", units=["x"])
    await look_ups.results("call", len(case.withdrawn), [asked])
    return look_ups.all_results


async def test_a_title_keeps_no_key_and_a_withdrawn_sum_does_not_come_back(step):
    (first,) = await results_of(step, CASE_OF_ONE, "Leverage on {D1.1}")
    assert [fact.claim for fact in first.facts] == ["Leverage on $14.35M: 3.68x"]
    without = CASE_OF_ONE.model_copy(update={"withdrawn": first.facts})
    (again,) = await results_of(step, without, "Leverage")
    assert (again.facts, "withdrew" in again.refusal) == ([], True)


async def test_a_refusal_stays_out_of_the_workers_log(step, server):
    in_turn(server, asking(("calculate", "{D1.1} * kestrel")), {"word": "done"})
    with capture_logs() as logged:
        await ask(step.context())
    assert "kestrel" in server.calls[1].prompt
    assert "step left a note" in str(logged)
    assert "kestrel" not in str(logged)


def test_a_date_counts_in_days():
    days = {"D1.1": KeyedFigure(key="D1.1", tag="D1", value=60, shown="60")}
    fact, _ = computed_fact("Last day", calculate("2027-04-01 - {D1.1}", days, "date"), NOW)
    assert (fact.claim, fact.figures) == ("Last day: 2027-01-31", [])
    assert calculate("2027-01-29 - 2026-12-31", {}, "days").rows == [[29]]


def test_a_querys_labels_get_no_key_and_its_figures_keep_their_units():
    computation = Computation(
        kind="query",
        text="SELECT …",
        tables=["invoices.csv"],
        columns=["year", "customers", "lost", "billed"],
        units=["label", "", "share", "€"],
        rows=[[2026, 1241, 0.21388, 634024.4]],
    )
    fact, _ = computed_fact("Churn", computation, NOW)
    assert fact.quotation == "year: 2026; customers: 1,241; lost: 21.4%; billed: €634,024"
    assert [each.value for each in fact.figures] == [1241, 0.21388, 634024.4]


async def test_a_flaw_can_be_mended_with_a_look_up(step, server):
    in_turn(server, {"word": "3.7x"}, asking(LEVERAGE), {"word": "{Q1.1}"})
    options = {"flaw_in": lambda reply: None if "{" in reply.word else "cite it"}
    for _ in range(2):
        assert (await ask(step.context(), **options)).word == "{Q1.1}"
    assert server.count == 3


async def test_a_reply_with_neither_look_ups_nor_an_answer_is_asked_for_plainly(step, server):
    in_turn(server, asking(), {"word": "done"})
    assert (await ask(step.context())).word == "done"
    assert [bool(call.tools) for call in server.calls] == [True, False]


async def test_a_small_model_is_offered_nothing(step, server):
    await ask(step.context(), step.config.casting.models[0].model_copy(update={"small": True}))
    assert "ook-up" not in server.calls[0].prompt
    assert not server.calls[0].tools


async def test_steps_that_look_up_at_once_never_give_one_tag_to_two_facts(step):
    figures = figures_of(CASE_OF_ONE.facts)
    sums = [calculate(f"{{D1.1}} * {n % 4}", figures, "$") for n in range(12)]
    facts = [computed_fact("A sum", each, NOW)[0] for each in sums]
    tagged = await asyncio.gather(*(with_tags(replace(step.folder), [each], []) for each in facts))
    pairs = {(fact.tag, fact.computation.text) for (fact,) in tagged}
    assert sorted(tag for tag, _ in pairs) == ["Q1", "Q2", "Q3", "Q4"]
