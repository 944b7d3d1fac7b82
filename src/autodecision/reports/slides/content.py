"""What the slides say: the paper, and then the brief as the record."""

from collections.abc import Sequence

from autodecision.analysis.brief.tags import COMPUTED, ESTIMATED, POOLED, without_tags
from autodecision.reports.brief.advice import decision_timeline
from autodecision.reports.brief.page_layout import headline
from autodecision.reports.brief.page_one import executive_summary, masthead
from autodecision.reports.brief.phrases import sentences
from autodecision.reports.charts.brief import (
    limit_charts,
    outcome_charts,
    probability_charts,
    tornado_charts,
)
from autodecision.reports.layout import PaperLayout, as_terms
from autodecision.reports.outline import (
    Block,
    Bold,
    Bullets,
    Grid,
    Lead,
    Notice,
    Phrase,
    Prose,
    Section,
    SmallPrint,
    inlines,
    joined,
    plain,
)
from autodecision.reports.paper_layout import RECORD
from autodecision.reports.slides.charts import chart_slides
from autodecision.reports.slides.deck import FULL_WIDTH, MARGIN, Area, Deck, Slide, SlideText
from autodecision.reports.slides.flow import flow
from autodecision.schemas.brief import Brief

_CHART_ROWS = 6
_MOST_FACTS = 6
_COUNCIL_TAGS = (POOLED, ESTIMATED, COMPUTED)


def render_slides(brief: Brief | None, paper: PaperLayout | None = None) -> bytes:
    deck = Deck(brief.question if brief else paper.title if paper else "")
    if paper:
        _paper(deck, paper)
    if brief:
        _brief(deck, brief, f"{RECORD}: " if paper else "")
    return deck.content()


def _paper(deck: Deck, paper: PaperLayout) -> None:
    deck.footer = paper.byline
    first, *sections = (each for each in paper.blocks if isinstance(each, Section))
    lead = inlines(next(each.text for each in first.blocks if isinstance(each, Lead)))
    # The action is bold. The reasons follow after a space.
    end = next((n for n, each in enumerate(lead) if isinstance(each, str)), len(lead))
    action = [each.text if isinstance(each, Bold) else each for each in lead[:end]]
    reasons = [each.lstrip() for each in lead[end : end + 1] if isinstance(each, str)]
    slide, area = _opening(deck, paper.title, paper.blocks)
    advice = [SlideText(action, 30), SlideText([*reasons, *lead[end + 1 :]], 21)]
    slide.write(area, [_label(first.heading), *advice])
    flow(deck, first.heading, [each for each in first.blocks if not isinstance(each, Lead)])
    for section in sections:
        flow(deck, section.heading, section.blocks)
    sources = [SmallPrint(inlines(f"{each.number}  ", each.source)) for each in paper.footnotes]
    flow(deck, paper.notes_heading, [*paper.basis, *sources])


def _opening(deck: Deck, title: str, blocks: Sequence[Block]) -> tuple[Slide, Area]:
    """Adds a first slide with the notices among `blocks`, and returns the area of its panel."""
    slide = deck.slide(title, Area(MARGIN, 44, FULL_WIDTH, 76))
    notices = joined([each.text for each in blocks if isinstance(each, Notice)], " ")
    panel = Area(MARGIN, 136, FULL_WIDTH, 264 if notices else 290)
    slide.panel(panel, "wash")
    slide.panel(panel._replace(height=3), "accent")
    if notices:
        slide.panel(Area(MARGIN, 412, FULL_WIDTH, 84), "caution")
        inside = Area(MARGIN + 28, 418, FULL_WIDTH - 56, 72)
        slide.write(inside, [SlideText(notices, 15)], tight=True)
    return slide, Area(MARGIN + 28, panel.top + 26, FULL_WIDTH - 56, panel.height - 44)


def _brief(deck: Deck, brief: Brief, prefix: str) -> None:
    byline = next(plain(each.text) for each in masthead(brief) if isinstance(each, Prose))
    deck.footer = without_tags(byline)
    _recommendation(deck, brief, prefix + without_tags(brief.decision))
    tables = [each for each in executive_summary(brief).blocks if isinstance(each, Grid)]
    flow(deck, "The options", tables)
    computed = outcome_charts(brief) + limit_charts(brief) + tornado_charts(brief, _CHART_ROWS)
    for chart in computed + probability_charts(brief, _CHART_ROWS):
        chart_slides(deck, chart)
    flow(deck, "What could go wrong", _risks(brief))
    flow(deck, "Next steps", _next_steps(brief))
    flow(deck, "What this rests on", _evidence(brief))


def _recommendation(deck: Deck, brief: Brief, title: str) -> None:
    slide, area = _opening(deck, title, [*masthead(brief), *executive_summary(brief).blocks])
    head = headline(brief)
    advice = [SlideText(head.action, 28), SlideText(head.reasoning, 17)]
    slide.write(area._replace(width=560), [_label(head.label), *advice])
    level = [SlideText(head.confidence, 28, bold=True), SlideText(head.limits, 14, "muted")]
    slide.write(area._replace(left=MARGIN + 630, width=210), [_label("Confidence"), *level])


def _risks(brief: Brief) -> list[Block]:
    summary = executive_summary(brief).blocks
    items = [item for each in summary if isinstance(each, Bullets) for item in each.items]
    items += [each.text for each in summary if isinstance(each, Prose)]
    terms = dict(term for item in items for term in as_terms(Bullets([item])))
    names = ("Dominant risk", "Downside", "Load-bearing assumption", "Deepest disagreement")
    limits = [each.text for each in (brief.kill_criteria or brief.boundaries)[:3]]
    return [
        *(each for name in names for each in _under(name, [terms.get(name, "")])),
        *_under("Where the decision changes", limits),
        *_under("Pre-mortem", [brief.recommendation.pre_mortem]),
    ]


def _next_steps(brief: Brief) -> list[Block]:
    advice = brief.recommendation
    review = sentences(advice.review_trigger, f"Review on {brief.review_date} in any case")
    grids = (each for each in decision_timeline(brief).blocks if isinstance(each, Grid))
    return [
        *(Grid(each.columns, each.rows[: len(advice.timeline)]) for each in grids),
        *_under("Review trigger", [review]),
        *_under("Find out first", [brief.find_out_first]),
        *_under("Monitor", advice.monitor),
    ]


def _evidence(brief: Brief) -> list[Block]:
    facts = sorted(brief.facts, key=lambda fact: fact.precedence)
    rows = [
        [
            each.tag,
            each.in_full if each.verified else f"Unverified: {each.claim}",
            each.origin.label,
        ]
        for each in facts[:_MOST_FACTS]
    ]
    more = [f"The brief has {len(facts) - len(rows)} more."] if facts[_MOST_FACTS:] else []
    key = [f"[{each.tag}] {each.claim}" for each in brief.references if each.tag in _COUNCIL_TAGS]
    small = SmallPrint(" ".join([*more, *brief.evidence_notes, sentences(*key)]))
    return [Grid(["Tag", "Fact", "Source"], rows), small]


def _label(text: str) -> SlideText:
    return SlideText(text.upper(), 12, "accent", bold=True, opens=True)


def _under(label: str, texts: Sequence[Phrase]) -> list[Block]:
    paragraphs = [Prose(text) for text in texts if text]
    return [Section(label, paragraphs)] if paragraphs else []
