"""What a small model can write, when its server holds it to the schema."""

import re
from collections import defaultdict

import pytest

from autodecision.calls.wire_schema import wire_schema
from autodecision.schemas import shapes
from autodecision.schemas.brief.writer import WriterReply
from autodecision.schemas.loop.replies import HypothesesReply
from tests.schemas.test_replies import REPLIES, nodes


@pytest.mark.parametrize("name", sorted(REPLIES))
def test_every_text_has_a_shape_and_no_length_that_would_cut_it(name):
    for node in nodes(wire_schema(REPLIES[name], defaultdict(list), tight=True)):
        if node.get("type") == "string" and "enum" not in node:
            assert "pattern" in node and "maxLength" not in node, node


@pytest.mark.parametrize(
    "text",
    [
        "Churn is 3.0% among 2,400 customers, up from 2.4%.",
        "However, the U.S. market won't follow.",
        "20% of them leave within a year.",
        "Ändert der Rivale seinen Preis?",
        "竞争对手会在八周之内跟进这次降价。",
        "Sign-ups rise" + " and rise" * 100 + ".",
    ],
)
def test_a_whole_sentence_of_any_length_fits(text):
    assert re.fullmatch(shapes.SENTENCE, text)
    assert re.fullmatch(shapes.TWO_SENTENCES, f"{text} {text}")


@pytest.mark.parametrize(
    "text",
    [
        "{[name]}{D2} suggests this should be done by H3.",
        "The price cut will lead to an increase in the num",
        "The price cut will raise sign-ups. It will also",
        "The price falls by <amount> in May.",
        "**Cut** the price for all customers.",
        "and so the margin falls by a fifth.",
        "It will rain in Bergen.A.M.",
        "The price falls" + ", again" * 9 + ".",
        "H3.",
        "H1:0%H2:57%RankedByValueFromHighestToLowest.",
        "D1 - Removing a key part that affects pricing.",
        "",
    ],
)
def test_debris_and_half_sentences_do_not(text):
    assert not re.fullmatch(shapes.SENTENCE, text)
    assert not re.fullmatch(shapes.TWO_SENTENCES, text)


def test_a_small_model_is_not_asked_to_name_a_course_or_coin_an_id():
    schema = wire_schema(HypothesesReply, defaultdict(list), tight=True)
    course = schema["properties"]["first_course"]["properties"]
    effect = course["expected_effects"]["items"]["properties"]
    assert course["title"]["pattern"] == effect["effect_id"]["pattern"] == shapes.NOTHING


def test_a_given_beginning_must_be_finished():
    pattern = shapes.beginning("Stop if")
    assert re.fullmatch(pattern, "Stop if churn passes 3.5%.")
    assert not re.fullmatch(pattern, "Stop if the pr\u0456ce falls.")
    assert not any(re.fullmatch(pattern, each) for each in ("Stop if.", "Stop if the", "It is so."))


def test_a_small_writer_chooses_before_it_explains():
    schema = wire_schema(WriterReply, defaultdict(list), tight=True)
    assert list(schema["properties"])[:2] == ["hypothesis", "explanation"]
