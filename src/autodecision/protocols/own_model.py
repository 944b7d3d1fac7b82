"""A person's own decision model, checked before the run costs anything."""

import asyncio
from pathlib import Path

from autodecision.decoding import read_text
from autodecision.errors import BadInput
from autodecision.schemas.decision_model import MAX_MODEL_BYTES, DecisionModel
from autodecision.schemas.modelling import OWN_MODEL

MOST_OWN_OPTIONS = 10
_LONGEST_TITLE = 2000


async def read_own_model(path: Path) -> DecisionModel:
    return await checked_own_model(str(path), read_text(path, MAX_MODEL_BYTES))


async def checked_own_model(name: str, text: str) -> DecisionModel:
    """Raises `BadInput`, which names the file and the place, unless the model can be evaluated."""
    from autodecision.analysis.decision_model.evaluation import evaluate
    from autodecision.analysis.decision_model.text import read_model

    try:
        titles = option_titles(model := read_model(text))
        if len(titles) > MOST_OWN_OPTIONS:
            raise BadInput(f"options: a run examines at most {MOST_OWN_OPTIONS}.")
        if len(set(titles)) < len(titles) or not all(0 < len(t) <= _LONGEST_TITLE for t in titles):
            raise BadInput("labels: each option needs a short title of its own.")
        await asyncio.to_thread(evaluate, model)
    except BadInput as error:
        raise BadInput(f"{name}: {error}") from None
    return model


def option_titles(model: DecisionModel) -> list[str]:
    from autodecision.analysis.decision_model.takeover import option_title

    return [option_title(model, each) for each in model.options]


def own_model_files(model: DecisionModel | None, earlier: DecisionModel | None) -> dict[str, bytes]:
    """Returns the model as a file of the new run. `earlier` is the model of the run before."""
    if model is None:
        return {}
    from autodecision.analysis.decision_model.takeover import without_borrowed_sources

    own = without_borrowed_sources(model, earlier)
    return {OWN_MODEL.path: own.model_dump_json(indent=2).encode()}
