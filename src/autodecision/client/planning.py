"""Plans: decisions that are scoped now and run later."""

from pathlib import Path
from typing import TYPE_CHECKING

from autodecision.client.running import Running

if TYPE_CHECKING:
    from autodecision.schemas.loop.requests import Plan


class Planning(Running):
    def check_plan(self, plan: "Plan") -> None:
        """Refuse a template, persona or document that a run would refuse. Needs no model."""
        from autodecision.client.protocols.run import council, shaping

        shaping(self, plan.template, plan.tilt)
        council(self, plan)
        if plan.context:
            from autodecision.documents.reading import read_documents

            read_documents(plan.context)

    def save_plan(self, plan: "Plan", path: str | Path, *, overwrite: bool = False) -> None:
        """Check a plan, and write it as YAML, or as JSON if the file is so named."""
        from autodecision.client.plans import write_plan

        self.check_plan(plan)
        write_plan(plan, Path(path), force=overwrite)

    def read_plan(self, path: str | Path) -> "Plan":
        """A saved plan, ready for `start`."""
        from autodecision.client.plans import read_plan

        return read_plan(Path(path))
