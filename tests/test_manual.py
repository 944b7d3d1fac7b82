"""The manual's links, paths, commands, settings and table of layers match the repository."""

import re
import tomllib
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from autodecision.cli.command_table import command_modules
from autodecision.settings import Settings

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "src" / "autodecision"
README = ROOT / "README.md"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
SOURCE_FOLDERS = {"src", "tests", "benchmarks", "scripts", "examples", ".ci"} | {
    each.parent.name for each in PACKAGE.glob("*/__init__.py")
}

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def tokens(page):
    blocks = MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def links(page):
    """The page's relative links and images, each as its file and its anchor."""
    for token in tokens(page):
        address = token.attrGet("href") or token.attrGet("src")
        if address and "://" not in address:
            path, _, anchor = address.partition("#")
            yield (page.parent / path if path else page).resolve(), anchor


def anchors(page):
    found = tokens(page)
    headings = (found[n + 1].content for n, each in enumerate(found) if each.type == "heading_open")
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def code_words(page):
    code = (each.content for each in tokens(page) if each.type in ("code_inline", "fence"))
    return " ".join(code).split()


def exists(path):
    """NAME stands for any protocol or benchmark."""
    pattern = path.replace("NAME", "*").rstrip("/")
    return any(any(folder.glob(pattern)) for folder in (ROOT, PACKAGE, PACKAGE.parent))


def test_the_readme_links_to_every_page():
    assert {page.resolve() for page in PAGES[1:]} <= {file for file, _ in links(README)}


@every_page
def test_links_and_anchors_resolve(page):
    broken = [
        (file.name, anchor)
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert not broken


@every_page
def test_source_paths_exist(page):
    paths = [
        word
        for word in code_words(page)
        if word.endswith(".py") or ("/" in word and word.split("/")[0] in SOURCE_FOLDERS)
    ]
    assert not [path for path in paths if not exists(path)]


@every_page
def test_modules_exist(page):
    words = code_words(page)
    run = [words[n + 2] for n in range(len(words) - 2) if words[n : n + 2] == ["python", "-m"]]
    imported = [word for word in words if re.fullmatch(r"autodecision(\.[a-z_]+)+", word)]
    paths = [module.replace(".", "/") for module in run + imported]
    assert not [path for path in paths if not exists(path) and not exists(f"{path}.py")]


@pytest.mark.parametrize(
    ("heading", "names"),
    [
        ("Commands", command_modules().keys() - {"example"}),
        ("Settings", Settings.model_fields.keys() - {"home", "sources"}),
    ],
)
def test_every_command_and_setting_is_in_its_table(heading, names):
    """The example and the home are described outside the tables."""
    page = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    section = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    rows = " ".join(line for line in section.splitlines() if line.startswith("|"))
    assert not names - set(re.findall(r"`(\w+)`", rows))


def test_the_table_of_layers_is_the_import_contract():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    contracts = project["tool"]["importlinter"]["contracts"]
    (layers,) = (each["layers"] for each in contracts if each["type"] == "layers")
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    section = page.split("\n## Layers\n")[1].split("\n## ")[0]
    first_column = " ".join(re.findall(r"^\|([^|]*)", section, flags=re.M))
    assert re.findall(r"\w+", " ".join(reversed(layers))) == re.findall(r"`(\w+)`", first_column)
