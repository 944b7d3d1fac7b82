"""Fits whole documents into a prompt, and finds quotations in them."""

from collections.abc import Sequence

from autodecision.analysis.text.quotations import locate
from autodecision.analysis.text.relevance import excerpt
from autodecision.analysis.text.tokens import count_tokens
from autodecision.schemas.documents import Document

_LEAST_TOKENS = 50


def whole_text(document: Document) -> str:
    return "\n".join(passage.text for passage in document.passages)


def fit_documents(
    documents: Sequence[Document], question: str, tokens: int
) -> tuple[list[str], list[str]]:
    """Returns each document under its name, and the names of those that were cut to excerpts.

    Short documents stay whole, and the long ones share the tokens that are left.
    """
    texts = [whole_text(each) for each in documents]
    shown, abridged = {}, set()
    for done, at in enumerate(sorted(range(len(texts)), key=lambda at: len(texts[at]))):
        text = excerpt(texts[at], question, max(tokens // (len(texts) - done), _LEAST_TOKENS))
        tokens -= count_tokens(text)
        if text != texts[at]:
            abridged.add(at)
        shown[at] = f"{documents[at].name}{' (excerpts)' * (at in abridged)}\n\n{text}"
    return [shown[at] for at in sorted(shown)], [documents[at].name for at in sorted(abridged)]


def find_quotation(quotation: str, documents: Sequence[Document]) -> tuple[str, str] | None:
    """Returns where the quotation begins, as "brief.md, lines 1–20", and that document's text."""
    for document in documents:
        if span := locate(quotation, text := whole_text(document)):
            end = 0
            for passage in document.passages:
                if (end := end + len(passage.text) + 1) > span[0]:
                    return ", ".join(filter(None, [document.name, passage.place])), text
    return None
