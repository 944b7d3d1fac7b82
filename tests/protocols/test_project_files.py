from datetime import UTC, datetime

import pytest

from autodecision import Client
from autodecision.errors import BadInput
from autodecision.protocols.consensus import copy_out
from autodecision.protocols.project_files import read_project, save_result
from autodecision.schemas.consensus import Consensus
from autodecision.schemas.debate import DebateFraming, DebateResult, Position
from tests.support.environment import eventually
from tests.support.repository import commit, write_files


def result(day=1):
    a, b = (Position(title=title, summary="") for title in ("Rent", "Buy"))
    empty = ("agreements", "tensions", "dissenters", "rulings", "facts", "shortfalls", "caveats")
    return DebateResult(
        run="office",
        created=datetime(2030, 1, day, tzinfo=UTC),
        framing=DebateFraming(topic="Rent or buy?", a=a, b=b, constraints=[], criteria=[]),
        **{name: {} for name in ("models", "cases", "rebuttals")},
        **{name: [] for name in empty},
        moderation=None,
        binding=None,
    )


@pytest.mark.parametrize("in_git", [True, False])
def test_nothing_that_git_ignores_is_read(tmp_path, in_git):
    files = {
        ".gitignore": "PRODUCT.md\n.env\ndocs/private/\n",
        ".env": "hidden",
        "Readme.md": "A shop.",
        "PRODUCT.md": "hidden",
        "product.py": "code",
        "docs/architecture/overview.md": "One service.",
        "docs/private/architecture.md": "hidden",
    }
    project = tmp_path / "project"
    (commit if in_git else write_files)(project, files)
    (project / "ARCHITECTURE.md").symlink_to(project / ".env")
    names = [each.name for each in read_project(project, print)]
    assert names == ["Readme.md", "docs/architecture/overview.md", *["recent commits"] * in_git]


def test_a_result_is_appended_and_never_twice(tmp_path):
    (path := tmp_path / "biz.md").write_bytes(b"Caf\xe9 notes")
    for day in (1, 1, 2):
        assert save_result(tmp_path, result(day), "business") == path
    assert path.read_bytes().startswith(b"Caf\xe9 notes\n\n## Rent or buy?\n")
    assert path.read_bytes().count(b"## Rent or buy?") == 2


def test_an_adr_takes_the_next_number_beside_the_others(tmp_path):
    write_files(tmp_path, {"docs/adr/ADR-009-queues.md": "old", "docs/adr/ADR-002.md": "old"})
    saved = [save_result(tmp_path, result(day), "technical") for day in (1, 1, 2)]
    assert saved == [tmp_path / f"docs/adr/ADR-{n:03}-rent-or-buy.md" for n in (10, 10, 11)]


@pytest.mark.parametrize(
    ("files", "name", "start"),
    [
        (
            {"docs/adr/0007-queues.md": "# 7. Queues", "docs/12-setup.md": "", "ADR-001.md": ""},
            "docs/adr/0008-rent-or-buy.md",
            "# 8. Rent or buy?\n\nDate: 2030-01-01\n\n## Status\n\nProposed\n\n## Context\n",
        ),
        (
            {"docs/decisions/0009-a.md": "---\nstatus: accepted\n---\n# A\n## Decision Outcome"},
            "docs/decisions/0010-rent-or-buy.md",
            "---\nstatus: proposed\ndate: 2030-01-01\n---\n\n# Rent or buy?\n\n## Context and",
        ),
        (
            {".adr-dir": "notes\n", "notes/adr_02_old_one.md": "# ADR 02: Old"},
            "notes/adr_03_rent_or_buy.md",
            "# ADR 03: Rent",
        ),
        ({"adr/20291231-old.md": "# Old"}, "adr/20300101-rent-or-buy.md", "# Rent"),
        ({"doc/adr/README.md": ""}, "doc/adr/0001-rent-or-buy.md", "# 1. Rent"),
        ({".adr-dir": "..", "docs/01-intro.md": ""}, "ADR-001.md", "# ADR-001: Rent"),
    ],
)
def test_an_adr_follows_the_projects_convention(tmp_path, files, name, start):
    write_files(tmp_path, files)
    for _ in range(2):
        assert save_result(tmp_path, result(), "technical") == tmp_path / name
    assert (tmp_path / name).read_text().startswith(start)


def test_an_untracked_document_of_a_repository_is_not_read(tmp_path):
    commit(tmp_path, {"README.md": "A shop."})
    write_files(tmp_path, {"biz.md": "hidden"})
    assert [each.name for each in read_project(tmp_path, print)] == ["README.md", "recent commits"]


def test_nothing_is_written_through_a_link_or_over_a_file(tmp_path):
    write_files(tmp_path, {"elsewhere.md": "mine", "project/log.md": "mine"})
    (project := tmp_path / "project").joinpath("PRODUCT.md").symlink_to(tmp_path / "elsewhere.md")
    with pytest.raises(BadInput, match="leads out"):
        save_result(project, result(), "product")
    with pytest.raises(BadInput, match="--force"):
        copy_out(project, {"DECISION.md": "new", "log.md": "new"})
    assert (tmp_path / "elsewhere.md").read_text() == (project / "log.md").read_text() == "mine"


def test_only_the_home_that_started_a_run_writes_its_files_out(world, tmp_path):
    (brief := tmp_path / "review.md").write_text("Should the order service keep its cache?")
    name = world.client.start(Consensus(brief=brief, out=tmp_path / "out", max_turns=2)).name
    teammate = Client(tmp_path / "other", store=str(world.home))
    eventually(lambda: world.background.do(teammate.get(name)).finished)
    assert world.background.do(teammate.deliver(name)) is None
    assert not (tmp_path / "out").exists()
    assert world.client.deliver(name) == tmp_path / "out"
    assert (tmp_path / "out" / "DECISION.md").exists()
