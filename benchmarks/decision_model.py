"""How long a large model takes, how that grows with its draws, and what a run's model costs."""

import statistics
import sys
import time
from resource import RUSAGE_SELF, getrusage

from autodecision.analysis.decision_model.drafting import read_draft
from autodecision.analysis.decision_model.evaluation import evaluate
from autodecision.analysis.decision_model.result import model_result
from autodecision.schemas.decision_model import DecisionModel
from autodecision.schemas.modelling import EstimatesReply, ModelDraftReply
from benchmarks.report import Report
from tests.support.decision_models import context_of, draft_reply, estimates_reply

MARKETS = range(5)


def large_model(draws):
    """Five markets of six inputs each. Every option uses all thirty, most through a kink."""
    inputs, derived = {}, {}
    for m in MARKETS:
        inputs |= {
            f"demand{m}": {"lognormal": {"p10": 60, "p90": 160 + 5 * m}},
            f"price{m}": {"triangular": {"low": 8, "mode": 10, "high": 13}},
            f"cost{m}": {"normal": {"mean": 6, "sd": 0.8}},
            f"growth{m}": {"estimate": {"p10": -0.05, "p50": 0.05, "p90": 0.2, "min": -1}},
            f"rate{m}": {"uniform": {"low": 0.05, "high": 0.15}},
            f"rival{m}": {"bernoulli": 0.3},
        }
        derived |= {
            f"margin{m}": f"max(price{m} * (0.85 if rival{m} else 1) - cost{m}, 0)",
            f"worth{m}": f"margin{m} * npv(rate{m}, 0, 1, 1 + growth{m}, (1 + growth{m}) ** 2)",
        }
    options = {
        f"capacity {size}": " + ".join(f"min(demand{m}, {size}) * worth{m}" for m in MARKETS)
        + f" - {19 * size}"
        for size in (80, 95, 110, 125, 140)
    }
    return DecisionModel(inputs=inputs, derived=derived, options=options, draws=draws)


def median_seconds(work, times, clock=time.perf_counter):
    spans = []
    for _ in range(times):
        start = clock()
        work()
        spans.append(clock() - start)
    return statistics.median(spans)


def main():
    report, model, tenfold = Report(), large_model(100_000), large_model(1_000_000)
    seconds = median_seconds(lambda: evaluate(model), 3)
    megabytes = getrusage(RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    report.at_most("100,000 draws, 30 inputs, 5 options", seconds, 2, " s")
    report.at_most("Peak memory of the process", megabytes, 500, " MB")
    switches = sum(len(each.switches) for each in evaluate(model).inputs.values())
    report.note(f"That includes {switches} switch points and the EVPPI of every input.")
    report.note("Those two use the first some thousands of the draws; all else uses every draw.")
    ratio = median_seconds(lambda: evaluate(tenfold), 3) / seconds
    report.at_most("Ten times the draws", ratio, 12, " times as long")

    titles = {f"H{number}": f"Option {number}" for number in range(1, 5)}
    context = context_of(titles)
    draft = read_draft(ModelDraftReply(**draft_reply(list(titles))), context)
    seats = {
        (1, f"seat{n}"): EstimatesReply(**estimates_reply(draft.to_estimate, 0.9 + n / 20))
        for n in range(5)
    }
    cpu = median_seconds(
        lambda: model_result(draft, seats, context.case, [*titles], 1), 21, time.process_time
    )
    report.note(f"Pooling and evaluating a run's model of 8 inputs: {cpu * 1000:.1f} ms of CPU.")
    report.finish()


if __name__ == "__main__":
    main()
