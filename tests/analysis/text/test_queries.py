import pytest

from autodecision.analysis.text.queries import safe_queries

QUESTION = "Should we cut the price of Rotaleaf by 20% to win back $4.2M of revenue?"


@pytest.mark.parametrize(
    ("question", "query"),
    [
        (QUESTION, QUESTION),
        (QUESTION, "should we cut the price of rotaleaf by to win back of revenue"),
        (QUESTION, "Should I cut the prices of Rotaleaf by 20% and win back revenue"),
        (QUESTION, "Cut the price of Rotaleaf by 20% to win back $4.2M of revenue: cases, data"),
        (QUESTION, "20%"),
        ("Hire Anna?", "hire anna pros and cons"),
        ("我们应该把价格降低20%吗？", "我们应该把价格降低吗 案例"),
    ],
)
def test_a_query_that_repeats_the_question_is_dropped(question, query):
    assert safe_queries([query], [question]) == []


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ("SaaS 20% price cut results", "SaaS price cut results"),
        ("20 percent discount churn", "discount churn"),
        ("recover 4.2 million lost sales", "recover lost sales"),
        ("recover 4,200,000 lost sales 4.2", "recover lost sales"),
        ("churn above 7% causes", "churn above causes"),
        ("price elasticity B2B software 2026", "price elasticity B2B software 2026"),
    ],
)
def test_the_askers_figures_are_cut_and_others_stay(written, sent):
    assert safe_queries([written], [QUESTION], ["Churn rose to 7%"]) == [sent]
