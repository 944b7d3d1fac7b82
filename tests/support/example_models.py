"""The decision models in examples/."""

from pathlib import Path

from autodecision.analysis.decision_model.text import read_model


def example(name, **changes):
    text = (Path(__file__).parents[2] / "examples" / f"{name}.yaml").read_text()
    return read_model(text).model_copy(update=changes)
