"""What a snapshot holds, that taking it runs nothing, and that no look-up leads out of it."""

import os
import shutil

import pytest

from autodecision.activities.look_ups.repository import git_log, list_files, read_file, search_code
from autodecision.activities.look_ups.tool import Refused
from autodecision.analysis.code_citations import Code
from autodecision.analysis.repository import Repository
from autodecision.errors import BadInput
from autodecision.protocols.commit_decisions import decisions_in
from autodecision.protocols.git import read_change
from autodecision.protocols.project_files import read_project
from autodecision.protocols.snapshot import offer_repository
from autodecision.settings import load_settings
from tests.support.repository import commit, git, write_files

TOKENS, MOST = 3000, 1 << 20
PRICES = "RATE = 2\n\ndef price(order):\n    return order.cents / 100\n"


@pytest.fixture
def project(tmp_path):
    files = {
        "shop/prices.py": PRICES,
        "shop/bill.py": "total = price(order)\n",
        "README.md": "Hi\n",
    }
    commit(folder := tmp_path / "project", files, "Begin\n\nPrices are in dollars.")
    return folder


def opened(folder, told=None, **options):
    taken = offer_repository(folder, (told if told is not None else []).append, **options)
    return Repository(taken.snapshot, taken.packed)


def head(folder, revision="HEAD"):
    return git(folder, "rev-parse", revision)[:12]


def all_text(repository):
    contents = b"".join(map(repository.content, repository.paths))
    return contents.decode() + repository.snapshot.model_dump_json()


@pytest.mark.parametrize("working_tree", [False, True])
def test_only_tracked_text_is_taken_and_the_rest_is_named(project, tmp_path, working_tree):
    write_files(tmp_path, {"outside/key": "SECRET"})
    (project / "link").symlink_to(tmp_path / "outside/key")
    (project / "door").symlink_to(tmp_path / "outside")
    commit(project / "vendor", {"lib.py": "SECRET"})
    git(project, "add", "link", "door", "vendor")
    files = {".gitignore": "*.env\n", "forced.env": "SECRET", "logo.png": "\0", "big": "x" * 2**21}
    commit(project, files)
    write_files(project, {"notes.txt": "SECRET", "local.env": "SECRET", "forced.env": "SECRET 2"})
    told = []
    repository = opened(project, told, working_tree=working_tree, brief="See notes.txt and big.")
    assert list(repository.paths) == [".gitignore", "README.md", "shop/bill.py", "shop/prices.py"]
    assert repository.snapshot.left_out == {
        "binary": ["logo.png"],
        "too large": ["big"],
        "link": ["door", "link"],
        "submodule": ["vendor"],
    }
    assert "SECRET" not in all_text(repository)
    assert "forced.env" not in all_text(repository)
    for words in ("4 tracked files", "--no-repository", "binary: logo.png", "not read: notes.txt"):
        assert words in " ".join(told)

    outside = ["../outside/key", str(tmp_path / "outside/key"), "shop/../../outside/key", "link"]
    outside += ["door/key", "vendor/lib.py", ".git/config", "notes.txt", "forced.env", "a\0b"]
    outside += ["HEAD~1:README.md", "--output=written", "-p", ":(top)README.md", "..", "~/x"]
    for name in outside:
        for tool, text in ((read_file, name), (search_code, f". path:{name}")):
            with pytest.raises(Refused):
                tool(repository, text, TOKENS)
    for name in set(outside) - {"link"}:
        for tool in (list_files, git_log):
            with pytest.raises(Refused):
                tool(repository, name, TOKENS)


def test_a_commit_is_pinned_and_uncommitted_work_is_taken_only_when_under_review(project, tmp_path):
    write_files(project, {"shop/prices.py": "EDITED\n", "shop/new.py": "STAGED\n"})
    git(project, "add", "shop/new.py")
    (project / "README.md").unlink()
    os.utime(project / "shop/bill.py", (1, 1))
    told = []
    pinned = opened(project, told)
    assert pinned.content("shop/prices.py").decode() == PRICES
    assert "without your uncommitted changes" in told[-1]
    working = opened(project, working_tree=True)
    assert list(working.paths) == ["shop/bill.py", "shop/new.py", "shop/prices.py"]
    assert [working.place(each, 1, 1) for each in ("shop/bill.py", "shop/new.py")] == [
        f"shop/bill.py:1, commit {head(project)}",
        f"shop/new.py:1, uncommitted, on top of commit {head(project)}",
    ]
    assert b"bill.py" not in read_change(project, "HEAD", MOST)[1]

    write_files(tmp_path, {"outside/prices.py": "SECRET"})
    shutil.rmtree(project / "shop")
    (project / "shop").symlink_to(tmp_path / "outside")
    assert "SECRET" not in all_text(opened(project, working_tree=True))


def test_no_program_that_the_repository_names_is_run_and_nothing_is_written(project, tmp_path):
    attributes = "*.py diff=own\n*.key filter=a=b\n*.lock filter=long\n"
    commit(project / "vendor", {"lib.py": "x", ".gitattributes": "* filter=inner"})
    git(project, "add", "vendor")
    commit(project, {".gitattributes": attributes, "a.key": "sealed", "b.lock": "sealed"})
    (program := tmp_path / "program").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n")
    program.chmod(0o755)
    shutil.copy(program, project / ".git/hooks/post-index-change")
    keys = ["core.fsmonitor", "diff.external", "diff.own.textconv", "diff.own.command"]
    for key in (*keys, "filter.a=b.clean", "filter.a=b.smudge", "filter.long.process"):
        git(project, "config", key, str(program))
    git(project, "config", "filter.long.required", "true")
    git(project / "vendor", "config", "filter.inner.clean", str(program))
    edits = {"a.key": "SECRET", "b.lock": "SECRET", "shop/bill.py": "new\n", "vendor/lib.py": "y"}
    write_files(project, edits)
    os.utime(project / "README.md", (1, 1))

    def stored():
        return {each: each.read_bytes() for each in project.glob(".git/**/*") if each.is_file()}

    before = stored()
    change, diff = read_change(project, "HEAD", MOST)
    repository = opened(project, working_tree=True, base=change.base)
    opened(project)
    read_project(project, print)
    decisions_in("HEAD~..HEAD", project)
    assert not (tmp_path / "ran").exists()
    assert stored() == before
    assert change.filtered == repository.snapshot.left_out["filtered"] == ["a.key", "b.lock"]
    assert "SECRET" not in diff.decode() + all_text(repository)
    git(project, "diff", "--", "shop")
    assert (tmp_path / "ran").exists()


def test_a_partial_clone_fetches_nothing(project, tmp_path):
    commit(project, {"shop/prices.py": "RATE = 3\n"})
    commit(project, {"shop/prices.py": "RATE = 4\n"})
    git(project, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--filter=blob:none", "--sparse", project.as_uri(), "clone")
    git(clone := tmp_path / "clone", "config", "remote.origin.uploadpack", f"touch {tmp_path}/ran;")
    repository = opened(clone)
    assert list(repository.paths) == ["README.md"]
    assert repository.snapshot.left_out == {"unreadable": ["shop/bill.py", "shop/prices.py"]}
    with pytest.raises(BadInput, match="partial clone"):
        read_change(clone, "HEAD~..HEAD", MOST)
    assert not (tmp_path / "ran").exists()


def test_a_large_repository_keeps_the_change_and_what_is_near_it(project):
    commit(project, {f"{at}/{n}.py": "x" * 100 for at in ("far", "shop") for n in range(3)})
    commit(project, {"shop/prices.py": "y" * 500})
    repository = opened(project, base=head(project, "HEAD~"), most_bytes=821)
    assert all(path.startswith("shop/") for path in repository.paths)
    assert len(repository.paths) == 5
    assert "not searched: 4" in search_code(repository, "x", TOKENS).text
    with pytest.raises(Refused, match="beyond the size limit"):
        read_file(repository, "far/0.py", TOKENS)


def test_a_folder_gives_what_is_tracked_in_it_and_a_brief_its_paths(project, tmp_path):
    commit(project, {"a/util.py": "", "b/util.py": "", "my notes/Makefile": "all:\n"})
    brief = "Is prices.py:3 right (see ../README.md, `my notes/Makefile`)? And util.py?"
    taken = offer_repository(project / "shop", print, brief=brief)
    assert list(taken.named) == ["shop/prices.py", "README.md", "my notes/Makefile"]
    inner = opened(project / "shop", only_folder=True)
    assert list(inner.paths) == [path for each in inner.snapshot.log for path in each.paths]
    assert list(inner.paths) == ["shop/bill.py", "shop/prices.py"]
    (project / "untracked").mkdir()
    assert offer_repository(project / "untracked", print) is None
    assert offer_repository(tmp_path, print) is None


def test_the_tools_list_read_search_and_log(project):
    calls = "".join(f"price({n})\r\n" for n in range(300))
    commit(project, {"a/many.py": calls, "z.txt": "a" * 50_000 + "!"}, "Add calls")
    repository, at = opened(project), f"commit {head(project)}"
    assert list_files(repository, "./shop/", TOKENS).text == "shop/bill.py\nshop/prices.py"
    assert list_files(repository, ".", 15).text.startswith("a/ (files: 1)\nshop/ (files: 2)")
    assert read_file(repository, "shop/prices.py:3-9", TOKENS).text == (
        f"shop/prices.py:3–4, {at}. It has 4 lines.\n"
        "3| def price(order):\n4|     return order.cents / 100"
    )
    assert "To read on: a/many.py:" in read_file(repository, "a/many.py", 100).text
    with pytest.raises(Refused, match=r"Did you mean shop/bill\.py"):
        read_file(repository, "bill.py", TOKENS)
    found = search_code(repository, r"\bprice\(.*\)$", TOKENS).text
    assert "shop/bill.py:1| total = price(order)" in found
    assert "a/many.py (261)" in found
    assert search_code(repository, "= price( path:shop", TOKENS).text.startswith("shop/bill.py:1|")
    for endless in ("^(a+)+$", "(a|aa)*b$", "((a{1000}){1000}){1000}"):
        assert search_code(repository, f"{endless} path:z.txt", TOKENS).citable == []
    log = git_log(repository, "shop", TOKENS).text
    assert "Prices are in dollars.\nFiles: shop/bill.py, shop/prices.py" in log
    assert "Add calls" not in log
    assert repository.with_versions("See bill.py:1, shop/bill.py:2, example.com:80.") == (
        f"See bill.py:1 ({at}), shop/bill.py:2 (no such line in the snapshot), example.com:80."
    )


@pytest.mark.parametrize("with_snapshot", [False, True])
def test_a_quotation_is_cited_by_file_line_and_commit(project, with_snapshot):
    commit(project, {'old "é" notes.sql': "-- keep the index\nSELECT 1;\n"})
    git(project, "rm", "-q", 'old "é" notes.sql')
    git(project, "config", "diff.noprefix", "true")
    commit(project, {"shop/prices.py": "# Cents\n" + PRICES.replace(" / 100", "")})
    change, diff = read_change(project, "HEAD~..HEAD", MOST)
    code = Code(opened(project) if with_snapshot else None, diff, change)
    now, gone = f"commit {head(project)}", f"commit {head(project, 'HEAD~')}, removed by the change"
    for quotation, place, source in [
        ("return order.cents", "shop/prices.py:99", f"shop/prices.py:5, {now}"),
        ("def price(order): return order.cents", "prices.py", f"shop/prices.py:4–5, {now}"),
        ("order.cents / 100", "b/shop/prices.py:5", f"shop/prices.py:4, {gone}"),
        ("-    return order.cents", "shop/prices.py", f"shop/prices.py:4, {gone}"),
        ("RATE = 2", "shop/prices.py, line 1", f"shop/prices.py:2, {now}"),
    ]:
        assert code.cite(quotation, place).source == source
    assert code.cite_shown("-- keep the index").source == f'old "é" notes.sql:1, {gone}'
    assert code.cite("return order.cents", "shop/prices.py").words == "return order.cents"
    for wrong in ("return -order.cents", "rate = 2", ""):
        assert code.cite(wrong, "shop/prices.py:5") is None
    assert bool(code.cite("price(order)", "shop/bill.py:1")) == with_snapshot


def test_a_projects_file_can_turn_reading_off_and_not_on(project):
    write_files(project, {".autodecision.toml": "read_repository = false"})
    assert not load_settings(directory=project).read_repository
    write_files(project, {".autodecision.toml": "read_repository = true"})
    with pytest.raises(BadInput, match="may not set read_repository"):
        load_settings(directory=project)
