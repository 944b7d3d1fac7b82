"""How long a model with periods and limits takes, with all its sensitivities and as a what-if."""

import statistics
import sys
import time
from resource import RUSAGE_SELF, getrusage

from autodecision.analysis.decision_model.evaluation import evaluate, what_if
from autodecision.schemas.decision_model import DecisionModel
from benchmarks.report import Report

SIZES = (900, 1000, 1100, 1200, 1300)


def around(value):
    return {"estimate": {"p10": 0.85 * value, "p50": value, "p90": 1.2 * value, "min": 0}}


def plants():
    """Five sizes of plant over 84 months, with cash and leverage limited in every month."""
    shared = {"demand": 1000, "growth": 0.04, "season": 0.15, "price": 10, "price_rise": 0.02}
    shared |= {"unit_cost": 6, "cost_rise": 0.025, "overhead": 1500, "rate": 0.007, "tax": 0.25}
    shared |= {"opening": 30_000, "debt": 45_000, "interest": 0.005, "lost_share": 0.15}
    inputs = {name: around(value) for name, value in shared.items()}
    inputs["rival"] = {"bernoulli": 0.3}
    series = {
        "year": "(t - 1) // 12",
        "orders": "demand * (1 + growth) ** year * (1 + season * sin(t * 0.5236))"
        " * (1 - lost_share * rival * (t > 24))",
        "margin": "price * (1 + price_rise) ** year - unit_cost * (1 + cost_rise) ** year",
        "owed": "debt * (1 - t / 120)",
    }
    options, cash, leverage = {}, {}, {}
    for size in SIZES:
        inputs |= {
            f"capacity{size}": around(size),
            f"build{size}": around(12 * size),
            f"upkeep{size}": around(0.3 * size),
        }
        series |= {
            f"profit{size}": f"min(orders, capacity{size}) * margin - overhead - upkeep{size}",
            f"flow{size}": f"(profit{size} - owed * interest) * (1 - tax)",
            f"cash{size}": f"prev(cash{size}, opening - build{size}) + flow{size} - debt / 120",
        }
        options[f"plant {size}"] = f"npv(rate, -build{size}, flow{size})"
        cash[f"plant {size}"] = f"cash{size}"
        leverage[f"plant {size}"] = f"owed / max(12 * profit{size}, 1000)"
    measures = {
        "cash": {"by_option": cash, "at_least": 1500, "tolerance": 0.3},
        "leverage": {"by_option": leverage, "at_most": 6, "tolerance": 0.4},
    }
    return DecisionModel(
        periods=84, inputs=inputs, series=series, options=options, measures=measures, draws=20_000
    )


def median_seconds(work, times):
    """Returns the time on the clock, and that of the processor."""
    spans = []
    for _ in range(times):
        start, cpu = time.perf_counter(), time.process_time()
        work()
        spans.append((time.perf_counter() - start, time.process_time() - cpu))
    return map(statistics.median, zip(*spans, strict=True))


def main():
    report, model = Report(), plants()
    found = evaluate(model)
    seconds, cpu = median_seconds(lambda: evaluate(model), 3)
    megabytes = getrusage(RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    label = f"20,000 draws, {len(model.inputs)} inputs, 5 options, 84 periods, 10 limits"
    report.at_most(label, seconds, 5, " s")
    switches = sum(len(each.switches) for each in found.inputs.values())
    report.note(f"{cpu:.2f} s of CPU, with {switches} switches and the EVPPI of every input.")
    report.at_most("Peak memory of the process", megabytes, 500, " MB")
    seconds, cpu = median_seconds(lambda: what_if(model, {"price": 9.5}), 7)
    report.at_most("One what-if on it", seconds, 0.3, " s")
    report.note(f"{cpu:.3f} s of CPU.")
    report.finish()


if __name__ == "__main__":
    main()
