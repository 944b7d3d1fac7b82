"""What all schemas share."""

from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

FORMAT = 2
"""One more with each release whose documents the release before would misread."""


class Record(BaseModel):
    """An immutable value. Its validator is built on first use, which keeps commands quick."""

    model_config = ConfigDict(frozen=True, defer_build=True)


class Strict(Record):
    """A value that people write, where an unknown field is a typing error."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_strip_whitespace=True)


class Stored(Record):
    """A document in the store. One written by a later version is refused rather than misread."""

    format: Annotated[int, Field(le=FORMAT), AfterValidator(lambda _: FORMAT)] = FORMAT
    """An older document is read into today's fields, so it has today's format if saved again."""


RecordT = TypeVar("RecordT", bound=BaseModel)


@dataclass(frozen=True)
class File(Generic[RecordT]):
    """A document's place in a run's folder, with its schema. Declared beside that schema."""

    path: str
    schema: type[RecordT]

    def at(self, **places: object) -> "File[RecordT]":
        """Fills in the path: `EFFECTS.at(iteration=2)`."""
        return File(self.path.format(**places), self.schema)


def is_empty(value: object) -> bool:
    """For `exclude_if`: a field that few runs use must not change the files of the others."""
    return not value


def describe(error: ValidationError, most: int = 3) -> str:
    """Puts a validation error on one line, without the offending values, which may be secret."""
    return "; ".join(
        f"{'.'.join(map(str, each['loc']))}: {each['msg'].removeprefix('Value error, ')}".lstrip(
            ": "
        )
        for each in error.errors()[:most]
    )
