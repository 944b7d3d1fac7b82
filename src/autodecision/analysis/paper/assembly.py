"""The paper, from the brief alone or with its writer's reply."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from autodecision.analysis.brief.dossier import Dossier
from autodecision.analysis.brief.limits import nearest_to_allowed
from autodecision.analysis.brief.recommendation import allowed_leaders, none_is_allowed
from autodecision.analysis.brief.tags import without_tags
from autodecision.analysis.brief.wording import Wording, said_once, spelled_out
from autodecision.analysis.numbers_only import Reading, fit_in_words, moves
from autodecision.analysis.paper.flaws import is_named_in, mixes_statistics
from autodecision.analysis.paper.options import NOTHING, Options
from autodecision.analysis.paper.phrases import Say
from autodecision.analysis.paper.printing import for_readers, safe_to_round
from autodecision.analysis.paper.sources import footnotes_for
from autodecision.analysis.people.passages import paper_section
from autodecision.schemas.brief import Brief
from autodecision.schemas.evidence import KeyedFigure
from autodecision.schemas.paper import Cell, Paper, PaperBlock, PaperSection, Passage, Points, Table
from autodecision.schemas.paper_reply import PaperPoint, PaperReply, PaperSectionReply, PaperStep
from autodecision.schemas.runs import EXAMPLE_NOTICE

_LONGEST_TITLE = 160
_FEW = 3
_MOST_INPUTS = 5


def plain_paper(dossier: Dossier, brief: Brief) -> Paper:
    """All that code can say with no call. Its sentences are the brief's."""
    return _with_amounts_rounded(dossier, partial(_plain, dossier, brief))


def written_paper(dossier: Dossier, brief: Brief, reply: PaperReply) -> Paper:
    """The dossier's case holds what the writer looked up, and its wording the sentence check."""
    return _with_amounts_rounded(dossier, partial(_written, dossier, brief, reply))


def _with_amounts_rounded(dossier: Dossier, build: Callable[[Wording], Paper]) -> Paper:
    """Builds the paper twice, since how far an amount may be rounded depends on the others."""
    wording, result, language = dossier.wording, dossier.decision_model, dossier.case.language
    printed: list[KeyedFigure] = []

    def noted(figure: KeyedFigure) -> str:
        printed.append(figure)
        return figure.shown

    build(replace(wording, printed_as=noted, small_numbers=True, citations={}))
    cited: dict[str, KeyedFigure] = {}
    paper = build(for_readers(wording, result, language, cited, safe_to_round(printed, result)))
    return paper.model_copy(update={"figures": list(cited.values())})


def _plain(dossier: Dossier, brief: Brief, wording: Wording) -> Paper:
    options, advice = Options(brief, wording, {}), brief.recommendation
    say, named = dossier.say, options.named
    reasons = advice.reasoning if advice.by_writer or dossier.new_numbers else say(Say.FIRST_CHOICE)
    changes = [each.text for each in brief.kill_criteria[:_FEW]] or [advice.review_trigger]
    steps = [(each.action, say(Say.YOU), each.when) for each in advice.timeline[:_FEW]]
    sections = [
        _others(options, {}),
        _points(say(Say.WOULD_CHANGE), [Passage(text=named(each)) for each in changes]),
        _points(
            say(Say.CONFLICTS), [Passage(text=_finding(each)) for each in brief.conflicts[:_FEW]]
        ),
        *paper_section(brief, options.name),
        _dissent(options, ""),
        _steps(options, [(named(action), owner, by) for action, owner, by in steps]),
    ]
    question = " ".join(brief.question.split())
    return _paper(
        dossier,
        options,
        by_writer=False,
        title=question if len(question) <= _LONGEST_TITLE else say(Say.PAPER),
        action=named(advice.action),
        reasons=named(reasons) if brief.recommended else "",
        opening=_opening(
            options, [], named(brief.dominant_risk), named(brief.confidence.reasoning)
        ),
        sections=sections,
        basis=say(Say.NO_WRITER),
    )


def _written(dossier: Dossier, brief: Brief, reply: PaperReply, wording: Wording) -> Paper:
    say = dossier.say
    given = {each.option: each for each in reply.options}
    names = {id: spelled_out(without_tags(wording.plain(e.name))) for id, e in given.items()}
    if len(set(names.values())) < len(names):
        names = {}
    options = Options(brief, wording, names)

    def word(text: str) -> str:
        return options.named(said_once(wording.of_writer(text), say(Say.ESTIMATE)))

    def points(written: Sequence[PaperPoint]) -> list[Passage]:
        return [Passage(lead=word(each.lead), text=word(each.text)) for each in written]

    def section(written: PaperSectionReply) -> PaperSection:
        blocks: list[PaperBlock] = []
        if len(written.columns) > 1 and (rows := _rows(options, written.columns, written.rows)):
            labels = (options.named(wording.of_cell(c, written.heading)) for c in written.columns)
            blocks.append(Table(columns=[*map(options.flagged, labels)], rows=rows))
        blocks += [Passage(text=text) for text in map(word, written.paragraph.splitlines()) if text]
        blocks += _points("", points(written.points)).blocks
        return PaperSection(heading=word(written.heading), blocks=blocks)

    added = [
        [label, *(_at(given[o].figures, at) if o in given else "" for o in options.ids)]
        for at, label in enumerate(reply.compared_by)
    ]
    steps = [
        (word(each.action), _owner(dossier, each), options.cell(each.by, each.action).text)
        for each in reply.steps
    ]
    others = {
        o: word(given[o].why_not) for o in options.ids[bool(brief.recommended) :] if o in given
    }
    reasons, *further = [*filter(None, map(word, reply.reasons.splitlines()))] or [""]
    opening = _opening(
        options,
        _rows(options, ["", *map(options.name, options.ids)], added),
        word(reply.downside) or options.named(brief.dominant_risk),
        word(reply.confidence_basis),
    )
    texts: dict[str, Any] = {
        "title": word(reply.title) or say(Say.PAPER),
        "action": word(reply.action) or options.named(brief.recommendation.action),
        "reasons": reasons,
        "opening": [*(Passage(text=each) for each in further), *opening],
        "sections": [
            *map(section, reply.sections),
            _others(options, others),
            _points(say(Say.WOULD_CHANGE), points(reply.would_change)),
            _points(say(Say.CONFLICTS), points(reply.conflicts)),
            *paper_section(brief, options.name),
            _dissent(options, word(reply.dissent)),
            _steps(options, steps),
        ],
        "basis": word(reply.basis),
    }
    if not wording.check.verdicts:
        texts["basis"] = " ".join([texts["basis"], *wording.check_notes()]).strip()
    return _paper(dossier, options, by_writer=True, **texts)


def _paper(dossier: Dossier, options: Options, **texts: Any) -> Paper:
    brief, say = options.brief, dossier.say
    if none_is_allowed(brief):
        nearest = nearest_to_allowed(options.result, options.ids)
        texts["action"] = say(Say.NONE_ALLOWED, option=options.name(nearest))
    elif not brief.recommended:
        texts["action"] = say(Say.NO_ADVICE)
    texts["action"] += "." * (without_tags(texts["action"])[-1:].isalnum())
    sections = [*_what_moved(dossier, options), *texts["sections"]]
    texts["basis"] = " ".join([texts["basis"], *options.notes()]).strip()
    texts["sections"] = [each for each in sections if each.blocks]
    earlier = {each.tag for each in brief.facts}
    paper = Paper(
        run=brief.run,
        question=brief.question,
        language=brief.language,
        phrasebook=say.model_copy(
            update={"translations": {e.value: say(e) for e in Say if e in say.translations}}
        ),
        written=brief.written,
        dated=brief.started.date(),
        notices=list(_notices(dossier, options)),
        option=brief.recommendation.hypothesis_id,
        confidence=brief.confidence.level,
        facts=[each for each in dossier.case.facts if each.tag not in earlier],
        **texts,
    )
    return paper.model_copy(update={"footnotes": footnotes_for(paper.texts, dossier.case, say)})


def _notices(dossier: Dossier, options: Options) -> Iterator[str]:
    say, result = dossier.say, options.result
    if dossier.config.example:
        yield EXAMPLE_NOTICE
    if dossier.unfit_models:
        yield say(Say.SMALL_MODEL)
    if dossier.circumstances.ending.cut_short:
        yield say(Say.CUT_SHORT)
    if numbers := dossier.new_numbers:
        yield fit_in_words(numbers.council, options.brief, options.name)
    if result.status == "failed":
        yield say(Say.MODEL_FAILED)
    elif result.unmended:
        faults = " ".join(result.unmended[:_FEW]) + " …" * (len(result.unmended) > _FEW)
        yield say(Say.UNMENDED, faults=options.named(spelled_out(faults)))


def _what_moved(dossier: Dossier, options: Options) -> Iterator[PaperSection]:
    """Of the limits, it has those that were crossed. The table of options has the rest."""
    if not (numbers := dossier.new_numbers):
        return
    say, found = dossier.say, moves(numbers, options.brief, options.name)
    inputs = [each for each in found if each.kind == "input"]
    shown = inputs[:_MOST_INPUTS] + [
        each
        for each in found[len(inputs) :]
        if each.kind != "limit" or each.before.breach != each.after.breach
    ]

    def cell(reading: Reading) -> Cell:
        text = reading.printed(options.wording.printed_as)
        return Cell(text=text or NOTHING, breach=reading.breach)

    rows = [[Cell(text=each.subject), cell(each.before), cell(each.after)] for each in shown]
    note = say(Say.MORE_MOVES) if len(shown) < len(found) else ""
    table = Table(columns=["", say(Say.BEFORE), say(Say.NOW)], rows=rows, note=note)
    same = [] if len(found) > len(inputs) else [Passage(text=say(Say.NOTHING_MOVED))]
    yield PaperSection(heading=say(Say.MOVED), blocks=[*[table] * bool(rows), *same])


def _opening(
    options: Options, added: Sequence[list[Cell]], downside: str, why: str
) -> list[PaperBlock]:
    say, bad_cases = options.wording.say, options.bad_cases()
    return [
        *([options.table(added)] if options.ids else []),
        *options.open_points(),
        *options.thresholds(),
        *([Passage(lead=say(Say.DOWNSIDE), text=downside)] if downside else []),
        *([Passage(text=bad_cases)] if bad_cases else []),
        Passage(lead=say(Say[options.brief.confidence.level]), text=why),
    ]


def _rows(options: Options, columns: Sequence[str], rows: Sequence[list[str]]) -> list[list[Cell]]:
    """Leaves out a row whose cells cannot be placed, or that compares unlike figures."""
    printed = []
    for row in rows:
        if len(row) == len(columns) and not mixes_statistics(row, options.wording):
            label = options.cell(row[0], columns[0])
            cells = (
                options.cell(c, ", ".join(filter(None, [columns[0], row[0], at])))
                for c, at in zip(row[1:], columns[1:], strict=True)
            )
            printed.append([label.model_copy(update={"text": options.flagged(label.text)}), *cells])
    return printed


def _others(options: Options, written: dict[str, str]) -> PaperSection:
    say, items = options.wording.say, []
    for option in options.ids:
        name, text = options.name(option), written.get(option, "")
        if option in options.out:
            lead = f"{name}: {options.why_out(option)}."
            items.append(Passage(lead=lead, text=text or options.why_ruled_out(option)))
        elif text:
            items.append(Passage(lead=f"{name}.", text=text))
    return PaperSection(heading=say(Say.OTHERS), blocks=list(items))


def _dissent(options: Options, text: str) -> PaperSection:
    """Says first where the figures or the analysts prefer another option that is allowed."""
    brief, say, lines = options.brief, options.wording.say, []
    if chosen := brief.recommendation.hypothesis_id:
        found = brief.evaluation
        if found and found.best and chosen not in found.leading:
            lines.append(say(Say.MODEL_PREFERS, option=options.name(found.best)))
        if chosen not in (allowed := allowed_leaders(brief)):
            lines += [say(Say.ANALYSTS_PREFER, option=options.name(each)) for each in allowed]
    whole = " ".join([*lines, text]).strip()
    return PaperSection(heading=say(Say.DISSENT), blocks=[Passage(text=whole)] if whole else [])


def _steps(options: Options, steps: Sequence[tuple[str, str, str]]) -> PaperSection:
    say = options.wording.say
    rows = [[Cell(text=text or NOTHING) for text in step] for step in steps if step[0]]
    table = Table(columns=[say(Say.ACTION), say(Say.OWNER), say(Say.BY)], rows=rows)
    return PaperSection(heading=say(Say.STEPS), blocks=[table] if rows else [])


def _owner(dossier: Dossier, step: PaperStep) -> str:
    """Leaves out a person whom no source names."""
    person, role = without_tags(step.person), without_tags(step.owner)
    named = [person] * is_named_in(dossier.case, person)
    return ", ".join(filter(None, [*named, role])) or dossier.say(Say.YOU)


def _points(heading: str, items: Sequence[Passage]) -> PaperSection:
    kept = [each for each in items if each.text]
    return PaperSection(heading=heading, blocks=[Points(items=kept)] if kept else [])


def _finding(conflict: str) -> str:
    """Drops the lists of tags with which the brief ends a conflict."""
    return conflict.partition(" Governs: ")[0].partition(" Overruled: ")[0]


def _at(cells: Sequence[str], place: int) -> str:
    return cells[place] if place < len(cells) else ""
