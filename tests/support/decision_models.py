"""Rules that script a valid decision model, and estimates for it, on a `ModelServer`."""

from datetime import UTC, datetime

from autodecision.analysis.decision_model.drafting import Context
from autodecision.schemas.case import Case
from autodecision.schemas.evidence import Fact, Origin
from autodecision.schemas.loop.hypotheses import Hypothesis, Slate


def fact(tag, quotation, flaw=None):
    seen = datetime(2026, 1, 1, tzinfo=UTC)
    origin = Origin(id="notes", kind="document", title="notes.md", retrieved=seen, sha256="")
    return Fact(tag=tag, claim=quotation, quotation=quotation, origin=origin, flaw=flaw)


def drafted_input(name, kind, low, middle, high, *, unit="", asker=False):
    about = name.replace("_", " ").capitalize()
    return {"name": name, "about": about, "kind": kind, "unit": unit, "only_asker_knows": asker} | {
        "low": low,
        "middle": middle,
        "high": high,
    }


INPUTS = [
    drafted_input("revenue", "amount", 3.8e6, 4.2e6, 4.6e6, unit="$"),
    drafted_input("margin", "share", 0.7, 0.8, 0.85),
    drafted_input("volume_gain", "amount", 0.1, 0.3, 0.7, unit="share"),
    drafted_input("churn", "share", 0.03, 0.08, 0.15),
    drafted_input("rival_matches", "event", 0.2, 0.4, 0.6),
    drafted_input("launch_cost", "amount", 5e4, 1.5e5, 4e5, unit="$"),
    drafted_input("tier_uptake", "share", 0.02, 0.08, 0.2),
    drafted_input("discount_rate", "share", 0.06, 0.1, 0.14),
]
DERIVED = {
    "kept": "revenue * (1 - churn)",
    "gain": "volume_gain * (0.4 if rival_matches else 1)",
    "two_years": "npv(discount_rate, 0, 1, 1)",
}
FORMULAS = [
    "two_years * kept * margin",
    "two_years * revenue * (1 + gain) * (margin - 0.2)",
    "two_years * (kept + revenue * tier_uptake) * margin - launch_cost",
    "two_years * revenue * (1 + gain / 2) * (margin - 0.1) - launch_cost / 2",
]


def draft_reply(hypotheses, formulas=FORMULAS, **changes):
    """A draft of eight inputs. Hypotheses beyond the formulas get lesser copies of the first."""
    spare = (f"{formulas[0]} - {1000 * n}" for n in range(1, len(hypotheses) + 1))
    return {
        "reasoning": "Scripted.",
        "has_numbers": True,
        "measure": "Gross profit over two years",
        "unit": "$",
        "goal": "maximize",
        "inputs": INPUTS,
        "derived": [{"name": name, "formula": formula} for name, formula in DERIVED.items()],
        "options": [
            {"hypothesis": each, "formula": formula}
            for each, formula in zip(hypotheses, [*formulas, *spare], strict=False)
        ],
    } | changes


def estimates_reply(names, factor=1.0):
    """The draft's own ranges for these inputs, scaled."""
    return {
        "estimates": [
            {"input": each["name"], "basis": "Scripted."}
            | {key: each[key] * factor for key in ("low", "middle", "high")}
            for each in INPUTS
            if each["name"] in names
        ]
    }


def offered(call, field, reference):
    """The choices that a call's schema offers for a reference in a list's items."""
    found = call.schema["properties"][field]["items"]["properties"][reference]
    return found.get("items", found)["enum"]


def judgement(constraint, hypotheses, verdict, reason="Scripted.", to_allow=""):
    said = {"reason": reason, "to_allow": to_allow, "verdict": verdict}
    return {"constraint": constraint, "hypotheses": hypotheses} | said


def all_hold(call):
    """Verdicts that every hypothesis keeps every constraint."""
    hypotheses = offered(call, "verdicts", "hypotheses")
    return [
        judgement(each, hypotheses, "holds") for each in offered(call, "verdicts", "constraint")
    ]


def context_of(titles, facts=(), constraints=()):
    slate = Slate(hypotheses=[Hypothesis(hypothesis_id=k, title=v) for k, v in titles.items()])
    return Context(Case(question="Which?", facts=facts, constraints=constraints), slate)


def script_decision_model(server, formulas=FORMULAS, **changes):
    """Every run on this server drafts a valid model, and all its seats estimate alike."""
    server.on(
        "ModelDraftReply",
        lambda call: draft_reply(
            offered(call, "options", "hypothesis"),
            formulas,
            **{"verdicts": all_hold(call)} | changes,
        ),
    )
    server.on("ModelReviewReply", {"findings": []})
    server.on(
        "AmendmentReply",
        lambda call: (
            draft_reply(offered(call, "options", "hypothesis"), formulas, inputs=[], derived=[])
            | {"verdicts": all_hold(call)}
        ),
    )
    server.on("EstimatesReply", lambda call: estimates_reply(offered(call, "estimates", "input")))


def decline_decision_model(server, reason="It turns on trust."):
    declined = draft_reply([], has_numbers=False, reasoning=reason)
    server.on("ModelDraftReply", lambda call: declined | {"verdicts": all_hold(call)})
    server.on("VerdictsReply", lambda call: {"tested": [], "verdicts": all_hold(call)})
