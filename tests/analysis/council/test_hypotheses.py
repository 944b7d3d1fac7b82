import pytest

from autodecision.analysis.council.hypotheses import next_slate
from autodecision.analysis.council.vocabulary import Vocabulary
from autodecision.calls.wire_schema import wire_schema
from autodecision.schemas.loop.replies import HypothesesReply, SeatReply, seat_reply_for
from tests.support.council import course, effect, pool_of, seat_reply, slate_of


def titles(slate):
    return [(each.title, each.origin) for each in slate.hypotheses]


def test_doing_nothing_and_pinned_options_are_there_whatever_the_planner_wrote():
    slate = slate_of(["Raise prices", "Sell up"], doing_nothing=course("", description=""))
    assert titles(slate) == [
        ("Raise prices", "pinned"),
        ("Sell up", "pinned"),
        ("Cut prices", "planner"),
        ("Run a pilot", "planner"),
        ("Do nothing", "doing-nothing"),
    ]
    assert list(slate.by_id) == ["H1", "H2", "H3", "H4", "H5"]


def test_doing_nothing_is_left_out_where_the_planner_finds_it_closed():
    assert [t for t, _ in titles(slate_of(doing_nothing=[]))] == ["Cut prices", "Run a pilot"]
    more = [course(each) for each in ("Bundle", "Merge", "Wait a year")]
    assert len(slate_of(doing_nothing=[], further_courses=more).hypotheses) == 5


def test_only_a_small_model_must_fill_every_list_and_it_cites_no_source():
    choices = dict.fromkeys(("source", "option", "hypothesis", "effect", "assumption"), ("x",))

    def bounds(reply, *path, tight):
        node = {"items": wire_schema(reply, choices, tight=tight)}
        for name in path:
            node = node.get("items", node)["properties"][name]
        return node["minItems"], node["maxItems"]

    for reply, path, small, large in (
        (HypothesesReply, ["doing_nothing"], (1, 1), (0, 1)),
        (HypothesesReply, ["first_course", "assumptions", "sources"], (0, 0), (0, 3)),
        (SeatReply, ["effects", "second_order"], (1, 1), (0, 2)),
        (SeatReply, ["ranking"], (3, 3), (2, 12)),
    ):
        assert [bounds(reply, *path, tight=each) for each in (True, False)] == [small, large]
    asked = (wire_schema(seat_reply_for(n, voting=False), choices, tight=False) for n in (1, 5))
    assert ["in_my_field" in str(each) for each in asked] == [False, True]


def test_an_effect_that_cites_no_assumption_is_linked_to_none():
    pool = pool_of(*[seat_reply(effect("more_signups", assumptions=[]))] * 3)
    assert pool.by_key["H1.more_signups"].assumptions == []


def test_a_pinned_option_keeps_its_words_and_takes_the_planners_effects():
    labelled = course("Lift the list price", [("churn", "Churn rises")], option="OPTION-1")
    slate = slate_of(["Raise prices", "run a pilot!"], first_course=labelled)
    assert [title for title, _ in titles(slate)] == ["Raise prices", "run a pilot!", "Keep prices"]
    assert [h.expected_effects[0].effect_id for h in slate.hypotheses[:2]] == ["churn", "learning"]


def test_the_planners_courses_give_way_at_five_and_repeats_are_dropped():
    more = [course("cut prices"), course("Bundle"), course("Merge"), course("Wait a year")]
    slate = slate_of(further_courses=more)
    assert [t for t, _ in titles(slate)][:4] == ["Cut prices", "Run a pilot", "Bundle", "Merge"]
    assert (len(slate.hypotheses), slate.dropped) == (5, 2)


def test_an_assumption_keeps_only_sources_that_exist():
    cited = course("Cut prices")
    cited["assumptions"][0]["sources"] = ["G1", "G99", "G1"]
    assert [a.sources for a in slate_of(tags=["G1"], first_course=cited).assumptions] == [["G1"]]


def test_the_best_backed_proposals_join_the_next_iteration_marked_as_new():
    raised = effect("price_war", text="Rivals match the cut")
    pool = pool_of(
        seat_reply(raised, proposes=["Go freemium"]),
        seat_reply(proposes=["Bundle support"]),
        seat_reply(proposes=["bundle support."]),
        seat_reply(proposes=["Cut prices"]),
        seat_reply(proposes=["Leave the market"]),
    )
    slate = next_slate(slate_of(), pool, "So far")
    assert [(h.title, h.proposed_by, h.since) for h in slate.hypotheses if h.new] == [
        ("Bundle support", ["pessimist", "competitor"], 2),
        ("Go freemium", ["optimist"], 2),
    ]
    known = {each.effect_id: each.offered for each in slate.by_id["H1"].expected_effects}
    assert known == {
        "more_signups": True,
        "thinner_margin": True,
        "price_war": False,
        "referrals": False,
    }
    assert not any(h.new for h in next_slate(slate, pool_of(seat_reply()), "").hypotheses)


@pytest.mark.parametrize(
    ("known", "written", "same"),
    [
        ("Customers are price sensitive", "customers are price-sensitive.", True),
        ("价格上涨导致客户流失", "价格上涨导致客户流失。", True),
        ("Churn among small customers rises", "Churn among small customers falls", False),
        ("Revenue per seat will increase", "Revenue per seat will decrease", False),
        ("Large customers renew next year", "Large customers do not renew next year", False),
        ("Sign-ups rise by 100 a month", "Sign-ups rise by 1000 a month", False),
        ("Monthly churn stays > 5%", "Monthly churn stays < 5%", False),
        ("Large customers will not renew", "Large customers will now renew", False),
        ("Risks are not in the filing", "Risks are noted in the filing", False),
        ("Sanctions on Iran tighten", "Sanctions on Iraq tighten", False),
        ("Exports to Austria grow", "Exports to Australia grow", False),
        ("Users move from us to them", "Users move from them to us", False),
        ("明年大客户的续约率上涨", "明年大客户的续约率下跌", False),
    ],
)
def test_text_matches_despite_its_form_and_never_despite_its_sense(known, written, same):
    assert (Vocabulary([("known", known)]).enter("coined", written) == "known") is same
