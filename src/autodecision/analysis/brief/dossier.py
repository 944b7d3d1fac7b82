"""All that a brief is assembled from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from autodecision.analysis.brief.wording import Wording
from autodecision.schemas.brief import Circumstances, RunDigest
from autodecision.schemas.brief.phrasebook import Phrasebook
from autodecision.schemas.case import Case
from autodecision.schemas.decision_model import ModelResult
from autodecision.schemas.journal import TrackRecord
from autodecision.schemas.loop.picture import Picture
from autodecision.schemas.models import Model
from autodecision.schemas.runs import RunConfig


@dataclass(frozen=True)
class Dossier:
    config: RunConfig
    case: Case
    picture: Picture
    """With the seats' analyses."""
    decision_model: ModelResult | None
    circumstances: Circumstances
    quick_run: RunDigest | None
    written: datetime
    say: Phrasebook = field(default_factory=Phrasebook)
    track_records: Mapping[str, TrackRecord] = field(default_factory=dict)
    """By assumption."""

    @cached_property
    def question_tag(self) -> str:
        """The person's question is a source too, and comes after their facts."""
        taken = [int(fact.tag[1:]) for fact in self.case.facts if fact.kind == "user"]
        return f"U{max(taken, default=0) + 1}"

    @cached_property
    def wording(self) -> Wording:
        asked = "\n".join([self.case.question, *self.case.options])
        return Wording(asked, self.question_tag, self.case.facts)

    @property
    def models(self) -> list[Model]:
        """Those with a part in the analysis."""
        roles = self.config.casting.roles.items()
        analysts = {role: model for role, model in roles if role not in ("judge", "tribunal")}
        return self.config.casting.model_copy(update={"roles": analysts}).everyone

    @property
    def unfit_models(self) -> list[str]:
        return [model.id for model in self.models if not model.profile.advises]

    @property
    def lost_seats(self) -> list[str]:
        """In any iteration."""
        return list(dict.fromkeys(seat for pool in self.picture.pools for seat in pool.lost_seats))

    def name_of(self, persona: str) -> str:
        names = (each.name for each in self.case.personas if each.id == persona)
        return next(names, persona.replace("_", " ").capitalize())
