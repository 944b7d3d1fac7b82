import html

import pytest

from autodecision.web.messages import for_browser
from tests.support.journals import add_run


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("There is no run 'x'. See: autodecision list", "There is no run 'x'."),
        ("Name one with --model PROVIDER:NAME.", "Name one with “Models”."),
        ("It has no such column. Name one with --column.", "It has no such column."),
        ("A later version of autodecision wrote it.", "A later version of autodecision wrote it."),
        ("'--local' cannot name a run.", "'--local' cannot name a run."),
    ],
)
def test_a_message_names_fields_and_no_flags_or_commands(written, shown):
    assert for_browser(written) == shown


def test_no_error_page_shows_the_stores_path_or_a_flag(world, web):
    add_run(world.home, "cut")
    (world.home / "runs/cut/brief.json").write_text("{")
    (world.home / "runs/cut/config.json").write_text("{")
    page = web.get("/runs/cut/paper")
    assert "cut/config.json is damaged" in page.text and str(world.home) not in page.text

    text = html.unescape(web.post("/start/revise", data={"run": "cut"}).text)
    assert "Nothing is changed" in text and "--" not in text
