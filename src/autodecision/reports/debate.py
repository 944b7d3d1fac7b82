"""Writes a debate's documents: DEBATE.md, its rounds, and the entry saved into a project."""

from collections.abc import Iterable, Sequence

from autodecision.analysis.brief.tags import ESTIMATED, TAG, without_tags
from autodecision.analysis.text.names import one_line
from autodecision.reports.markdown import to_markdown
from autodecision.reports.opening import sourced_fact
from autodecision.reports.outline import (
    Block,
    Bullets,
    Grid,
    Notice,
    Outline,
    Phrase,
    Prose,
    Section,
    Tag,
    inlines,
    joined,
    labelled,
    listed,
    phrases_in,
    plain,
    tagged,
)
from autodecision.schemas.debate import (
    COURSES,
    PARTIES,
    AdvocacyReply,
    BindingReply,
    CaseAgainst,
    ComparedCriterion,
    CriterionView,
    DebateResult,
    ModerationReply,
    PersonsRuling,
    RebuttalReply,
)

_FAVOURS = {"a": "A", "b": "B", "neither": "Neither"}


def debate_markdown(result: DebateResult) -> str:
    blocks: list[Block] = [
        *map(Notice, result.caveats),
        *_result(result),
        *listed("Shortfalls of sources", result.shortfalls),
        _framing(result),
    ]
    if result.cases:
        blocks += [*tables(result), Section("Round 1", round_one(result))]
    if result.rebuttals:
        blocks.append(Section("Round 2", round_two(result)))
    models = (labelled(PARTIES[party], model) for party, model in result.models.items())
    blocks += listed("Sentence check", map(tagged, result.check_notes))
    blocks += [*_sources(result, blocks), *listed("Models", models)]
    return to_markdown(Outline(f"Debate: {result.framing.topic}", blocks))


def saved_entry(result: DebateResult, number: str = "") -> str:
    """Returns a whole file if given the `number` of an ADR, and else a section to append."""
    blocks: list[Block] = [
        Prose(f"Decided in the debate {result.run} of {result.created:%Y-%m-%d}."),
        *map(Notice, result.caveats),
        *_result(result),
        _framing(result),
        *listed("Shortfalls of sources", result.shortfalls),
    ]
    blocks += listed("Sentence check", map(tagged, result.check_notes[:1]))
    blocks += _sources(result, blocks)
    if number:
        return to_markdown(Outline(f"{number}: {result.framing.topic}", blocks))
    return to_markdown(Outline("", [Section(result.framing.topic, blocks)])).partition("\n\n")[2]


def debate_summary(result: DebateResult) -> list[str]:
    lines = [*result.caveats, _standing(result)]
    if result.binding and not _set_aside(result):
        lines.append(without_tags(result.binding.decision))
    if result.shortfalls:
        lines.append("Some cases are short of sources; the document says which.")
    return [one_line(line, 400) for line in lines if line]


def _standing(result: DebateResult) -> str:
    if result.rulings:
        return _ruling(result.rulings[-1])
    if result.binding is None:
        return "No result: the debate was wrapped up before its end."
    course = result.framing.name_of(result.binding.course)
    if not result.dissenters:
        return f"Agreed. {course}"
    who = " and ".join(PARTIES[party] for party in result.dissenters)
    return f"Tied: {who} cannot accept the moderator's choice. {course}"


def _ruling(ruling: PersonsRuling) -> str:
    what = "Overridden" if ruling.kind == "override" else "Tie broken"
    return f"{what} by {ruling.by} on {ruling.at:%Y-%m-%d}. {ruling.text}"


def _set_aside(result: DebateResult) -> bool:
    binding = result.binding
    return bool(binding and result.rulings and result.rulings[-1].course != binding.course)


def _result(result: DebateResult) -> list[Block]:
    standing: list[Block] = [Prose(_standing(result))]
    standing += listed("Earlier rulings", map(_ruling, result.rulings[:-1]))
    if result.binding is None:
        return [Section("Result", standing)]
    binding = _binding(result, result.binding)
    if not _set_aside(result):
        return [Section("Result", [standing[0], *binding, *standing[1:]])]
    course = Prose(result.framing.name_of(result.binding.course))
    return [
        Section("Result", [standing[0], *_chosen_instead(result), *standing[1:]]),
        Section("The moderator's result, set aside", [course, *binding]),
    ]


def _chosen_instead(result: DebateResult) -> list[Block]:
    course = result.rulings[-1].course
    if course == "hybrid":
        return as_written(result.moderation.hybrid if result.moderation else "")
    return as_written(result.rebuttals[course].restated) if course else []


def _binding(result: DebateResult, binding: BindingReply) -> list[Block]:
    resolved = {each.criterion: each.resolution for each in binding.resolutions}
    tensions = (
        labelled(each.criterion, tagged(resolved.get(each.criterion) or "Not resolved."))
        for each in result.tensions
    )
    return [
        *as_written(binding.decision),
        *stated("Pitch", binding.pitch),
        *stated("Biggest risk", binding.biggest_risk.risk),
        *stated("Remedy", binding.biggest_risk.remedy),
        *listed("Tensions resolved", tensions),
        *listed("Timeline", map(tagged, binding.timeline), empty="None was given."),
        *listed("Metrics", map(tagged, binding.metrics), empty="None was given."),
    ]


def _framing(result: DebateResult) -> Section:
    framing = result.framing
    positions = [
        labelled(name, ". ".join(filter(None, [each.title, each.summary])))
        for name, each in (("A", framing.a), ("B", framing.b))
    ]
    blocks = [Bullets(positions), *listed("Hard constraints", framing.constraints)]
    return Section("Positions", blocks)


def _sources(result: DebateResult, blocks: Iterable[Block]) -> list[Block]:
    cited = {tag for phrase in phrases_in(list(blocks)) for tag in TAG.findall(plain(phrase))}
    facts = (sourced_fact(fact) for fact in result.facts if fact.tag in cited)
    others = {
        result.question_tag: "The topic, as it was put",
        ESTIMATED: "A model's own estimate: it gave no source, and code did not compute it",
    }
    rest = (inlines(Tag(tag), f" {text}") for tag, text in others.items() if tag in cited)
    return listed("Sources", [*facts, *rest], empty="None was cited.")


def as_written(text: str) -> list[Block]:
    return [Prose(tagged(line)) for line in text.splitlines() if line.strip()]


def stated(label: str, text: str) -> list[Block]:
    return [Prose(labelled(label, tagged(text)))] if text else []


def round_one(result: DebateResult) -> list[Section]:
    sections = [
        Section(f"{PARTIES[party]}: {result.framing.position(party).title}", _case(case))
        for party, case in result.cases.items()
    ]
    if result.moderation:
        sections.append(Section(PARTIES["moderator"], _moderation(result.moderation)))
    return sections


def tables(result: DebateResult) -> list[Section]:
    return [_table("Agreements", result.agreements), _table("Tensions", result.tensions)]


def round_two(result: DebateResult) -> list[Section]:
    return [Section(PARTIES[party], _rebuttal(each)) for party, each in result.rebuttals.items()]


def _case(case: AdvocacyReply) -> list[Block]:
    risks = (
        inlines(tagged(each.risk), f" ({each.severity}) ", labelled("Remedy", tagged(each.remedy)))
        for each in case.risks
        if each.risk
    )
    return [
        *as_written(case.argument),
        _cited_tags(case.sources),
        *stated("Costs", case.costs),
        *stated("Timeline", case.timeline),
        *listed("Plan", map(tagged, case.plan)),
        *listed("Risks", risks),
    ]


def _moderation(moderation: ModerationReply) -> list[Block]:
    pick = f"{COURSES[moderation.first_pick]}. {moderation.first_pick_reason}"
    return [
        *stated("Hybrid", moderation.hybrid),
        *stated("First pick", pick),
        _against("A", moderation.against_a),
        _against("B", moderation.against_b),
    ]


def _against(side: str, case: CaseAgainst) -> Section:
    blocks = [
        *as_written(case.argument),
        _cited_tags(case.sources),
        *listed("Hard questions", map(tagged, case.hard_questions)),
        *listed("Risks", map(tagged, case.risks)),
    ]
    return Section(f"Against {side}", blocks)


def _rebuttal(reply: RebuttalReply) -> list[Block]:
    others = [name for course, name in COURSES.items() if course in reply.could_accept]
    return [
        *stated("Backs", COURSES[reply.backs]),
        *stated("Could accept", ", ".join(others) or "Nothing else"),
        *listed("Concedes", map(tagged, reply.concessions)),
        Section("Defends", as_written(reply.defence)),
        Section("Restates", as_written(reply.restated)),
    ]


def _cited_tags(tags: Sequence[str]) -> Prose:
    return Prose(labelled("Sources", joined([[Tag(each)] for each in tags], " ") or "none"))


def _table(heading: str, rows: Sequence[ComparedCriterion]) -> Section:
    cells = [[row.criterion, *(_view(row.views.get(each)) for each in PARTIES)] for row in rows]
    columns = ["Criterion", *(f"{name} favours" for name in PARTIES.values())]
    return Section(heading, [Grid(columns, cells) if rows else Prose("There are none.")])


def _view(view: CriterionView | None) -> Phrase:
    return labelled(_FAVOURS[view.favours], tagged(view.reason)) if view else "No view given"
