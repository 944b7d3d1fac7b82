import asyncio
import json
import re
from itertools import pairwise

import pytest

from autodecision import Client
from autodecision.cli.app import execute
from autodecision.errors import BadInput, PublishFailed
from autodecision.publishing import slack
from autodecision.publishing.targets import open_target
from tests.publishing.services import CHANNEL, PAGE, TOKEN, slack_elements
from tests.support.http_server import HttpResponse

DESTINATIONS = {"gist": None, "slack": CHANNEL, "notion": f"https://notion.so/Plans-{PAGE}?v=1"}
every_service = pytest.mark.parametrize("to", DESTINATIONS)
LONG = "".join(f"- p{number}q\n" for number in range(1100))


def publish(to, **options):
    return Client().publish("prices", to, DESTINATIONS[to], **options)


@every_service
async def test_a_repeat_sends_nothing_and_a_changed_text_is_new(to, services, stored_run):
    stored_run()
    first, second = await publish(to), await publish(to)
    assert (first.status, second.status) == ("published", "already_published")
    assert second.url == first.url
    assert len(services.requests) == 1
    stored_run("# Another text")
    assert (await publish(to)).status == "published"


@pytest.mark.parametrize(
    ("to", "number"), [("gist", 1), ("slack", 1), ("slack", 2), ("notion", 1), ("notion", 2)]
)
@pytest.mark.parametrize("fault", ["lost", "lost early", HttpResponse(b"<html>", 502)])
async def test_after_a_failure_each_line_arrives_once(to, number, fault, services, stored_run):
    stored_run(LONG)
    services.faults[number] = fault
    with pytest.raises(PublishFailed, match="Repeat the command"):
        await publish(to)
    await publish(to)
    assert re.findall(r"p(\d+)q", json.dumps(services.posts)) == [str(n) for n in range(1100)]


@pytest.mark.parametrize(("to", "status"), [("gist", 403), ("slack", 429), ("notion", 429)])
async def test_a_rate_limit_is_waited_out_unless_it_is_long(to, status, services, stored_run):
    stored_run()
    services.faults = {
        number: HttpResponse(b"{}", status, headers={"retry-after": seconds})
        for number, seconds in ((1, 3600), (2, 0))
    }
    with pytest.raises(PublishFailed, match="try again in 3600 s"):
        await publish(to)
    await publish(to)
    assert (len(services.requests), len(services.posts)) == (3, 1)


async def test_messages_are_paced_and_threaded(services, stored_run, monkeypatch):
    monkeypatch.setattr(slack, "GAP_SECONDS", 0.2)
    stored_run("word " * 1500)
    await publish("slack")
    first, *replies = services.posts
    assert {reply["thread_ts"] for reply in replies} == {first["ts"]}
    assert all(later - earlier > 0.19 for earlier, later in pairwise(services.post_times))


async def test_two_commands_at_once_post_once(services, stored_run):
    stored_run()
    await asyncio.gather(publish("gist"), publish("gist"), return_exceptions=True)
    assert len(services.posts) == 1


@every_service
async def test_a_missing_token_is_refused_and_a_wrong_one_never_shown(
    to, services, stored_run, monkeypatch
):
    folder, variable = stored_run(), f"{to.replace('gist', 'github').upper()}_TOKEN"
    monkeypatch.delenv(variable)
    with pytest.raises(BadInput, match=r"Set \w+_TOKEN"):
        await publish(to)
    assert not services.requests
    monkeypatch.setenv(variable, f"wrong-{TOKEN}")
    with pytest.raises(PublishFailed, match=r"Bad credentials|invalid_auth") as failure:
        await publish(to)
    monkeypatch.setenv(variable, TOKEN)
    await publish(to)
    stored = "".join(path.read_text() for path in folder.rglob("*.json"))
    assert TOKEN not in str(failure.value) + stored


async def test_text_mentions_nobody_in_slack(services, stored_run):
    stored_run("&lt;!channel> and <@U1> [x](https://example.com)", question="<!here> @channel?")
    await publish("slack")
    [message] = services.posts
    assert not re.search(r"<|@channel", message["text"])
    elements = slack_elements(message)
    assert {element["type"] for element in elements} == {"text", "link"}
    assert "<!channel> and <@U1>" in "".join(element["text"] for element in elements)


async def test_text_stays_text_in_notion_and_long_tables_are_split(services, stored_run):
    table = "| A |\n|---|\n" + "| a \\| $5 |\n" * 150
    stored_run(f'<mention-user url="u"/>\n\n\\# no heading\n\n{table}\n<!-- refs -->')
    await publish("notion")
    text = services.posts[0]["markdown"]
    assert text.startswith('\\<mention-user url="u"/\\>\n\\# no heading\n<table')
    assert text.count("<td>a \\| \\$5</td>") == 150
    assert "refs" not in text


async def test_a_gist_is_secret_unless_asked_and_keeps_to_its_size(services, stored_run):
    stored_run()
    await publish("gist")
    await publish("gist", public=True)
    stored_run("x" * 1_000_001)
    with pytest.raises(BadInput, match="1 MB"):
        await publish("gist")
    assert [gist["public"] for gist in services.posts] == [False, True]


async def test_a_declined_or_unfinished_run_sends_nothing(services, stored_run):
    stored_run()
    assert (await publish("gist", agree=lambda _: False)).status == "declined"
    stored_run(status="running")
    with pytest.raises(BadInput, match="no document"):
        await publish("gist")
    assert not services.requests


def test_the_command_shows_warns_and_asks_first(services, stored_run, capsys):
    stored_run("The price is $4M [D1].", attached=["terms.pdf"])
    assert execute(["publish", "pri", "--to", "gist"]) == 1
    said = capsys.readouterr().err
    assert "RESULT.md to a secret gist" in said
    assert "quotes attached documents: terms.pdf" in said
    assert "--yes" in said
    assert not services.requests
    assert execute(["publish", "pri", "--to", "gist", "--yes", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["url"] == services.posts[0]["html_url"]


@every_service
async def test_other_words_for_a_destination_post_nothing_twice(
    to, services, stored_run, monkeypatch
):
    stored_run()
    await publish(to)
    target = open_target(to, DESTINATIONS[to])
    target.destination = "the same place, in a later version's words"
    monkeypatch.setattr("autodecision.publishing.targets.open_target", lambda *_, **__: target)
    assert (await publish(to)).status == "already_published"
