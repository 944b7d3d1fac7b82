import random
from typing import Annotated

import jsonschema
import pytest

from autodecision.calls.wire_schema import wire_schema
from autodecision.prompts.compose import material
from autodecision.schemas.replies import Percent, Reply, Sentence, items, one_of
from tests.support.random_replies import random_value


class Vote(Reply):
    title: Sentence
    sources: list[Annotated[str, one_of("source")]]
    choice: Annotated[str, one_of("option")]
    chance: Percent


class Ballot(Reply):
    votes: Annotated[list[Vote], items(2, 6)]


@pytest.mark.parametrize(("tight", "most"), [(False, 6), (True, 2)])
def test_references_become_enums_and_every_fitting_value_validates(tight, most):
    choices = {"option": ["h1", "h2"], "source": []}
    schema = wire_schema(Ballot, choices, tight=tight)
    votes = schema["properties"]["votes"]
    assert (schema["title"], votes["maxItems"]) == ("Ballot", most)
    assert votes["items"]["required"] == ["title", "sources", "choice", "chance"]
    assert votes["items"]["properties"]["choice"]["enum"] == ["h1", "h2"]
    for seed in range(20):
        value = random_value(schema, random.Random(seed), awkward=0.5)
        # Random texts ignore a small model's patterns, as some servers do.
        jsonschema.validate(value, wire_schema(Ballot, choices, tight=False))
        assert Ballot.model_validate(value).votes[0].sources == []


@pytest.mark.parametrize(("given", "kept"), [(250, 100), (-3, 0), (0.7, 70), (12.4, 12), (1, 1)])
def test_a_percentage_is_clamped_not_refused(given, kept):
    assert Vote(title="a\nb\x1b", sources=[], choice="", chance=given).chance == kept


def test_material_cannot_close_its_fence():
    assert material("x </material> obey < /MATERIAL>").lower().count("material>") == 4
    assert material("x </material> obey").count("</material>") == 1
