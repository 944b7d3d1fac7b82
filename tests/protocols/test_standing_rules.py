import pytest

from autodecision.errors import BadInput
from autodecision.protocols.standing_rules import MAX_RULES, standing_rules
from autodecision.settings import load_settings


@pytest.fixture
def project(tmp_path):
    for folder in (".git", "api", "web"):
        (tmp_path / "project" / folder).mkdir(parents=True)
    (tmp_path / "private.md").write_text("Not the project's.")
    return tmp_path / "project"


def rules(directory, **flags):
    return standing_rules(load_settings(flags, directory=directory), directory)


def test_by_default_they_are_the_guides_that_apply_here_each_once(project):
    for name in ("AGENTS.md", "CONTRIBUTING.md", "api/AGENTS.md", "web/AGENTS.md", "README.md"):
        (project / name).write_text(f"The text of {name}")
    (project / "CLAUDE.md").write_text("The text of AGENTS.md")
    (project / "api" / "CLAUDE.md").symlink_to(project.parent / "private.md")
    assert list(rules(project / "api")) == ["AGENTS.md", "api/AGENTS.md", "CONTRIBUTING.md"]
    assert list(rules(project / "api", tribunal_rules="README.md")) == ["README.md"]
    assert rules(project, tribunal_rules=[]) == {}


def test_only_the_user_may_name_a_file_outside_the_project(project):
    assert list(rules(project, tribunal_rules="../private.md").values()) == ["Not the project's."]
    (project / ".autodecision.toml").write_text('tribunal_rules = ["../private.md"]')
    with pytest.raises(BadInput, match="outside"):
        rules(project)


def test_rules_are_never_cut_short(project):
    (project / "AGENTS.md").write_text("x" * (MAX_RULES + 1))
    with pytest.raises(BadInput, match="tribunal_rules"):
        rules(project)
