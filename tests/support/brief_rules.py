"""What every DECISION-BRIEF.md must satisfy, checked with none of the product's code."""

import re

from markdown_it import MarkdownIt

QUICK = [
    "Executive Summary",
    "Data Foundation",
    "Hypotheses Explored",
    "Effects Map",
    "Key Assumptions",
    "Recommendation",
    "Sources",
]
FULL = [
    *QUICK[:4],
    "Council Dynamics",
    "Stable Insights",
    "Fragile Insights",
    "Adversarial Scenarios",
    "Key Assumptions",
    "Convergence Log",
    "Recommendation",
    "Appendix A: Decision Timeline",
    "Appendix B: Complete Effects Map",
    "Sources",
]
HEADINGS = {"quick": QUICK, "full": FULL, "medium": [h for h in FULL if h != "Convergence Log"]}
OPTIONAL = {"Minority-View Winners", "Appendix C: Quick Mode vs Full Loop Comparison"}
SUMMARY = ["Decision", "Recommendation", "Confidence", "Hypotheses explored"]
SUMMARY += ["Deepest disagreement", "Dominant risk", "Load-bearing assumption"]
ADVICE = ["Action", "Confidence", "Confidence reasoning", "Depends on", "Monitor", "Pre-mortem"]
ADVICE += ["Review trigger"]

_TAG = re.compile(r"\[([GDUJQC]\d+(?::[^\]\s]+)?)\]")
_FIGURE = re.compile(r"[$€£]\s?\d|\d\s?%|\b\d+(?:\.\d+)?x\b|\b\d+:\d\b")
_PARSER = MarkdownIt("commonmark").enable("table")


def sections(markdown):
    """The text under each second-level heading."""
    _, *parts = re.split(r"^## (.+)$", markdown.partition("\n<!-- validator")[0], flags=re.M)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def rows(section):
    """The cells of a section's first table, below its head."""
    lines = re.search(r"(?:^\|.*\n)+", section, flags=re.M)[0].splitlines()
    table = [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines]
    assert {len(row) for row in table} == {len(table[0])}, section
    return table[2:]


def assert_well_formed(markdown, mode="full"):
    body, _, refs = markdown.rpartition("<!-- validator-refs:\n")
    assert re.fullmatch(
        r"worst_cases:.*\nblack_swans:.*\nirrational_actors:.*\neffects:.*\n-->\n", refs
    )
    parts = sections(markdown)
    assert [each for each in parts if each not in OPTIONAL] == HEADINGS[mode]
    assert re.findall(r"^- \*\*(.+?):\*\* \S", parts["Executive Summary"], flags=re.M) == SUMMARY
    assert re.findall(r"^\*\*(.+?):\*\*", parts["Recommendation"], flags=re.M) == ADVICE
    assert len(rows(parts["Executive Summary"])) == len(rows(parts["Hypotheses Explored"])) > 0

    depends = parts["Recommendation"].partition("**Depends on:**")[2].partition("**Monitor:**")[0]
    listed = {_as_read(row[1]) for row in rows(parts["Key Assumptions"])}
    assert {_as_read(each) for each in re.findall(r"^- (.+)", depends, flags=re.M)} <= listed
    assert_tagged_text(body)


def assert_tagged_text(body):
    """Every figure has a tag, every tag a row in Sources, and no text acts as markup."""
    listed = {row[0] for row in rows(sections(body)["Sources"])}
    assert {f"[{tag}]" for tag in _TAG.findall(body)} == listed
    for figure in _FIGURE.finditer(body):
        around = body[max(0, figure.start() - 120) : figure.end() + 120]
        assert _TAG.search(around), around
    assert not re.findall(r"\b[a-z]+(?:_[a-z0-9]+)+\b(?!\.[a-z])", body)
    tokens = [each for token in _PARSER.parse(body) for each in (token, *(token.children or ()))]
    kinds = {token.type for token in tokens}
    assert not kinds & {"html_block", "html_inline", "image", "code_inline", "fence", "em_open"}
    assert all(t.markup == "autolink" for t in tokens if t.type == "link_open")


def _as_read(text):
    return _PARSER.renderInline(text)
