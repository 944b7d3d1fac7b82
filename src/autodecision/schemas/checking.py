"""What `verify` and `explain` report."""

from pydantic import computed_field

from autodecision.schemas.base import Record
from autodecision.schemas.brief import Reference
from autodecision.schemas.evidence import Fact, KeyedFigure


class Discrepancy(Record):
    file: str
    """In the run's folder."""
    place: str = ""
    """Within the file: a field, a tag or a line."""
    problem: str

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.file, self.place, self.problem)))


class Verification(Record):
    run: str
    checked: list[str]
    """What was looked at, with counts."""
    not_checked: list[str]
    differences: list[Discrepancy]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ok(self) -> bool:
        return not self.differences


class Excerpt(Record):
    """A quotation as its source has it, between the text on either side."""

    before: str
    quotation: str
    after: str


class Explanation(Record):
    run: str
    reference: Reference
    fact: Fact | None = None
    """None for the question's tag and the council's."""
    figure: KeyedFigure | None = None
    """The one that was asked for by its key, as in `Q3.1`."""
    excerpt: Excerpt | None = None
    """None also where the quotation is not in the stored source."""
    behind: list[str] = []
    """For a figure of the decision model: its formulas, and their inputs with their sources."""
    in_paper: list[str] = []
    """The paper's figures that have this tag, each with its key."""
    in_answers: list[str] = []
    """The same for the answers to later questions."""
    supports: list[str] = []
    """The assumptions and the decision model's inputs that rest on it."""
    cited_in: list[str] = []
    """The lines of the run's document that carry the tag, each behind its heading."""
