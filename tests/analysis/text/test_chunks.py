from hypothesis import given
from hypothesis import strategies as st

from autodecision.analysis.text.chunks import (
    part_tokens,
    reading_shares,
    split,
)
from autodecision.analysis.text.relevance import best_first, excerpt
from autodecision.analysis.text.tokens import count_tokens
from autodecision.schemas.documents import Attachment
from autodecision.schemas.models import Model

SHORT = Model(provider="ollama", name="short", context_tokens=8192)


@given(st.text("ab 1.\n価📈", max_size=600), st.integers(5, 80))
def test_pieces_fit_and_lose_nothing(text, tokens):
    pieces = list(split(text, tokens))
    assert "".join(pieces) == text
    assert all(count_tokens(piece) <= tokens for piece in pieces)


def test_a_long_document_takes_few_steps():
    book = Attachment(number=1, name="book.pdf", sha256="", characters=7_000_000)
    assert reading_shares(book, SHORT) == 8


def test_a_long_question_leaves_less_room():
    question = "why " * 2500
    assert count_tokens(question) + 2 * part_tokens(SHORT, question) < SHORT.context_tokens


def test_the_best_match_comes_first_and_no_match_not_at_all():
    texts = ["The weather is mild.", "Bank holidays.", "Fees of banks compared."]
    assert best_first("bank fee", texts) == [2, 1]
    assert best_first("bank", []) == best_first("bank", [""]) == []


def test_an_excerpt_keeps_what_answers_the_query_and_marks_the_gap():
    page = "Filler words here.\n" * 500 + "Wire fees are $5.\n" + "More filler.\n" * 500
    cut = excerpt(page, "wire fees", 450)
    assert "Wire fees are $5." in cut
    assert "[…]" in cut
    assert count_tokens(cut) <= 450
