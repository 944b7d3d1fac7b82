"""The decide phase within whole runs. Every run that ends here must also pass `verify`."""

import re
import threading

import pytest

from autodecision.errors import BadInput
from autodecision.schemas.loop.requests import Decide, Quick
from tests.support.brief_rules import assert_well_formed
from tests.support.council import adversary_reply, choices
from tests.support.model_server import Reply

QUESTION = "Should we cut prices by 20%?"
BRIEF = "DECISION-BRIEF.md"


def decide(**fields):
    return Decide(**{"question": QUESTION, "search": "none", "ask": "until-blocked"} | fields)


def sound_brief(world, run, mode="full"):
    text = world.read(run, BRIEF)
    assert_well_formed(text, mode)
    assert world.client.verify(run.name).differences == []
    assert world.client.document(run.name) == text
    return text


@pytest.fixture(autouse=True)
def _tame_replies(world):
    world.server.awkward = 0


def test_an_invented_figure_is_sent_back_once_and_then_labelled(world):
    world.server.on("WriterReply", lambda call: call.random(action="Spend $987K on a pilot"))
    run = world.finish(decide(iterations=1))
    first, second = world.server.titled("WriterReply")
    assert "$987K" in second.prompt and "$987K" not in first.prompt
    text = sound_brief(world, run, "medium")
    assert "**Action:** Spend $987K (model's estimate) [C2] on a pilot." in text
    assert "The autonomy contract, not a person, answered" in text
    assert world.client.brief(run.name).circumstances.spent == run.spent


def test_an_unreadable_writer_is_a_failure_and_retry_mends_it(world):
    def unreadable(call):
        first = len(world.server.titled("WriterReply")) == 1
        return Reply("Just do it.") if first else call.random(hypothesis="H9")

    rule = world.server.on("WriterReply", unreadable)
    run = world.finish(decide(iterations=1), expect="failed")
    assert "unusable twice" in run.error
    assert not (world.home / "runs" / run.name / BRIEF).exists()
    assert "**Recommendation:** None: the run ended as failed." in world.client.document(run.name)
    with pytest.raises(BadInput, match="has no brief"):
        world.client.brief(run.name)

    world.server.off(rule)
    world.client.retry(run.name)
    sound_brief(world, world.wait(run.name), "medium")


@pytest.mark.parametrize("works", [True, False])
def test_a_spanish_question_has_codes_sentences_translated_beside_the_writer(world, works):
    asked = threading.Event()

    def translate(call):
        asked.set()
        if not works:
            return Reply("no JSON")
        key = re.search(r"^(\w+): The web was not searched\.$", call.prompt, flags=re.M)[1]
        return {"translations": [{"phrase": key, "text": "No se buscó en la web."}]}

    world.server.on("ScopeReply", lambda call: call.random(is_decision=True, language="Spanish"))
    world.server.on("TranslationReply", translate)
    world.server.on("WriterReply", Reply(hold=asked))
    run = world.finish(Quick(question="¿Subimos los precios?", search="none", ask="until-blocked"))
    text = sound_brief(world, run, "quick")
    assert ("No se buscó en la web." if works else "The web was not searched.") in text


def test_quick_is_one_analyst_and_a_later_run_of_its_question_is_compared(world):
    quick = world.finish(Quick(question=QUESTION.upper(), search="none", ask="until-blocked"))
    assert "### First-Order Effects" in sound_brief(world, quick, "quick")
    assert len(world.server.titled("SeatReply")) == 1
    assert not {"CritiqueReply", "AdversaryReply"} & {call.title for call in world.server.calls}
    run = world.finish(decide(iterations=1))
    assert f"The run {quick.name} " in sound_brief(world, run, "medium")
    assert "| Measure | Quick Mode | Full Loop |" in world.read(run, "COMPARISON-VS-QUICK.md")


def test_a_run_that_the_budget_cuts_short_has_a_brief_with_no_writer(world):
    world.server.on("HypothesesReply", Reply(output_tokens=900_000))
    run = world.finish(decide(), expect="waiting")
    world.client.answer(run.name, "wrap-up")
    text = sound_brief(world, world.wait(run.name))
    assert "cut short: its budget was spent" in text and "**Confidence:** LOW" in text
    assert not world.server.titled("WriterReply")


def test_random_and_awkward_replies_give_a_sound_brief(world):
    world.server.awkward = 0.3
    world.server.on("*", lambda call: call.random())
    world.server.on("ScopeReply", lambda call: call.random(is_decision=True))
    world.server.on("AdversaryReply", lambda call: call.random(worst_cases=_worst_cases(call)))
    sound_brief(world, world.finish(decide()))


def _worst_cases(call):
    return adversary_reply(*choices(call, "worst_cases", "hypothesis"))["worst_cases"]
