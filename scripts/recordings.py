"""Stores and renews the recorded runs of the cases in examples/cases. No model is called.

    python -m scripts.recordings store CASE FOLDER   a finished run becomes the case's recording
    python -m scripts.recordings renew [CASE ...]    after the product's own part has changed

Both run the case again from its replies, documents, search results and answers, and work all else
out anew. If the replies no longer fit, the recording is left as it was and the exit code is 1.
With --relay URL, the calls that have no reply go to that OpenAI-compatible server, and so do all
sentence checks, since a reworded sentence has lost its verdict.
"""

import argparse
import difflib
import getpass
import hashlib
import json
import os
import re
import socket
import sys
import tempfile
import zipfile
from contextlib import chdir, contextmanager
from pathlib import Path
from unittest import mock

import structlog

from autodecision import __version__
from autodecision.activities.look_ups import session
from autodecision.analysis.brief.wording import _NO_FIGURE, _UNCHECKED
from autodecision.analysis.keyed_figures import figures_of
from autodecision.journal.archive import JOURNAL_LINES, MANIFEST, Manifest
from autodecision.schemas.brief import BRIEF, BRIEF_MARKDOWN, Brief
from autodecision.schemas.evidence import tags_in
from autodecision.schemas.look_ups import CLAIMED_TAG, ClaimedTag
from autodecision.schemas.models import Price, Spend
from autodecision.schemas.paper import PAPER_MARKDOWN
from autodecision.schemas.runs import (
    CONFIG,
    STATE,
    WORKFLOW_VERSION,
    ModelAssignment,
    ResumeState,
    RunConfig,
    RunState,
)
from autodecision.schemas.steps import LedgerEntry
from tests.support.cases import CASES, ExampleCase
from tests.support.model_server import Failure
from tests.support.temporal import temporal_server, worker_in
from tests.support.world import open_world

Files = dict[str, bytes]
AUTHOR = "model-written replies, relayed"
KEPT = ("documents/", "tags/", "searches/", "steers/", "grounding/results-", "grounding/queries-")
_OF_A_MACHINE = r"(?<![\w.])/(?:tmp|home|root|Users|var|opt)/|127\.0\.0\.1|localhost|\[::1\]"
_SENTENCE_CHECK = re.compile(r"calls/.+--(\w+-)?(check-\d+|mend|recheck-\d+)\.\d+\.json")
_RELAY_SECONDS = 3600
_UNFIT = "The replies no longer fit. Record the case again. --relay URL fills only gaps."
_PRICE_OF_MORE = re.compile(r",? for about \$[\d.,]+ and \d+ (?:s|minutes)")


class Unfit(Exception):
    """The run cannot be a recording."""


def files_in(folder: Path) -> Files:
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def recorded(case: ExampleCase) -> Files:
    if not case.recording.exists():
        raise Unfit("It has no recording yet. Store one first.")
    prefix = f"runs/{case.run}/"
    with zipfile.ZipFile(case.recording) as archive:
        names = (name for name in archive.namelist() if name.startswith(prefix))
        return {name.removeprefix(prefix): archive.read(name) for name in names}


def record_of(case: ExampleCase, files: Files) -> Files:
    """Returns what a run cannot work out again, without its model, costs, paths and person."""
    if STATE.path not in files:
        raise Unfit("That is not a run's folder.")
    config = RunConfig.model_validate_json(files[CONFIG.path])
    state = RunState.model_validate_json(files[STATE.path])
    if state.status != "done" or config.parent:
        raise Unfit(f"{state.name} is not a finished run that stands on its own.")
    own = {hashlib.sha256(path.read_bytes()).hexdigest() for path in case.files}
    if {each.sha256 for each in config.attachments} != own:
        raise Unfit(f"{state.name} was not run on the files of {case.name}.")
    free = Price(input=0, output=0)
    nameless = {
        "provider": "openai",
        "name": AUTHOR,
        "relayed": True,
        "price": free,
        "cutoff": None,
    }
    changes = {
        "name": case.run,
        "example": True,
        "started_by": "",
        "version": __version__,
        "casting": ModelAssignment(models=[config.casting.models[0].model_copy(update=nameless)]),
        "search": "folder:articles" if config.search.startswith("folder:") else config.search,
    }
    config = config.model_copy(update=changes)
    answers = [
        e.model_copy(update={"by": e.decider, "question": _PRICE_OF_MORE.sub("", e.question)})
        for e in state.course.decisions
    ]
    course = ResumeState(
        decisions=answers,
        lost=state.course.lost,
        contract=state.course.contract,
        workflow_version=WORKFLOW_VERSION,
    )
    # `retry` then takes it from the top.
    stopped = {"status": "cancelled", "course": course}
    records = {
        CONFIG.path: config,
        STATE.path: RunState.beginning(config).model_copy(update=stopped),
    }
    for path in (path for path in files if path.startswith("calls/")):
        unpaid = {"model": AUTHOR, "cost": Spend(), "round": 1}
        records[path] = LedgerEntry.model_validate_json(files[path]).model_copy(update=unpaid)
    kept = {path: data for path, data in files.items() if path.startswith(KEPT)}
    return kept | {path: each.model_dump_json(indent=2).encode() for path, each in records.items()}


@contextmanager
def keeping_tags(record: Files):
    """A look-up whose result has changed keeps its tag, since the replies cite it by that."""
    tagged = (data for path, data in record.items() if path.startswith("tags/"))
    earlier = [ClaimedTag.model_validate_json(data).fact for data in tagged]
    claim_anew, changed = session._claim_tag, []
    replies = (data.decode() for path, data in record.items() if path.startswith("calls/"))
    cited = set(tags_in(" ".join(replies)))

    async def claim(folder, fact, known):
        new, taken = fact.computation, {each.tag for each in known}
        alike = [
            each
            for each in earlier
            if new and (old := each.computation) and each.tag not in taken
            if (old.kind, old.text) == (new.kind, new.text)
        ]
        if not alike:
            return await claim_anew(folder, fact, known)
        # Two steps may have asked for the same, and only one have cited it.
        same = min(alike, key=lambda e: (e.computation != new, e.tag not in cited, int(e.tag[1:])))
        if sorted(same.computation.rows, key=repr) != sorted(new.rows, key=repr):
            changed.append(same.tag)
        fact = fact.model_copy(update={"tag": same.tag})
        await folder.save(CLAIMED_TAG.at(tag=fact.tag), ClaimedTag(fact=fact))
        return fact

    with mock.patch.object(session, "_claim_tag", claim):
        yield changed


def run_again(case: ExampleCase, record: Files, address: str, relay: str | None = None) -> Files:
    """Raises `Unfit` if the run does not end and verify, or needs a reply and has no relay."""
    with (
        tempfile.TemporaryDirectory() as place,
        chdir(case.folder),
        keeping_tags(record) as changed,
        open_world(place, address=address, with_worker=False) as world,
    ):
        world.server.on("*", Failure(400, "no reply is recorded for this call"))
        if relay:
            os.environ["OPENAI_BASE_URL"] = relay
        folder = world.home / "runs" / case.run
        for path, data in record.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(data)
        with worker_in(world.background):
            run = world.client.wait(world.client.retry(case.run).name, timeout=_RELAY_SECONDS)
        files = files_in(folder)
        new = sorted(path for path in files.keys() - record.keys() if path.startswith("calls/"))
        faults = [] if relay else [f"It makes a call that was not recorded: {at}" for at in new]
        if run.status != "done":
            faults.append(f"It is {run.status}: {run.gate.question if run.gate else run.error}")
        elif not faults:
            faults = [str(each) for each in world.client.verify(case.run).differences]
    if faults:
        raise Unfit("\n  ".join([_UNFIT, *faults]))
    if changed:
        print(f"{case.name}: these look-ups now give other rows: {', '.join(changed)}")
    return files


def marks_in(files: Files, phrase: str) -> int:
    """Counts a mark that code prints, such as that of a sentence with no verdict."""
    mark = Brief.model_validate_json(files[BRIEF.path]).say(phrase).encode()
    return sum(files[path].count(mark) for path in (BRIEF_MARKDOWN, PAPER_MARKDOWN))


def moved_citations(files: Files, source: Files) -> list[str]:
    """Returns the keys that replies cite, and that no longer stand for the same quoted figure."""

    def quoted(run: Files) -> dict[str, float]:
        facts = Brief.model_validate_json(run[BRIEF.path]).facts
        figures = figures_of(fact for fact in facts if not fact.computation)
        return {key: each.value for key, each in figures.items()}

    replies = b" ".join(data for path, data in files.items() if path.startswith("calls/"))
    cited, now = set(re.findall(r"\b[A-Z]\d+\.\d+\b", replies.decode())), quoted(files)
    return [key for key, value in quoted(source).items() if key in cited and now.get(key) != value]


def check_anonymous(files: Files, source: Files) -> None:
    """Raises if the files name this machine, its user or the model of the `source` run."""
    casting = RunConfig.model_validate_json(source[CONFIG.path]).casting
    names = [model.name for model in casting.everyone if not model.relayed]
    # A login such as "root" may also be a word of the case or of a reply.
    written = b" ".join(data for at, data in source.items() if at.startswith("documents/"))
    replies = (json.loads(data)["reply"] for at, data in source.items() if at.startswith("calls/"))
    said = written.decode(errors="replace") + " ".join(e["text"] for e in replies if e)
    names += [each for each in (getpass.getuser(), socket.gethostname()) if each not in said]
    pattern = re.compile("|".join([_OF_A_MACHINE, *(rf"\b{re.escape(each)}\b" for each in names)]))
    for path, data in files.items():
        if not path.endswith(".parquet") and (found := pattern.search(data.decode())):
            raise Unfit(f"Its {path} holds {found[0]!r}, which does not belong in a recording.")


def write_recording(case: ExampleCase, files: Files) -> None:
    """Writes it as `export` would, with an empty journal, so that `import` opens it."""
    members = {MANIFEST: Manifest(version=__version__).model_dump_json(), JOURNAL_LINES: ""}
    members |= {f"runs/{case.run}/{path}": data for path, data in sorted(files.items())}
    with zipfile.ZipFile(case.recording, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, 9)


def renew(case: ExampleCase, source: Files, address: str, relay: str | None = None) -> None:
    record = record_of(case, source)
    allowed = marks_in(source, _UNCHECKED)
    if relay:
        record = {at: data for at, data in record.items() if not _SENTENCE_CHECK.fullmatch(at)}
        filled = run_again(case, record, address, relay)
        record, allowed = record_of(case, filled), marks_in(filled, _UNCHECKED)
    files = run_again(case, record, address)
    if moved := moved_citations(files, source):
        raise Unfit(f"{_UNFIT}\n  Keys that now stand for other figures: {', '.join(moved)}")
    if (more := marks_in(files, _UNCHECKED) - allowed) > 0:
        raise Unfit(f"{_UNFIT}\n  Sentences that have lost their verdict: {more}")
    if marks_in(files, _NO_FIGURE) > marks_in(source, _NO_FIGURE):
        raise Unfit(f"{_UNFIT}\n  A key that a reply cites no longer exists.")
    check_anonymous(files, source)
    write_recording(case, files)
    before, after = (each[PAPER_MARKDOWN].decode().splitlines() for each in (source, files))
    changes = list(difflib.unified_diff(before, after, n=0, lineterm=""))[2:]
    how = "changed as follows" if changes else "is the same"
    print("\n".join([f"{case.name}: wrote {case.recording}. Its paper {how}.", *changes]))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    store = commands.add_parser("store")
    store.add_argument("cases", nargs=1, choices=CASES)
    store.add_argument("folder", type=Path)
    again = commands.add_parser("renew")
    again.add_argument("cases", nargs="*", metavar="CASE")
    for command in (store, again):
        command.add_argument("--relay", metavar="URL")
    given, failed = parser.parse_args(), False
    if unknown := set(given.cases) - CASES.keys():
        parser.error(f"there is no case {min(unknown)}. Choose from {', '.join(CASES)}")
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())  # The worker's log.
    with temporal_server() as address:
        for case in (CASES[name] for name in given.cases or CASES):
            try:
                source = files_in(given.folder) if given.command == "store" else recorded(case)
                renew(case, source, address, given.relay)
            except Unfit as error:
                print(f"{case.name}: {error}", file=sys.stderr)
                failed = True
    sys.exit(int(failed))


if __name__ == "__main__":
    main()
