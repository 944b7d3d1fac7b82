"""The fictional cases in examples/cases, and where their recorded runs are kept."""

import re
from dataclasses import dataclass
from pathlib import Path

from autodecision.client.example import EXAMPLE, RECORDING
from autodecision.schemas.loop.requests import Decide

FOLDER = Path(__file__).parents[2] / "examples" / "cases"


@dataclass(frozen=True)
class ExampleCase:
    name: str

    @property
    def folder(self):
        return FOLDER / self.name

    @property
    def run(self):
        """The name of its recorded run."""
        return f"example-{self.name}"

    @property
    def recording(self):
        return Path(str(RECORDING)) if self.run == EXAMPLE else self.folder / "recording.zip"

    @property
    def files(self):
        return sorted((self.folder / "files").iterdir())

    @property
    def key(self):
        return (self.folder / "key.md").read_text(encoding="utf-8")

    @property
    def points(self):
        """The title of each of the key's points, by its number."""
        return dict(re.findall(r"^\| (\d+) \| (.+?) \|", self.key, flags=re.M))

    def section(self, heading):
        text = (self.folder / "question.md").read_text(encoding="utf-8")
        return text.split(f"\n## {heading}\n")[1].split("\n## ")[0].strip()

    def request(self, kind=Decide, **fields):
        """An unattended run. The deadlines in its files count from the day on which it is asked."""
        articles, day = self.folder / "articles", self.section("Asked on").partition(".")[0]
        asked = {
            "name": self.name,
            "question": f"{self.section('Question')} (Answer as of {day}.)",
            "constraint": re.findall(r"^- (.+)", self.section("Hard constraints"), flags=re.M),
            "context": self.files,
            "search": f"folder:{articles}" if articles.is_dir() else "none",
            "ask": "until-blocked",
        }
        return kind(**asked | fields)


CASES = {name: ExampleCase(name) for name in ("warehouse", "supplier", "pricing")}
