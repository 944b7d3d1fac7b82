import asyncio
import json
import os

from mcp import Client, StdioServerParameters

import autodecision
from autodecision.mcp_server import build_server
from tests.cli.test_actuals import add_modelled
from tests.support.journals import add_run

MODEL = {"inputs": {"strong": {"bernoulli": 0.8}}, "options": {"a": "8 if strong else 7", "b": "5"}}


async def test_an_agent_drives_a_run_through_a_gate_to_its_brief(world):
    program, *arguments = world.command("mcp")
    server = StdioServerParameters(command=program, args=arguments, env=dict(os.environ))
    async with Client(server) as agent:

        async def call(tool, **arguments):
            result = await agent.call_tool(tool, arguments)
            assert not result.is_error, result.content
            return result.structured_content

        async def refusal(tool, **arguments):
            result = await agent.call_tool(tool, arguments)
            assert result.is_error
            return result.content[0].text

        async def settled(name):
            while (run := await call("get_run", run=name, wait_seconds=5))["status"] == "running":
                pass
            return run

        asked = {"question": "Should we cut prices?", "confidential": True, "recall": True}
        asked["constraint"] = ["Keep the margin"]
        name = (await call("start_run", **asked, iterations=1))["name"]
        config = world.read(name, "config.json")
        assert (name[:4], config["confidential"], config["recall"]) == ("run-", True, False)
        gate = (await settled(name))["gate"]
        assert [run["gate"]["kind"] for run in (await call("list_gates"))["result"]] == ["elicit"]
        told = await call("steer_run", run=name, fact="A rival has closed")
        assert told["result"] == ["The fact joins the case when the opening ends."]
        taken = await call(
            "answer_gate",
            run=name,
            gate_id=gate["id"],
            option="correct",
            data={"facts": ["Rivals raised prices"]},
        )
        assert taken["decider"] == "agent"
        assert (await settled(name))["status"] == "done"
        section = await call("read_brief", run=name, section="recommendation")
        assert section["result"].startswith("## Recommendation")
        references = world.read(name, "brief.json")["references"]
        assert [each["type"] for each in references if each["tag"][0] == "U"] == ["Agent"] * 4

        poor = (await call("start_quick", question="Should we hire?", max_cost=0.001))["name"]
        gate = (await settled(poor))["gate"]
        assert "Only a person" in await refusal(
            "answer_gate", run=poor, gate_id=gate["id"], option="raise"
        )
        assert "over the $5" in await refusal("start_quick", question="Hire?", max_cost=500)
        assert "no run" in await refusal("get_run", run="nothing")
        assert (await call("evaluate_model", model=MODEL))["best"] == "a"
        assert (await call("ask_tribunal", question="Sort by name?"))["verdict"] == "defer"


async def test_every_tool_and_parameter_is_described(tmp_path):
    async with Client(build_server(autodecision.Client(tmp_path))) as agent:
        tools = (await agent.list_tools()).tools
    texts = {tool.name: tool.description for tool in tools} | {
        f"{tool.name}.{name}": each.get("description", "")
        for tool in tools
        for name, each in tool.input_schema["properties"].items()
    }
    assert "start_run.question" in texts
    lacking = [name for name, text in texts.items() if len(text.split()) < 4 or "None" in text]
    assert not lacking, "Give each a Field(description=...), or a line in mcp_server._PARAMETERS."


async def test_a_long_document_comes_whole_in_bounded_pages(tmp_path):
    text = "# Brief\n\n## Long\n\n" + "価格 1234\n" * 3000 + "📈" * 9000
    text += "\n\n```\n## Code\n```\n\n## End\n\nDone."
    add_run(tmp_path, "long")
    state = tmp_path / "runs" / "long" / "state.json"
    state.write_text(json.dumps(json.loads(state.read_text()) | {"document": "long.md"}))
    state.with_name("long.md").write_text(text, encoding="utf-8")
    async with Client(build_server(autodecision.Client(tmp_path))) as agent:

        async def read(**more):
            return (await agent.call_tool("read_brief", {"run": "long", **more})).content[0].text

        pages = [await read()]
        while "call again" in pages[-1]:
            pages.append(await read(page=len(pages) + 1))
        assert max(len(page.encode()) for page in pages) < 25_000
        assert "".join(page.rpartition("\n\n[Page ")[0] for page in pages) == text
        assert await read(section="end") == "## End\n\nDone."
        assert "Brief; Long; End" in await read(section="Code")
        assert "no page 99" in await read(page=99)


async def test_an_agent_finds_an_input_and_records_its_value(tmp_path):
    await asyncio.to_thread(add_modelled, tmp_path)
    client = autodecision.Client(tmp_path)
    async with Client(build_server(client)) as agent:
        listed = await agent.call_tool("review_decision", {"run": "cut"})
        assert listed.structured_content["open_inputs"]["sales"] == "sales ($)"
        told = await agent.call_tool("resolve", {"run": "cut", "subject": "sales", "value": "$8M"})
        assert told.structured_content["alert"]["best"] == "H2"
        assert len((await agent.call_tool("list_alerts", {})).structured_content["result"]) == 1
    assert (await client.review("cut")).actuals["sales"].by == "agent"
