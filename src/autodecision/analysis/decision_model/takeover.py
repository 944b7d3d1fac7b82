"""Fits a model that a run did not draft, a person's own or an earlier run's, to its hypotheses."""

from collections.abc import Mapping

from autodecision.analysis.decision_model.drafting import with_pins
from autodecision.analysis.decision_model.foresight import foresight
from autodecision.errors import BadInput
from autodecision.schemas.decision_model import DecisionModel
from autodecision.schemas.modelling import ModelDraft, OwnModel, Pins


def option_title(model: DecisionModel, option: str) -> str:
    """Returns the title of the hypothesis that stands for a file's option."""
    return " ".join((model.labels.get(option) or option.replace("_", " ")).split())


def matched_options(model: DecisionModel, titles: Mapping[str, str]) -> dict[str, str]:
    """Returns the id of the hypothesis with the same title, for each option that has one."""
    ids = {" ".join(title.split()): key for key, title in reversed(list(titles.items()))}
    found = {option: ids.get(option_title(model, option)) for option in model.options}
    return {option: key for option, key in found.items() if key}


def renamed(model: DecisionModel, ids: Mapping[str, str]) -> DecisionModel:
    """Returns the model with its options under these ids, and without any others."""

    def moved(by_option: Mapping[str, object]) -> dict[str, object]:
        return {ids[option]: each for option, each in by_option.items() if option in ids}

    measures = {
        name: each.model_copy(update={"by_option": formulas})
        for name, each in model.measures.items()
        if (formulas := moved(each.by_option))
    }
    labels = {new: option_title(model, old) for old, new in ids.items()}
    changes = {"options": moved(model.options), "ruled_out": moved(model.ruled_out)}
    return model.model_copy(update=changes | {"measures": measures, "labels": labels})


def without_borrowed_sources(model: DecisionModel, earlier: DecisionModel | None) -> OwnModel:
    """Keeps a source only where a run gave it, since nothing checks those in a person's file."""
    changes, dropped = {}, []
    for part in ("inputs", "measures"):
        given, before = dict(getattr(model, part)), getattr(earlier, part, {})
        for name, each in given.items():
            if each.source and before.get(name) != each:
                given[name] = each.model_copy(update={"source": ""})
                dropped.append(f"{name} ({each.source})")
        changes[part] = given
    note = f"Sources that the person's file names, and that nothing checked: {', '.join(dropped)}."
    return OwnModel(model=model.model_copy(update=changes), notes=[note] if dropped else [])


def own_draft(own: OwnModel, titles: Mapping[str, str]) -> ModelDraft:
    """Raises if an option of the person's model is not among the hypotheses."""
    ids = matched_options(own.model, titles)
    if lost := [each for each in own.model.options if each not in ids]:
        raise BadInput(f"No hypothesis has the title of the model's option {lost[0]!r}.")
    model = renamed(own.model, ids)
    return ModelDraft(model=model, own=True, notes=own.notes, doubts=foresight(model))


def inherited_draft(draft: ModelDraft, titles: Mapping[str, str], pins: Pins) -> ModelDraft | None:
    """Returns another run's draft, or None if it has fewer than two of these hypotheses."""
    if draft.model is None or len(ids := matched_options(draft.model, titles)) < 2:
        return None
    judged = [
        v.model_copy(update={"option": ids[v.option]}) for v in draft.judged if v.option in ids
    ]
    changes = {"model": renamed(draft.model, ids), "judged": judged}
    chooses = {ids[option]: name for option, name in draft.chooses.items() if option in ids}
    anew: dict[str, object] = {"redefined": [], "unknown_tags": None, "chooses": chooses}
    return with_pins(draft.model_copy(update=changes | anew), pins)
