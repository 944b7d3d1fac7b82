"""Colleagues sit on a run's council. Every model's reply is scripted."""

import asyncio
import json
import re
import threading
import zipfile
from datetime import timedelta

import pytest

from autodecision.activities import people as people_steps
from autodecision.client import people as people_client
from autodecision.errors import AlreadyAnswered, BadInput, UnknownInvitation
from autodecision.schemas import Challenge, Invite, PersonsAnswer, Quick, Revise
from tests.support.brief_rules import assert_well_formed
from tests.support.environment import eventually
from tests.support.model_server import Reply
from tests.support.people import (
    CONTROLLER,
    SALES,
    WORRY,
    decision,
    doubting,
    script_people,
    tokens,
)


def title(world, run, option):
    slate = world.read(run, "iteration-1/hypotheses.json")["hypotheses"]
    return next(each["title"] for each in slate if each["hypothesis_id"] == option)


def standings(world, run):
    return [each.standing for each in world.client.invitations(run)]


def finished(world, name, mode="medium"):
    assert world.client.wait(name, through_gates=True, timeout=150).status == "done"
    assert world.client.verify(name).differences == []
    assert_well_formed(world.read(name, "DECISION-BRIEF.md"), mode)
    return world.client.brief(name)


def test_answers_are_awaited_pooled_shown_scored_and_erased(world, command):
    script_people(world)
    client, invite = world.client, Invite(people=[SALES, CONTROLLER, "Counsel"])
    invited = client.start(decision(), invite=invite).invited
    sales, controller, counsel = tokens(invited)
    assert "this machine only" in invited.notes[0]
    gate = world.wait("prices", expect="waiting").gate
    assert all(name in gate.question for name in invite.people)
    assert not world.server.titled("CritiqueReply")
    with pytest.raises(BadInput, match="Only a person"):
        client.answer("prices", "go-on", by="agent")

    second = title(world, "prices", "H2")
    client.answer_invitation(sales, doubting(client.open_invitation(sales), second))
    with pytest.raises(AlreadyAnswered):
        client.answer_invitation(sales, PersonsAnswer(worry="Another."))
    eventually(lambda: SALES not in client.get("prices").gate.question)
    assert f"Waiting for {CONTROLLER}, Counsel." in command("inbox").out
    assert f"prices waits for: {CONTROLLER}, Counsel" in command("status").out
    command("invite", "prices", "--withdraw", "counsel")
    with pytest.raises(UnknownInvitation):
        client.open_invitation(counsel)
    close = {"cost": {"low": "$42k", "high": "$52,000"}, "rival_matches": {"middle": "40%"}}
    client.answer_invitation(controller, PersonsAnswer(ranges=close, worry="[D1] <b>x</b> {D1.1}"))

    brief = finished(world, "prices")
    assert standings(world, "prices") == ["counted", "counted", "withdrawn"]
    uptake = brief.decision_model.model.inputs["uptake"].estimate
    assert 0.2 < uptake.p10 < 0.3 < 0.57 < uptake.p50, "one seat in six moves the tail"
    assert [(e.person, e.input) for e in brief.people.ranges if e.differs] == [(SALES, "uptake")]
    assert (brief.people.best_by_models, brief.people.best_by_people) == ("H1", "H2")
    assert any("colleagues" in each for each in brief.confidence.limits)
    paper = world.read("prices", "DECISION-PAPER.md").replace("\\", "")
    assert "20% (10% to 30%)" in paper and WORRY[:30] in paper and "On their ranges alone" in paper
    assert "$47,000 ($42,000 to $52,000)" not in paper
    assert "$47,000" in world.read("prices", "DECISION-BRIEF.md").replace("\\", "")
    for kind in ("CritiqueReply", "AdversaryReply", "WriterReply", "PaperReply"):
        assert WORRY in world.server.titled(kind)[0].prompt
    assert not any(SALES in call.prompt for call in world.server.calls)
    receipt = client.open_invitation(sales).receipt
    assert receipt.ranges[0].models.startswith("59.") and receipt.recommended

    command("record", "prices", "H2", "--by", "The board", "--dissent", f"{CONTROLLER}: Too soon")
    assert f"Dissent: {CONTROLLER}: Too soon" in command("show", "prices").err
    client.resolve("prices", "uptake", "25%")
    ranges = client.calibration().ranges
    assert ranges.people[SALES].held == 1 and not any(e.held for e in ranges.models.values())

    sent = next((world.home / "runs/prices/invitations/answers").glob("*.json"))
    sent.write_text(json.dumps(json.loads(sent.read_text()) | {"worry": "Edited."}))
    assert "people/after-0.json" in [each.file for each in client.verify("prices").differences]

    def kept(word):
        files = (path for path in world.home.rglob("*") if path.is_file())
        return [path for path in files if word.encode() in path.read_bytes()]

    assert not kept(sales)
    client.export_archive(archive := world.folder / "all.zip")
    names = zipfile.ZipFile(archive).namelist()
    assert any("invitations/answers" in n for n in names) and not any("links" in n for n in names)
    client.delete("prices")
    assert not kept(SALES) and not list(world.home.glob("invitation-links/*"))


def test_the_deadline_passes_and_a_late_answer_reaches_both_kinds_of_revision(world):
    script_people(world)
    client, quick = world.client, Quick(question="Cut prices?", name="q", search="none")
    invite = Invite(people=[SALES], deadline="1s")
    (token,) = tokens(
        client.start(quick.model_copy(update={"ask": "until-blocked"}), invite=invite).invited
    )
    assert finished(world, "q", "quick").people.silent == [SALES]
    with pytest.raises(BadInput, match="no late answer"):
        client.start(Revise(run="q", late_answers=True))

    asked = client.open_invitation(token)
    assert asked.late and asked.receipt is None
    client.answer_invitation(token, doubting(asked, title(world, "q", "H2")))
    assert standings(world, "q") == ["late"] and client.verify("q").differences == []
    late = {"run": "q", "late_answers": True, "ask": "until-blocked"}
    client.start(Revise(name="numbers", numbers_only=True, **late))
    client.start(Revise(name="whole", **late))
    briefs = [finished(world, name, "quick") for name in ("numbers", "whole")]
    for brief in briefs:
        assert brief.people.silent == [] and brief.evaluation.best == "H2"
    assert briefs[0].decision_model.people == briefs[1].decision_model.people

    client.start(Revise(run="numbers", name="set", numbers_only=True, pins={"uptake": "80%..90%"}))
    brief = finished(world, "set", "quick")
    assert brief.decision_model.model.inputs["uptake"].estimate.p10 == 0.8
    assert brief.people.colleagues[0].worry == WORRY and not brief.people.ranges


def test_people_invited_midway_are_awaited_over_a_retry_until_the_owner_goes_on(world):
    script_people(world)
    client, hold = world.client, threading.Event()
    world.server.on("SensitivityReply", lambda call: Reply(call.random(), hold=hold))
    client.start(decision())
    eventually(lambda: world.server.titled("SensitivityReply"))
    invited = client.invite("prices", Invite(people=[SALES, CONTROLLER]))
    hold.set()
    assert invited.awaited and world.wait("prices", expect="waiting").gate.id == "people-1"

    client.cancel("prices")
    sales, _ = tokens(invited)
    client.answer_invitation(
        sales, doubting(client.open_invitation(sales), title(world, "prices", "H2"))
    )
    client.retry("prices")
    gate = world.wait("prices", expect="waiting").gate
    assert gate.id == "people-1" and gate.question.startswith(f"Waiting for {CONTROLLER}.")
    client.answer("prices", "go-on")
    brief = finished(world, "prices")
    assert brief.people.silent == [CONTROLLER] and "uptake" in brief.decision_model.people
    assert standings(world, "prices") == ["counted", "no answer"]
    assert not client.invite("prices", Invite(people=["Counsel"])).awaited


@pytest.mark.parametrize(
    ("asked", "invite", "message"),
    [
        (Challenge(action="Cut prices"), Invite(people=[SALES]), "no seats for people"),
        (decision(), Invite(people=[SALES, SALES.upper()]), "invited already"),
        (decision(), Invite(people=[SALES], deadline="2020-01-01"), "must lie ahead"),
        (decision(), Invite(people=[SALES], deadline="soon"), "cannot be read"),
    ],
)
def test_a_bad_invitation_starts_nothing(world, asked, invite, message):
    with pytest.raises(BadInput, match=message):
        world.client.start(asked, invite=invite)
    assert world.client.runs() == []


def test_an_answer_between_iterations_reaches_the_next_seats_and_verifies(world):
    script_people(world)
    client, hold = world.client, threading.Event()
    world.server.on("SensitivityReply", lambda call: Reply(call.random(), hold=hold))
    client.start(decision(iterations=2))
    eventually(lambda: world.server.titled("SensitivityReply"))
    (token,) = tokens(client.invite("prices", Invite(people=[SALES])))
    client.answer_invitation(token, doubting(client.open_invitation(token), "none"))
    hold.set()
    assert "uptake" in finished(world, "prices", "full").decision_model.people
    told = [WORRY in each.prompt for each in world.server.calls if each.title.endswith("SeatReply")]
    assert told == [False] * 5 + [True] * 5


def test_an_answer_whose_sender_died_after_storing_it_is_found_soon(world, monkeypatch):
    script_people(world)
    (token,) = tokens(world.client.start(decision(), invite=Invite(people=[SALES])).invited)
    world.wait("prices", expect="waiting")
    tell, told = people_client._tell_workflow, []

    async def only_once(client, folder):
        if told:
            raise OSError
        told.append(await tell(client, folder))
        # The run has looked in vain before the answer is stored.
        await asyncio.to_thread(eventually, lambda: looks)

    looks, load = [], people_steps.load_invitations

    async def counted(folder):
        looks.append(found := await load(folder))
        return found

    monkeypatch.setattr("autodecision.workflows.people._LOOK_AGAIN", timedelta(seconds=5))
    monkeypatch.setattr(people_steps, "load_invitations", counted)
    monkeypatch.setattr(people_client, "_tell_workflow", only_once)
    with pytest.raises(OSError):
        world.client.answer_invitation(token, PersonsAnswer(worry=WORRY))
    assert finished(world, "prices").people.colleagues[0].worry == WORRY


def test_a_confidential_run_in_another_language_takes_colleagues(world):
    def translate(call):
        phrases = re.findall(r"^(\w+): (.+)$", call.prompt, re.MULTILINE)
        return {"translations": [{"phrase": key, "text": f"¡{text}"} for key, text in phrases]}

    script_people(world)
    world.server.on("ScopeReply", lambda call: call.random(is_decision=True, language="Spanish"))
    world.server.on("TranslationReply", translate)
    asked = decision(question="¿Bajamos los precios?", name=None, confidential=True)
    run = world.client.start(asked, invite=Invite(people=["Dirección"]))
    assert any("confidential" in note for note in run.invited.notes)
    world.wait(run.name, expect="waiting")
    (token,), worry = tokens(run.invited), "Se irá el mayor distribuidor."
    form = world.client.open_invitation(token)
    world.client.answer_invitation(token, doubting(form, title(world, run.name, "H2"), worry))

    assert world.client.wait(run.name, through_gates=True, timeout=150).status == "done"
    assert world.client.verify(run.name).differences == []
    paper = world.read(run.name, "DECISION-PAPER.md")
    assert "¡What colleagues said" in paper and "Dirección" in paper and worry in paper
    assert "¡They rank" in paper or "¡Like the models" in paper
    assert "precios" not in run.name and "Dirección" not in run.name
