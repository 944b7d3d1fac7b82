"""All that a brief is assembled from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

from autodecision.analysis.brief.figures import effect_figures, figures_in, model_figures
from autodecision.analysis.brief.wording import Wording, question_tag
from autodecision.schemas.brief import Circumstances, RunDigest
from autodecision.schemas.brief.phrasebook import Phrasebook
from autodecision.schemas.case import Case
from autodecision.schemas.journal import TrackRecord
from autodecision.schemas.loop.finding_out import Round
from autodecision.schemas.loop.picture import Picture
from autodecision.schemas.model_results import ModelResult
from autodecision.schemas.models import Model
from autodecision.schemas.numbers_only import NewNumbers
from autodecision.schemas.people import PeopleView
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
    new_numbers: NewNumbers | None = None
    """Where the decision model was changed after the council had ended."""
    rounds: Sequence[Round] = ()
    people: PeopleView | None = None
    given_wording: Wording | None = None
    """One that holds the sentence check's verdicts, or that prints for a model."""

    @property
    def question_tag(self) -> str:
        return question_tag(self.case)

    @cached_property
    def wording(self) -> Wording:
        if self.given_wording:
            return replace(self.given_wording, say=self.say)
        effects = self.picture.pool.effects if self.picture.pool else []
        groups = [*map(effect_figures, effects), *model_figures(self.decision_model)]
        return Wording.of(self.case, figures_in(groups), say=self.say)

    def worded_by(self, wording: Wording) -> "Dossier":
        return replace(self, given_wording=wording)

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
