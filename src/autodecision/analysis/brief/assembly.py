"""The brief: first from the data alone, then with the writer's choice and prose."""

from autodecision.analysis.brief import caveats, findings
from autodecision.analysis.brief.boundaries import (
    assumption_boundaries,
    find_out_first,
    model_boundaries,
)
from autodecision.analysis.brief.confidence import confidence
from autodecision.analysis.brief.dossier import Dossier
from autodecision.analysis.brief.finding_out import found_out
from autodecision.analysis.brief.forecasts import forecasts, review_date
from autodecision.analysis.brief.recommendation import (
    by_rankings,
    dissent,
    dominant_risk,
    from_data,
    no_recommendation,
)
from autodecision.analysis.brief.references import references
from autodecision.analysis.brief.tags import MEASURED, under, without_tags
from autodecision.analysis.brief.wording import spelled_out
from autodecision.analysis.council.judge import what_remains
from autodecision.analysis.numbers_only import chosen_option, fit_in_words, fit_of
from autodecision.analysis.paper.phrases import Say
from autodecision.schemas.brief import (
    Brief,
    Confidence,
    Milestone,
    Recommendation,
    RunDigest,
)
from autodecision.schemas.brief.writer import WriterReply
from autodecision.schemas.loop.scrutiny import Level
from autodecision.schemas.numbers_only import CouncilView
from autodecision.schemas.people import PeopleView

_EFFECTS_IN_A_DIGEST = 40


def draft_brief(dossier: Dossier) -> Brief:
    """All that code can say with no writer."""
    brief = _findings(dossier)
    if dossier.new_numbers:
        return _reissued(brief, dossier, dossier.new_numbers.council)
    return _concluded(brief, dossier, by_rankings(brief))


def unadvised_brief(dossier: Dossier, why: str) -> Brief:
    """The findings with no recommendation, whatever they favour."""
    brief = _findings(dossier)
    return _concluded(brief, dossier, no_recommendation(brief, why))


def written_brief(dossier: Dossier, reply: WriterReply) -> Brief:
    return with_prose(draft_brief(dossier), dossier, reply)


def with_prose(draft: Brief, dossier: Dossier, reply: WriterReply) -> Brief:
    """Where the writer left a field empty, the words of earlier phases stand."""
    word, data = dossier.wording.of_writer, from_data(draft, reply.hypothesis)
    known = {each.assumption_id for each in draft.assumptions}
    steps = (Milestone(**{name: word(text) for name, text in step}) for step in reply.timeline)
    recommendation = Recommendation(
        hypothesis_id=reply.hypothesis,
        by_writer=True,
        action=word(reply.action) or data.action,
        reasoning=word(reply.reasoning),
        depends_on=[a for a in dict.fromkeys(reply.depends_on) if a in known] or data.depends_on,
        monitor=list(filter(None, map(word, reply.monitor))) or data.monitor,
        pre_mortem=word(reply.pre_mortem) or data.pre_mortem,
        review_trigger=word(reply.review_trigger) or data.review_trigger,
        timeline=[step for step in steps if step.action],
    )
    brief = _concluded(draft, dossier, recommendation, reply.confidence, word(reply.departure))
    reasoning = {"reasoning": word(reply.confidence_reasoning)}
    prose = {
        "confidence": brief.confidence.model_copy(update=reasoning),
        "deepest_disagreement": word(reply.deepest_disagreement) or brief.deepest_disagreement,
        "dominant_risk": word(reply.dominant_risk) or brief.dominant_risk,
    }
    return brief.model_copy(update=prose)


def digest(brief: Brief) -> RunDigest:
    first_order = sum(effect.order == 1 for effect in brief.effects)
    return RunDigest(
        run=brief.run,
        action=without_tags(brief.recommendation.action),
        confidence=brief.confidence.level,
        hypotheses=len(brief.hypotheses),
        first_order_effects=first_order,
        second_order_effects=len(brief.effects) - first_order,
        assumptions=len(brief.assumptions),
        scenarios=len(brief.adversary.scenarios),
        effects=[without_tags(each.description) for each in brief.effects[:_EFFECTS_IN_A_DIGEST]],
        spent=brief.circumstances.spent,
        seconds=brief.seconds,
    )


def _reissued(brief: Brief, dossier: Dossier, council: CouncilView) -> Brief:
    """The brief of new numbers. The earlier writer's prose is not kept, since it cites the old."""
    evaluation = brief.evaluation
    assert brief.decision_model and evaluation
    say, chosen = dossier.say, chosen_option(council, brief)
    fits = fit_of(council, brief.decision_model) == "fits"
    told = fit_in_words(council, brief, lambda each: without_tags(brief.title_of(each)))
    brief = brief.model_copy(update={"notices": [*brief.notices, under(MEASURED, told)]})
    if chosen is None:
        return _concluded(brief, dossier, by_rankings(brief))
    best = chosen in evaluation.leading
    why = Say.BY_FIGURES if best else Say.KEPT_CHOICE if fits else Say.FIRST_CHOICE
    advice = from_data(brief, chosen).model_copy(update={"reasoning": say(why)})
    if fits:
        return _concluded(brief, dossier, advice, council.confidence)
    lower: Level = "MEDIUM" if council.confidence == "HIGH" else "LOW"
    brief = _concluded(brief, dossier, advice, lower)
    limits = [say(Say.NOT_WEIGHED), *brief.confidence.limits]
    capped = {"cap": brief.confidence.level, "limits": limits}
    return brief.model_copy(update={"confidence": brief.confidence.model_copy(update=capped)})


def _findings(dossier: Dossier) -> Brief:
    config, case, picture, say = dossier.config, dossier.case, dossier.picture, dossier.say
    seats, effects = findings.seats(dossier), findings.effects(dossier)
    assumptions, critique = findings.assumptions(dossier), findings.critique(dossier)
    boundaries, first = assumption_boundaries(picture, assumptions, say), ""
    result = dossier.wording.throughout(dossier.decision_model)
    if result and result.model and result.evaluation:
        boundaries = model_boundaries(result.model, result.evaluation, say) + boundaries
        first = find_out_first(result.model, result.evaluation, say)
    quick = dossier.circumstances.mode == "quick"
    remaining = [] if quick else what_remains(picture, dossier.circumstances.ending)
    return Brief(
        run=config.name,
        question=case.question,
        language=case.language,
        phrasebook=say,
        tilt=config.tilt,
        started=config.created,
        backdated=config.policy.background,
        example=config.example,
        written=dossier.written,
        circumstances=dossier.circumstances,
        iterations=len(picture.pools),
        models=[model.id for model in dossier.models],
        notices=caveats.notices(dossier),
        decision=under(dossier.question_tag, " ".join(case.question.split())),
        recommendation=Recommendation(hypothesis_id=None, action=""),
        confidence=Confidence(level="LOW", cap="LOW"),
        deepest_disagreement=critique.key_disagreement if critique else "",
        find_out_first=first,
        facts=case.facts,
        key_figures=dossier.wording.findings(case.key_figures),
        conflicts=dossier.wording.findings(each.text for each in case.conflicts),
        hypotheses=findings.hypotheses(dossier),
        unexamined=findings.unexamined(dossier),
        effects=effects,
        assumptions=assumptions,
        insights=findings.main_insights(dossier, effects),
        adversary=findings.adversary(dossier),
        decision_model=result,
        boundaries=boundaries,
        seats=seats,
        review=findings.review(dossier),
        critique=critique,
        convergence=picture.scores,
        found_out=found_out(dossier),
        people=_people(dossier),
        review_date=config.created.date(),
        quick_run=dossier.quick_run,
        evidence_notes=[*caveats.evidence_notes(dossier), *dossier.wording.check_notes()],
        run_notes=caveats.run_notes(dossier),
        remaining=[under(MEASURED, say(spelled_out(each))) for each in remaining],
        references=references(dossier, seats),
    )


def _people(dossier: Dossier) -> PeopleView | None:
    """Prints the keys in models' labels. What a colleague wrote is left as it is."""
    if (view := dossier.people) is None:
        return None
    plain = dossier.wording.plain
    ranges = [each.model_copy(update={"label": plain(each.label)}) for each in view.ranges]
    left_out = [(person, spelled_out(plain(label))) for person, label in view.left_out]
    return view.model_copy(update={"ranges": ranges, "left_out": left_out})


def _concluded(
    brief: Brief,
    dossier: Dossier,
    recommendation: Recommendation,
    writer: Level = "HIGH",
    departure: str = "",
) -> Brief:
    """The brief with this recommendation and all that follows from it."""
    brief = brief.model_copy(update={"recommendation": recommendation})
    made = forecasts(brief)
    unfit, lost = bool(dossier.unfit_models), bool(dossier.lost_seats)
    return brief.model_copy(
        update={
            "recommendation": recommendation.model_copy(
                update={"dissent": dissent(brief, departure)}
            ),
            "confidence": confidence(
                brief, dossier.config.thresholds, unfit_model=unfit, lost_seats=lost, writer=writer
            ),
            "dominant_risk": dominant_risk(brief, recommendation.hypothesis_id),
            "forecasts": made,
            "review_date": review_date(brief.started.date(), made),
        }
    )
