"""Matches what the model server sent with what the ledgers stored."""

import hashlib
import json
import time
from collections import defaultdict

from autodecision.providers.catalog import look_up
from autodecision.schemas.models import Usage
from autodecision.schemas.tribunal import CAST_BALLOT
from autodecision.settings import load_settings
from tests.support.model_server import Reply

_MARK = Reply().output_tokens + 1
"""The output tokens of a numbered reply. Other replies have input tokens too."""


class Receipts:
    """Numbers each reply through its count of input tokens, which the ledger keeps."""

    def __init__(self, server):
        self._requests, self._most = {}, {}
        self.spoiled = set()
        """The numbers of replies that were made unusable on purpose."""
        server.on("*", self.stamp)

    def stamp(self, call, **manner):
        text = json.dumps([call.model, call.title, call.prompt])
        self._requests[call.number] = hashlib.sha256(text.encode()).digest(), time.time()
        most = Usage(input_tokens=len(call.prompt) // 4, output_tokens=call.body["max_tokens"])
        self._most[call.number] = call.model, most
        return Reply(input_tokens=call.number, output_tokens=_MARK, **manner)

    def paid_twice(self, store):
        """The ledger files whose call was sent again after a whole reply to it was stored."""
        first = {}
        for path in sorted(store.glob("runs/*/calls/*.json"), key=lambda p: p.stat().st_mtime):
            entry = _read(path)
            number = _number(entry)
            if number and number not in self.spoiled:
                # Each turn of look-ups is a request of its own within the call.
                request = self._requests[number][0]
                first.setdefault((path.parent, entry["call"], request), (number, path))
        # Two calls may be worded alike, as two blind openings are. Then the later one counts.
        stored, seen = {}, set()
        for number, path in first.values():
            if number not in seen:  # A revised run holds copies of its parent's entries.
                stored[self._requests[number][0]] = path
                seen.add(number)
        sent = defaultdict(float)
        for digest, at in list(self._requests.values()):
            sent[digest] = max(sent[digest], at)
        assert stored, "no reply was matched"
        # A file's time comes from a coarse clock, and may lag by a few milliseconds.
        return [
            path for digest, path in stored.items() if sent[digest] > path.stat().st_mtime + 0.02
        ]

    def stored(self, store, since=0):
        """The run that holds each numbered reply."""
        times = {path: path.stat().st_mtime for path in store.glob("runs/*/calls/*.json")}
        paths = sorted((p for p in times if times[p] >= since), key=times.get, reverse=True)
        return {n: path.parts[-3] for path in paths if (n := _number(_read(path)))}

    def thrown_away(self, store, numbers):
        """Those of these calls whose reply is in no ledger."""
        since = min(self._requests[number][1] for number in numbers) - 1
        return sorted(set(numbers) - self.stored(store, since).keys())

    def bills(self, store):
        """Dollars by run, without its members. Under None, for calls that fit no single run.

        A call whose reply is not stored is billed as if the model had written all it may.
        """
        stored, owners, bills = self.stored(store), defaultdict(set), defaultdict(float)
        for number, run in stored.items():
            owners[self._requests[number][0]].add(run)
        settings = load_settings()
        for number, (model, usage) in list(self._most.items()):
            alike = owners[self._requests[number][0]]
            run = stored.get(number) or (next(iter(alike)) if len(alike) == 1 else None)
            if number in stored:
                usage = Usage(input_tokens=number, output_tokens=_MARK)
            bills[run] += look_up(f"anthropic:{model}", settings).cost(usage).usd
        return bills

    def overbilled(self, store):
        """The runs billed more than their limit, and those billed more than they report."""
        bills, over_limit, over_cost, reported = self.bills(store), [], [], 0
        states = {path.parent.name: _read(path) for path in store.glob("runs/*/state.json")}
        payers = {
            name: state["parent"]
            for name, state in states.items()
            if _read(store / "runs" / name / "config.json")["policy"]["shares_budget"]
        }
        for name, state in states.items():
            bill = bills[name] + sum(bills[each] for each in payers if payers[each] == name)
            limit, spent = state["course"]["limit"], state["spent"]["usd"]
            reported += 0 if name in payers else spent
            if limit and bill > limit["usd"] + 1e-6:
                over_limit.append(f"{name}: ${bill:.4f} billed, limit ${limit['usd']:.4f}")
            if bill > spent + 1e-6:
                over_cost.append(f"{name}: ${bill:.4f} billed, ${spent:.4f} reported")
        if (total := sum(bills.values())) > reported + 1e-6:
            over_cost.append(f"all runs: ${total:.4f} billed, ${reported:.4f} reported")
        return over_limit, over_cost


def lost_to_passing_failures(store):
    """What finished runs went on without, other than for unusable replies or a lack of budget."""
    lost = []
    for path in store.glob("runs/*/state.json"):
        if (state := _read(path))["status"] not in ("done", "unresolved"):
            continue
        places = {each["place"] for each in state["course"]["lost"]}
        entries = [_read(each) for each in path.parent.glob("calls/*.json")]
        # The tribunal's seats have a time limit of their own, and defer when it passes.
        calls = {each["call"] for each in entries if not each["call"].startswith(CAST_BALLOT.name)}
        answered = {each["call"] for each in entries if each["reply"]}
        unanswered = (calls - answered) | (places - {call.split("--")[0] for call in answered})
        unanswered -= unaffordable_after_a_failure(path.parent)
        lost += [f"{state['name']}: {each}" for each in sorted(unanswered)]
    return lost


def unaffordable_after_a_failure(run):
    """The optional calls that were charged for a try with no reply, and had no room for another."""
    notes = map(_read, run.glob("notes/*.json"))
    short = {each["step"] for each in notes if each["message"].endswith("budget had no room.")}
    entries = [_read(each) for step in short for each in run.glob(f"calls/{step}--*.json")]
    charged = {each["call"] for each in entries if each["cost"]["usd"]}
    return charged - {each["call"] for each in entries if each["reply"]}


def _read(path):
    return json.loads(path.read_text())


def _number(entry):
    usage = entry["reply"] and entry["reply"]["usage"]
    return usage and usage["output_tokens"] == _MARK and usage["input_tokens"]
