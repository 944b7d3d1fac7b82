"""Invitations and the record, in the app. Every model's reply is scripted."""

import html
import re
from unittest import mock

import pytest

from autodecision.schemas import Invite, PersonsAnswer, Quick
from autodecision.web.upkeep import do_upkeep
from tests.support.environment import eventually
from tests.support.people import CONTROLLER, SALES, WORRY, decision, script_people, tokens

HOSTILE = "<script>alert(1)</script>"
MODELS_FIGURES = (
    r"57\.1|59\.1|61\.[17]|67\.7|73\.3|0\.[567]\d\d|4[1367],?[1367]00|37\.7|43\.3|5[13],?[13]00"
)


def links_in(page):
    return re.findall(r'value="http://[^/]+(/invitations/[^"]+)"', page.text)


def shown(page, link):
    """The page without its random parts, which could look like figures."""
    return re.sub(r"rank\.\w+|<time.*?</time>", "", page.text.replace(link, ""))


def test_a_link_is_blind_until_its_answer_and_gives_nothing_else(world, site, web):
    script_people(world)
    world.finish(Quick(question="Cut prices?", name="q", search="none", ask="until-blocked"))
    brief, guest = world.client.brief("q"), site.stranger()
    refused = web.post("/runs/q/people", data={"people": f"{SALES}\n{SALES}", "deadline": "1w"})
    assert refused.status_code == 400 and f"{SALES}\n{SALES}" in refused.text
    names = "\n".join([SALES, HOSTILE, *(f"Manager {n}" for n in range(18))])
    made = web.post("/runs/q/people", data={"people": names})
    link, other, *_ = links = links_in(made)
    assert "this machine only" in made.text and HOSTILE not in made.text
    assert not links_in(web.get("/runs/q/people"))

    titles = [each.title for each in brief.hypotheses]
    pages = [guest.get(each) for each in links]
    assert len({tuple(sorted(titles, key=page.text.rindex)) for page in pages}) > 1
    form = dict.fromkeys(re.findall(r'name="(rank\.\w+)"', pages[0].text), "")
    first, second, *_ = form
    wrong = form | {
        first: "1",
        second: "1",
        "worry": HOSTILE,
        "low.uptake": "10",
        "high.uptake": "lots",
    }
    mistaken = guest.post(link, data=wrong | {"step": "send"})
    assert mistaken.status_code == 400 and 'value="10"' in mistaken.text
    for kept in ("each figure as a number", "use each place once", html.escape(HOSTILE)):
        assert kept in mistaken.text
    right = wrong | {second: "2", "low.uptake": "10", "high.uptake": "30%"}
    check = guest.post(link, data=right)
    assert "20% (10% to 30%)" in check.text
    for page in (pages[0], mistaken, check, guest.post(link, data=right | {"step": "change"})):
        text = shown(page, link)
        assert not re.search(rf"{MODELS_FIGURES}|\bH\d\b|(?i:recommend)|/runs/", text)
        assert HOSTILE not in text
    assert " selected" not in pages[0].text and not re.search(
        r'<input[^>]* value="[^"]', pages[0].text
    )

    sent = guest.post(link, data=right | {"step": "send"})
    assert re.search(MODELS_FIGURES, shown(sent, link)) and "The recommendation" in sent.text
    assert "20% (10% to 30%)" in guest.post(link, data={"worry": "Another."}).text
    assert shown(guest.get(other), other) == shown(pages[1], other)
    assert not guest.cookies and guest.get("/runs/q/paper").status_code == 401
    assert "Answered late" in web.get("/runs/q/people").text

    web.post("/runs/q/people/withdraw", data={"person": SALES})
    gone, unknown = guest.get(link), guest.get("/invitations/unknown")
    assert (gone.status_code, gone.text) == (404, unknown.text)

    record = {
        "chose": "H2",
        "by": "The board",
        "why": HOSTILE,
        "dissent": f"{CONTROLLER}: Too soon",
    }
    early = web.post("/runs/q/record", data=record | {"on": "2999-01-01"})
    assert early.status_code == 400 and "Too soon" in early.text
    assert world.client.review("q").record is None
    web.post("/runs/q/record", data=record | {"on": "2020-03-02"})
    with_run = web.get("/runs/q").text
    assert all(each in with_run for each in ("The board", "2020-03-02", "Too soon"))
    assert HOSTILE not in with_run and world.client.review("q").chosen == "H2"


def test_only_the_owner_of_a_shared_run_invites(world, site):
    script_people(world)
    world.client.start(decision(ask="every-step"), invite=Invite(people=[SALES]))
    world.client.share("prices", "other@example.com")
    other = site.signed_in("other@example.com")
    for path, data in [("people", {"people": "Counsel"}), ("people/withdraw", {"person": SALES})]:
        assert "Only the owner" in other.post(f"/runs/prices/{path}", data=data).text
    assert [each.standing for each in world.client.invitations("prices")] == ["awaited"]


def test_the_run_hears_of_an_answer_that_the_app_died_before_signalling(world):
    script_people(world)
    run = world.client.start(decision(), invite=Invite(people=[SALES]))
    assert world.wait(run.name, expect="waiting").gate.kind == "people"
    dying = mock.patch("autodecision.client.people._tell_workflow", side_effect=[True, OSError])
    with dying as signal:
        world.background.do(do_upkeep(world.client.inner))
        assert not signal.called
        with pytest.raises(OSError):
            world.client.answer_invitation(*tokens(run.invited), PersonsAnswer(worry=WORRY))

    world.background.do(do_upkeep(world.client.inner))

    eventually(lambda: world.client.invitations(run.name)[0].standing == "counted")


@pytest.mark.slow
def test_a_colleague_answers_on_a_phone_and_the_owner_records_the_decision(world, tabs, page):
    script_people(world)
    page.goto("/start/quick")
    page.get_by_label("What do you have to decide?").fill("Should we cut prices?")
    page.get_by_text("Give colleagues a seat").click()
    page.get_by_label("Colleagues to invite").fill(SALES)
    page.get_by_text("Effort, models, cost and privacy").click()
    page.locator("[name=ask]").select_option("until-blocked")
    page.locator("[name=search]").select_option("none")
    page.get_by_role("button", name="Check it and show the price").click()
    page.get_by_role("button", name="Start the run").click()
    link = page.get_by_label(SALES).input_value()
    tabs.check(page)
    (run,) = world.client.runs()
    assert world.wait(run.name, expect="waiting").gate.kind == "people"

    phone = tabs.open(signed_in=False, width=390)
    phone.goto(link)
    phone.get_by_role("combobox").first.select_option("1")
    phone.locator("summary", has_text="Uptake").click()
    uptake = phone.get_by_role("group", name="Uptake")
    uptake.get_by_label("Low").fill("10%")
    phone.get_by_label("Something that the analysis might miss").fill(WORRY)
    phone.get_by_role("button", name="Check and send").click()
    phone.get_by_text("Give both a low and a high figure").wait_for()
    tabs.check(phone)
    uptake.get_by_label("High").fill("30%")
    phone.get_by_role("button", name="Check and send").click()
    phone.get_by_text("20% (10% to 30%)").wait_for()
    tabs.check(phone)
    phone.get_by_role("button", name="Send my answer").click()
    phone.get_by_text("Your answer is saved").wait_for()

    assert world.client.wait(run.name, through_gates=True, timeout=150).status == "done"
    assert "20% (10% to 30%)" in world.read(run, "DECISION-PAPER.md").replace("\\", "")
    page.goto(f"/runs/{run.name}/record")
    tabs.check(page)
    page.get_by_role("radio").first.check()
    page.get_by_label("Who dissented?").fill(f"{SALES}: Uptake will be low")
    page.get_by_role("button", name="Record it").click()
    page.get_by_role("heading", name="The record of the decision").wait_for()
    assert world.client.review(run.name).record.dissent[0].person == SALES


def test_a_bare_number_in_a_field_for_percentages_is_a_percentage(world, site):
    script_people(world)
    run = world.client.start(decision(), invite=Invite(people=[SALES]))
    world.wait(run.name, expect="waiting")
    typed = {"low.uptake": "0.5", "high.uptake": "10%", "middle.uptake": "4"}
    typed |= {"middle.rival_matches": "30", "low.cost": "100", "high.cost": "300"}
    page = site.stranger().post(run.invited.links[0].url, data=typed).text
    assert all(f"<b>{e}</b>" in page for e in ("4% (0.5% to 10%)", "30%", "$200 ($100 to $300)"))
