"""Journals written straight into a home, with no runs behind them."""

import asyncio
import json
from datetime import UTC, date, datetime, timedelta

from autodecision.journal.events import append
from autodecision.schemas.journal import Decided
from autodecision.schemas.runs import RunState
from autodecision.store.folder import FolderStore

BEGAN = datetime(2020, 3, 2, 12, tzinfo=UTC)
RIVALS = "Competitors will not match the price cut"


def decision(run, question="Should we cut prices by 20%?", number=0, **changes):
    """F1 and F2 presuppose H1, and F3 presupposes H2."""
    at = BEGAN + timedelta(minutes=number)
    forecasts = [
        ("H1.signups", "Sign-ups rise by 10%", 0.8, date(2020, 6, 1)),
        ("H1.margin", "Gross margin falls below 60%", 0.4, date(2999, 1, 1)),
        ("H2.churn", "Churn stays flat", 0.6, date(2020, 6, 1)),
    ]
    fields = {
        "recommendation": "Cut prices for new customers.",
        "recommended": "H1",
        "confidence": "MEDIUM",
        "protocol": "run",
        "hypotheses": {"H1": "Go ahead", "H2": "Do nothing"},
        "assumptions": [{"id": "rivals_hold", "statement": RIVALS}],
        "review_date": date(2020, 6, 1),
        "forecasts": [
            {
                "id": key,
                "statement": statement,
                "settles_on": day,
                "hypothesis_id": key[:2],
                "probability": chance,
                "seats": [
                    {"persona": "optimist", "model": "openai:a", "probability": chance + 0.1},
                    {"persona": "pessimist", "model": "openai:b", "probability": chance - 0.1},
                ],
            }
            for key, statement, chance, day in forecasts
        ],
    }
    about = {"id": f"decision.{run}.1", "entry": f"{run}.1", "run": run, "at": at, "started": at}
    return Decided(**about, question=question, **fields | changes)


def add_run(home, name, question="Should we cut prices by 20%?", at=BEGAN, status="done"):
    folder = home / "runs" / name
    folder.mkdir(parents=True, exist_ok=True)
    state = RunState(
        name=name, protocol="run", question=question, status=status, created=at, updated=at
    )
    (folder / "config.json").write_text(json.dumps({"format": 1, "question": question}))
    (folder / "state.json").write_text(state.model_dump_json())


def add_decisions(home, *decisions):
    async def write():
        store = FolderStore(home)
        for each in decisions:
            add_run(home, each.run, each.question, each.started)
            await append(store, each)

    asyncio.run(write())


def add_plugin_runs(home):
    """`old-pricing` is in its journal; `unlogged` has only a folder."""
    for name in ("old-pricing", "unlogged"):
        (folder := home / "runs" / name).mkdir(parents=True)
        (folder / "config.json").write_text(json.dumps({"decision_statement": f"Is {name} wise?"}))
        (folder / "DECISION-BRIEF.md").write_text(f"# The brief of {name}\n")
    journal = [
        {
            "decision_id": "old-pricing",
            "decision_statement": "Should we lower our prices?",
            "timestamp": "2019-04-14T12:45:00Z",
            "recommendation": "Try it on one segment.",
            "confidence": {"level": "HIGH"},
            "hypotheses": [{"hypothesis_id": "h1_volume", "statement": "Volume makes up"}, "Wait"],
            "top_effects": [{"description": "Buyers expect more", "probability": "high"}, None],
            "load_bearing_assumptions": ["rivals_hold"],
            "outcome": None,
        },
        {"decision_id": "old-pricing", "type": "publish"},
    ]
    library = [
        {"type": "assumption", "key": "rivals_hold", "canonical_description": RIVALS},
        {
            "type": "validation",
            "key": "rivals_hold",
            "decision_id": "old-pricing",
            "result": "broke",
        },
    ]
    (home / "journal.jsonl").write_text("\n".join([*map(json.dumps, journal), '{"torn', ""]))
    (home / "assumptions.jsonl").write_text("\n".join(map(json.dumps, library)))


def files_under(folder):
    """Contents by path, the index aside."""
    paths = (path for path in folder.rglob("*") if path.is_file() and path.parent.name != "cache")
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}
