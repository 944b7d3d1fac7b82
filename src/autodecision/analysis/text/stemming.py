"""Cuts the endings off English words, so that "pricing" matches "price"."""

from functools import lru_cache

import snowballstemmer

_LONGEST_WORD = 40


def stem(word: str) -> str:
    """Returns a word's Snowball stem in lower case. Numbers, identifiers and blobs stay whole."""
    return _snowball(word) if word.isalpha() and len(word) <= _LONGEST_WORD else word


@lru_cache(maxsize=2**16)
def _snowball(word: str) -> str:
    # A stemmer holds the word that it is working on, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))
