"""The names that a released manual shows are still there. See `released_names.txt`.

These tests reach the product as a user's program does, so that moving a module changes none.
"""

import inspect
import io
import os
import re
import signal
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import mcp
import pytest
from temporalio.client import Client as Temporal

from autodecision import Client, schemas
from autodecision.store.web_address import save_web_address
from autodecision.web.app import create_app
from tests.cli.test_actuals import add_modelled
from tests.compatibility.homes import FINISHED, unpack_home
from tests.support.environment import eventually
from tests.support.http_server import HttpResponse, HttpServer
from tests.support.model_server import Failure, Reply
from tests.support.temporal import worker_in
from tests.support.world import open_world


def released(section):
    """The names of each entry in a section of the list, by the words before its colon."""
    text = Path(__file__).with_name("released_names.txt").read_text()
    body = re.search(rf"^\[{section}\]\n(.*?)(?=^\[|\Z)", text, re.M | re.S)[1]
    lines = re.sub(r"\n +", " ", re.sub(r"^#.*", "", body, flags=re.M)).splitlines()
    return {head: names.split() for head, names in (line.split(":", 1) for line in lines if line)}


def assert_kept(section, present):
    """`present` gives the names that the product has today for an entry of the section."""
    entries, gone = released(section), []
    assert entries
    for head, names in entries.items():
        found = set(present(head))
        gone += [f"{head}: {name}" for name in names if name not in found]
    assert not gone, f"Programs that follow a released manual use these: {gone}"


def paths_in(value, path=""):
    """Every field of a JSON value, as `a.b`. The items of a list go by the list's name."""
    if isinstance(value, list):
        for item in value:
            yield from paths_in(item, path)
    elif isinstance(value, dict):
        for key, each in value.items():
            yield f"{path}{key}"
            yield from paths_in(each, f"{path}{key}.")


def paths_of(model):
    """Every field of a Pydantic model, as `a.b`, and each of its choices, as `a.b=choice`."""

    def walk(node, path):
        node = definitions.get(node.get("$ref", "").rpartition("/")[2], node)
        yield from (f"{path}={choice}" for choice in node.get("enum", []))
        inner = [node.get(key) for key in ("items", "propertyNames", "additionalProperties")]
        for each in (*node.get("anyOf", []), *node.get("oneOf", []), *inner):
            if isinstance(each, dict):
                yield from walk(each, path)
        for name, each in node.get("properties", {}).items() if path.count(".") < 3 else ():
            yield (place := f"{path}.{name}".lstrip("."))
            yield from walk(each, place)

    schema = model.model_json_schema()
    definitions = schema.get("$defs", {})
    return walk(schema, "")


def test_imports():
    def importable(module):
        return [
            name for name in released("imports")[module] if hasattr(import_module(module), name)
        ]

    assert_kept("imports", importable)


def test_client_methods_keep_their_parameters_and_the_order_of_positional_ones():
    def parameters(method):
        member = Client if method == "Client" else getattr(Client(), method)
        for place, each in enumerate(inspect.signature(member).parameters.values(), 1):
            if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
                yield each.name
            if each.kind == each.POSITIONAL_OR_KEYWORD:
                yield f"{place}.{each.name}"

    assert_kept("methods", parameters)


def test_fields_of_requests_and_results():
    assert_kept("fields", lambda name: paths_of(getattr(schemas, name)))


def test_settings():
    assert_kept("settings", lambda _: paths_of(type(Client().settings)))


def test_commands_and_flags(command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "400")

    def listed(words):
        """What `--help` has at the start of a row, and so not what its prose mentions."""
        rows = re.findall(
            r"^(?:│ [* ]*|  )(\S+(?: \S+)*)", command(*words.split()[1:], "--help").out, re.M
        )
        return [word for row in rows for word in row.split()]

    assert_kept("commands", listed)


def test_json_of_commands(command, tmp_path, monkeypatch):
    unpack_home(FINISHED, tmp_path)
    Path("sales.csv").write_text("city,sales\nLyon,12\nPorto,7\n")
    Path("model.yaml").write_text(
        "inputs: {gain: {uniform: {low: 0, high: 9}}}\noptions: {hold: 4, cut: gain}\n"
    )
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b'{"question": "Use tabs?"}')))
    assert_kept("json", lambda words: paths_in(command(*words.split()[1:]).json))


async def test_mcp_tools():
    server = mcp.StdioServerParameters(
        command=sys.executable, args=["-m", "autodecision", "mcp"], env=dict(os.environ)
    )
    async with mcp.Client(server) as agent:
        tools = {tool.name: tool.input_schema for tool in (await agent.list_tools()).tools}
    assert_kept("mcp", lambda tool: tools[tool].get("properties", {}))


def test_signals_queries_and_the_webhook_on_a_cluster(tmp_path, temporal_address):
    posts = []

    def hear(request):
        posts.append(request.json)
        return HttpResponse()

    with (
        HttpServer(hear) as hook,
        open_world(tmp_path, address=temporal_address, with_worker=False) as world,
    ):
        world.set(webhook_url=hook.url)
        with worker_in(world.background):
            do = world.background.do
            do(save_web_address(world.client.session.store, "https://decide.example.com"))
            world.finish(schemas.Decide(question="Hire?", name="signalled"), expect="waiting")
            handle = do(Temporal.connect(temporal_address)).get_workflow_handle("signalled")
            for phrase in released("phrases")["steer"]:
                world.client.steer("signalled", phrase.replace("-", " "), dry_run=True)
            do(handle.signal("steer", {"phrase": "go light", "steer_id": "s1"}))
            assert list(eventually(lambda: do(handle.query("steers")))) == ["s1"]
            told = {"fact": "Rent is due.", "direction": "Look at rent.", "by": "ana"}
            do(handle.signal("steer", told | {"steer_id": "s2"}))
            assert len(eventually(lambda: do(handle.query("steers")).get("s2"))["told"]) == 2
            progress = do(handle.query("progress"))
            assert (progress["gate"]["id"], progress["contract"]["effort"]) == ("elicit", "minimal")
            sent = {"gate_id": "elicit", "option": "correct", "answer_id": "a1", "by": "ana"}
            do(handle.signal("answer", sent | {"data": {"facts": ["Cash is short."]}}))
            (taken,) = eventually(lambda: do(handle.query("decisions")))
            assert {key: taken[key] for key in sent} == sent
            assert taken["data"]["facts"] == ["Cash is short."]
            eventually(lambda: len(posts) == 2)
            add_modelled(world.home)
            world.client.resolve("cut", "audit", "yes")
            world.client.create_schedule("reminder", None, cron="0 0 29 2 *")
            world.client.trigger_schedule("reminder")
            eventually(lambda: len(posts) == 4)
            world.client.delete_schedule("reminder")
    events = {post["event"]: post for post in posts}
    assert_kept("webhook", lambda event: paths_in(events[event]))


def test_web_addresses():
    paths = create_app(Client()).app.openapi()["paths"]
    assert_kept("addresses", lambda method: [p for p in paths if method.lower() in paths[p]])


def test_json_of_a_follow_up_question(world, command):
    command("quick", "Should we hire?", "--name", "hire", "--unattended")
    assert command("ask", "hire", "Why?", "--json").json["answer"]["question"] == "Why?"


def test_exit_codes(world, command):
    command("quick", "Should we hire?", "--unattended", "--verbose", expect=0)
    command("quick", "Should we hire?", "--no-such-flag", expect=1)
    world.server.on("TurnReply", lambda call: call.random(move="impasse"))
    Path("review.md").write_text("# Question\n\nShip it?\n")
    command("consensus", "review.md", expect=2)
    command("run", "Should we move?", "--name", "gated", expect=4)
    command("wait", "gated", "--through-gates", "--timeout", "0.1", expect=124)
    world.server.on("ScopeReply", Failure(402, "credit balance too low"))
    command("quick", "Should we sell?", expect=3)


@pytest.mark.slow
def test_exit_codes_of_an_interrupt_and_a_closed_pipe(world):
    world.server.on("ScopeReply", Reply(delay=600))
    with subprocess.Popen(world.command("quick", "Should we hire?")) as attached:
        eventually(lambda: world.server.calls)
        attached.send_signal(signal.SIGINT)
    assert attached.returncode == 130
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as unread:
        assert subprocess.run(world.command("list", "--json"), stdout=unread).returncode == 141
