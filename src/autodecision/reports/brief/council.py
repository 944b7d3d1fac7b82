"""Writes the brief's sections on the council's arguments, the adversary and convergence."""

from autodecision.analysis.brief.recommendation import widest_range
from autodecision.analysis.brief.tags import (
    COMPUTED,
    ESTIMATED,
    MEASURED,
    POOLED,
    percent,
    seat_tag,
    under,
)
from autodecision.analysis.brief.wording import spelled_out
from autodecision.reports.brief import phrases
from autodecision.reports.brief.phrases import NOTHING, bullets_or, entry, sentences
from autodecision.reports.outline import Block, Bullets, Grid, Phrase, Prose, Section, tagged
from autodecision.schemas.amounts import amount
from autodecision.schemas.brief import Brief, CouncilSeat
from autodecision.schemas.brief.parts import FoundOut
from autodecision.schemas.decision_model import DecisionModel
from autodecision.schemas.loop.judge import Convergence, JudgeScore
from autodecision.schemas.loop.scrutiny import Scenario

_STATES: dict[Convergence, str] = {
    "single-pass": "Not checked",
    "baseline": "Baseline",
    "converged": "Yes",
    "trending": "No (trending)",
    "not-converged": "No",
}
_SURPRISES = 3
_MOVING_SHOWN = 5


def council_dynamics(brief: Brief) -> Section:
    personas = "; ".join(
        f"{seat.name} ({view.rstrip('.')})" if (view := seat.party or seat.pursues) else seat.name
        for seat in brief.seats
    )
    say = brief.say
    lead = say("Each persona is a model that analyses alone, from one point of view")
    critique, widest = brief.critique, widest_range(brief)
    unranked = say("No review ranked the analyses.")
    bullets = [
        entry("Strongest analysis", _assessed(brief, best=True), unranked),
        entry("Weakest analysis", _assessed(brief, best=False), unranked),
        entry("Key disagreement", critique.key_disagreement if critique else ""),
        entry(
            "Uncertainty hotspot", phrases.hotspot(brief, widest) if widest else "", say("None.")
        ),
        entry(
            "Consensus surprises",
            _surprises(brief),
            say("No two seats raised the same new effect."),
        ),
        entry("Blind spots caught", sentences(*critique.blind_spots) if critique else ""),
    ]
    if critique and critique.flaws:
        bullets.append(entry("Flaws found", sentences(*critique.flaws)))
    blocks: list[Block] = [Prose(tagged(f"{lead}: {personas}."))]
    if critique and critique.iteration and critique.iteration < brief.iterations:
        earlier = (
            "The ranking of the analyses, the blind spots and the flaws are from the review of"
            " iteration {number}. The seats have answered again since, and may have mended them."
        )
        blocks.append(Prose(say(earlier, number=critique.iteration)))
    blocks.append(Bullets(bullets))
    if views := [_view(brief, seat) for seat in brief.seats if seat.model]:
        blocks.append(Section("Each Seat's View", [bullets_or(views, "")]))
    return Section("Council Dynamics", [*blocks, *map(_found_out, brief.found_out)])


def _found_out(found: FoundOut) -> Section:
    parts = {"Sought": found.sought, "Asked": found.asked, "Changed": found.changed}
    bullets = [entry(label, line) for label, lines in parts.items() for line in lines]
    return Section(f"Finding Out After Iteration {found.iteration}", [Bullets(bullets)])


def adversarial_scenarios(brief: Brief) -> Section:
    adversary = brief.adversary
    kinds = {
        "Worst Cases": adversary.worst_cases,
        "Black Swans": adversary.black_swans,
        "Irrational Actors": adversary.irrational_actors,
    }
    none = "None was named." if adversary.attacked else "No hypothesis has been attacked."
    return Section(
        "Adversarial Scenarios",
        [
            Section(name, [bullets_or([_scenario(brief, each) for each in found], brief.say(none))])
            for name, found in kinds.items()
        ],
    )


def convergence_log(brief: Brief) -> Section:
    measures = ["Effects Delta", "Assumption Stability", "Ranking Flips", "Contradictions"]
    table = Grid(
        ["Iteration", *measures, "Converged"],
        [_measures(brief, each) for each in brief.convergence],
    )
    findings = [
        under(MEASURED, brief.say(spelled_out(f"Iteration {score.iteration}: {line}")))
        for score in brief.convergence
        for line in (*score.failures, *score.warnings)
    ]
    findings += _moving(brief)
    meaning = Prose(
        brief.say("Convergence means that the map stopped changing, not that it is right.")
    )
    return Section("Convergence Log", [table, Bullets(list(map(tagged, findings))), meaning])


def _assessed(brief: Brief, *, best: bool) -> str:
    if not brief.review or not brief.review.ranking:
        return ""
    persona = brief.review.ranking[0 if best else -1]
    found = (each for each in brief.review.assessments if each.persona == persona)
    verdict = next((each.strength if best else each.flaw for each in found), "")
    return sentences(brief.name_of(persona), verdict)


def _surprises(brief: Brief) -> str:
    shared = [each for each in brief.effects if not each.offered and each.council_agreement > 1]
    claims = [f"{e.hypothesis_id}: {phrases.claim(brief, e)}" for e in shared[:_SURPRISES]]
    return (
        sentences(brief.say("Several seats raised these by themselves"), *claims) if claims else ""
    )


def _view(brief: Brief, seat: CouncilSeat) -> str:
    standings = (each.standing for each in brief.hypotheses if each.standing)
    first = next((each.hypothesis_id for each in standings if seat.id in each.first_choice_of), "")
    choice = "{persona} puts {option} first" if first else "{persona} gave no valid ranking"
    persona = f"{seat.name} [{seat_tag(seat.id)}]"
    answer = f"{seat.must_answer} {seat.answer}" if seat.must_answer and seat.answer else ""
    moved = seat.moved_by and brief.say("Since its earlier answer: {why}", why=seat.moved_by)
    return sentences(
        brief.say(choice, persona=persona, option=first), seat.reasoning, answer, moved
    )


def _moving(brief: Brief) -> list[str]:
    by_key = {each.key: each for each in brief.effects}
    return [
        sentences(
            f"{effect.hypothesis_id}: {phrases.claim(brief, effect)}",
            brief.say(
                "An iteration earlier it was {percent}",
                percent=f"{percent(each.before)} [{POOLED}]",
            ),
        )
        for score in brief.convergence[-1:]
        for each in score.moving[:_MOVING_SHOWN]
        if (effect := by_key.get(each.effect))
    ]


def _scenario(brief: Brief, scenario: Scenario) -> str:
    odds = f"{percent(scenario.probability)} [{ESTIMATED}]"
    return sentences(
        f"{scenario.hypothesis_id}: {scenario.title}".rstrip(": "),
        scenario.description,
        brief.say(
            "Severity {level}, at a chance of {percent}", level=scenario.severity, percent=odds
        ),
        scenario.early_sign and brief.say("Early sign: {sign}", sign=scenario.early_sign),
        _computed(brief, scenario),
    )


def _computed(brief: Brief, scenario: Scenario) -> str:
    say, target = brief.say, scenario.hypothesis_id
    if scenario.not_computed:
        return say("The decision model could not take the values that the adversary gave for it")
    model = brief.decision_model.model if brief.decision_model else None
    if not ((found := scenario.computed) and model and brief.evaluation):
        return ""
    settings = "; ".join(
        f"{model.input_label(name)}: {amount(value, _unit_of_setting(model, name))}"
        for name, value in scenario.settings.items()
    )
    broken = "; ".join(map(model.measure_label, found.breaches))
    value = amount(found.expected[target], model.unit)
    usual = brief.evaluation.options[target].shown("expected", model.unit)
    comes_to = "still comes to {value}" if value == usual else "then comes to {value}, not {usual}"
    text = sentences(
        say(
            "In the decision model ({settings}), {option} " + comes_to,
            settings=settings,
            option=target,
            value=value,
            usual=usual,
        ),
        broken and say("It breaks a limit: {limits}", limits=broken),
        say("The best option is then {option}", option=found.best) if found.best else "",
    )
    return under(COMPUTED, spelled_out(text))


def _unit_of_setting(model: DecisionModel, name: str) -> str:
    return model.inputs[name].unit if model.inputs[name].by_period else model.input_unit(name)


def _measures(brief: Brief, score: JudgeScore) -> list[Phrase]:
    stability = score.assumption_stability
    return [
        str(score.iteration),
        NOTHING if score.effects_delta is None else str(score.effects_delta),
        NOTHING if stability is None else tagged(f"{percent(stability)} [{MEASURED}]"),
        NOTHING if score.ranking_flips is None else str(score.ranking_flips),
        str(score.contradictions),
        brief.say(_STATES[score.state]),
    ]
