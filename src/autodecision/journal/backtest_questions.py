"""Turns the journal's settled forecasts into a backtest's questions, for those who may see them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from autodecision.journal.reading import Journal
from autodecision.providers.credentials import MANAGED_OLLAMA, endpoint, endpoint_left
from autodecision.schemas.backtest import KnownQuestion, QuestionSet
from autodecision.schemas.journal import Decided, JournalEntry
from autodecision.schemas.models import Model
from autodecision.store.base import Store
from autodecision.store.endpoints import own_endpoints
from autodecision.store.runs import RunFolder


@dataclass(frozen=True)
class SettledDecisions:
    entries: Sequence[JournalEntry]
    bindings: Mapping[str, Mapping[str, str]]
    """By run, the endpoint of each provider that it was sent to."""

    @classmethod
    async def of(cls, journal: Journal, store: Store) -> "SettledDecisions":
        entries = await journal.followed_up()
        runs = {entry.decision.run for entry in entries}
        return cls(entries, {run: await own_endpoints(RunFolder(store, run)) for run in runs})

    def last_endpoints(self, models: Sequence[Model]) -> dict[str, str]:
        """Returns, for each of the models' providers, where the newest decision on it was sent."""
        providers = {model.provider for model in models}
        return {
            provider: url
            for entry in sorted(self.entries, key=lambda each: each.decision.started)
            for provider, url in self.bindings[entry.decision.run].items()
            if provider in providers
        }

    def questions(
        self, models: Sequence[Model], going: Mapping[str, str], *, confidential: bool
    ) -> QuestionSet:
        """Returns questions that hold only what was known at the time.

        `going` has the endpoint to which the backtest sends each provider's calls.
        """
        questions, skipped = [], Counter[str]()
        for entry in self.entries:
            if reason := self._withheld(entry.decision, models, going, confidential=confidential):
                skipped[reason] += len(entry.scored)
                continue
            questions += _questions_of(entry)
            skipped["void"] += sum(each.result == "void" for each in entry.forecasts)
            skipped["no choice recorded"] += 0 if entry.chosen else len(entry.settled)
        return QuestionSet(questions=questions, skipped=+skipped)

    def _withheld(
        self,
        decision: Decided,
        models: Sequence[Model],
        going: Mapping[str, str],
        *,
        confidential: bool,
    ) -> str | None:
        """Returns why the decision's text may not go to these models, if it may not."""
        if decision.confidential and not confidential:
            return "confidential"
        if decision.local and not all(model.is_local for model in models):
            return "kept from hosted models"
        here = (MANAGED_OLLAMA, endpoint("ollama", {}))
        leaving = (m for m in models if not (m.is_local and going.get(m.provider) in here))
        away: set[str] = {model.provider for model in leaving}
        bound = self.bindings[decision.run]
        sent_to = {provider: url for provider, url in going.items() if provider in away}
        if endpoint_left(bound, sent_to, away - bound.keys()):
            return "bound to another endpoint"
        return None


def _questions_of(entry: JournalEntry) -> list[KnownQuestion]:
    decision = entry.decision
    return [
        KnownQuestion(
            id=f"{decision.entry}/{each.id}",
            group=entry.family,
            text=f"Will this have come true by {each.settles_on}? {each.statement}",
            background=f"The decision: {decision.question}\nThe course taken:"
            f" {decision.hypotheses.get(each.hypothesis_id, 'not recorded')}",
            asked=decision.started.date(),
            settled=each.resolved_on,
            outcome=each.result == "yes",
        )
        for each in entry.scored
    ]
