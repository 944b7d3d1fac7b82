"""Home, start, the live view, gates and schedules, in a real browser. All replies are scripted."""

import re
import threading

import pytest
from playwright.sync_api import expect

from autodecision.schemas import Decide
from tests.support.environment import eventually
from tests.support.finding_out import script_open_question
from tests.support.model_server import Reply, asking
from tests.support.protocols import MEMO

pytestmark = pytest.mark.slow
expect.set_options(timeout=90_000)

HOSTILE = '<img src=x onerror="document.title=1"></textarea><script>document.title=1</script>'


def decide(**fields):
    usual = {"question": "Should we cut prices?", "name": "cut", "search": "none", "iterations": 1}
    return Decide(**usual | {"context": [MEMO]} | fields)


def press(page, name):
    page.get_by_role("button", name=name).click()


@pytest.fixture
def held_seats(world):
    """Each seat looks one sum up, and then hangs until the event is set."""
    hold = threading.Event()

    def seat(call):
        has_looked = "# What you have looked up" in call.prompt
        return Reply(hold=hold) if has_looked else asking(("calculate", "1200 * 12", "$"))

    world.server.on("SeatReply", seat)
    yield hold
    hold.set()


def test_from_the_home_page_through_elicit_to_the_paper(world, tabs, page, held_seats):
    page.goto("/")
    page.get_by_role("link", name="Start a decision").click()
    page.get_by_label("What do you have to decide?").fill(f"Cut prices? {HOSTILE}")
    page.get_by_label("Documents").set_input_files(MEMO)
    page.get_by_text("More choices").click()
    page.get_by_label("What must hold").fill("No new debt")
    page.get_by_text("Effort, models, cost and privacy").click()
    page.get_by_label("A name for the run").fill("cut")
    page.get_by_label("Web search").select_option("none")
    press(page, "Check it and show the price")
    expect(page.get_by_role("heading", name=re.compile(r"About \$"))).to_be_visible()
    assert not world.server.calls
    tabs.check(page)
    press(page, "Start the run")

    # The gate comes by itself, and the first edit chooses the option that takes it.
    fact = page.get_by_label("fact U1", exact=True)
    expect(fact).to_be_attached()
    page.wait_for_load_state()
    page.locator("details:not([open]) > summary", has_text="The facts").evaluate_all(
        "found => found.forEach(each => each.click())"
    )
    fact.fill(f"Churn is 4%. {HOSTILE}")
    expect(page.get_by_label("Start the council with the changes")).to_be_checked()
    tabs.check(page)
    press(page, "Send the answer")

    expect(page.locator(".seats .running")).to_have_count(5)
    expect(page.locator("#board").get_by_text("1200 * 12").first).to_be_visible()
    expect(page.locator("h1")).to_contain_text(HOSTILE)
    assert page.title() != "1"
    tabs.check(page)
    held_seats.set()
    page.wait_for_url("**/runs/cut/paper")
    taken = world.client.get("cut").course.decisions[0]
    assert taken.data == {"corrected_facts": {"U1": f"Churn is 4%. {HOSTILE}"}}

    page.goto("/")
    tabs.check(page)
    page.get_by_role("searchbox").fill("cut prices")
    page.keyboard.press("Enter")
    page.wait_for_url("**/runs?q=*")
    expect(page.get_by_role("link", name="Cut prices?")).to_be_visible()


def test_without_script_the_askers_question_is_answered(world, tabs):
    script_open_question(world.server)
    world.finish(decide(skip_elicit=True, context=[]), expect="waiting")
    (checked := tabs.open(width=390)).goto("/runs/cut")
    tabs.check(checked)
    checked.close()
    page = tabs.open(java_script_enabled=False, width=390)
    page.goto("/")
    page.get_by_role("link", name="Answer").click()
    expect(page.get_by_text("Above $50,000")).to_be_visible()
    page.get_by_label("In $.").fill("5%")
    page.get_by_label("Answer what you know").check()
    press(page, "Send the answer")
    expect(page.get_by_role("alert")).to_contain_text("not a percentage")
    expect(page.get_by_label("In $.")).to_have_value("5%")
    page.get_by_label("In $.").fill("$70k")
    press(page, "Send the answer")
    expect(page.get_by_text("Your answer was taken")).to_be_visible()
    assert world.client.get("cut").course.decisions[0].data == {"answers": {"refunds": "$70k"}}
    page.close()  # The accessibility check needs script.


def test_what_is_being_written_stays_when_somebody_else_answers(world, page):
    world.finish(decide(), expect="waiting")
    page.goto("/runs/cut")
    page.get_by_text("Add what you know").click()
    page.get_by_label("Facts to add").fill("We have $2M")
    world.client.answer("cut", "stop", by="ana")
    expect(page.get_by_text("The run has moved on")).to_be_visible()
    expect(page.get_by_label("Facts to add")).to_have_value("We have $2M")
    press(page, "Send the answer")
    expect(page.get_by_role("alert")).to_contain_text("ana answered first")
    expect(page.get_by_text("We have $2M")).to_be_visible()


def test_steer_cancel_retry_and_delete(world, tabs, page, held_seats):
    world.client.start(decide(skip_elicit=True))
    page.goto("/runs/cut")
    expect(page.locator(".seats .running")).to_have_count(5)
    page.get_by_text("Steer the run").click()
    page.get_by_label("Go deeper").check()
    tabs.check(page)
    press(page, "Steer")
    expect(page.get_by_text("The run took the steer")).to_be_visible()
    page.wait_for_load_state()
    expect(page.get_by_text("Effort: thorough")).to_be_visible()

    page.get_by_text("Cancel the run").click()
    press(page, "Cancel it now")
    expect(page.get_by_role("heading", name="The run was stopped")).to_be_visible()
    press(page, "Retry")
    expect(page.get_by_role("heading", name="Progress")).to_be_visible()
    held_seats.set()
    page.wait_for_url("**/runs/cut/paper")

    page.goto("/runs/cut/log")
    expect(page.get_by_text("Started as run")).to_be_visible()
    page.goto("/runs/cut")
    page.get_by_role("link", name="Delete the run").click()
    expect(page.get_by_text("This cannot be undone")).to_be_visible()
    assert world.client.runs()
    press(page, "Delete it for good")
    expect(page.get_by_text("The run was deleted")).to_be_visible()
    assert not world.client.runs()


def test_an_oversized_file_is_refused_before_it_is_sent(page, tmp_path):
    with (large := tmp_path / "large.csv").open("wb") as file:
        file.truncate(51 * 2**20)
    page.goto("/start/quick")
    (documents := page.get_by_label("Documents")).set_input_files(large)
    refusal = documents.evaluate("input => input.validationMessage")
    assert refusal == "large.csv is over the limit of 50 MB for one file."


def test_a_backtest_is_scheduled_run_paused_and_deleted(world, tabs, page, tmp_path):
    known = tmp_path / "known.csv"
    known.write_text("question,asked,outcome\nWill it ship?,2026-11-02,yes\n")
    name = f"weekly-{world.client.settings.task_queue[:8]}"  # Tests share one Temporal server.
    page.goto("/backtests")
    page.get_by_role("link", name="Run or schedule a backtest").click()
    page.get_by_label("Questions with known answers").set_input_files(known)
    page.get_by_text("Repeat it on a schedule").click()
    page.get_by_label("Repeat it every").fill("520w")
    press(page, "Check it")
    expect(page.get_by_text("A schedule needs a name")).to_be_visible()
    tabs.check(page)
    page.get_by_label("A name for the run").fill(name)
    press(page, "Check it")
    press(page, "Make the schedule")
    press(page, "Pause")
    expect(page.get_by_text("Paused", exact=True)).to_be_visible()
    press(page, "Run now")
    expect(page.get_by_text("starts now")).to_be_visible()
    (run,) = eventually(lambda: world.client.runs(protocol="backtest"))
    world.wait(run.name)
    page.goto("/backtests")
    expect(
        page.get_by_role("link", name="Backtest of council, single on known.csv")
    ).to_be_visible()
    tabs.check(page)
    page.get_by_role("link", name="Delete").click()
    press(page, "Delete the schedule")
    expect(page.get_by_text("Nothing is scheduled")).to_be_visible()

    page.get_by_text("Schedule a check of what is due").click()
    page.get_by_label("Name").fill(name)
    press(page, "Make the schedule")
    expect(page.get_by_text("The check of what is due, every 1d")).to_be_visible()
    world.client.delete_schedule(name)
