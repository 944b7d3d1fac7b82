"""Each model of the shortlist, on the least machine that gets it, has room for every step."""

import os
import random

import pytest

from autodecision.analysis.text.tokens import count_tokens
from autodecision.calls import caller
from autodecision.providers.ollama_api import OllamaApi
from autodecision.providers.structured import SCHEMA_HEADING
from autodecision.service import local_model
from autodecision.service.model_table import SHORTLIST, Machine
from autodecision.settings import load_settings
from tests.support.fake_ollama import FakeOllama
from tests.support.protocols import request_for
from tests.support.random_replies import WORDS, random_value


def qwen(layers):
    """Ollama states no `head_count_kv` for these."""
    lengths = {"attention.key_length": 256, "attention.value_length": 256}
    return {"block_count": layers, "full_attention_interval": 4, **lengths}


# Parameters, trained context and layout.
FACTS = {
    "qwen3.5:27b": (27.8e9, 262_144, qwen(64)),
    "qwen3.5:9b": (9.7e9, 262_144, qwen(32)),
    "qwen3.5:4b": (4.7e9, 262_144, qwen(32)),
    "qwen3.5:2b": (2.3e9, 262_144, qwen(24)),
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": (1.7e9, 8192, {}),
    "HuggingFaceTB/SmolLM2-135M-Instruct": (135e6, 8192, {}),
}
# The context of a model that is small, and of one that is not.
CONTEXTS = {True: 8192, False: 32_768}


@pytest.fixture
def ollama():
    with FakeOllama() as running:
        for name, (parameters, context, layout) in FACTS.items():
            running.add(name, parameters, context=context, layout=layout)
        yield running


@pytest.mark.parametrize("row", SHORTLIST, ids=lambda row: row.name)
async def test_the_least_machine_of_a_row_gives_the_whole_context(ollama, monkeypatch, row):
    monkeypatch.setattr(local_model, "this_machine", lambda: Machine(row.memory_gb, 1, False))
    api = OllamaApi(ollama.url)
    model = local_model.as_model(api, await api.show(row.name), load_settings())
    assert (model.small, model.context_tokens) == (row.small, CONTEXTS[row.small])


def wordy(node, rng):
    """A reply with long lists, and 30 words in each text."""
    if "properties" in node:
        return {name: wordy(each, rng) for name, each in node["properties"].items()}
    if "items" in node:
        return [wordy(node["items"], rng) for _ in range(min(node.get("maxItems", 20), 20))]
    if node.get("type") != "string" or "enum" in node:
        return random_value(node, rng, awkward=0)
    is_short = "At most 40" in str(node) or "At most 80" in str(node)
    return " ".join(rng.choices(WORDS, k=4 if is_short else 30))


@pytest.mark.slow
@pytest.mark.parametrize("small", [True, False])
@pytest.mark.parametrize("protocol", ["run", "compare", "challenge", "debate", "consensus"])
def test_that_context_holds_every_prompt_with_its_whole_reply(
    world, ollama, monkeypatch, protocol, small
):
    def within_limits(request):
        if (result := real(request)).max_tokens < min(
            request.max_tokens, request.model.max_output_tokens
        ):
            squeezed.append(request.json_schema["title"])
        return result

    real, squeezed = caller.within_limits, []
    monkeypatch.setattr(caller, "within_limits", within_limits)
    monkeypatch.setattr(local_model, "this_machine", lambda: Machine(7.5, 8, False))
    os.environ["OLLAMA_HOST"] = ollama.url
    ollama.on("*", lambda call: wordy(call.schema, random.Random(call.number)))
    ollama.on(
        "ScopeReply", lambda call: wordy(call.schema, random.Random(0)) | {"is_decision": True}
    )
    model = "qwen3.5:2b" if small else "qwen3.5:4b"
    more = {"iterations": 2} if protocol == "run" else {}
    request = request_for(protocol, "roomy", world.folder, local=True, model=[model], **more)

    run = world.finish(request, expect=None)

    assert run.status in ("done", "unresolved"), (run.error, run.gate)
    assert ollama.calls and not squeezed
    for call in ollama.calls:
        assert count_tokens(call.prompt) + call.body["max_tokens"] <= CONTEXTS[small], call.title
        assert small or SCHEMA_HEADING in call.prompt, call.title
    assert {twin["parameters"]["num_ctx"] for twin in ollama.created} == {CONTEXTS[small]}
