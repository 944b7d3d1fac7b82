"""Reading, sliders, revisions, questions, downloads and outcomes, as a person uses them."""

import asyncio
import re
import zipfile

import pytest

from autodecision.schemas import Decide
from tests.support.council import script_council
from tests.support.defaults.ask import answer
from tests.support.journals import add_decisions, decision

pytestmark = pytest.mark.slow

MODEL = """
name: Profit
unit: $
inputs:
  price: {value: 100, unit: $, about: The price}
  rent: {value: 400, unit: $, about: The rent}
options: {buy: 1000 - price, rent: 1000 - rent, wait: 0}
labels: {buy: Buy it, rent: Rent it, wait: Wait}
measures:
  debt: {about: Debt, unit: $, by_option: {buy: price, rent: 0, wait: 0}, at_most: 150}
"""


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=90_000)
    return expect


@pytest.fixture
def first(world):
    """A finished run, with scripted replies, on `MODEL`."""
    script_council(world.server)
    (model := world.folder / "model.yaml").write_text(MODEL)
    world.server.on("ModelReviewReply", {"findings": []})
    world.server.on("WriterReply", lambda call: call.random(hypothesis="H1"))
    fields = {"search": "none", "ask": "until-blocked", "skip_elicit": True, "iterations": 1}
    world.finish(Decide(question="Buy?", name="first", decision_model=model, **fields))


def test_a_figure_opens_its_passage_its_query_or_its_formula(world, page, tabs, expect):
    name = world.client.example().name
    facts = {e.tag: e for e in [*world.client.brief(name).facts, *world.client.paper(name).facts]}
    page.goto(f"/runs/{name}/paper")
    links = page.locator("a.keyed")
    keys = links.evaluate_all("all => all.map(a => new URL(a.href).searchParams.get('key'))")
    cited = [facts.get(key.partition(".")[0]) for key in keys]
    dialog = page.get_by_role("dialog")

    def open_first(wanted):
        page.keyboard.press("Escape")
        number = next(n for n, fact in enumerate(cited) if wanted(fact))
        links.nth(number).press("Enter")
        expect(dialog).to_contain_text(links.nth(number).inner_text().lstrip("‑-"))
        return cited[number]

    quoted = open_first(lambda fact: fact and fact.kind == "document")
    expect(dialog.locator("mark").first).to_have_text(quoted.quotation)
    query = open_first(lambda fact: fact and fact.computation and fact.computation.kind == "query")
    expect(dialog.locator("pre").first).to_contain_text(query.computation.text[:20])
    expect(dialog.locator("table").first.locator("tbody tr")).to_have_count(
        len(query.computation.rows)
    )
    tabs.check(page)
    open_first(lambda fact: fact is None)
    expect(dialog).to_contain_text("Computed by the decision model")
    dialog.get_by_role("link", name="All of the model's formulas").first.click()
    expect(page.get_by_role("heading", name="Steps")).to_be_visible()


def test_every_format_downloads(first, page, tabs):
    page.goto("/runs/first/brief")
    tabs.check(page)
    page.get_by_role("link", name="Downloads").click()
    page.wait_for_url("**/downloads")
    saved = {}
    for link in page.locator(".files a").all():
        with page.expect_download() as download:
            link.click()
        saved[download.value.suggested_filename] = download.value.path()

    assert set(saved) == {
        *(f"first-DECISION-PAPER.{to}" for to in ("pdf", "docx", "pptx", "html", "md")),
        *(f"first-DECISION-BRIEF.{to}" for to in ("pdf", "xlsx", "pptx", "html", "md")),
        "first-model.yaml",
    }
    assert saved["first-DECISION-PAPER.pdf"].read_bytes().startswith(b"%PDF")
    assert zipfile.is_zipfile(saved["first-DECISION-BRIEF.xlsx"])


def test_sliders_work_by_keyboard_and_a_setting_becomes_a_revision(
    first, world, page, tabs, expect
):
    calls = len(world.server.calls)
    page.goto("/runs/first/what-if")
    verdict, price = page.get_by_role("status"), page.get_by_role("textbox", name="The price")
    rent = page.locator("[data-name=rent]")
    expect(page.locator("[data-name=price]")).to_contain_text("Above $150, “Rent it” is best.")

    page.get_by_role("slider", name="The price").press("End")
    expect(price).to_have_value("$200")
    expect(verdict).to_contain_text("The best option changes to “Rent it”.")
    expect(verdict).to_contain_text("“Buy it” now breaks the limit on “Debt”.")
    expect(rent.locator(".switches li")).to_have_count(0)
    page.get_by_role("button", name="Reset The price").click()
    expect(verdict).to_contain_text("“Buy it” is best")
    expect(rent).to_contain_text("Below $100, “Rent it” is best.")

    price.fill("dear")
    expect(price).to_have_attribute("aria-invalid", "true")
    expect(page.get_by_role("button", name="Issue as a revision")).to_be_disabled()
    price.fill("$180")
    expect(page.get_by_role("row", name="Buy it")).to_contain_text("$820was $900")
    tabs.check(page)
    page.get_by_role("button", name="Issue as a revision").click()
    expect(page.locator("main")).to_contain_text(re.compile(r"It costs about .*\$\d"))
    assert len(world.server.calls) == calls
    tabs.check(page)

    page.get_by_role("button", name="Issue the revision").click()
    # The live page goes on to the paper by itself, at a moment that no test can choose.
    page.wait_for_url(re.compile("/runs/first-revised"), wait_until="commit")
    page.close()
    world.wait("first-revised")
    assert world.client.brief("first-revised").decision_model.model.inputs["price"].value == 180
    tabs.open().goto("/runs/first-revised/paper")


def test_an_answer_arrives_and_is_kept(first, world, tabs, expect):
    world.server.on("AnswerReply", answer("Renting earns {model.H2.expected}."))
    page = tabs.open(width=390, color_scheme="dark")
    page.goto("/runs/first/questions")

    page.get_by_label("Your question").fill("What does <b>renting</b> earn?")
    page.get_by_role("button", name="Ask").click()

    expect(figure := page.get_by_role("link", name="$600")).to_be_visible()
    page.wait_for_load_state()  # Before its script is there, the link opens a page.
    figure.click()
    expect(page.get_by_role("dialog")).to_contain_text("1000 - rent")
    page.reload()
    expect(page.get_by_role("heading", name="What does <b>renting</b> earn?")).to_be_visible()


def test_an_actual_value_raises_an_alert_and_a_settled_forecast_is_scored(
    first, world, page, tabs, expect
):
    page.goto("/runs/first/outcome")
    page.get_by_label("Input", exact=True).select_option("price")
    page.get_by_label("What it turned out to be").fill("$190")
    page.get_by_role("button", name="Record the value").click()
    expect(page.locator("#alert")).to_contain_text("Rent it")
    tabs.check(page)
    page.get_by_role("button", name="Dismiss the alert").click()
    expect(page.locator("#alert")).to_contain_text("no longer on the home page")
    page.get_by_role("link", name="See the options with these values").click()
    expect(page.get_by_role("status")).to_contain_text("changes to “Rent it”")

    # Playwright's event loop is this thread's.
    world.background.do(asyncio.to_thread(add_decisions, world.home, decision("cut")))
    page.goto("/runs/cut/outcome")
    page.get_by_label("Which option was taken?").select_option("H1")
    page.get_by_label("What happened, in your words").fill("Sign-ups rose by 12%.")
    page.get_by_role("button", name="Record", exact=True).click()
    expect(page.locator(".card")).to_contain_text("Sign-ups rose by 12%.")
    page.locator("#F1").get_by_role("button", name="Came true").click()
    expect(page.locator("#F1 .badge")).to_have_text("Came true")
    page.get_by_role("link", name="See how good the forecasts have been").click()
    expect(page.get_by_role("row", name="pooled 1")).to_contain_text("0.0400")
