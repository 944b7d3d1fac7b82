"""A small request for every public protocol, for the checks that hold for all of them.

Each comes from `request(sample, **fields)` in the module of `samples` that has the protocol's name.
"""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from autodecision.registry import public_protocols

MEMO = Path(__file__).parents[2] / "examples" / "pricing" / "memo.md"
BASE = "base"
"""The name of a finished run, for the protocols that build on one."""
PROTOCOLS = tuple(public_protocols())


@dataclass(frozen=True)
class Sample:
    """What a request is made from. `name` must reach its prompts, which then differ by run."""

    name: str
    folder: Path
    rows: int

    @property
    def questions(self):
        return [f"Should we cut the price of {self.name} by {20 + n}%?" for n in range(self.rows)]

    def file(self, text, suffix=".txt"):
        (path := self.folder / f"{self.name}{suffix}").write_text(text)
        return path


def request_for(protocol, name, folder, rows=1, **fields):
    """Returns an unattended request."""
    module = import_module(f"tests.support.samples.{protocol}")
    fields = {"name": name, "ask": "until-blocked", **fields}
    return module.request(Sample(name, Path(folder), rows), **fields)


def finish_base(world, **fields):
    return world.finish(request_for("run", BASE, world.folder, **fields))
