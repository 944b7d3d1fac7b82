"""What each service is sent."""

import copy
import os

import pytest

from autodecision.schemas.models import Image

IMAGE = Image(media_type="image/png", base64="AAAA")


async def test_anthropic_gets_bounds_in_words(send, server, schema):
    given = copy.deepcopy(schema)
    await send(json_schema=schema)
    assert server.calls[0].title == "Verdict"
    assert server.calls[0].schema["properties"] == {
        "reasons": {
            "type": "array",
            "items": {"type": "string", "description": "At most 80 characters."},
            "minItems": 1,
            "description": "At least 2 items. At most 3 items.",
        },
        "maximum": {"type": "integer", "description": "Percent. At least 0. At most 100."},
    }
    assert schema == given


async def test_anthropics_cached_prefix_comes_before_what_differs(send, server):
    await send(system="Rules", shared="Case", prompt="Persona", images=[IMAGE], web_searches=2)
    body = server.calls[0].body
    shared, image, own = body["messages"][0]["content"]
    assert shared == {"type": "text", "text": "Case", "cache_control": {"type": "ephemeral"}}
    assert (body["system"], image["source"]["data"], own["text"]) == ("Rules", "AAAA", "Persona")
    assert (body["tools"][0]["max_uses"], body["tools"][0]["allowed_callers"]) == (2, ["direct"])


@pytest.mark.parametrize(
    ("name", "thinking", "effort", "sent"),
    [
        ("claude-sonnet-5-6", True, "max", None),
        ("claude-sonnet-5-6", False, "low", None),
        ("claude-sonnet-5-5", False, "low", {"type": "between_tools"}),
        ("claude-haiku-5-5", False, "low", {"type": "disabled"}),
        ("claude-opus-4-6", True, "max", {"type": "adaptive"}),
        ("claude-haiku-4-5", True, None, None),
    ],
)
async def test_each_claude_gets_the_thinking_it_accepts(send, server, name, thinking, effort, sent):
    await send(f"anthropic:{name}", thinking=thinking, effort="max")
    body = server.calls[0].body
    assert (body.get("output_config", {}).get("effort"), body.get("thinking")) == (effort, sent)


async def test_openai_gets_a_strict_schema_without_lengths(send, server, schema):
    await send("openai:gpt-5", json_schema=schema, effort="max", images=[IMAGE])
    call = server.calls[0]
    reasons = call.schema["properties"]["reasons"]
    assert (reasons["maxItems"], "maxLength" in reasons["items"]) == (3, False)
    assert call.body["response_format"]["json_schema"]["strict"]
    assert (call.body["reasoning_effort"], call.body["max_completion_tokens"]) == ("high", 500)
    assert call.body["messages"][0]["content"][0]["image_url"]["url"].endswith("base64,AAAA")


async def test_a_schema_beyond_the_strict_limits_is_sent_as_advice(send, server, schema):
    schema["properties"]["reasons"]["items"] = {"enum": [f"E{n}" for n in range(1001)]}
    await send("openai:own-model", json_schema=schema)
    assert not server.calls[0].body["response_format"]["json_schema"]["strict"]
    assert "reasoning_effort" not in server.calls[0].body


async def test_openrouter_gets_its_own_key_and_nothing_of_openais(send, server):
    os.environ |= {"OPENROUTER_API_KEY": "router-key", "OPENAI_ORG_ID": "org-1"}
    await send("openrouter:anthropic/claude-sonnet-5.5", shared="Case")
    call = server.calls[0]
    assert call.path == "/api/v1/chat/completions"
    assert call.headers["authorization"] == "Bearer router-key"
    assert "openai-organization" not in call.headers
    assert "effort" in call.body["reasoning"] and call.body["stream"]
    assert "cache_control" in call.body["messages"][0]["content"][0]


async def test_a_server_of_ones_own_needs_no_key(send):
    del os.environ["OPENAI_API_KEY"]
    assert (await send("openai:own-model")).text == "Scripted text."


async def test_a_proxy_is_used(send, server):
    os.environ |= {"ANTHROPIC_BASE_URL": "http://models.invalid", "http_proxy": server.url}
    os.environ["no_proxy"] = "localhost"
    await send()
    assert server.calls[0].path == "http://models.invalid/v1/messages"
