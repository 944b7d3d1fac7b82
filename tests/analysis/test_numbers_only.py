from dataclasses import replace

import pytest

from autodecision.analysis.brief.assembly import draft_brief
from autodecision.analysis.decision_model.evaluation import evaluate
from autodecision.analysis.decision_model.text import checked_model
from autodecision.analysis.paper.assembly import plain_paper
from autodecision.schemas.model_results import ModelResult
from autodecision.schemas.numbers_only import CouncilView, NewNumbers
from tests.support.briefs import sample_dossier


def result(*values, out=()):
    options = {f"H{number}": str(value) for number, value in enumerate(values, start=1)}
    model = checked_model({"options": options, "ruled_out": dict.fromkeys(out, "Forbidden")})
    return ModelResult(status="evaluated", model=model, evaluation=evaluate(model))


def reissued(choice, before, after, confidence="MEDIUM"):
    view = CouncilView(run="a", option=choice, confidence=confidence, evaluation=before.evaluation)
    numbers = NewNumbers(parent="a", before=before, council=view)
    dossier = replace(sample_dossier(), decision_model=after, new_numbers=numbers)
    return plain_paper(dossier, draft_brief(dossier))


@pytest.mark.parametrize(
    ("choice", "before", "after", "option", "told"),
    [
        ("H1", result(9, 5, 1), result(6, 5, 1), "H1", "still fits"),
        ("H1", result(9, 5, 1), result(4, 5, 1), "H2", "has fallen behind"),
        ("H1", result(9, 5, 1), result(9, 5, 1, out=["H1"]), "H2", "is now ruled out"),
        ("H1", result(5, 9, 1, out=["H2"]), result(5, 9, 1), "H2", "has fallen behind"),
        # The council had overruled the figures.
        ("H2", result(9, 8, 1), result(9.5, 8, 1), "H2", "still fits"),
        ("H2", result(9, 8, 1), result(12, 8, 1), "H1", "has fallen behind"),
        ("H2", result(9, 8, 1), result(1, 8, 8.5), "H3", "has fallen behind"),
        (None, result(1, 2, 3, out=["H1", "H2", "H3"]), result(1, 2, 3), "H3", "nothing"),
        ("H1", result(9, 5, 1), result(9, 5, 1, out=["H1", "H2", "H3"]), None, "ruled out"),
    ],
)
def test_the_choice_stands_while_it_fits(choice, before, after, option, told):
    paper = reissued(choice, before, after)
    assert paper.option == option
    assert told in paper.notices[-1]
    assert ("not weighed" in paper.notices[-1]) == (option != choice)


def test_confidence_falls_only_where_the_choice_no_longer_fits():
    before = result(9, 5, 1)
    assert reissued("H1", before, result(8, 5, 1)).confidence == "MEDIUM"
    assert reissued("H1", before, result(8, 5, 1), "LOW").confidence == "LOW"
    assert reissued("H1", before, result(4, 5, 1)).confidence == "LOW"
