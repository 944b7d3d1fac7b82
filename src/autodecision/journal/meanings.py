"""Finds decisions by what their questions mean."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from autodecision.journal.index import Index
from autodecision.providers.embedding import Embedder, Floats

# These were set on benchmarks/rewordings/tuning-*.txt.
_WEIGHT_OF_WORDS = 0.01
_LEAST_COSINE = 0.25
_OPENING = re.compile(r"^(should|do|does|is|would|can|are) (it time |we |i |the )?", re.IGNORECASE)
# The mean of a few questions says little about what all have in common, so it is drawn to zero.
_SHRINKAGE = 10


async def meanings_of(embedder: Embedder, questions: Sequence[str]) -> list[Floats]:
    # Without "Should we", which makes all decisions look alike.
    return await embedder.vectors([_OPENING.sub("", each).rstrip("?") for each in questions])


async def embed(index: Index, embedder: Embedder, most: int, *asked: str) -> list[Floats]:
    """Returns the vectors of `asked`, and stores those of the newest decisions that lack one."""
    missing = index.without_vectors(most)
    vectors = await meanings_of(embedder, [*asked, *missing.values()])
    if halved := [each.astype(np.float16).tobytes() for each in vectors[len(asked) :]]:
        index.add_vectors(dict(zip(missing, halved, strict=True)))
    return vectors[: len(asked)]


def nearest(
    stored: Mapping[str, bytes], asked: Floats, words: Mapping[str, float], most: int
) -> dict[str, bool]:
    """Returns the best entries by meaning and by `words`, and whether each is near in meaning."""
    if not stored:
        return {}
    vectors = np.array([np.frombuffer(each, np.float16) for each in stored.values()], np.float32)
    cosines = _centred_cosines(vectors, asked)
    shared = np.array([words.get(entry, 0) for entry in stored]) / max(words.values(), default=1)
    order = np.argsort(-(cosines + _WEIGHT_OF_WORDS * shared), kind="stable")
    entries = list(stored)
    return {entries[at]: bool(cosines[at] >= _LEAST_COSINE) for at in order[:most]}


def _centred_cosines(vectors: Floats, asked: Floats) -> Floats:
    """Returns the cosines after taking out what all questions share. It copies no vector."""
    mean = vectors.sum(axis=0) / (len(vectors) + _SHRINKAGE)
    own = asked - mean
    lengths = np.sqrt(1 - 2 * (vectors @ mean) + mean @ mean) * np.linalg.norm(own)
    cosines: Floats = (vectors @ own - mean @ own) / lengths
    return cosines
