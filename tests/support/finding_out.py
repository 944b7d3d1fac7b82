"""A scripted decision that turns on an amount which only the asker knows."""

from tests.support.council import choices
from tests.support.decision_models import drafted_input, offered, script_decision_model
from tests.support.defaults.finding_out import finding

QUESTION = "How much have you promised to refund?"
INPUTS = [
    drafted_input("refunds", "amount", 0, 10_000, 80_000, unit="$", asker=True),
    drafted_input("uptake", "share", 0.2, 0.3, 0.4),
    drafted_input("cash", "amount", 50_000, 50_000, 50_000, unit="$"),
]
FORMULAS = ["200000 * uptake + 70000 - refunds", "65000 + 10000 * uptake", "0"]
LIMIT = {
    "name": "payout",
    "about": "Refunds paid",
    "unit": "$",
    "by_option": [{"hypothesis": "H1", "formula": "refunds"}],
    "at_most": "cash",
    "tolerance": 0.4,
}
"""H1 is best unless the refunds pass $50,000, which rules it out."""


def script_open_question(server):
    def estimates(call):
        ranges = {"uptake": (0.2, 0.3, 0.4), "refunds": (60_000, 70_000, 80_000)}
        figures = {
            n: dict(zip(("low", "middle", "high"), r, strict=True)) for n, r in ranges.items()
        }
        asked = offered(call, "estimates", "input")
        return {"estimates": [{"input": n, "basis": "Scripted."} | figures[n] for n in asked]}

    def writer(call):
        favoured = call.prompt.partition("The decision model favours ")[2][:2]
        return call.random(hypothesis=favoured)

    script_decision_model(server, FORMULAS, inputs=INPUTS, derived=[], measures=[LIMIT])
    server.awkward = 0
    server.on("EstimatesReply", estimates)
    server.on("FindOutReply", only_the_asker_knows)
    server.on("WriterReply", writer)


def only_the_asker_knows(call, *more):
    first = choices(call, "findings", "item")[0]
    return {"findings": [finding(first, "only-asker", "No record has it.", QUESTION), *more]}
