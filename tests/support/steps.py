"""One step of a run, outside any workflow."""

import os
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from autodecision.activities.runtime import StepContext
from autodecision.calls.caller import Caller
from autodecision.calls.step_calls import StepCalls
from autodecision.providers.catalog import DEFAULT_MODEL, look_up
from autodecision.providers.registry import Providers
from autodecision.schemas.models import ModelRequest, Spend
from autodecision.schemas.runs import CONFIG, ModelAssignment, Policy, RunConfig
from autodecision.schemas.steps import LedgerEntry
from autodecision.settings import load_settings
from autodecision.store import in_flight
from autodecision.store.folder import FolderStore
from autodecision.store.runs import RunFolder
from tests.support.environment import TEST_KEY


class Step:
    def __init__(self, folder):
        self.folder, settings = folder, load_settings()
        self.providers, model = Providers(settings), look_up(DEFAULT_MODEL, settings)
        self.request = ModelRequest(model=model, prompt="Why?", max_tokens=500)
        self.config = RunConfig(
            **dict.fromkeys(("name", "protocol", "question", "fingerprint", "version"), "run"),
            prompts_hash="",
            created=datetime.now(UTC),
            seed=1,
            casting=ModelAssignment(models=[model]),
            policy=Policy(limit=Spend(usd=1)),
            attempts=2,
        )

    def new_try(self, round=1):
        worker = in_flight.InFlight(self.folder.store)
        terms = {"place": "attack", "payer": "", "round": round, "allowance": Spend(usd=1)}
        return StepCalls(self.folder, self.config, self.providers, worker, print, **terms)

    def context(self, effort="balanced", round=1):
        """What a step's code is given, in a new try."""
        caller = Caller(self.new_try(round), self.config, effort, skip_optional=False)
        services = SimpleNamespace(settings=load_settings(), store=self.folder.store)
        return StepContext(services, self.config, self.folder, caller, 0, "")

    def entry(self, call="attack", attempt=1, **fields):
        started = datetime.now(UTC) - timedelta(minutes=1)
        place = {"step": "attack", "call": call, "attempt": attempt, "round": 1, "model": "m"}
        return LedgerEntry(**place, started=started, seconds=0, max_tokens=500, **fields)


@pytest.fixture
async def step(tmp_path, server, monkeypatch):
    monkeypatch.setattr(in_flight, "_REPORT_SECONDS", 0.02)
    monkeypatch.setattr(in_flight, "_WATCH_SECONDS", 0.1)
    os.environ |= {"ANTHROPIC_API_KEY": TEST_KEY, "ANTHROPIC_BASE_URL": server.url}
    made = Step(RunFolder(FolderStore(tmp_path / "store"), "run"))
    await made.folder.save(CONFIG, made.config)
    yield made
    await made.providers.close()
