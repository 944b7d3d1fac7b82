"""Puts the brief's sections in order. Other tools read the headings, so those never change."""

from collections.abc import Sequence

from autodecision.reports.brief import advice, council, effects, evidence, insights, page_one
from autodecision.reports.brief.comparison import comparison
from autodecision.reports.brief.numbers import decision_model
from autodecision.reports.brief.people import colleagues
from autodecision.reports.markdown import to_markdown
from autodecision.reports.outline import Block, Outline, Section, tagged
from autodecision.schemas.brief import BRIEF_MARKDOWN, COMPARISON_MARKDOWN, Brief, Reference

_LONGEST_TITLE = 160


def brief_outline(brief: Brief) -> Outline:
    quick = brief.circumstances.mode == "quick"
    blocks = [
        *page_one.masthead(brief),
        page_one.executive_summary(brief),
        evidence.data_foundation(brief),
        effects.hypotheses_explored(brief),
        effects.effects_map(brief),
        *(_quick(brief) if quick else _loop(brief)),
    ]
    adversary = brief.adversary
    refs = {
        "worst_cases": [each.scenario_id for each in adversary.worst_cases],
        "black_swans": [each.scenario_id for each in adversary.black_swans],
        "irrational_actors": [each.scenario_id for each in adversary.irrational_actors],
        "effects": list(dict.fromkeys(each.effect_id for each in brief.effects)),
    }
    return _with_sources(brief, "Decision Brief", blocks, refs, evidence.in_short(brief))


def markdown_files(brief: Brief) -> dict[str, str]:
    """Returns the Markdown that belongs in the run's folder, by path."""
    files = {BRIEF_MARKDOWN: to_markdown(brief_outline(brief))}
    if brief.quick_run:
        blocks = comparison(brief, brief.quick_run)
        outline = _with_sources(brief, "Quick Mode vs Full Loop", blocks, {}, brief.references)
        files[COMPARISON_MARKDOWN] = to_markdown(outline)
    return files


def _quick(brief: Brief) -> list[Section]:
    assumptions = effects.key_assumptions(brief)
    model = decision_model(brief) if brief.decision_model else []
    return [
        Section(assumptions.heading, [*assumptions.blocks, *model, *colleagues(brief)]),
        advice.recommendation(brief),
    ]


def _loop(brief: Brief) -> list[Section]:
    dynamics = council.council_dynamics(brief)
    sections = [
        Section(dynamics.heading, [*dynamics.blocks, *colleagues(brief)]),
        *effects.minority_view_winners(brief),
        insights.stable_insights(brief),
        insights.fragile_insights(brief),
        council.adversarial_scenarios(brief),
        effects.key_assumptions(brief),
        *([council.convergence_log(brief)] if brief.circumstances.mode == "full" else []),
        advice.recommendation(brief),
        advice.decision_timeline(brief),
        effects.complete_effects_map(brief),
    ]
    if brief.quick_run:
        heading = "Appendix C: Quick Mode vs Full Loop Comparison"
        sections.append(Section(heading, comparison(brief, brief.quick_run)))
    return sections


def _with_sources(
    brief: Brief,
    kind: str,
    blocks: Sequence[Block],
    refs: dict[str, list[str]],
    references: Sequence[Reference],
) -> Outline:
    title = tagged(f"{kind}: {page_one.shortened(brief.decision, _LONGEST_TITLE)}")
    return evidence.with_sources(Outline(title, blocks, refs), references)
