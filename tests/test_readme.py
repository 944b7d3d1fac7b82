"""The README's first command and its way of installing work."""

import os
import re
import shlex
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from autodecision.service.model_table import SMALLEST, listed_as
from tests.support.brief_rules import HEADINGS, OPTIONAL, sections
from tests.support.local_model import local_world

ROOT = Path(__file__).parent.parent


@pytest.mark.slow
@pytest.mark.real_model
@pytest.mark.timeout(1900)
def test_the_first_command_takes_the_real_local_model_to_a_brief(tmp_path):
    """The smallest model stands in for the README's, which is thirteen times its size."""
    words = shlex.split(re.search(r"```sh\n(.+)", (ROOT / "README.md").read_text())[1])[3:]
    model = words.index("--model") + 1
    assert listed_as(words[model])
    words[model] = SMALLEST.name
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    with local_world(tmp_path, threads=1) as world:
        run = world.json(*words, timeout=1800)
        brief = world.read(run["name"], "DECISION-BRIEF.md")
        parts = sections(brief)
        assert [each for each in parts if each not in OPTIONAL] == HEADINGS["quick"]
        assert "**Confidence:** LOW" in brief and "[D1]" in brief
        assert not set("{}") & set(parts["Executive Summary"] + parts["Recommendation"])
        advice = world.read(run["name"], "brief.json")["recommendation"]
        assert advice["by_writer"]
        for text in (advice["reasoning"], advice["pre_mortem"], advice["review_trigger"]):
            assert re.search(r"[.!?]$", text), text
        world.cli("verify", run["name"])


@pytest.mark.slow
def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    uv = os.environ.get("UV") or shutil.which("uv") or pytest.skip("needs uv")
    subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = set(wheel.namelist())
    files = (ROOT / "src").rglob("*.*")
    assert {
        each.relative_to(ROOT / "src").as_posix() for each in files if each.suffix != ".pyc"
    } <= packed
