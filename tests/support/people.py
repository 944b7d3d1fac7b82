"""A scripted decision that turns on an input which colleagues may know better than the seats."""

from autodecision.schemas import Decide, PersonsAnswer
from autodecision.store.web_address import save_web_address, web_address
from tests.support.council import script_council
from tests.support.decision_models import drafted_input, offered, script_decision_model

SALES, CONTROLLER = "Head of sales", "Controller"
WORRY = "The largest reseller will leave if we cut by 20%."
INPUTS = [
    drafted_input("uptake", "share", 0.611, 0.677, 0.733),
    drafted_input("cost", "amount", 41_100, 47_700, 53_300, unit="$"),
    drafted_input("rival_matches", "event", 0.2, 0.377, 0.6),
]
FORMULAS = ["200000 * uptake - cost - 1000 * rival_matches", "60000", "0"]
"""H1 is best on the models' uptake, and H2 on one below about 54%."""
SEATS = {
    "uptake": (0.571, 0.591, 0.617),
    "cost": (43_300, 46_600, 51_100),
    "rival_matches": (0.3, 0.433, 0.5),
}


def script_people(world):
    """Gives the home an address too, since `invite` would otherwise start the web app."""
    store, server = world.client.session.store, world.server
    if not world.background.do(web_address(store)):
        world.background.do(save_web_address(store, "http://127.0.0.1:1"))

    def estimates(call):
        return {
            "estimates": [
                {"input": name, "basis": "Scripted."}
                | dict(zip(("low", "middle", "high"), SEATS[name], strict=True))
                for name in offered(call, "estimates", "input")
            ]
        }

    script_council(server)
    script_decision_model(server, FORMULAS, inputs=INPUTS, derived=[])
    server.awkward = 0
    server.on("EstimatesReply", estimates)
    server.on("WriterReply", lambda call: call.random(hypothesis="H1"))


def decision(**fields):
    usual = {"search": "none", "skip_elicit": True, "iterations": 1, "ask": "until-blocked"}
    return Decide(**{"question": "Should we cut prices?", "name": "prices"} | usual | fields)


def tokens(invited):
    return [link.url.rpartition("/")[2] for link in invited.links]


def doubting(asked, first, worry=WORRY):
    """An answer with a low uptake, and the option with this title first."""
    return PersonsAnswer(
        ranges={"uptake": {"low": "10%", "middle": "20%", "high": "30%"}},
        ranking=[each.key for each in asked.options if each.title == first],
        worry=worry,
    )
