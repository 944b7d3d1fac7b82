import json

from autodecision.schemas import Backtest


def request(sample, **fields):
    known = {"asked": "2026-11-02", "outcome": "yes"}
    questions = [f"Will {sample.name} ship by May {n + 1}?" for n in range(sample.rows)]
    lines = [json.dumps(known | {"question": each}) for each in questions]
    if fields.get("local"):  # A local model's cutoff is unknown.
        fields = {"keep_known": True, **fields}
    return Backtest(path=str(sample.file("\n".join(lines), ".jsonl")), **fields)
