"""Writes CHALLENGE.md, which lists the ways in which a plan could fail."""

from autodecision.analysis.brief.tags import ESTIMATED, MEASURED, percent, under, without_tags
from autodecision.reports.brief.evidence import data_foundation, with_sources
from autodecision.reports.brief.page_one import shortened
from autodecision.reports.brief.phrases import cell, entry, sentences
from autodecision.reports.outline import (
    Block,
    Bullets,
    Grid,
    Notice,
    Outline,
    Prose,
    Section,
    tagged,
)
from autodecision.schemas.challenge import ChallengeResult, FailureMode, Premise

_LONGEST_TITLE = 160
_FAILURES_IN_SHORT = 3


def challenge_outline(result: ChallengeResult) -> Outline:
    made = f"{result.started:%Y-%m-%d} · One adversary, no case for the action · {result.model}"
    if result.dropped:
        made += f" · Unusable parts of the reply, dropped: {result.dropped}"
    numbered = list(enumerate(result.failures, start=1))
    signs = [[str(n), cell(each.title), cell(each.early_sign)] for n, each in numbered]
    criteria = [[str(n), cell(each.kill_criterion), cell(each.safeguard)] for n, each in numbered]
    premises = [
        [cell(each.text), cell(_support(each)), cell(each.test)] for each in result.assumptions
    ]
    blocks: list[Block] = [
        *(Notice(tagged(each)) for each in result.notices),
        Prose(tagged(under(MEASURED, made, closing=True))),
        Prose(entry("Action", result.action)),
        Section(
            "How It Fails",
            [Bullets([tagged(_told(each)) for each in result.failures], numbered=True)],
        ),
        Section("Early Signs", [Grid(["#", "Failure", "Watch For"], signs)]),
        Section("Kill Criteria", [Grid(["#", "Stop If", "Safeguard"], criteria)]),
        Section("Key Assumptions", [Grid(["Assumption", "Source", "Cheapest Test"], premises)]),
        data_foundation(result),
    ]
    title = tagged(f"Challenge: {shortened(result.action, _LONGEST_TITLE)}")
    return with_sources(Outline(title, blocks), result.references)


def challenge_lines(result: ChallengeResult) -> list[str]:
    """Returns the gravest failures, for a terminal."""
    lines = [
        sentences(
            f"Failure: {each.title.rstrip('.')} ({_odds(each)})",
            each.early_sign and f"Early sign: {each.early_sign}",
            each.kill_criterion and f"Stop if: {each.kill_criterion}",
        )
        for each in result.failures[:_FAILURES_IN_SHORT]
    ]
    return [without_tags(line) for line in (*result.notices, *lines)]


def _told(failure: FailureMode) -> str:
    story = "" if failure.description == failure.title else failure.description
    return sentences(f"{failure.title.rstrip('.')} ({_odds(failure)})", story)


def _odds(failure: FailureMode) -> str:
    chance = f"estimated at {percent(failure.probability)} [{ESTIMATED}]"
    return f"{failure.kind.replace('-', ' ')}, severity {failure.severity}, {chance}"


def _support(premise: Premise) -> str:
    return " ".join(f"[{tag}]" for tag in premise.sources) or "None"
