"""The client's methods that read and check what a run came to.

A worker may be on another machine, so only a client writes outside a run's folder, and only in the
home that started the run. It does so once, when it first sees the save gate's answer or the end.
"""

import asyncio
import os
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autodecision.client.runs import Running, user_name
from autodecision.decoding import read_text
from autodecision.errors import BadInput, UnknownRun
from autodecision.protocols.earlier_runs import finished_run, live_batch
from autodecision.schemas.base import File, RecordT
from autodecision.schemas.gates import Decision
from autodecision.schemas.plugin import PLUGIN
from autodecision.schemas.runs import CONFIG, Run, RunState
from autodecision.store.runs import RunFolder

if TYPE_CHECKING:
    from autodecision.schemas.batch import BatchRow
    from autodecision.schemas.brief import Brief
    from autodecision.schemas.challenge import ChallengeResult
    from autodecision.schemas.checking import Explanation, Verification
    from autodecision.schemas.compare import Comparison
    from autodecision.schemas.consensus import ConsensusResult
    from autodecision.schemas.debate import DebateResult
    from autodecision.schemas.decision_model import DecisionModel, Evaluation
    from autodecision.schemas.documents import Document
    from autodecision.schemas.revise import RevisionDiff

_ENDED = ("done", "unresolved")
_MAX_MODEL_BYTES = 2**20


class Checking(Running):
    async def document(self, run: str) -> str | None:
        """A run's main document as Markdown, else the picture so far, else None."""
        from autodecision.reports.brief.document import brief_outline
        from autodecision.reports.markdown import to_markdown

        folder = await self._folder(run)
        state = await self._state(folder)
        if state.document:
            return await folder.read_text(state.document)
        brief = None if state.protocol == PLUGIN else await _brief_of(folder, state)
        return to_markdown(brief_outline(brief)) if brief else None

    async def brief(self, run: str) -> "Brief":
        """A run's brief. While the run goes on it is the picture so far, and not `is_final`."""
        folder, state = await self._own_run(run)
        if state.status in ("failed", "cancelled"):
            raise BadInput(
                f"{state.name} is {state.status} and has no brief."
                f" To go on with it: autodecision retry {state.name}"
            )
        if brief := await _brief_of(folder, state):
            return brief
        why = f"is a {state.protocol} run, which has no" if state.finished else "has as yet no"
        raise BadInput(f"{state.name} {why} decision brief.")

    async def verify(self, run: str) -> "Verification":
        """Recompute a run's figures from its stored replies, and recheck its quotations."""
        from autodecision.verification.run import verify_run

        folder, state = await self._own_run(run)
        if state.status == "running":
            raise BadInput(f"{state.name} is still running. First: autodecision wait {state.name}")
        return await verify_run(folder, state)

    async def explain(self, run: str, tag: str) -> "Explanation":
        """A tag's quotation in its surroundings, and what rests on it."""
        from autodecision.verification.explanation import explain_tag

        folder, state = await self._own_run(run)
        document = await self.document(folder.name)
        return await explain_tag(folder, tag, await _brief_of(folder, state), document or "")

    async def _own_run(self, run: str) -> tuple[RunFolder, RunState]:
        folder = await self._folder(run)
        return folder, await self._own_state(folder)


async def _brief_of(folder: RunFolder, state: RunState) -> "Brief | None":
    from autodecision.activities.loop.brief import picture_so_far
    from autodecision.schemas.brief import BRIEF, BRIEF_MARKDOWN

    if state.document == BRIEF_MARKDOWN:
        return await folder.load(BRIEF)
    if state.status in ("done", "unresolved"):
        return await folder.find(BRIEF)
    return await picture_so_far(folder, state)


class Reporting(Running):
    async def summarize(self, run: str) -> str:
        """One page of Markdown on a finished run. Calls no model; a repeat gives the same text."""
        from autodecision.reports.markdown import to_markdown
        from autodecision.reports.summary import brief_summary, result_summary
        from autodecision.schemas.brief import BRIEF

        folder, state = await finished_run(self, run)
        brief = await folder.find(BRIEF)
        return to_markdown(brief_summary(brief) if brief else result_summary(state))

    async def comparison(self, run: str) -> "Comparison":
        """The table and the verdict of a finished `Compare`."""
        from autodecision.schemas.compare import COMPARISON

        return await self._result_file(run, COMPARISON)

    async def challenge_result(self, run: str) -> "ChallengeResult":
        """The failures that a finished `Challenge` found."""
        from autodecision.schemas.challenge import CHALLENGE_RESULT

        return await self._result_file(run, CHALLENGE_RESULT)

    async def revision(self, run: str) -> "RevisionDiff":
        """What moved in a finished `Revise`."""
        from autodecision.schemas.revise import REVISION_DIFF

        return await self._result_file(run, REVISION_DIFF)

    async def batch_rows(self, run: str) -> "list[BatchRow]":
        """A batch's rows, as they stood when it last ended."""
        from autodecision.schemas.batch import BATCH_TABLE

        return (await self._result_file(run, BATCH_TABLE)).rows

    async def live_batch(self, file: str | Path) -> Run | None:
        """The batch that is still working through this file, if one is."""
        state = await live_batch(self, Path(file))
        return self._report(state) if state else None

    async def _result_file(self, run: str, file: File[RecordT]) -> RecordT:
        folder = await self._folder(run)
        if (result := await folder.find(file)) is None:
            raise BadInput(
                f"{folder.name} has no {file.path}: it is unfinished, or of another kind."
            )
        return result


class Deliberating(Running):
    async def debate_result(self, run: str) -> "DebateResult":
        """A debate's record. It is there from the moment its tie or save gate opens."""
        from autodecision.schemas.debate import DEBATE_RESULT

        folder = await self._folder(run)
        if result := await folder.find(DEBATE_RESULT):
            return result
        raise _no_result(await self._own_state(folder), "debate")

    async def consensus_result(self, run: str) -> "ConsensusResult":
        from autodecision.schemas.consensus import CONSENSUS_RESULT

        folder = await self._folder(run)
        state = await self._own_state(folder)
        if state.protocol != "consensus" or state.status not in _ENDED:
            raise _no_result(state, "consensus")
        return await folder.load(CONSENSUS_RESULT)

    async def override(self, run: str, course: str, *, by: str | None = None) -> Run:
        """Record a person's own course as the result of a debate that has ended."""
        from autodecision.activities.debate import load_result, store_result
        from autodecision.journal.events import append, decided
        from autodecision.schemas.debate import DEBATE_MARKDOWN, DEBATE_RESULT, OVERRIDE
        from autodecision.store.runs import reseal

        folder = await self._folder(run)
        state = await self._own_state(folder)
        if state.protocol != "debate" or state.status not in _ENDED:
            raise BadInput(f"{state.name} is no debate that has ended. See: autodecision inbox")
        if not course.strip():
            raise BadInput("An override needs the course that you choose.")
        decision = Decision(
            gate_id=f"override-{len(state.course.decisions)}",
            kind="tie",
            question="Which course stands?",
            option=OVERRIDE,
            label="Override the result",
            data={"text": course.strip()},
            decider="person",
            by=by or user_name(),
            at=datetime.now(UTC),
        )
        decisions = [*state.course.decisions, decision]
        config = await folder.load(CONFIG)
        result = await load_result(folder, config, decisions)
        outcome = await store_result(folder, result)
        await reseal(folder, [DEBATE_MARKDOWN, DEBATE_RESULT.path])
        course_now = state.course.model_copy(update={"decisions": decisions})
        changes = {**dict(outcome), "course": course_now, "updated": decision.at}
        state = state.model_copy(update=changes)
        await append(self._store, decided(config, state, result, correction=decision.gate_id))
        await folder.set_state(state)
        return await self._state(folder)

    async def _on_sight(self, run: Run) -> Run:
        saves = any(each.kind == each.option == "save" for each in run.course.decisions)
        if saves or (run.protocol == "consensus" and run.status in _ENDED):
            from autodecision.protocols.project_files import hand_over

            try:
                if path := await hand_over(RunFolder(self._store, run.name), self.settings.home):
                    self.notify(f"Saved to {path}")
            except (OSError, BadInput) as error:
                self.notify(
                    f"The result is only in {run.folder}: {str(error).rstrip('.')}."
                    f" To try again: autodecision wait {run.name}"
                )
        return await super()._on_sight(run)


def _no_result(state: RunState, protocol: str) -> BadInput:
    if state.protocol != protocol:
        return BadInput(f"{state.name} is a {state.protocol} run, not a {protocol} run.")
    return BadInput(f"{state.name} is {state.status}, and has no result.")


class Evaluating(Running):
    async def decision_model(
        self,
        source: "str | Path | Mapping[str, Any] | DecisionModel",
        pins: Mapping[str, float | str] | None = None,
        *,
        draws: int | None = None,
        seed: int | None = None,
    ) -> "DecisionModel":
        """The model in a file, a run or a mapping, with the inputs in `pins` set."""
        from autodecision.analysis.decision_model.result import pinned
        from autodecision.analysis.decision_model.text import checked_model, read_model

        if isinstance(source, str | Path):
            name, text = await self._model_text(source)
            try:
                source = read_model(text)
            except BadInput as error:
                raise BadInput(f"{name}: {error}") from None
        sampling = {"draws": draws, "seed": seed}
        given = {key: value for key, value in sampling.items() if value is not None}
        return pinned(checked_model(dict(source) | given), pins or {})

    async def evaluate(
        self,
        source: "str | Path | Mapping[str, Any] | DecisionModel",
        pins: Mapping[str, float | str] | None = None,
    ) -> "Evaluation":
        """Evaluate a model: `await client.evaluate("model.yaml", {"churn": 0.05})`."""
        from autodecision.analysis.decision_model.evaluation import evaluate

        return await asyncio.to_thread(evaluate, await self.decision_model(source, pins))

    async def _model_text(self, source: str | Path) -> tuple[str, str]:
        """What to call the model in messages, and its text. A file wins over a run."""
        from autodecision.schemas.decision_model import MODEL_RESULT, MODEL_YAML

        path = Path(source)
        if os.path.isfile(path / MODEL_YAML):
            path /= MODEL_YAML
        looks_like_a_file = len(path.parts) > 1 or path.suffix in (".yaml", ".yml", ".json")
        if isinstance(source, Path) or looks_like_a_file or os.path.isfile(path):
            return str(path), read_text(path, _MAX_MODEL_BYTES)
        try:
            folder = await self._folder(source)
        except UnknownRun as error:
            raise UnknownRun(f"There is no file {source!r}. {error}") from None
        if (text := await folder.read_text(MODEL_YAML)) is not None:
            return folder.location(MODEL_YAML), text
        result = await folder.find(MODEL_RESULT)
        reason = result.reason if result else "A full run has one after its first iteration."
        raise BadInput(f"{folder.name} has no decision model. {reason}")


class Inspecting(Running):
    async def read(self, file: str | Path) -> "Document":
        """A file's passages and tables. Calls no model and starts nothing."""
        from autodecision.documents.reading import read_document

        return await asyncio.to_thread(read_document, Path(file))
