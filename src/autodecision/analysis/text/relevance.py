"""Ranks texts against a query, by BM25."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from autodecision.analysis.text.chunks import split
from autodecision.analysis.text.stemming import stem
from autodecision.analysis.text.tokens import count_tokens

# Scripts without spaces count by the character.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]{2,}")
_SATURATION, _LENGTH_WEIGHT = 1.5, 0.75
_PIECE_TOKENS = 200
_GAP = "\n[…]\n"


def best_first(query: str, texts: Sequence[str]) -> list[int]:
    """Returns the positions of the texts that share a word with the query, the best first."""
    counts = [Counter(_words(text)) for text in texts]
    usual_length = sum(count.total() for count in counts) / max(len(counts), 1)
    scores: dict[int, float] = {}
    for word in sorted(set(_words(query))):
        holders = [at for at, count in enumerate(counts) if word in count]
        rarity = math.log(1 + (len(texts) - len(holders) + 0.5) / (len(holders) + 0.5))
        for at in holders:
            length = 1 + _LENGTH_WEIGHT * (counts[at].total() / usual_length - 1)
            times = counts[at][word]
            scores[at] = scores.get(at, 0) + rarity * times / (times + _SATURATION * length)
    return sorted(scores, key=lambda at: (-scores[at], at))


def excerpt(text: str, query: str, tokens: int) -> str:
    """Returns the text if it fits, or else its best stretches for the query, with gaps marked."""
    if count_tokens(text) <= tokens:
        return text
    size = min(_PIECE_TOKENS, tokens)
    pieces = list(split(text, size))
    order = dict.fromkeys([*best_first(query, pieces), *range(len(pieces))])
    kept = set(list(order)[: max(1, tokens // (size + count_tokens(_GAP)))])
    return "".join(
        pieces[at] if at - 1 in kept or at == 0 else _GAP + pieces[at] for at in sorted(kept)
    ).strip()


def _words(text: str) -> list[str]:
    return [stem(word) for word in _WORD.findall(text.casefold())]
