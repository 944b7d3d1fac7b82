"""Every reply that the product asks for, against the limits of Anthropic's structured output."""

import json
import pkgutil
import random
import re
from collections import defaultdict
from importlib import import_module
from pathlib import Path

import pytest

from autodecision import prompts, schemas
from autodecision.calls.reading import read_reply
from autodecision.calls.wire_schema import wire_schema
from autodecision.providers.structured import ALL_BOUNDS, bounds_in_words
from autodecision.schemas.models import ModelReply, Usage
from autodecision.schemas.replies import Reply
from tests.support.random_replies import random_value

ACCEPTED = {"type", "title", "description", "enum", "const", "anyOf", "items", "minItems"}
ACCEPTED |= {"properties", "required", "additionalProperties"}
MOST_UNIONS = 16
ASKS_FOR_THOUGHTS = re.compile(r"reasoning|thinking|trace(?!d)|step.by.step|chain.of.thought", re.I)


def replies(base=Reply):
    return {each for sub in base.__subclasses__() for each in (sub, *replies(sub))}


def nodes(node):
    inner = [*node.get("properties", {}).values(), *node.get("anyOf", ())]
    inner += [node["items"]] if "items" in node else []
    return [node, *(each for part in inner for each in nodes(part))]


for module in pkgutil.walk_packages(schemas.__path__, f"{schemas.__name__}."):
    import_module(module.name)
REPLIES = {
    f"{each.__module__}.{each.__name__}": each
    for each in replies()
    if each.__module__.startswith("autodecision.") and each.__name__.endswith("Reply")
}


@pytest.mark.parametrize("name", sorted(REPLIES))
def test_anthropic_accepts_the_schema(name):
    for offered in ([], ["A", "B"]):
        schema = wire_schema(REPLIES[name], defaultdict(offered.copy), tight=False)
        parts = nodes(bounds_in_words(schema, ALL_BOUNDS))
        assert sum("anyOf" in each for each in parts) <= MOST_UNIONS
        for each in parts:
            assert set(each) <= ACCEPTED and each.get("minItems", 0) <= 1
            assert each.get("enum") != [] and ("type" in each or "anyOf" in each)
            if each.get("type") == "object":
                assert each["additionalProperties"] is False
                assert each["required"] == list(each["properties"]) != []


@pytest.mark.parametrize("name", sorted(REPLIES))
def test_an_item_of_a_list_ends_with_a_short_field(name):
    schema = wire_schema(REPLIES[name], defaultdict(list), tight=False)
    for array in (each for each in nodes(schema) if "properties" in each.get("items", ())):
        field, last = list(array["items"]["properties"].items())[-1]
        free_text = last.get("type") == "string" and "enum" not in last
        assert not free_text or last.get("maxLength", 999) <= 80, field


@pytest.mark.parametrize("name", sorted(REPLIES))
def test_no_schema_asks_for_the_models_thoughts(name):
    schema = wire_schema(REPLIES[name], defaultdict(list), tight=False)
    assert ASKS_FOR_THOUGHTS.findall(json.dumps(schema)) == []


def test_no_prompt_asks_for_the_models_thoughts():
    paths = [p for p in Path(prompts.__file__).parent.rglob("*") if p.suffix in (".md", ".toml")]
    shown = {path: re.sub(r"{{.*?}}|{%.*?%}", "", path.read_text("utf-8")) for path in paths}
    assert shown and [path for path, text in shown.items() if ASKS_FOR_THOUGHTS.search(text)] == []


@pytest.mark.parametrize(
    "name", sorted(n for n in REPLIES if "reasoning" in REPLIES[n].model_fields)
)
def test_reasoning_keeps_its_name_in_the_store_and_format_1_is_read(name):
    kind = REPLIES[name]
    sent = random_value(wire_schema(kind, defaultdict(list), tight=False), random.Random(1))
    sent[kind.model_fields["reasoning"].alias] = "Because"
    reply = read_reply(
        ModelReply(text=json.dumps(sent), json_text="", stop="complete", usage=Usage()), kind
    )
    assert reply.model_dump()["reasoning"] == "Because"
    released = ModelReply(text=reply.model_dump_json(), stop="complete", usage=Usage())
    assert read_reply(released, kind) == reply
    assert "Field required" in read_reply(
        released.model_copy(update={"text": json.dumps(sent)}), kind
    )
