import re
import shutil
import zipfile
from pathlib import Path

import pytest

from autodecision.errors import BadInput
from autodecision.schemas.consensus import Consensus
from tests.support.defaults.consensus import proposal
from tests.support.defaults.sentence_check import verdicts
from tests.support.model_server import asking
from tests.support.repository import commit, git, write_files

BRIEF = """# Cache review

## Question

Should the order service keep its cache?

## Evidence

The load test reached 900 requests a second. The goal is a quick checkout in every region,
with no more servers than today, and the team of three has until the end of spring to get there.
"""
SLOW = {"assumption": "Reads are quick", "evidence": "The load test", "kind": "performance"}


@pytest.fixture
def brief(tmp_path):
    (path := tmp_path / "review.md").write_text(BRIEF)
    return path


def side_of(call):
    return re.search(r"You are side (\d)", call.prompt)[1]


def claim(text, quotation, place=""):
    return {"claim": text, "quotation": quotation, "place": place, "status": "quoted"}


def opening(world, **fields):
    def reply(call):
        side = side_of(call)
        own = proposal(f"PLAN-{side}", **fields)
        return call.random(argument=f"ARGUED-{side}", proposal=own, claims=[], leading_words="")

    world.server.on("BlindOpeningReply", reply)


def test_blind_openings_a_counter_proposal_and_an_acceptance(world, command, brief, tmp_path):
    claims = [
        claim("It reached 900 a second", "load test reached 900 requests"),
        claim("It reached 9000 a second", "load test reached 900 requests"),
        claim("Users love it", "users love the cache"),
    ]

    def turn(call):
        if side_of(call) == "2":
            return call.random(move="propose", proposal=proposal("PLAN-3"), claims=claims)
        return call.random(move="accept", claims=[])

    opening(world)
    world.server.on("TurnReply", turn)
    world.server.on("SentenceCheckReply", lambda call: verdicts(call, lambda line: "9000" in line))
    sides = ["--claude-model", "claude-sonnet-5-6", "--codex-model", "gpt-4o", "--first", "openai"]
    printed = command("consensus", brief, *sides, "--out", "out", "--json").json
    for call in world.server.titled("BlindOpeningReply"):
        assert not re.search(r"ARGUED-|PLAN-", call.prompt)
    counter, acceptance = world.server.titled("TurnReply")
    assert (counter.model, acceptance.model) == ("gpt-4o", "claude-sonnet-5-6")
    assert all(f"ARGUED-{side}" in counter.prompt for side in "12")
    assert acceptance.schema["properties"]["accepts"]["enum"] == ["3"]
    result = printed["result"]
    assert (printed["verdict"], result["decision"]["decision"]) == ("agreed", "PLAN-3")
    assert [(each["status"], each["flaw"]) for each in result["claims"]] == [
        ("quoted", None),
        ("assumption", "a separate check found that its words do not say so"),
        ("assumption", "its source is not in the material"),
    ]
    assert result["caveats"] == []
    out, name = tmp_path / "out", printed["name"]
    assert (out / "DECISION.md").read_text() == world.read(name, "DECISION.md")
    assert "| It reached 900 a second | quoted |" in world.read(name, "DECISION.md")
    assert (out / "brief.md").read_text() == BRIEF
    entry = world.client.review(name)
    assert entry.decision.recommendation == "PLAN-3"
    assert [each.statement for each in entry.assumptions] == [
        "It reached 9000 a second",
        "Users love it",
    ]
    assert "accepts proposal 3" in (out / "log.md").read_text()
    assert len(list((out / "turns").iterdir())) == 4
    assert world.client.verify(name).differences == []
    stored = Path(printed["folder"], "turns", "03.json")
    stored.write_text(stored.read_text().replace('"assumption"', '"quoted"'))
    assert "turns/03.json" in [each.file for each in world.client.verify(name).differences]


def test_accepting_another_number_is_no_agreement_and_a_judge_can_decide(world, command, brief):
    opening(world)
    stale = {"move": "accept", "accepts": "1", "open_points": ["Peak load"]}
    world.server.on("TurnReply", lambda call: call.random(**stale))
    command("consensus", brief, "--max-turns", 3, "--name", "open", expect=2)
    text = world.read("open", "DECISION.md")
    assert all(each in text for each in ("Unresolved", "PLAN-1", "PLAN-2", "Peak load"))
    assert "Both sides used the same model" in text

    calls = len(world.server.calls)
    assert "nearly the same brief" in command("consensus", brief, expect=1).err
    command("consensus", brief, "--max-turns", 3, "--name", "open", expect=2)
    assert len(world.server.calls) == calls

    world.server.on("TurnReply", lambda call: call.random(move="impasse"))
    world.server.on("JudgedReply", lambda call: call.random(proposal=proposal("RULED")))
    again = ["--changed", "Now with a judge", "--judge-model", "openai:gpt-4o"]
    printed = command("consensus", brief, *again)
    assert all(each in printed.out for each in ("Judged", "impasse in turn 3", "RULED"))
    assert [call.title for call in world.server.calls if call.model == "gpt-4o"] == ["JudgedReply"]


def test_a_second_failure_of_one_kind_goes_to_hindsight_which_sees_no_discussion(world, brief):
    opening(world, failed=[SLOW | {"critical": False}])
    world.server.on("TurnReply", lambda call: call.random(move="accept", argument="ARGUED-3"))
    world.finish(Consensus(brief=brief))
    assert world.server.titled("HindsightReply") == []
    brief.write_text(BRIEF.replace("900", "950"))
    run = world.finish(Consensus(brief=brief, changed="We added an index"))
    (call,) = world.server.titled("HindsightReply")
    for seen in ("quick checkout", "We added an index", "Reads are quick", "PLAN-2"):
        assert seen in call.prompt
    assert not re.search(r"ARGUED|PLAN-1", call.prompt)
    assert "performance has failed for the second time" in world.read(run, "DECISION.md")


def test_a_diff_is_material_and_a_leaning_brief_is_warned_of(world, command, brief, tmp_path):
    commit(tmp_path, {"cache.py": "TIMEOUT = 5\n"})
    commit(tmp_path, {"cache.py": "TIMEOUT_SECONDS = 50\n"})
    brief.write_text(f"{BRIEF}\nKeeping it is clearly the best.")
    opening(world, next_action="reassess_approach")
    claims = [claim("The time-out is 50", "TIMEOUT_SECONDS = 50")]
    world.server.on("TurnReply", lambda call: call.random(move="accept", claims=claims))
    printed = command("consensus", brief, "--diff", "HEAD~1..HEAD", "--json")
    assert "clearly the best" in printed.err
    assert printed.json["result"]["claims"][0]["source"].startswith("cache.py:1, commit ")
    assert printed.json["result"]["hindsight"] is not None


def test_the_sides_get_the_branchs_change_byte_for_byte(world, command, brief, tmp_path):
    steps = [f"- name: step {number}  \r\n" for number in range(900)]
    commit(tmp_path, {"ci.yaml": "".join(steps) + "\n"})
    git(tmp_path, "branch", "trunk")
    steps[::5] = ["- name: changed\n"] * 180
    commit(tmp_path, {"ci.yaml": "".join(steps) + "\n"}, "Rename <b>steps</b>")
    git(tmp_path, "branch", "topic")
    git(tmp_path, "checkout", "trunk")
    commit(tmp_path, {"later.py": "LATER = 1\n"})
    expected = git(tmp_path, "diff", "--stat", "--patch", "trunk...topic")
    write_files(tmp_path, {"out/log.md": "mine"})
    opening(world)

    words = ["--diff", "trunk..topic", "--max-turns", "2", "--out", "out", "--force", "--json"]
    run = command("consensus", brief, *words, expect=2).json
    assert [expected in call.prompt for call in world.server.calls] == [True, True]
    assert Path(run["folder"], "review.diff").read_bytes() == expected.encode()
    base, head = git(tmp_path, "rev-parse", "topic~", "topic").split()
    document = (tmp_path / "out/DECISION.md").read_text()
    assert f"from the merge base {base} to {head}" in document
    assert f"{head[:12]} Rename &lt;b>steps" in document
    assert (tmp_path / "out/log.md").read_text() == world.read(run["name"], "log.md")
    assert world.client.verify(run["name"]).differences == []


def test_a_fault_in_a_caller_outside_the_diff_is_cited(world, command, brief, tmp_path):
    """The look-ups are scripted, but the claim is made from what they really return."""
    old = "def price(order):\n    return order.cents / 100\n"
    bill = "from prices import price\n\n\ndef bill(order):\n    charge_dollars(price(order))\n"
    commit(tmp_path, {"prices.py": old, "billing/invoice.py": bill, "docs/money.md": "Use cents."})
    commit(tmp_path, {"prices.py": old.replace(" / 100", "")})
    base, head = (each[:12] for each in git(tmp_path, "rev-parse", "@~", "@").split())
    write_files(tmp_path, {"secret.py": "price(SECRET)"})
    brief.write_text("Can we merge this? See docs/money.md and secret.py.")

    def side(call):
        # A worker on another machine has no repository.
        shutil.rmtree(tmp_path / ".git", ignore_errors=True)
        if not (hit := re.search(r"^(billing\S+)\| (charge.*)", call.prompt, re.MULTILINE)):
            return asking(("search_code", r"\bprice\("), ("read_file", "../secret.py"))
        claims = [
            claim("The bill charges the price as dollars", hit[2], hit[1]),
            claim("The price was in dollars", "return order.cents / 100", "prices.py:2"),
            claim("The guide wants cents", "Use cents.", "docs/money.md:1"),
            claim("The bill converts", "price(order) / 100", hit[1]),
        ]
        return call.random(claims=claims, proposal=proposal("Mend the bill", "targeted_revision"))

    world.server.on("BlindOpeningReply", side)
    world.server.on("TurnReply", lambda call: call.random(move="accept", claims=[]))
    printed = command("consensus", brief, "--diff", "HEAD~..HEAD", "--name", "units", "--json")
    assert f"The models can read 3 tracked files at commit {head}" in printed.err
    assert "not read: secret.py" in printed.err
    first = world.server.calls[0].prompt
    assert all(each in first for each in ("1| Use cents.", "callers that the diff does not touch"))
    assert not any("SECRET" in call.prompt for call in world.server.calls)
    assert [(each["status"], each["source"]) for each in printed.json["result"]["claims"]] == [
        ("quoted", f"billing/invoice.py:5, commit {head}"),
        ("quoted", f"prices.py:2, commit {base}, removed by the change"),
        ("quoted", f"docs/money.md:1, commit {head}"),
        ("assumption", ""),
    ]
    document = world.read("units", "DECISION.md")
    assert "quoted from a line that the change removes" in document
    assert "verified" not in document + printed.out
    assert world.client.verify("units").differences == []

    command("export", "all.zip")
    assert "runs/units/repository/files.zip" in zipfile.ZipFile(tmp_path / "all.zip").namelist()
    command("delete", "units", "--yes")
    assert list(world.home.rglob("files.zip")) == []


def test_the_repository_can_be_kept_from_the_models(world, command, brief, tmp_path):
    commit(tmp_path, {"cache.py": "TIMEOUT = 5\n"})
    brief.write_text("Is cache.py right?")
    words = ["consensus", brief, "--dry-run", "--json"]
    assert command(*words).json["look_up_turns"] == 30
    assert command(*words, "--no-repository").json["look_up_turns"] == 0
    world.set(read_repository=False)
    run = world.finish(Consensus(brief=brief))
    assert not Path(run.folder, "repository").exists()
    assert not any("TIMEOUT" in call.prompt for call in world.server.calls)


def test_bad_input_is_refused_before_any_cost(world, brief, tmp_path):
    commit(tmp_path, {"blank.md": " \n#\n", "log.md": "mine"})
    for fields, message in [
        ({"brief": tmp_path / "none.md"}, "cannot be read"),
        ({"brief": tmp_path / "blank.md"}, "is empty"),
        ({"diff": "nowhere..HEAD"}, "git cannot read"),
        ({"diff": "--output=written"}, "not a git range"),
        ({"diff": "log.md"}, "git cannot read"),
        ({"diff": "HEAD..HEAD"}, "no change"),
        ({"first": "ollama"}, "Allowed: 1, 2, anthropic"),
        ({"model": ["openai:a", "openai:b"], "claude_model": "c"}, "two sides"),
        ({"out": tmp_path}, "log.md exists"),
        ({"out": brief / "below"}, "needs a folder"),
    ]:
        with pytest.raises(BadInput, match=message):
            world.client.start(Consensus(**{"brief": brief} | fields))
    assert world.server.calls == []
    assert not (tmp_path / "written").exists()


@pytest.mark.parametrize("small", [False, True])
def test_random_replies_and_a_long_brief_end_in_a_document_that_verifies(world, brief, small):
    facts = {"small": small, "context_tokens": 8192, "price": {"input": 0, "output": 0}}
    world.set(catalog={"openai:any": facts})
    world.server.awkward = 0.5
    for title in ("BlindOpeningReply", "TurnReply"):
        world.server.on(title, lambda call: call.random())
    brief.write_text(BRIEF * 200)
    request = Consensus(brief=brief, model=["openai:any"], judge=True, max_turns=5)
    text = world.read(run := world.finish(request), "DECISION.md")
    assert "did not see all of: brief.md" in text
    assert ("is no advice" in text) == small
    assert world.client.verify(run.name).differences == []
