"""Plans: decisions that are scoped now and run later. A plan's paths are relative to its file."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from autodecision.errors import BadInput

if TYPE_CHECKING:
    from autodecision.client.api import Client
    from autodecision.schemas.loop.requests import Plan

_HEADER = "# Edit as you like, then start it with: autodecision run --plan THIS_FILE\n"
_ALWAYS_SHOWN = ("question", "template", "constraint", "option", "persona", "context")


def check_plan(client: "Client", plan: "Plan") -> None:
    """Refuses a template, persona or document that a run would refuse. Needs no model."""
    from autodecision.protocols.loop import council, template_and_tilt

    template_and_tilt(client.session, plan.template, plan.tilt)
    council(client.session, plan)
    if plan.context:
        from autodecision.documents.reading import read_documents

        read_documents(plan.context, keep_rows=False)


def save_plan(client: "Client", plan: "Plan", path: str | Path, *, overwrite: bool = False) -> None:
    """Checks a plan, and writes it as YAML, or as JSON if the file is so named."""
    client.check_plan(plan)
    _write_plan(plan, Path(path), force=overwrite)


def read_plan(client: "Client", path: str | Path) -> "Plan":
    """Reads a saved plan, ready for `start`."""
    from autodecision.prompts.library import load_record
    from autodecision.schemas.loop.requests import Plan

    path = Path(path)
    plan = _without_recall(load_record(path, Plan), path)
    return _with_paths(plan, lambda each: path.parent / each.expanduser())


def _write_plan(plan: "Plan", path: Path, *, force: bool) -> None:
    import yaml

    from autodecision.publishing.outputs import write_files

    if path.suffix.lower() == ".toml":
        raise BadInput(f"A plan is saved as YAML or JSON, and {path} is named as TOML.")
    moved = _with_paths(
        _without_recall(plan, path), lambda each: Path(os.path.relpath(each, path.parent))
    )
    fields = moved.model_dump(mode="json", include=set(_ALWAYS_SHOWN))
    fields = {name: fields[name] for name in _ALWAYS_SHOWN}
    fields |= moved.model_dump(mode="json", exclude_defaults=True)
    if path.suffix.lower() == ".json":
        text = json.dumps(fields, indent=2, ensure_ascii=False) + "\n"
    else:
        text = _HEADER + yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, width=100)
    write_files({path: text.encode()}, force=force)


def _without_recall(plan: "Plan", path: Path) -> "Plan":
    """Raises if a plan sets `recall`, which only the person who starts it may do."""
    if plan.recall:
        raise BadInput(f"{path} may not set recall. Add --recall when you start the plan.")
    return plan


def _with_paths(plan: "Plan", move: Callable[[Path], Path]) -> "Plan":
    from autodecision.prompts.library import is_file_name

    template = plan.template
    if template and is_file_name(template):
        template = str(move(Path(template).expanduser()))
    own_model = plan.decision_model and move(plan.decision_model)
    paths = {"context": [*map(move, plan.context)], "decision_model": own_model}
    return plan.model_copy(update={"template": template} | paths)
