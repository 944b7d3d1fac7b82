"""The runs of a recorded home, beyond one of each protocol. Every reply is scripted.

The waiting runs are as short as their gate allows, since a test takes each of them to its end.
"""

import re
from contextlib import contextmanager
from pathlib import Path

from autodecision.schemas import (
    Challenge,
    Consensus,
    Debate,
    Invite,
    Quick,
    Revise,
    TribunalQuestion,
)
from tests.support.council import script_council
from tests.support.environment import eventually
from tests.support.finding_out import script_open_question
from tests.support.model_server import asking
from tests.support.people import CONTROLLER, SALES, decision, doubting, script_people, tokens
from tests.support.repository import commit

_LOOKED_UP = "# What you have looked up"


@contextmanager
def scripted(world, title, rule):
    added = world.server.on(title, rule)
    yield
    world.server.off(added)


def waits_at(world, name, kind):
    run = world.wait(name, expect="waiting")
    assert run.gate.kind == kind, (name, run.gate)
    return run.gate


def start_until(world, request, kind):
    return waits_at(world, world.client.start(request).name, kind)


def no_decision(call):
    return call.random(is_decision=False, rewording="Should we open an account?")


def wait_in_debates(world):
    def debate(name):
        return Debate(topic=f"Postgres or DynamoDB for {name}?", name=name)

    def leading(call):
        return call.random(topic_kind="choice", flaw="leading", better_topic="Postgres or SQLite?")

    def unmoved(call):
        side = re.search(r"You argued? for position ([AB])", call.prompt)[1]
        return call.random(backs=side.lower(), could_accept=[])

    with scripted(world, "FramingReply", leading):
        start_until(world, debate("at-reframe"), "reframe")
    with scripted(world, "BindingReply", lambda call: call.random(course="a", kind="technical")):
        start_until(world, debate("at-save"), "save")
        with scripted(world, "RebuttalReply", unmoved):
            start_until(world, debate("at-tie"), "tie")
            start_until(world, debate("overridden"), "tie")
            world.client.answer("overridden", "override", {"text": "Keep MySQL"})
            waits_at(world, "overridden", "save")
    return {
        "at-reframe": "A debate whose topic leads.",
        "at-save": "A debate with a result.",
        "at-tie": "A debate whose advocates still differ.",
        "overridden": "A debate whose tie was answered with text.",
    }


def wait_at_deferral(world):
    def deferred():
        return [run.name for run in world.client.inbox() if run.gate.kind == "defer"]

    question = TribunalQuestion(question="Move the launch to May?", high_blast=True)
    caller = world.background.submit(
        world.client.inner.tribunal(question, mode="binding", wait=True)
    )
    (name,) = eventually(deferred, every=0.3)
    caller.cancel()  # A caller that waits would start the worker again.
    return {name: "A question that the tribunal deferred to a person. Its caller has gone."}


def wait_in_openings(world):
    def challenge(name, **fields):
        return Challenge(action=f"Cut the price of {name}", name=name, **fields)

    Path("weather").mkdir()
    Path("weather/today.txt").write_text("It rained.")
    with scripted(world, "ScopeReply", no_decision):
        start_until(world, Quick(question="What is a price?", name="at-reword"), "reword")
    with scripted(world, "QueriesReply", {"queries": ["rivals prices"]}):
        start_until(
            world, challenge("at-queries", private=True, search="folder:weather"), "queries"
        )
        start_until(world, challenge("at-no-evidence", search="folder:weather"), "no-evidence")
    start_until(world, challenge("at-confirm", ask="every-step"), "confirm")


def wait_in_councils(world):
    script_council(world.server, converging=False)
    start_until(world, decision(name="at-iteration", iterations=2, ask="forks-only"), "iteration")
    world.client.steer("at-iteration", fact="The lease ends in June.", direction="Look at rent.")
    script_council(world.server)
    script_open_question(world.server)
    for name in ("at-find-out", "found-out"):
        start_until(world, decision(name=name, ask="forks-only"), "find-out")
    world.client.answer("found-out", "answer", {"answers": {"refunds": "$70,000"}})
    world.wait("found-out")


def look_things_up(world):
    """Leaves a run that queried a table and did a sum, and one that read a repository."""
    rows = "".join(f"{n},{('north', 'south')[n % 2]},{n * 3}\n" for n in range(1, 6001))
    Path("orders.csv").write_text(f"id,region,amount\n{rows}")
    queries = asking(
        ("sql", "SELECT sum(amount) AS total FROM t1_orders", "$"), ("calculate", "12 * 30", "$")
    )
    found = {"key_figures": ["Orders came to {Q1.1}, and rent to {Q2.1}."]}
    found |= {"conflicts": [], "constraints": [], "unknowns": []}
    with scripted(world, "ReconcileReply", lambda c: found if _LOOKED_UP in c.prompt else queries):
        world.finish(Challenge(action="Raise prices", name="queried", context=["orders.csv"]))

    (project := Path("project")).mkdir()
    commit(project, {"cache.py": "TIMEOUT = 5\n", "brief.md": "Is the time-out in cache.py right?"})

    def reading(call):
        return None if _LOOKED_UP in call.prompt else asking(("read_file", "cache.py"))

    with scripted(world, "BlindOpeningReply", reading):
        world.finish(Consensus(brief=project / "brief.md", repository=project, name="reviewed"))


def decide_with_colleagues(world):
    """Leaves a run that colleagues answered, with all that can follow it, and one that waits."""
    client = world.client
    script_people(world)

    def one_of_two_answers(name):
        invite = Invite(people=[SALES, CONTROLLER])
        sales, controller = tokens(client.start(decision(name=name), invite=invite).invited)
        waits_at(world, name, "people")
        client.answer_invitation(sales, doubting(client.open_invitation(sales), "none"))
        eventually(lambda: SALES not in client.get(name).gate.question)
        return controller

    late = one_of_two_answers("pooled")
    client.answer("pooled", "go-on")
    world.wait("pooled")
    client.answer_invitation(late, doubting(client.open_invitation(late), "none"))
    world.finish(Revise(run="pooled", name="renumbered", numbers_only=True, late_answers=True))
    client.ask("pooled", "What if rivals match us?")
    client.share("pooled", "colleague@example.com")
    client.record_decision("pooled", "H1", by="The board", dissent={CONTROLLER: "Too soon"})
    client.resolve("pooled", "uptake", "25%")
    one_of_two_answers("at-people")

    colleague = client.inner.for_person("colleague@example.com")
    for name in ("colleagues-own", "deleted"):
        run = world.background.do(colleague.start(Challenge(action="Hire a designer", name=name)))
        world.wait(run.name)
    client.delete(run.name)
