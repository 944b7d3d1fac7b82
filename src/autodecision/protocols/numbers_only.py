"""Prepares a revision of the numbers alone. All that can be wrong with it shows here, unpaid."""

import asyncio
from collections.abc import Mapping, Sequence

from autodecision.analysis.decision_model.result import result_with
from autodecision.analysis.decision_model.takeover import matched_options, option_title
from autodecision.analysis.decision_model.text import write_model
from autodecision.analysis.text.locales import needs_translation
from autodecision.errors import BadInput
from autodecision.protocols.base import checking_phases, paper_phases
from autodecision.schemas.brief import Brief
from autodecision.schemas.decision_model import DecisionModel
from autodecision.schemas.journal import TRACK_RECORDS
from autodecision.schemas.loop.judge import CONVERGENCE_LOG
from autodecision.schemas.loop.requests import MAX_ITERATIONS
from autodecision.schemas.model_results import MODEL_RESULT, MODEL_YAML, ModelResult
from autodecision.schemas.modelling import MODEL_DRAFT
from autodecision.schemas.numbers_only import NEW_NUMBERS, CouncilView, NewNumbers
from autodecision.schemas.paper import PAPER_MARKDOWN
from autodecision.schemas.people import Contribution
from autodecision.schemas.requests import PlannedPhase
from autodecision.schemas.runs import RunConfig
from autodecision.store.runs import RunFolder

_COUNCILS_FILES = ("iteration-", CONVERGENCE_LOG, TRACK_RECORDS.path)


async def evaluated_result(folder: RunFolder) -> ModelResult:
    """Raises unless the run has a decision model that could be evaluated."""
    result = await folder.find(MODEL_RESULT)
    if result and result.model and result.evaluation:
        return result
    why = f" {result.reason}" if result and result.reason else ""
    raise BadInput(
        f"{folder.name} has no decision model whose numbers could change.{why} Leave out"
        " --numbers-only, and describe the change or give --decision-model FILE."
    )


async def numbers_only_files(
    folder: RunFolder,
    brief: Brief,
    titles: Mapping[str, str],
    settings: Mapping[str, float | str],
    own: DecisionModel | None,
    late: Sequence[Contribution] = (),
) -> dict[str, bytes]:
    """Returns the council's files as they are, and the decision model evaluated anew."""
    from autodecision.activities.decision_model import latest_draft

    before = await evaluated_result(folder)
    assert before.model and before.evaluation
    if own:
        _check_options(folder, own, before.model, titles)
    result = await asyncio.to_thread(result_with, before, titles, settings, own, late)
    assert result.model
    if result.model == before.model and not late:
        raise BadInput(
            f"Nothing is changed: {folder.name} has these numbers already. Give --set NAME=VALUE,"
            f" or correct a copy of {folder.location(MODEL_YAML)} and give --decision-model FILE."
        )
    earlier = await folder.find(NEW_NUMBERS)
    council = CouncilView(
        run=folder.name,
        option=brief.recommendation.hypothesis_id,
        confidence=brief.confidence.level,
        evaluation=before.evaluation,
    )
    numbers = NewNumbers(
        parent=folder.name,
        before=before,
        advice=await folder.read_text(PAPER_MARKDOWN) or _advice(brief),
        settings=dict(settings),
        own=own,
        late=list(late),
        council=earlier.council if earlier else council,
    )
    files = {
        path: await folder.store.get(folder.key(path)) or b""
        for path in await folder.paths()
        if path.startswith(_COUNCILS_FILES)
    }
    # A later revision with a council takes the draft over.
    if draft := await latest_draft(folder, MAX_ITERATIONS):
        files[MODEL_DRAFT.path] = draft.model_dump_json(indent=2).encode()
    return files | {
        NEW_NUMBERS.path: numbers.model_dump_json(indent=2).encode(),
        MODEL_RESULT.path: result.model_dump_json(indent=2).encode(),
        MODEL_YAML: write_model(result.model).encode(),
    }


def _advice(brief: Brief) -> str:
    advice = brief.recommendation
    steps = (f"{each.when}: {each.action}" for each in advice.timeline)
    return "\n".join([advice.action, advice.reasoning, *steps])


def _check_options(
    folder: RunFolder, own: DecisionModel, earlier: DecisionModel, titles: Mapping[str, str]
) -> None:
    """An option that the file left out would lose its limits, and could then be recommended."""
    ids = matched_options(own, titles)
    faults = [
        *(f"no council has weighed “{option_title(own, o)}”" for o in own.options if o not in ids),
        *(f"it lacks “{titles[o]}”" for o in earlier.options if o not in ids.values()),
    ]
    if faults:
        raise BadInput(
            f"The file's options are not those of {folder.name}: {'; '.join(faults)}. Keep the"
            f" options and `labels` of {folder.location(MODEL_YAML)}, or leave out --numbers-only."
        )


def numbers_only_phases(config: RunConfig, language: str) -> list[PlannedPhase]:
    translating = PlannedPhase(phase="translate", calls=1, role="writer", output_tokens=4000)
    return [
        *[translating] * needs_translation(language),
        *paper_phases(config)[:1],
        *checking_phases(config, "writer"),
    ]
