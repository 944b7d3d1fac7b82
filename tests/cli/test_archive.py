import json
import zipfile

import pytest

from tests.support.journals import add_decisions, add_plugin_runs, add_run, decision, files_under


@pytest.fixture
def archive(tmp_path, command, monkeypatch):
    """An export of one home. The commands that follow it use another, which is empty."""
    home = tmp_path / "home"
    add_decisions(home, decision("cut"), decision("précios", number=1))
    add_plugin_runs(home)
    (home / "tribunal").mkdir()
    (home / "tribunal" / "asked.json").write_text("{}")
    (landmark := home / "consensus-briefs" / "0a1b").mkdir(parents=True)
    (landmark / "cut").touch()
    command("review", "cut", "--outcome", "It worked.", "--chose", "H1", "--no-model")
    command("resolve", "cut", "F1", "yes")
    command("export", "all.zip")
    monkeypatch.setenv("AUTODECISION_HOME", str(tmp_path / "other"))
    return tmp_path / "all.zip"


def test_an_import_restores_all_and_changes_nothing_the_second_time(
    archive, command, tmp_path, monkeypatch
):
    def views():
        return [command(name, "--json").json for name in ("review", "calibration", "assumptions")]

    assert {"journal.jsonl", "assumptions.jsonl"} < set(zipfile.ZipFile(archive).namelist())
    assert command("import", archive, "--json").json["runs"] == 4
    assert "Nothing was new" in command("import", archive).out
    assert files_under(tmp_path / "other") == files_under(tmp_path / "home")
    restored = views()
    monkeypatch.setenv("AUTODECISION_HOME", str(tmp_path / "home"))
    assert restored == views()
    assert restored[1]["overall"]["n"] == 1
    assert "--force" in command("export", archive, expect=1).err
    for flag in ("--force", "--overwrite"):
        archive.write_text("mine")
        command("export", archive, flag)
        assert zipfile.is_zipfile(archive)


def test_another_run_of_the_same_name_is_never_mixed_in(archive, command, tmp_path):
    add_run(tmp_path / "other", "cut", "Cut the hedge?")
    before = files_under(tmp_path / "other")
    assert "--skip-taken" in command("import", archive, expect=1).err
    assert files_under(tmp_path / "other") == before
    assert command("import", archive, "--skip-taken", "--json").json["skipped"] == ["cut"]
    assert [each["run"] for each in command("review", "--json").json] == ["précios", "old-pricing"]


def test_a_member_that_another_parent_took_up_is_still_the_same_run(archive, command, tmp_path):
    command("import", archive)
    config = tmp_path / "other" / "runs" / "cut" / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"parent": "batch-2"}))
    assert "Nothing was new" in command("import", archive).out


def test_a_live_run_arrives_at_rest_until_a_later_archive_ends_it(tmp_path, command, monkeypatch):
    for status in ("waiting", "done"):
        add_run(tmp_path / "home", "live", status=status)
        command("export", f"{status}.zip")
    monkeypatch.setenv("AUTODECISION_HOME", str(tmp_path / "other"))
    for name, status in (("waiting", "cancelled"), ("done", "done"), ("waiting", "done")):
        command("import", f"{name}.zip")
        assert command("list", "--json").json[0]["status"] == status


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("runs/../../outside", b"x", "no export would"),
        ("/outside", b"x", "no export would"),
        ("runs/a/..\\..\\outside", b"x", "no export would"),
        ("config.toml", b"x", "no export would"),
        ("runs/a/" + "x" * 300, b"x", "no export would"),
        ("runs/cut/state.json/x", b"x", "two things"),
        ("runs/a/zeros", bytes(3_000_000), "times its size"),
        (
            "journal.jsonl",
            decision("a").model_dump_json().replace("decision.a", "a./../"),
            "Line 1",
        ),
        ("autodecision.json", '{"format": 99, "version": "9"}', "later version"),
    ],
    ids=range(9),
)
def test_a_bad_archive_is_refused_before_anything_is_written(
    archive, command, tmp_path, monkeypatch, name, content, cause
):
    monkeypatch.setattr("autodecision.journal.archive._ALWAYS_ALLOWED_BYTES", 1_000_000)
    with (
        zipfile.ZipFile(archive) as good,
        zipfile.ZipFile("bad.zip", "w", zipfile.ZIP_DEFLATED) as bad,
    ):
        for each, data in ({n: good.read(n) for n in good.namelist()} | {name: content}).items():
            bad.writestr(each, data)
    before = files_under(tmp_path)
    assert cause in command("import", "bad.zip", expect=1).err
    assert files_under(tmp_path) == before


def test_half_an_archive_is_refused(archive, command):
    archive.write_bytes(archive.read_bytes()[:-200])
    assert "is damaged" in command("import", archive, expect=1).err
    assert "no file" in command("import", "missing.zip", expect=1).err
