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
    ADVOCATES,
    COURSES,
    PARTIES,
    AdvocacyReply,
    BindingReply,
    CaseAgainst,
    ComparedCriterion,
    CriterionView,
    DebateFraming,
    DebateResult,
    ModerationReply,
    PersonsRuling,
    RebuttalReply,
)

_TITLE_CHARACTERS = 100
_FAVOURS = {"a": "A", "b": "B", "neither": "Neither"}


def debate_markdown(result: DebateResult) -> str:
    blocks: list[Block] = [
        *map(Notice, result.caveats),
        *_result(result),
        *listed("Shortfalls of sources", result.shortfalls),
        _framing(result.framing),
    ]
    if result.cases:
        blocks += [*tables(result), Section("Round 1", round_one(result))]
    if result.rebuttals:
        blocks.append(Section("Round 2", round_two(result)))
    models = (labelled(PARTIES[party], model) for party, model in result.models.items())
    blocks += listed("Sentence check", map(tagged, result.check_notes))
    blocks += [*_sources(result, blocks), *listed("Models", models)]
    return to_markdown(Outline(f"Debate: {result.framing.topic}", blocks))


def framing_page(framing: DebateFraming) -> str:
    return to_markdown(Outline("The debate's framing", _framing(framing).blocks))


def round_one_page(result: DebateResult) -> str:
    """Shows the tables with no tags, since the sources are listed and checked only at the end."""

    def untagged(rows: Sequence[ComparedCriterion]) -> list[ComparedCriterion]:
        def view(each: CriterionView) -> CriterionView:
            return each.model_copy(update={"reason": without_tags(each.reason)})

        return [
            row.model_copy(update={"views": {party: view(e) for party, e in row.views.items()}})
            for row in rows
        ]

    rows = {"agreements": untagged(result.agreements), "tensions": untagged(result.tensions)}
    title = "Round 1, in the parties' own words and not yet checked"
    return to_markdown(Outline(title, tables(result.model_copy(update=rows))))


def saved_entry(result: DebateResult) -> str:
    """Returns a section to append to one of the project's documents."""
    blocks: list[Block] = [
        *_origin(result),
        *_result(result),
        _framing(result.framing),
    ]
    blocks += _grounds(result, blocks)
    return to_markdown(Outline("", [Section(result.framing.topic, blocks)])).partition("\n\n")[2]


def decision_title(result: DebateResult) -> str:
    """Returns the course that stands, or the topic where the course has no short name."""
    ruling = result.rulings[-1] if result.rulings else None
    course = ruling.course if ruling else result.binding and result.binding.course
    if course in ADVOCATES:
        return one_line(without_tags(result.framing.position(course).title), _TITLE_CHARACTERS)
    return one_line(
        ruling.text if ruling and not course else result.framing.topic, _TITLE_CHARACTERS
    )


def decision_record(result: DebateResult, number: str, *, madr: bool, front_matter: bool) -> str:
    """Returns an ADR. `number` begins its title, and `madr` asks for that template's headings."""
    status, day = "Accepted" if result.is_settled else "Proposed", f"{result.created:%Y-%m-%d}"
    binding = None if result.is_set_aside else result.binding
    context = [Prose(result.framing.topic), *_origin(result), *_framing(result.framing).blocks]
    decision: list[Block] = [Prose(_standing(result))]
    decision += [*as_written(binding.decision), *_plan(result, binding)] if binding else []
    decision += _chosen_instead(result) if result.is_set_aside else []
    decision += listed("Earlier rulings", map(_ruling, result.rulings[:-1]))
    consequences = _consequences(result, binding) if binding else _risks_of_ruling(result)
    standing: list[Block] = [Prose(f"Date: {day}"), Section("Status", [Prose(status)])]
    blocks: list[Block] = [
        *([] if front_matter else standing),
        Section("Context and Problem Statement" if madr else "Context", context),
        Section("Decision Outcome" if madr else "Decision", decision),
        Section("Consequences", [*consequences, *_concessions(result)]),
    ]
    blocks += _grounds(result, blocks)
    front = f"---\nstatus: {status.lower()}\ndate: {day}\n---\n\n" * front_matter
    return front + to_markdown(Outline(number + decision_title(result), blocks))


def _origin(result: DebateResult) -> list[Block]:
    decided = Prose(f"Decided in the debate {result.run} of {result.created:%Y-%m-%d}.")
    return [decided, *map(Notice, result.caveats)]


def _grounds(result: DebateResult, said: Sequence[Block]) -> list[Block]:
    notes = [
        *listed("Shortfalls of sources", result.shortfalls),
        *listed("Sentence check", map(tagged, result.check_notes[:1])),
    ]
    return [*notes, *_sources(result, [*said, *notes])]


def _consequences(result: DebateResult, binding: BindingReply) -> list[Block]:
    stated_ones = [tagged(each) for each in binding.consequences if each]
    return [*([Bullets(stated_ones)] if stated_ones else []), *_risk(binding), *_metrics(result)]


def _risks_of_ruling(result: DebateResult) -> list[Block]:
    """The moderator's consequences are those of another course, so they are not given."""
    course = result.rulings[-1].course if result.rulings else None
    if course in ADVOCATES and course in result.cases:
        return [Prose("The risks that its advocate named:"), Bullets(_risks(result.cases[course]))]
    return [Prose("The debate did not work out the consequences of this course.")]


def debate_summary(result: DebateResult) -> list[str]:
    lines = [*result.caveats, _standing(result)]
    if result.binding and not result.is_set_aside:
        lines.append(without_tags(result.binding.decision))
    for party, each in result.rebuttals.items():
        if conceded := " ".join(map(without_tags, each.concessions)).strip():
            lines.append(f"{PARTIES[party]} concedes: {conceded}")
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


def _result(result: DebateResult) -> list[Block]:
    standing: list[Block] = [Prose(_standing(result))]
    standing += listed("Earlier rulings", map(_ruling, result.rulings[:-1]))
    if result.binding is None:
        return [Section("Result", standing)]
    binding = _binding(result, result.binding)
    if not result.is_set_aside:
        return [Section("Result", [standing[0], *binding, *_concessions(result), *standing[1:]])]
    course = Prose(result.framing.name_of(result.binding.course))
    return [
        Section(
            "Result", [standing[0], *_chosen_instead(result), *_concessions(result), *standing[1:]]
        ),
        Section("The moderator's result, set aside", [course, *binding]),
    ]


def _chosen_instead(result: DebateResult) -> list[Block]:
    course = result.rulings[-1].course
    if course == "hybrid":
        return as_written(result.moderation.hybrid if result.moderation else "")
    return as_written(result.rebuttals[course].restated) if course else []


def _binding(result: DebateResult, binding: BindingReply) -> list[Block]:
    return [
        *as_written(binding.decision),
        *stated("Pitch", binding.pitch),
        *_risk(binding),
        *_plan(result, binding),
        *listed("Consequences", map(tagged, binding.consequences)),
        *_metrics(result),
    ]


def _risk(binding: BindingReply) -> list[Block]:
    risk = binding.biggest_risk
    return [*stated("Biggest risk", risk.risk), *stated("Remedy", risk.remedy)]


def _plan(result: DebateResult, binding: BindingReply) -> list[Block]:
    resolved = {each.criterion: each.resolution for each in binding.resolutions}
    tensions = (
        labelled(each.criterion, tagged(resolved.get(each.criterion) or "Not resolved."))
        for each in result.tensions
    )
    return [
        *listed("Tensions resolved", tensions),
        *listed("Timeline", map(tagged, binding.timeline), empty="None was given."),
    ]


def _metrics(result: DebateResult) -> list[Block]:
    metrics = (labelled(f"Check on {day}", tagged(text)) for text, day in result.dated_metrics)
    return listed("Metrics", metrics, empty="None was given.")


def _concessions(result: DebateResult) -> list[Block]:
    conceded = (
        labelled(f"{PARTIES[party]} ({result.framing.position(party).title})", tagged(text))
        for party, each in result.rebuttals.items()
        for text in each.concessions
        if text
    )
    return listed("Concessions", conceded)


def _framing(framing: DebateFraming) -> Section:
    positions = [
        labelled(name, ". ".join(filter(None, [each.title, each.summary])))
        for name, each in (("A", framing.a), ("B", framing.b))
    ]
    blocks = [
        Bullets(positions),
        *listed("Hard constraints", framing.constraints),
        *listed("Criteria", framing.criteria),
    ]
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


def _risks(case: AdvocacyReply) -> list[Phrase]:
    return [
        inlines(tagged(each.risk), f" ({each.severity}) ", labelled("Remedy", tagged(each.remedy)))
        for each in case.risks
        if each.risk
    ]


def _case(case: AdvocacyReply) -> list[Block]:
    return [
        *as_written(case.argument),
        _cited_tags(case.sources),
        *stated("Costs", case.costs),
        *stated("Timeline", case.timeline),
        *listed("Plan", map(tagged, case.plan)),
        *listed("Risks", _risks(case)),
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
