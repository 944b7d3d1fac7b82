"""How often a reworded question finds its decision, among 500 with two near misses for each."""

import asyncio
import itertools
import os
import resource
import sys
import tempfile
import time
from pathlib import Path

from autodecision.journal.reading import Journal
from autodecision.journal.recall import Memory
from autodecision.providers.embedding import model_folder
from autodecision.settings import Settings
from autodecision.store.folder import FolderStore
from benchmarks.report import Report
from tests.support.journals import add_decisions, decision

DECISIONS = 500
# A worker may hold 500 MB, and needs 200 without the model.
MOST_MEGABYTES = 300
# Each set is looked for in a journal of its own decisions, those of one other set, and filler.
SETS = {
    "held-out-plain": "tuning-2",
    "held-out-later": "tuning-2",
    "tuning-1": "tuning-2",
    "tuning-2": "tuning-1",
    "tuning-3": "tuning-2",
}

_ACTIONS = "outsource,automate,cut spending on,hire a lead for,buy software for,audit,centralise"
_ACTIONS += ",raise the budget for,move to the cloud for,bring back in-house"
_SUBJECTS = "payroll cleaning recruiting logistics procurement security analytics translation"
_SUBJECTS += " onboarding bookkeeping catering maintenance compliance research scheduling"
_SUBJECTS += " forecasting printing training archiving travel"


def rows_of(name: str) -> list[list[str]]:
    path = Path(__file__).parent / "rewordings" / f"{name}.txt"
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line.split(" | ") for line in lines if not line.startswith("#")]


def fill(home: Path, *sets: str) -> None:
    """Only questions are stored. A real entry is also found by the titles of its options."""
    written = [each for name in sets for past, _, *near in rows_of(name) for each in (past, *near)]
    pairs = itertools.product(_ACTIONS.split(","), _SUBJECTS.split())
    questions = [*written, *(f"Should we {action} {subject}?" for action, subject in pairs)]
    past = enumerate(questions[:DECISIONS])
    add_decisions(home, *(decision(f"d{n}", each, n, hypotheses={}) for n, each in past))


async def recall(memory: Memory, name: str) -> float:
    """The share of rewordings whose decision a new run would be shown."""
    shown = [
        past in [each.decision.question for each in await memory.recall(reworded)]
        for past, reworded, *_ in rows_of(name)
    ]
    return sum(shown) / len(shown)


async def measure(home: Path, name: str, report: Report) -> None:
    journal, count = Journal(FolderStore(home), home, print), len(rows_of(name))
    memory = Memory(journal, model_folder(Settings(home=home)))
    await memory.prepare(print)
    began = time.process_time()
    report.at_least(f"recall in the top 3, {name} ({count})", await recall(memory, name), 0.9)
    report.note(f"CPU for each: {(time.process_time() - began) * 1000 / count:.0f} ms")
    report.note(f"by words alone: {await recall(Memory(journal, None), name):.3f}")


def peak_megabytes() -> int:
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // unit


def main(*names: str) -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As the program does.
    report, before = Report(), peak_megabytes()
    for name in names or SETS:
        with tempfile.TemporaryDirectory() as folder:
            fill(Path(folder), name, SETS[name])
            asyncio.run(measure(Path(folder), name, report))
    report.at_most("memory added at the peak", peak_megabytes() - before, MOST_MEGABYTES, " MB")
    report.finish()


if __name__ == "__main__":
    main(*sys.argv[1:])
