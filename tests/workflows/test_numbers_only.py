"""`revise --numbers-only`, with scripted replies."""

import re

import pytest
from pydantic import ValidationError

from autodecision.errors import BadInput
from autodecision.schemas import Decide, Quick, Revise
from tests.compatibility.homes import FINISHED, unpack_home
from tests.support.council import script_council
from tests.support.decision_models import script_decision_model
from tests.support.defaults.paper import paper
from tests.support.protocols import BASE

MODEL = """
name: Profit
unit: $
inputs:
  price: {value: 100, unit: $, about: The price}
  rent: {value: 400, unit: $, about: The rent}
options: {buy: 1000 - price, rent: 1000 - rent, wait: 0}
labels: {buy: Buy it, rent: Rent it, wait: Wait}
measures:
  debt: {about: Debt, unit: $, by_option: {buy: price, rent: 0, wait: 0}, at_most: 150}
"""


def again(run, **fields):
    return Revise(run=run, numbers_only=True, ask="until-blocked", **fields)


def file(world, text):
    (path := world.folder / "model.yaml").write_text(text)
    return path


def first_run(world):
    script_council(world.server)
    world.server.on("ModelReviewReply", {"findings": []})
    fields = {"search": "none", "ask": "until-blocked", "skip_elicit": True, "iterations": 1}
    world.finish(Decide(question="Buy?", name="first", decision_model=file(world, MODEL), **fields))
    return world.client.brief("first")


def test_a_paper_follows_new_numbers_in_few_calls_and_says_what_moved(world, command):
    world.server.on("WriterReply", lambda call: call.random(hypothesis="H1", confidence="HIGH"))
    assert first_run(world).recommended.title.startswith("Buy it")
    reasons = "It now earns {model.H2.expected}."
    world.server.on("PaperReply", lambda call: paper(call, reasons=reasons))
    before = len(world.server.calls)

    priced = command(
        "revise", "first", "--numbers-only", "--set", "price=200", "--dry-run", "--json"
    )
    run = world.finish(again("first", pins={"price": 200}, name="dearer"))

    titles = [call.title for call in world.server.calls[before:]]
    assert titles == ["PaperReply", "SentenceCheckReply"] and priced.json["calls"] == 2
    assert "The price | $100 | $200" in world.server.calls[before].prompt
    brief, written = world.client.brief("dearer"), world.client.paper("dearer")
    assert brief.recommendation.hypothesis_id == written.option == "H2"
    assert brief.confidence.level == written.confidence == "LOW"
    assert brief.circumstances.spent == run.spent
    assert "is now ruled out" in written.notices[0] and "not weighed" in brief.notices[0]
    diff = world.client.revision("dearer")
    assert (diff.fit, diff.held) == ("ruled-out", False)
    assert [(each.subject, each.before, each.after) for each in diff.numbers] == [
        ("The price", "$100", "$200"),
        ("Best on the figures", "Buy it", "Rent it"),
        ("Buy it", "Possible", "Ruled out"),
        (
            "Buy it: Debt",
            "$100, against a limit of $150: met",
            "$200, against a limit of $150: not met",
        ),
        ("Buy it: Profit", "$900", "$800"),
    ]
    assert "| $900 | $800 |" in world.read(run, "DECISION-PAPER.md")
    assert world.client.explain("dearer", "model.H1.expected").figure.value == 800
    assert world.client.explain("dearer", "earlier.model.H1.expected").figure.value == 900
    assert world.client.review("dearer").decision.revises == "first"
    assert world.client.verify("dearer").differences == []

    # The council's view is still that of the first run, whatever was issued in between.
    corrected = file(world, MODEL.replace("value: 100", "value: 120"))
    world.finish(again("dearer", decision_model=corrected, name="corrected"))
    assert world.client.revision("corrected").fit == "fits"
    assert world.client.paper("corrected").option == "H1"
    assert not any("is set to" in fact.claim for fact in world.client.brief("corrected").facts)
    assert world.client.verify("corrected").differences == []
    (world.home / "runs/corrected/model.yaml").write_text(MODEL)
    assert {each.file for each in world.client.verify("corrected").differences} == {"model.yaml"}

    before = len(world.server.calls)
    for fields, message in (
        ({}, "Nothing is changed"),
        ({"pins": {"price": 100}}, "Nothing is changed"),
        ({"pins": {"prise": 1}}, "price"),
    ):
        with pytest.raises(BadInput, match=message):
            world.client.start(again("first", **fields))
    with pytest.raises(BadInput, match="no council has weighed “Lease it”; it lacks “Rent it”"):
        world.client.start(
            again("first", decision_model=file(world, MODEL.replace("Rent", "Lease")))
        )
    assert len(world.server.calls) == before


@pytest.mark.parametrize("more", [{"change": "Rivals match"}, {"tilt": "risk"}, {"context": ["a"]}])
def test_what_a_council_must_weigh_is_refused(more):
    with pytest.raises(ValidationError, match="leave it out to have the council"):
        again("first", pins={"price": 1}, **more)


def test_a_run_of_format_1_gets_a_paper_and_can_be_revised_further(world):
    unpack_home(FINISHED, world.folder)
    with pytest.raises(BadInput, match="quick has no decision model whose numbers could change"):
        world.client.start(again("quick", pins={"churn": 1}))
    run = world.finish(again(BASE, pins={"churn": "40%..60%"}))
    assert world.client.paper(run.name).by_writer and len(world.server.calls) <= 3
    assert world.client.verify(run.name).differences == []

    model = world.client.decision_model(run.name)
    assert model.inputs["churn"] != world.client.decision_model(BASE).inputs["churn"]
    path = file(world, world.read(BASE, "model.yaml").replace("0.2)", "0.1)"))
    corrected = world.finish(again(BASE, decision_model=path))
    assert world.client.revision(corrected.name).numbers

    weighed = world.finish(Revise(run=run.name, tilt="risk", ask="until-blocked"))
    assert world.client.decision_model(weighed.name).inputs["churn"] == model.inputs["churn"]
    assert not world.server.titled("ModelDraftReply")


def test_a_long_paper_in_another_language_takes_three_calls(world):
    script_council(world.server)
    script_decision_model(world.server)
    world.server.on("ScopeReply", lambda call: call.random(is_decision=True, language="Spanish"))
    world.finish(Quick(question="¿Bajamos?", name="first", search="none", ask="until-blocked"))

    def translate(call):
        key = re.search(r"^(\w+): What moved$", call.prompt, flags=re.M)[1]
        return {"translations": [{"phrase": key, "text": "Qué cambió"}]}

    sentences = (f"Gana {a}{b} {{model.H1.expected}} hoy." for a in "abcdefgh" for b in "abcdefgh")
    basis = " ".join(sentences)
    world.server.on("TranslationReply", translate)
    world.server.on("PaperReply", lambda call: paper(call, basis=basis))
    before, request = len(world.server.calls), again("first", pins={"churn": "50%"})
    run = world.finish(request)

    assert len(world.server.calls) - before == world.client.preview(request).calls == 3
    assert world.server.calls[-1].prompt.count("Gana") == 64
    assert "## Qué cambió" in world.read(run, "DECISION-PAPER.md")
    assert world.client.verify(run.name).differences == []


def test_code_writes_the_paper_for_a_small_model(world):
    unpack_home(FINISHED, world.folder)
    facts = {"small": True, "context_tokens": 8192, "price": {"input": 0, "output": 0}}
    world.set(catalog={"openai:tiny": facts})
    request = again(BASE, pins={"churn": "50%"}, model=["openai:tiny"])
    run = world.finish(request)
    assert world.client.preview(request).calls == len(world.server.calls) == 0
    assert "## What moved" in world.read(run, "DECISION-PAPER.md")
    assert world.client.verify(run.name).differences == []
