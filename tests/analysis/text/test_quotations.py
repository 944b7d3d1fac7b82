import pytest

from autodecision.analysis.text.quotations import flaw_in_fact, locate

TEXT = "Intro. The ﬁrm’s reve-\nnue was **$4.2M** in 2025, and “churn” fell\u00a0to 3,5 %. End."


def test_spacing_and_typography_are_set_aside():
    start, end = locate("the firm's revenue was $4.2M", TEXT)
    assert TEXT[start:end] == "The ﬁrm’s reve-\nnue was **$4.2M"


@pytest.mark.parametrize("quotation", ["", " - ", "a", "revenue was $4.3M", "revenue … in 2025"])
def test_other_words_are_not_found(quotation):
    assert locate(quotation, TEXT) is None


@pytest.mark.parametrize(
    ("claim", "quotation", "flaw"),
    [
        ("Revenue was 4.2 million.", "revenue was $4.2M", None),
        ("Churn is 3.5%.", '"churn" fell to 3,5 %', None),
        ("Revenue was $42M.", "revenue was $4.2M", "$42M is not in its quotation"),
        ("Revenue was $4.", "revenue was $4", "$4 is not in its quotation"),
        ("Revenue was 2M.", "2M in 2025", "2M is not in its quotation"),
        ("Churn is 3.5%.", "revenue was $4.2M in 2025", "3.5% is not in its quotation"),
        ("Profit rose.", "profit rose", "its quotation is not in the source"),
    ],
)
def test_a_claims_figures_must_be_those_of_its_quotation(claim, quotation, flaw):
    assert flaw_in_fact(claim, quotation, TEXT) == flaw


@pytest.mark.parametrize(
    ("claim", "source", "agrees"),
    [
        ("Growth was 5%.", "Growth: -5%", False),
        ("Growth was -5%.", "Growth: 5%", False),
        ("Profit was $2M.", "Profit: $-2M", False),
        ("Growth was −5%.", "Growth: -5%", True),
        ("Sales fell by 5%.", "Growth: -5%", True),
        ("Las ventas cayeron un 5 %.", "Ventas: -5 %", True),
        ("Profit was -$2M.", "A loss of $2M", True),
        ("Profit was -1,200.", "Profit (1,200)", True),
        ("Growth is up to 20%.", "Growth: 10-20%", True),
    ],
)
def test_a_minus_must_be_kept_as_a_sign_or_in_words(claim, source, agrees):
    flaw = flaw_in_fact(claim, source, source)
    assert flaw is None if agrees else flaw.endswith("has another sign in its quotation")
