import pytest

from autodecision import BadInput
from autodecision.cli.launch import checked
from autodecision.schemas.loop.requests import Decide


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"question": "  "}, "empty"),
        ({"question": "?" * 10_001}, "10,000"),
        ({"iterations": 6}, "iterations.*5"),
        ({"iterations": 0}, "iterations.*1"),
        ({"tilt": "growth"}, "tilt.*moat"),
        ({"option": list("abcde")}, "option.*4"),
    ],
)
def test_limits_are_named_in_the_refusal(fields, named):
    with pytest.raises(BadInput, match=named):
        checked(Decide, **{"question": "Should we?"} | fields)


def test_the_flags_reach_the_run(world, command):
    flags = ["--iterations", 1, "--template", "pricing", "--tilt", "risk", "--skip-elicit"]
    options = ["--option", "Raise prices", "--option", "Sell up"]
    run = command("run", "Should we cut prices?", *flags, *options, "--search=none", "--json").json
    config = world.read(run["name"], "config.json")
    assert (run["status"], config["tilt"], config["template"]["name"]) == (
        "done",
        "risk",
        "pricing",
    )
    slate = world.read(run["name"], "iteration-1/hypotheses.json")
    assert [each["title"] for each in slate["hypotheses"][:2]] == ["Raise prices", "Sell up"]
    assert world.read(run["name"], "convergence-log.json") == []
