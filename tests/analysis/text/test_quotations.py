import pytest

from autodecision.analysis.text.quotations import locate

TEXT = "Intro. The ﬁrm’s reve-\nnue was **$4.2M** in 2025, and “churn” fell\u00a0to 3,5 %. End."


def test_spacing_and_typography_are_set_aside():
    start, end = locate("the firm's revenue was $4.2M", TEXT)
    assert TEXT[start:end] == "The ﬁrm’s reve-\nnue was **$4.2M"


@pytest.mark.parametrize("quotation", ["", " - ", "a", "revenue was $4.3M", "revenue … in 2025"])
def test_other_words_are_not_found(quotation):
    assert locate(quotation, TEXT) is None
