"""A run on the example model of a warehouse, for tests of the paper. Every word is scripted."""

from dataclasses import replace
from functools import cache

from autodecision.analysis.brief.assembly import draft_brief, with_prose
from autodecision.analysis.decision_model.evaluation import evaluate
from autodecision.schemas.model_results import ConstraintVerdict, ModelResult
from autodecision.schemas.paper_reply import PaperReply
from tests.support.briefs import sample_dossier, sample_reply
from tests.support.example_models import example

_IDS = {"renew": "H1", "outsource": "H2", "buy": "H3"}


@cache
def warehouse_result(cash_floor=1500):
    """Only H1 keeps the limits. H3, which the sample's council ranks first, is the cheapest."""
    model = example("warehouse")
    measures = {
        name: each.model_copy(update={"by_option": {_IDS[o]: f for o, f in each.by_option.items()}})
        for name, each in model.measures.items()
    }
    measures["cash"] = measures["cash"].model_copy(update={"at_least": float(cash_floor)})
    options = {_IDS[name]: each for name, each in model.options.items()}
    model = model.model_copy(update={"options": options, "measures": measures, "draws": 500})
    evaluation = evaluate(model)
    verdicts = [
        ConstraintVerdict(
            option=name,
            constraint="Cash stays above its floor",
            verdict="holds" if option.measures["cash"].met else "breaks",
            basis="computed",
            measure="cash",
            reason="Cash is lowest in September",
            to_allow="" if option.measures["cash"].met else "Borrow more",
        )
        for name, option in evaluation.options.items()
    ]
    out = [name for name, each in evaluation.options.items() if not each.feasible]
    return ModelResult(
        status="evaluated", model=model, evaluation=evaluation, verdicts=verdicts, ruled_out=out
    )


def warehouse_dossier(cash_floor=1500, language="English", ending=None, **changes):
    dossier = sample_dossier(ending=ending)
    return replace(
        dossier,
        case=dossier.case.model_copy(update={"language": language}),
        decision_model=warehouse_result(cash_floor).model_copy(update=changes),
    )


def warehouse_brief(dossier):
    return with_prose(draft_brief(dossier), dossier, sample_reply(hypothesis="H1"))


def paper_fields(**changes):
    options = [
        {"option": id, "name": name.capitalize(), "figures": [], "why_not": ""}
        for name, id in _IDS.items()
    ]
    return {
        "title": "The warehouse",
        "action": "Renew by 29 January 2027",
        "reasons": "H1 costs {model.H1.expected}. Revenue is {D1.1}.",
        "compared_by": [],
        "options": options,
        "downside": "Costs may rise faster.",
        "confidence_basis": "The limits are firm.",
        "sections": [],
        "would_change": [],
        "conflicts": [],
        "dissent": "",
        "steps": [{"action": "Sign the lease", "owner": "", "by": "22 January 2027"}],
        "basis": "Costs rise by {model.input.inflation.assumed} a year.",
    } | changes


def paper_reply(**changes):
    return PaperReply(**paper_fields(**changes))


def exhibit(*rows, columns=("Month", "Renew", "Buy")):
    table = {"columns": list(columns), "rows": list(map(list, rows))}
    return {"heading": "Cash", "paragraph": "", "points": [], **table}
