"""`list` and `review` with 10,000 runs, and what the journal adds to a run."""

import asyncio
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from autodecision.journal.events import append, decided
from autodecision.journal.reading import Journal
from autodecision.journal.recall import Memory
from autodecision.schemas.brief import BRIEF
from autodecision.schemas.runs import RunState
from autodecision.store.folder import FolderStore
from autodecision.store.runs import RunFolder
from benchmarks.loop import seconds
from benchmarks.report import Report
from benchmarks.retrieval import rows_of
from tests.support.briefs import sample_brief, sample_dossier
from tests.support.environment import clean_environment
from tests.support.journals import add_decisions, decision

_RUNS = 100


async def cpu_per_run(home: Path) -> tuple[float, float]:
    """Milliseconds to record a run, and to recall for the next, which first indexes that one."""
    store, config = FolderStore(home), sample_dossier().config
    folder, memory = RunFolder(store, config.name), Memory(Journal(store, home, print), None)
    await folder.save(BRIEF, sample_brief())
    await memory.recall(config.question)
    recording = recalling = 0.0
    for number in range(_RUNS):
        run, began = config.model_copy(update={"name": f"new-{number}"}), time.process_time()
        await append(store, decided(run, RunState.beginning(run), await folder.load(BRIEF)))
        recorded = time.process_time()
        await memory.recall(run.question)
        recording += recorded - began
        recalling += time.process_time() - recorded
    return recording * 1000 / _RUNS, recalling * 1000 / _RUNS


def main(count: int = 10_000) -> None:
    report = Report()
    questions = [each for row in rows_of("tuning-1") for each in row]
    with tempfile.TemporaryDirectory() as folder:
        variables = clean_environment(Path(folder))
        home = Path(variables["AUTODECISION_HOME"])
        past = (decision(f"run-{n}", questions[n % len(questions)], n) for n in range(count))
        add_decisions(home, *past)
        run = partial(subprocess.run, env=variables, cwd=folder, check=True, capture_output=True)
        commands = {
            name: partial(run, [sys.executable, "-m", "autodecision", name])
            for name in ("list", "review")
        }
        report.note(f"building the index of {count:,} runs: {seconds(commands['list']):.1f} s")
        for name, command in commands.items():
            took = statistics.median(seconds(command) for _ in range(5))
            report.at_most(f"{name} from a new process, median of 5", took, 1, " s")
        recording, recalling = asyncio.run(cpu_per_run(home))
        report.note(f"CPU for a run: {recording:.1f} ms to record, {recalling:.1f} ms to recall")
    report.finish()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
