"""The real Ollama and the smallest real model."""

import json
import re

import httpx2
import pytest

from autodecision.calls.wire_schema import wire_schema
from autodecision.errors import ServiceUnavailable
from autodecision.protocols.models import assign_models
from autodecision.providers.ollama_address import managed_ollama
from autodecision.providers.ollama_api import OllamaApi
from autodecision.providers.registry import Providers
from autodecision.schemas import shapes
from autodecision.schemas.backtest import ForecastReply
from autodecision.schemas.models import ModelRequest
from autodecision.service import ollama
from autodecision.service.model_table import SMALLEST
from autodecision.settings import load_settings

SCHEMA = {
    "title": "Verdict",
    "type": "object",
    "properties": {"choice": {"type": "string", "enum": ["raise", "hold"]}},
    "required": ["choice"],
    "additionalProperties": False,
}


@pytest.mark.slow
async def test_the_managed_model_keeps_to_a_schema_and_comes_back_after_a_stop():
    settings = load_settings({"ollama_threads": 1})
    providers = Providers(settings)
    try:
        asked = [f"ollama:{SMALLEST.name}"]
        model = (
            await assign_models(settings, asked, local=True, install=True, notify=print)
        ).models[0]
        assert (model.small, model.context_tokens, model.price.output) == (True, 8192, 0)
        request = ModelRequest(
            model=model, prompt="Raise or hold the price?", json_schema=SCHEMA, max_tokens=100
        )

        assert await ollama.stop(settings)
        assert ollama.pid(settings) is None
        with pytest.raises(ServiceUnavailable):
            await providers.complete(request)
        await ollama.ensure_running(settings, print)
        reply = await providers.complete(request)

        assert json.loads(reply.text)["choice"] in ("raise", "hold")
        assert reply.usage.output_tokens > 0
        async with httpx2.AsyncClient(trust_env=False) as http:
            loaded = (await http.get(f"{managed_ollama(settings).url}/api/ps")).json()["models"]
        assert [each["context_length"] for each in loaded] == [8192]
    finally:
        await providers.close()
        await ollama.stop(settings)


@pytest.mark.slow
async def test_a_model_with_qwens_parser_writes_a_whole_sentence_with_thinking_off():
    """The smallest model's weights stand in for Qwen's. The fault is in Ollama's handling."""
    settings, name = load_settings({"ollama_threads": 1}), "test-thinker"
    providers = Providers(settings)
    try:
        await assign_models(settings, [SMALLEST.name], local=True, install=True, notify=print)
        api = OllamaApi(managed_ollama(settings).url)
        as_qwen = {"renderer": "qwen3.5", "parser": "qwen3.5"}
        await api.derive(name, source=SMALLEST.name, changes=as_qwen)
        model = (
            await assign_models(settings, [name], local=True, install=True, notify=print)
        ).models[0]
        assert model.thinks
        schema = wire_schema(ForecastReply, {}, tight=True)

        reply = await providers.complete(
            ModelRequest(model=model, prompt="Will it rain?", json_schema=schema, max_tokens=400)
        )

        assert re.match(shapes.SENTENCE, json.loads(reply.text)["reason"])
    finally:
        await providers.close()
        await ollama.stop(settings)
