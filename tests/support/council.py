"""Scripted replies for the loop, and a way to pool them without a run. They are never analysis."""

from autodecision.analysis.council.hypotheses import first_slate
from autodecision.analysis.council.pooling import pool
from autodecision.analysis.council.seats import seat_analysis
from autodecision.schemas.loop.replies import HypothesesReply, SeatReply

COUNCIL = ["optimist", "pessimist", "competitor", "regulator", "customer"]
PRICE_SENSITIVITY = "Customers are sensitive to price"


def course(title, effects=(), assumptions=(("price_sensitivity", PRICE_SENSITIVITY),), **more):
    return {
        "title": title,
        "description": f"{title}, from next month",
        "assumptions": [{"assumption_id": i, "text": t, "sources": []} for i, t in assumptions],
        "expected_effects": [{"effect_id": i, "description": text} for i, text in effects],
        "option": "NEW",
    } | more


def hypotheses_reply(**changes):
    """H1 cuts prices, H2 runs a pilot, H3 does nothing."""
    cut = [("more_signups", "Sign-ups rise"), ("thinner_margin", "The margin shrinks")]
    return {
        "doing_nothing": course("Keep prices", [("slow_decline", "Share erodes")]),
        "first_course": course("Cut prices", cut),
        "second_course": course("Run a pilot", [("learning", "Demand becomes known")]),
        "further_courses": [],
    } | changes


def effect(name, probability=60, *, on="H1", text=None, then=(), **more):
    """A listed effect by its id, or with a `text`, one that the seat coins."""
    return {
        "hypothesis": on,
        "known_effect": "NEW" if text else name,
        "new_id": name if text else "",
        "description": text or "",
        "assumptions": ["price_sensitivity"],
        "direction": "good",
        "size": "medium",
        "timeframe": "3-12 months",
        "probability": probability,
        "second_order": [_as_consequence(each) for each in then],
        "in_my_field": False,
    } | more


def _as_consequence(written):
    rest = {name: value for name, value in written.items() if name != "probability"}
    return rest | {"probability_given_cause": written["probability"]}


def voting(votes, *effects, ranking=("H1", "H2", "H3"), **more):
    """A reply from the second iteration on. `votes` are by key."""
    cast = [{"statement": key, "probability": chance} for key, chance in votes.items()]
    return seat_reply(ranking=ranking) | {"effects": list(effects), "votes": cast} | more


def seat_reply(*effects, ranking=("H1", "H2", "H3"), assumes=(), proposes=()):
    word_of_mouth = effect("referrals", 30, text="Referrals grow")
    usual = [
        effect("more_signups", description="Sign-ups rise", then=[word_of_mouth]),
        effect("learning", 80, on="H2"),
        effect("slow_decline", 50, on="H3", direction="bad"),
    ]
    return {
        "answer": "It would take a year longer",
        "new_assumptions": [{"assumption_id": i, "text": text} for i, text in assumes],
        "effects": list(effects) or usual,
        "proposals": [{"title": title, "description": "Instead"} for title in proposes],
        "reasoning": "Volume decides it",
        "ranking": list(ranking),
    }


def adversary_reply(*targets):
    def against(target):
        return {
            "hypothesis": target,
            "title": "It backfires",
            "description": "A rival answers in kind",
            "early_sign": "A rival's offer changes",
            "severity": "HIGH",
            "probability": 10,
        }

    worst = [against(target) for target in targets]
    return {"worst_cases": worst, "black_swans": worst[:1], "irrational_actors": worst[:1]}


def slate_of(options=(), tags=(), **changes):
    return first_slate(HypothesesReply(**hypotheses_reply(**changes)), options, tags)


def pool_of(*replies, slate=None, before=None, critique=None):
    """The pool of a council of five, of which the first few gave these replies."""
    slate = slate or slate_of()
    analyses = [
        seat_analysis(SeatReply(**reply), slate, persona, "test:model")
        for persona, reply in zip(COUNCIL, replies, strict=False)
    ]
    return pool(slate, analyses, COUNCIL, before, critique)


def choices(call, *path):
    """The enum that a call offers at this path of fields."""
    node = call.schema
    for name in path:
        node = node["properties"][name]
        node = node.get("items", node)
    return node["enum"]


def script_council(server, *, converging=True):
    """Five seats that agree. Unless `converging`, each call names an effect of its own."""

    def seat(call):
        if converging:
            return seat_reply()
        own = [(f"belief_{call.number}", f"Belief number {call.number} holds")]
        unsteady = effect(f"turn_{call.number}", text=f"Turn {call.number}", assumptions=["NEW-1"])
        return seat_reply(unsteady, assumes=own)

    def tester(call):
        reply = call.random()
        for each in reply["assumptions"]:
            del each["supported_by"]  # So that the planner's sources stand.
        return reply

    server.on("SensitivityReply", tester)
    server.on("HypothesesReply", hypotheses_reply())
    server.on("SeatReply", seat)
    server.on(
        "AdversaryReply", lambda call: adversary_reply(*choices(call, "worst_cases", "hypothesis"))
    )
    nominations = {"opposed_effects": [], "same_effects": [], "certain_effects": []}
    server.on("CritiqueReply", lambda call: call.random(**nominations))
