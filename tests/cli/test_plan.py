import io
from pathlib import Path

from autodecision import Client
from tests.support.notes import CHURN, attach_notes


def test_a_saved_plan_starts_a_run_from_anywhere(world, command, monkeypatch):
    notes = attach_notes(world).name
    Path("plans").mkdir()
    words = ["plan", "¿Subir precios?", "--template", "pricing", "--constraint", "No layoffs"]
    words += ["--persona", "pessimist", "--persona", "CFO: A long runway", "--context", notes]
    command(*words, "--iterations", "2", "--out", "plans/p.yaml")
    assert "question: ¿Subir precios?" in Path("plans/p.yaml").read_text(encoding="utf-8")
    assert "--force" in command(*words, "--out", "plans/p.yaml", expect=1).err
    command(*words, "--out", "plans/p.yaml", "--force")
    assert "iterations" not in Path("plans/p.yaml").read_text(encoding="utf-8")
    assert world.server.calls == []

    monkeypatch.chdir("plans")
    flags = ["--iterations", "1", "--search", "none", "--unattended", "--json"]
    brief = world.client.brief(command("run", "--plan", "p.yaml", *flags).json["name"])
    assert [seat.id for seat in brief.seats] == ["pessimist", "cfo"]
    assert [fact.claim for fact in brief.facts] == ["Constraint: No layoffs", CHURN]
    assert brief.circumstances.mode == "medium"
    assert world.read(brief.run, "config.json")["template"]["name"] == "pricing"


def test_the_wizard_asks_again_after_a_bad_answer(command, monkeypatch):
    answers = ["", "Hire?", "hirng", "hiring", "By June", "", "", "nobody", "", "gone.pdf", ""]
    monkeypatch.setattr("autodecision.cli.plan.interactive", lambda: True)
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(answers) + "\n"))
    printed = command("plan")

    for cause in ("Unknown template 'hirng'", "Unknown persona 'nobody'", "gone.pdf"):
        assert cause in printed.err
    saved = Client().read_plan(printed.out.strip())
    assert saved.model_dump(exclude_defaults=True) == {
        "question": "Hire?",
        "template": "hiring",
        "constraint": ["By June"],
    }


def test_what_is_missing_or_mistyped_is_named(command):
    assert "Give the question" in command("plan", expect=1).err
    assert "--plan FILE" in command("run", "--dry-run", expect=1).err
    Path("p.yaml").write_text("question: Hire?\ntemplat: hiring\n")
    assert "templat" in command("run", "--plan", "p.yaml", expect=1).err
