"""The brief's sections on the council agree with the rest of it."""

from autodecision.reports.brief.document import markdown_files
from tests.support.brief_rules import rows, sections
from tests.support.briefs import sample_brief


def parts(brief):
    return sections(markdown_files(brief)["DECISION-BRIEF.md"])


def test_a_tier_is_empty_only_if_the_appendix_has_none_of_it():
    brief = sample_brief()
    common = next(each for each in brief.effects if each.tier == "high-confidence")
    rare = common.model_copy(update={"tier": "exploratory", "description": "A rare thing"})
    added = [
        each.model_copy(update={"effect_id": f"added_{n}"})
        for n, each in enumerate([common] * 15 + [rare] * 20)
    ]
    rest = [each for each in brief.effects if each.tier != "exploratory"]
    found = parts(brief.model_copy(update={"effects": [*rest, *added], "forecasts": []}))
    assert found["Effects Map"].partition("Exploratory Effects")[2].count("A rare thing") == 3
    appendix = found["Appendix B: Complete Effects Map"]
    assert appendix.count("A rare thing") == 17
    assert f"Appendix B has {len(rows(appendix))} more." in found["Effects Map"]


def test_a_review_of_an_earlier_iteration_is_dated():
    later, same = (parts(sample_brief(mode=m))["Council Dynamics"] for m in ("full", "medium"))
    for words in ("the review of iteration 1", "In iteration 1: Whether a lower price"):
        assert words in later and words not in same
