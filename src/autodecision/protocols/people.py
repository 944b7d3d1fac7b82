"""Chooses the colleagues' answers that a revision takes from the run that it revises."""

from collections.abc import Collection
from dataclasses import dataclass

from autodecision.errors import BadInput
from autodecision.schemas.people import CARRIED, Contribution, Sitting
from autodecision.store.people import joined, load_heard, load_unheard
from autodecision.store.runs import RunFolder


@dataclass(frozen=True)
class Carried:
    heard: Sitting
    late: list[Contribution]

    @classmethod
    async def of(cls, folder: RunFolder, *, with_late: bool) -> "Carried":
        late = await load_unheard(folder) if with_late else []
        if with_late and not late:
            raise BadInput(
                f"{folder.name} has no late answer. See: autodecision invite {folder.name}"
            )
        return cls(await load_heard(folder), late)

    def without(self, pinned: Collection[str], replaced: Collection[str]) -> "Carried":
        """Drops the ranges for what the owner set. A `replaced` input has the heard ones in it."""
        answers = [_without(each, [*pinned, *replaced]) for each in self.heard.answers]
        heard = self.heard.model_copy(update={"answers": answers})
        return Carried(heard, [_without(each, pinned) for each in self.late])

    @property
    def changes(self) -> list[str]:
        return [f"The late answer of {each.person} is taken in" for each in self.late]

    @property
    def files(self) -> dict[str, bytes]:
        whole = joined([self.heard, Sitting(answers=self.late)])
        has_any = whole.invited or whole.answers
        return {CARRIED.path: whole.model_dump_json(indent=2).encode()} if has_any else {}


def _without(answer: Contribution, inputs: Collection[str]) -> Contribution:
    ranges = {name: each for name, each in answer.ranges.items() if name not in inputs}
    return answer.model_copy(update={"ranges": ranges})
