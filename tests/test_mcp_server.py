import os

from mcp import Client, StdioServerParameters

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
        name = (await call("start_run", **asked, iterations=1))["name"]
        config = world.read(name, "config.json")
        assert (name[:4], config["confidential"], config["recall"]) == ("run-", True, False)
        gate = (await settled(name))["gate"]
        assert [run["gate"]["kind"] for run in (await call("list_gates"))["result"]] == ["elicit"]
        taken = await call("answer_gate", run=name, gate_id=gate["id"], option=gate["unattended"])
        assert taken["decider"] == "agent"
        assert (await settled(name))["status"] == "done"
        assert "## Recommendation" in (await call("read_brief", run=name))["result"]

        poor = (await call("start_quick", question="Should we hire?", max_cost=0.001))["name"]
        gate = (await settled(poor))["gate"]
        assert "Only a person" in await refusal(
            "answer_gate", run=poor, gate_id=gate["id"], option="raise"
        )
        assert "over the $5" in await refusal("start_quick", question="Hire?", max_cost=500)
        assert "no run" in await refusal("get_run", run="nothing")
        assert (await call("evaluate_model", model=MODEL))["best"] == "a"
        assert (await call("ask_tribunal", question="Sort by name?"))["verdict"] == "defer"
