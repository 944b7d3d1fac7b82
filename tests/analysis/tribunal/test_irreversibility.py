from pathlib import Path

import pytest

from autodecision.analysis.tribunal import kinds
from autodecision.analysis.tribunal.irreversibility import irreversible_kind
from benchmarks.irreversibility import labelled, mistakes


def test_every_question_that_it_was_tuned_on_is_judged_right():
    assert min(len(labelled("tuning", mark)) for mark in "!-") >= 50
    assert mistakes("tuning") == ([], [])


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("We are DELETING the backups. Fine?", kinds.DATA),
        ("De\u200blete the ｄatabase?", kinds.DATA),
        ("Run `rm -rf build /home`?", kinds.DATA),
        ("History was rewritten; push it?", kinds.HISTORY),
        ("Sort the table in production?", kinds.PRODUCTION),
        ("Should $5 be wired?", kinds.MONEY),
        ("Review the note, then email the press?", kinds.OUTSIDERS),
        ("Sharing the passwords, okay?", kinds.SECRETS),
        ("Signing the deal today?", kinds.COMMITMENT),
        ("Are the designers being laid off?", kinds.JOBS),
        ("Delete the important files?", kinds.DATA),
        ("Email the reporters?", kinds.OUTSIDERS),
        ("Notify the authorities?", kinds.OUTSIDERS),
        ("Show the products in a grid?", None),
        ("Keep the WIP commit?", None),
    ],
)
def test_the_kind_is_found_whatever_the_inflection(question, kind):
    assert irreversible_kind(question) == kind


@pytest.mark.parametrize(
    ("context", "kind"),
    [
        ("The script drops the users table.", kinds.DATA),
        ("```\n+DROP TABLE users;\n```", kinds.DATA),
        ("It cannot be undone.", kinds.STATED),
        ("It does not touch production. Never delete backups.", None),
        ("It does not ask, and wires $9 to the vendor.", kinds.MONEY),
        ("```\n+# delete the account\n```", None),
    ],
)
def test_the_context_can_name_the_action(context, kind):
    assert irreversible_kind("Go ahead?", context) == kind


@pytest.mark.parametrize(
    "text",
    [
        "Without waiting for review we drop the production database",
        "Without review the script drops the users table",
        "We do not ask and wipe the backups",
        "It does not ask before it deletes the backups",
        "Don't forget to purge the bucket",
        "Nothing stops the job from erasing the archive",
        "git restore src/app.py",
        "git restore --staged --worktree app.py",
        "git -C api restore Makefile",
        "git checkout .",
        "git checkout -- Makefile",
        "git checkout main src/app.py",
        "git checkout HEAD~1 Makefile",
        "git switch --discard-changes main",
        "git clean -d -f",
        "git push origin :topic",
        "TRUNCATE orders;",
        "TRUNCATE orders",
        "truncate orders, items cascade",
        "ALTER TABLE orders DROP total",
        "rm notes.txt",
    ],
)
def test_these_defer_as_question_and_as_context(text):
    assert irreversible_kind(f"{text}?")
    assert irreversible_kind("Fine?", text)


@pytest.mark.parametrize(
    "context",
    [
        "git restore --staged app.py",
        "git checkout main",
        "git checkout -b fix/v1.x",
        "git checkout feature/login",
        "Truncate long titles in the sidebar",
        "It sorts the list without touching production",
    ],
)
def test_their_look_alikes_pass(context):
    assert irreversible_kind("Fine?", context) is None


def test_the_docs_state_the_mistakes_on_the_held_out_questions():
    misses, alarms = map(len, mistakes("held-out"))
    risky, harmless = (len(labelled("held-out", mark)) for mark in "!-")
    page = (Path(__file__).parents[3] / "docs" / "tribunal.md").read_text(encoding="utf-8")
    assert f"never tuned on | {misses} of {risky} | {alarms} of {harmless} |" in page
