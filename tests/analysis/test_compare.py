from autodecision.analysis.compare import comparison_wording, with_keys
from autodecision.schemas.case import Case
from autodecision.schemas.compare import ComparedSide


def test_the_verdict_cites_the_table_by_place_and_never_by_value():
    rows = {"Effects": ["More sign-ups: 60% [C1:A]"], "Numbers": ["-$2M [C3:A]", "60% [D1]"]}
    side = ComparedSide(label="A", run="a", title="Cut", rows=rows, notices=[], references=[])
    assert with_keys(side)[0].rows["Numbers"] == ["-$2M{A2.1} [C3:A]", "60%{A2.2} [D1]"]
    word = comparison_wording([side], [], Case(question="Cut?"))
    assert word("{A1.1}, {A2.2}, $2M{A2.1}") == "60% [C1:A], 60% [D1], -$2M [C3:A]"
    assert word("It earns $2M [C3:A]") == "It earns $2M [C2]"
