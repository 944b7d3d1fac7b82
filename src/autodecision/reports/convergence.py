"""Writes an iteration's two pages: what the next seats are told, and what still moves."""

from collections.abc import Sequence

from autodecision.analysis.brief.wording import Wording
from autodecision.reports.markdown import to_markdown
from autodecision.reports.outline import Bullets, Outline
from autodecision.schemas.loop.finding_out import OpenItem
from autodecision.schemas.loop.judge import JudgeScore
from autodecision.schemas.loop.picture import Picture

_MOST_EFFECTS = 5


def convergence_markdown(summary: str) -> str:
    standing, *points = summary.splitlines()
    return to_markdown(Outline(standing, [Bullets([each.removeprefix("- ") for each in points])]))


def still_moving_markdown(
    picture: Picture, score: JudgeScore, word: Wording, still_open: Sequence[OpenItem]
) -> str:
    """Gives the words for the ids in the gate's question, which goes into Temporal's history."""
    effects = {key: each for pool in picture.pools for key, each in pool.by_key.items()}
    places = dict.fromkeys(score.leaders, "In the lead") | dict.fromkeys(
        score.passed_over, "Ruled out"
    )
    lines = [
        f"{place}: {each}, {picture.slate.by_id[each].title}" for each, place in places.items()
    ]
    for each in score.moving[:_MOST_EFFECTS]:
        effect = effects[each.effect]
        now = "dropped" if each.now is None else f"now {each.now:.0%}"
        lines.append(f"{effect.hypothesis_id}: {effect.description} (was {each.before:.0%}, {now})")
    lines += [f"Worth finding out: {e.text.rstrip('.')}. {e.hangs_on}".rstrip() for e in still_open]
    return to_markdown(
        Outline(f"After iteration {score.iteration}", [Bullets(list(map(word.plain, lines)))])
    )
