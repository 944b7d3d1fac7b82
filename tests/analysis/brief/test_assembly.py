from dataclasses import replace
from datetime import date

import pytest
from pydantic import ValidationError

from autodecision.analysis.brief.assembly import draft_brief, with_prose
from autodecision.analysis.brief.confidence import confidence
from autodecision.analysis.brief.forecasts import forecasts
from autodecision.analysis.brief.recommendation import candidates
from autodecision.schemas.brief import Brief
from autodecision.schemas.brief.writer import writer_reply_among
from autodecision.schemas.loop.picture import Picture
from autodecision.schemas.model_results import ModelResult
from autodecision.schemas.runs import ModelAssignment, Thresholds
from tests.support.briefs import MODEL, sample_brief, sample_dossier, sample_reply


def written(dossier, **reply):
    return with_prose(draft_brief(dossier), dossier, sample_reply(**reply))


def changed(record, **fields):
    return record.model_copy(update=fields)


def attacked_only(*hypotheses):
    dossier = sample_dossier()
    first, second = dossier.picture.iterations
    kept = [each for each in first.adversary.worst_cases if each.hypothesis_id in hypotheses]
    attack = type(first.adversary)(attacked=list(hypotheses), worst_cases=kept)
    iterations = [replace(first, adversary=attack), second]
    return replace(dossier, picture=Picture(iterations, dossier.picture.analyses))


@pytest.fixture(scope="module")
def flawless():
    brief = sample_brief()
    sourced = [changed(each, sources=["D3"]) for each in brief.assumptions]
    return with_option(changed(brief, assumptions=sourced), p_best=0.8, tail_mean=0)


def with_option(brief, **fields):
    options = brief.evaluation.options
    options = options | {"H3": changed(options["H3"], **fields)}
    result = changed(brief.decision_model, evaluation=changed(brief.evaluation, options=options))
    return changed(brief, decision_model=result)


def first_choice_of(brief, seats):
    placed = [
        changed(h, standing=changed(h.standing, first_choice_of=h.standing.first_choice_of[:seats]))
        for h in brief.hypotheses
    ]
    return changed(brief, hypotheses=placed)


def attacked_at(brief, chance):
    worst = [changed(each, probability=chance) for each in brief.adversary.worst_cases]
    return changed(brief, adversary=changed(brief.adversary, worst_cases=worst))


def scored(brief, **fields):
    return changed(brief, convergence=[changed(brief.convergence[-1], **fields)])


def cut_short(brief):
    ending = changed(brief.circumstances.ending, reason="budget")
    return changed(brief, circumstances=changed(brief.circumstances, ending=ending))


def cap(brief, unfit_model=False, lost_seats=False, **judge):
    found = confidence(brief, Thresholds(**judge), unfit_model=unfit_model, lost_seats=lost_seats)
    return found.cap, " ".join(found.limits)


def test_high_needs_every_condition(flawless):
    assert cap(flawless) == cap(scored(flawless, contradictions=1)) == ("HIGH", "")
    unverified = [changed(each, sources=["G2"]) for each in flawless.assumptions]
    for why, found in {
        "did not converge": cap(scored(flawless, converged=False, state="trending")),
        "leader changed": cap(scored(flawless, same_leader=False)),
        "2 pairs": cap(scored(flawless, contradictions=2)),
        "seat was lost": cap(flawless, lost_seats=True),
        "has no source": cap(changed(flawless, assumptions=unverified)),
        "only a 79.9%": cap(with_option(flawless, p_best=0.799)),
        "lose far more": cap(with_option(flawless, tail_mean=-11e6)),
        "only 3 of 5 seats": cap(first_choice_of(flawless, 3)),
        "far apart": cap(
            changed(
                flawless,
                effects=[changed(e, probability_range=(0.1, 0.9)) for e in flawless.effects],
            )
        ),
        "severe attack": cap(attacked_at(flawless, 0.2)),
        "easily prove false": cap(
            changed(
                flawless, assumptions=[changed(a, fragility="HIGH") for a in flawless.assumptions]
            )
        ),
    }.items():
        assert found[0] == "MEDIUM" and why in found[1]


def test_a_strict_judge_lowers_the_cap_and_a_lenient_one_does_not_raise_it(flawless):
    assert cap(scored(flawless, contradictions=1), contradictions=0)[0] == "MEDIUM"
    assert cap(scored(flawless, contradictions=2), contradictions=5)[0] == "MEDIUM"


def test_what_means_low(flawless):
    only_unverified = [fact for fact in flawless.facts if not fact.verified]
    assert cap(changed(flawless, facts=only_unverified))[0] == "LOW"
    assert cap(cut_short(flawless))[0] == "LOW"
    assert cap(flawless, unfit_model=True)[0] == "LOW"
    assert cap(attacked_at(flawless, 0.95))[0] == "LOW"
    assert cap(with_option(flawless, feasible=False))[0] == "LOW"
    assert cap(changed(flawless, decision_model=ModelResult(status="failed")))[0] == "LOW"


def test_a_source_that_the_tester_does_not_confirm_is_no_support():
    dossier = sample_dossier()
    first, second = dossier.picture.iterations
    tests = [changed(each, supported_by=[]) for each in first.sensitivity.assumptions]
    first = replace(first, sensitivity=changed(first.sensitivity, assumptions=tests))
    checked = replace(dossier, picture=Picture([first, second], dossier.picture.analyses))
    for given, sources in ((dossier, ["D3"]), (checked, [])):
        found = {each.assumption_id: each.sources for each in draft_brief(given).assumptions}
        assert found["price_loses_deals"] == sources


def test_a_forecast_never_settles_before_a_year_that_it_names():
    brief = sample_brief()
    dated = changed(brief.effects[0], description="Churn doubles by December 2028, costing $2100")
    (forecast,) = forecasts(changed(brief, effects=[dated]))
    assert forecast.settles_on == date(2028, 12, 31)


@pytest.mark.parametrize(("writer", "level"), [("HIGH", "MEDIUM"), ("LOW", "LOW")])
def test_the_writer_can_lower_the_cap_and_not_raise_it(writer, level):
    found = written(sample_dossier(), confidence=writer).confidence
    assert (found.level, found.cap) == (level, "MEDIUM")


def test_a_small_model_puts_a_notice_first():
    dossier = sample_dossier()
    config = changed(dossier.config, casting=ModelAssignment(models=[changed(MODEL, small=True)]))
    brief = written(replace(dossier, config=config))
    assert "shows the machinery and is no advice" in brief.notices[0]
    assert brief.confidence.level == "LOW"


def test_a_lost_seat_is_named():
    brief = sample_brief(lost=["regulator"])
    assert brief.notices == ["The council lost the seat of: Regulator/Constraint."]
    assert "a seat was lost" in brief.confidence.limits


def test_overruling_the_rankings_and_the_model_is_told_with_the_reason():
    assert sample_brief().recommendation.dissent == []
    advice = written(sample_dossier(), hypothesis="H1", departure="Cash is short").recommendation
    rankings, model, reason = advice.dissent
    assert "put H3 (Add a cheaper starter plan) first, and the writer recommends H1" in rankings
    assert model.startswith("The decision model prefers H3") and "against $0 for H1" in model
    assert reason == "The writer's reason: Cash is short"


def test_nothing_unattacked_is_recommended():
    draft = draft_brief(attacked_only("H1"))
    assert draft.leaders == ["H3"] and draft.recommended is None
    assert candidates(draft) == ("H1",)
    assert candidates(draft_brief(attacked_only())) == ()
    with pytest.raises(ValidationError, match="must be one of H1"):
        writer_reply_among(("H1",)).model_validate(sample_reply(hypothesis="H3").model_dump())


def test_empty_prose_gives_way_to_the_words_of_earlier_phases():
    empty = {name: type(value)() for name, value in sample_reply()}
    advice = written(sample_dossier(), **empty | {"hypothesis": "H3", "confidence": "LOW"})
    assert advice.recommendation.action == "Add a cheaper starter plan"
    assert advice.recommendation.depends_on == ["few_downgrade", "price_loses_deals"]
    assert advice.dominant_risk.startswith("Mid-sized accounts")


def test_forecasts_are_pooled_effects_with_a_date_and_every_seats_vote():
    brief = sample_brief()
    first = brief.forecasts[0]
    assert [each.hypothesis_id for each in brief.forecasts] == ["H3"] * 5 + ["H2", "H1"]
    assert (first.statement, first.probability, first.settles_on) == (
        "Small teams that were lost on price sign up",
        0.7,
        date(2027, 3, 2),
    )
    assert [seat.probability for seat in first.seats] == [0.8, 0.6, 0.7, 0.65, 0.8]
    assert {seat.model for seat in first.seats} == {MODEL.id}
    assert brief.review_date == date(2026, 6, 1)


def test_switches_within_reach_become_kill_criteria():
    limits = {each.subject: each for each in sample_brief().kill_criteria}
    assert set(limits) == {"volume_gain", "starter_revenue", "downgrades", "few_downgrade"}
    assert (
        "H1 overtakes H3 if “Share of accounts that downgrade” is above"
        in limits["downgrades"].text
    )
    assert "is below $" in limits["starter_revenue"].text


def test_a_brief_survives_its_file():
    brief = sample_brief()
    assert Brief.model_validate_json(brief.model_dump_json()) == brief
