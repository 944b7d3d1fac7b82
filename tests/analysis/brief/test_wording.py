from dataclasses import replace
from datetime import UTC, datetime

import pytest

from autodecision.activities.loop.brief import writer_prompt
from autodecision.analysis.brief.assembly import written_brief
from autodecision.analysis.brief.keys import KEY
from autodecision.analysis.brief.tags import only_tags, under
from autodecision.analysis.brief.wording import Wording
from autodecision.analysis.computed_facts import calculate, computed_fact, query_with_values
from autodecision.analysis.keyed_figures import for_prompt
from autodecision.analysis.text.locales import local_figure
from autodecision.reports.brief.document import markdown_files
from autodecision.schemas.case import Conflict
from autodecision.schemas.evidence import Computation, KeyedFigure
from tests.support.briefs import MODEL, sample_dossier, sample_reply

FIGURES = {
    "D7.1": (8.25, "$8.25"),
    "D7.2": (0.035, "3.5%"),
    "D7.3": (4_200_000, "$4.2M"),
    "D7.4": (-1_200_000, "-$1.2M"),
    "D7.5": (62, "62"),
    "Q1.1": (3.68, "3.68x"),
    "Q1.2": (400, "400 pallets"),
}
KEYED = Wording(
    [],
    more_figures=[KeyedFigure(key=k, tag=k[:2], value=v, shown=s) for k, (v, s) in FIGURES.items()],
)


@pytest.fixture(scope="module")
def dossier():
    return sample_dossier()


@pytest.mark.parametrize(
    "written",
    [
        *("{D7.1}", "$8.25{D7.1}", "$8.25 {D7.1}", "8.25{D7.1}", "${D7.1}", "[D7.1]", "D7.1"),
        *("$8.25 [D7.1]", "$8.25 (D7.1)", "{{D7.1}}", "{ d7.1 }", "[{D7.1}]", "{D7.1} [D7]"),
        *("$8.25 [D7]{D7.1}", "{D7.1} dollars", "$8.3{D7.1}"),
    ],
)
def test_a_figure_is_printed_once_however_its_key_is_written(written):
    assert KEYED.of_writer(f"Rent is {written} a foot.") == "Rent is $8.25 [D7] a foot."
    assert KEYED.flaw_in([f"Rent is {written} a foot."]) is None


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Up {D7.2}%, or {D7.2} percent", "Up 3.5% [D7], or 3.5% [D7]"),
        ("Up 3.5{D7.2}%", "Up 3.5% [D7]"),
        ("${D7.3} million or 4,200{D7.3}=$4.2M", "$4.2M [D7] or $4.2M [D7]"),
        ("Cash is -${D7.4}, or (1,200){D7.4}.", "Cash is -$1.2M [D7], or -$1.2M [D7]."),
        ("It earns $1.2M{D7.4}", "It earns -$1.2M [D7]"),
        ("{D7.5}% are late", "62% [D7] are late"),
        ("{Q1.1}x on {Q1.2} pallets", "3.68x [Q1] on 400 pallets [Q1]"),
        ("Room for 400 pallets{Q1.2} more", "Room for 400 pallets [Q1] more"),
        ("{D7.1}/month", "$8.25/month [D7]"),
        ("{D7.1} in 12 months", "$8.25 [D7] in 12 months"),
        ("In 2027 {D7.1} is due", "In 2027 $8.25 [D7] is due"),
        ("Rent is $8.25 per sq ft [D7.1].", "Rent is $8.25 [D7] per sq ft."),
        ("It is $8.25, up 3.5% [D7.1, D7.2].", "It is $8.25 [D7], up 3.5% [D7]."),
        ("From {D7.2} to {Q1.1}", "From 3.5% [D7] to 3.68x [Q1]"),
        ("Decide in 90 days, by 2027, under B4.2", "Decide in 90 days, by 2027, under B4.2"),
        ("3.5% [C2] on {D7.2}.", "3.5% (model's estimate) [C2] on 3.5% [D7]."),
        ("Stop above 15% [C2].", "Stop above 15% (model's estimate) [C2]."),
    ],
)
def test_units_and_signs_are_printed_once(written, shown):
    assert (KEYED.of_writer(written), KEYED.flaw_in([written])) == (shown, None)


@pytest.mark.parametrize(
    ("written", "shown", "flaw"),
    [
        ("It is $9{D7.1}.", "It is $9 [C2].", "{D7.1} is $8.25, not $9"),
        ("It is -$8.25{D7.1}.", "It is -$8.25 [C2].", "{D7.1} is $8.25, not -$8.25"),
        ("It is $4.2B{D7.3}.", "It is $4.2B [C2].", "{D7.3} is $4.2M, not $4.2B"),
        ("It is 0.035%{D7.2}.", "It is 0.035% [C2].", "{D7.2} is 3.5%, not 0.035%"),
        ("It is $9{D7.9}.", "It is $9 [C2].", "{D7.9} is no key"),
        ("It is {model.H9.expected}.", "It is (figure missing).", "is no key"),
    ],
)
def test_a_wrong_key_gives_no_source(written, shown, flaw):
    assert KEYED(written) == shown
    assert flaw in KEYED.flaw_in([written])


@pytest.mark.parametrize("figure", ["$4.2M", "80%", "27.5%", "20%", "7x", "3:1", "12,500"])
def test_no_number_gets_a_source_by_its_value_or_by_a_tag(dossier, figure):
    written = f"Revenue is {figure} [D1]."
    assert figure in dossier.wording.flaw_in([written])
    assert dossier.wording.of_writer(written) == f"Revenue is {figure} (model's estimate) [C2]."
    assert dossier.wording(written) == f"Revenue is {figure} [C2]."


def test_facts_the_question_the_pool_and_the_model_have_keys(dossier):
    written = "{D1.1}, {U0.1}, {H3.some_downgrade.chance}, {model.H1.expected} [G99] [U0]"
    assert dossier.wording(written) == "$4.2M [D1], 20% [U1], 27.5% [C1], $0 [C3] [U1]"
    assert dossier.wording.plain("{D1.1} for_all\n20%{U0.1}") == "$4.2M for_all\n20%"


def test_every_key_in_the_writers_prompt_can_be_printed(dossier):
    prompt, _ = writer_prompt(dossier, MODEL)
    keys = set(KEY.findall(prompt.task))
    assert {"H3.some_downgrade.chance", "model.H3.expected", "model.H3.chance_best"} <= keys
    assert keys - {"D7.1", "D7.2"} <= set(dossier.wording.figures)


def test_no_key_reaches_the_brief(dossier):
    def keyed(value):
        if isinstance(value, dict):
            texts = ("title", "description", "text", "about", "early_sign", "boundary", "H2")
            return {
                name: f"{each} {{D1.1}}" if name in texts and isinstance(each, str) else keyed(each)
                for name, each in value.items()
            }
        return list(map(keyed, value)) if isinstance(value, list) else value

    def spoiled(part):
        return part and type(part).model_validate(keyed(part.model_dump()))

    picture, result = dossier.picture, dossier.decision_model
    iterations = [
        type(it)(**{k: spoiled(v) for k, v in vars(it).items()}) for it in picture.iterations
    ]
    model = spoiled(result.model).model_copy(update={"options": result.model.options})
    dossier = replace(
        dossier,
        picture=replace(picture, iterations=iterations),
        decision_model=result.model_copy(update={"model": model}),
    )
    brief = written_brief(dossier, sample_reply())
    assert brief.title_of("H1").endswith("$4.2M [D1]")
    assert "D1.1" not in brief.model_dump_json() + "".join(markdown_files(brief).values())


def test_an_option_that_the_person_pinned_is_theirs(dossier):
    case = dossier.case.model_copy(update={"options": ["Cut by 5%"]})
    assert Wording.of(case)("Cut by 5%") == "Cut by 5% [U1]"


def test_ids_are_spelled_out_and_file_names_are_not(dossier):
    assert dossier.wording("H1.more_churn in sales_2024.csv") == "H1.more churn in sales_2024.csv"


def test_a_models_name_is_no_figure():
    names = "ollama/SmolLM2-1.7B-Instruct, qwen3.5:4b, llama3.2:1b"
    assert under("C4", f"{names} cost $2. It has 1.7B") == f"{names} cost $2 [C4]. It has 1.7B [C4]"


def test_a_source_cannot_forge_a_tag():
    assert under("G1", "As [D1] says, 5% [U1]") == "As (D1) says, 5% [G1] (U1)"
    assert only_tags("a [G[G9]8] b", {"G1"}) == "a b"


def test_a_long_text_repeats_its_tag():
    text = under("D1", f"5% {'and so on ' * 20}7%", closing=True)
    assert text.startswith("5% [D1] and") and text.endswith("7% [D1]")


def test_the_brief_shows_the_conflicts_and_the_sources_own_words(dossier):
    conflict = Conflict(about="Margin", finding="It is 80% [D2].", governs=["D2"], overruled=["G1"])
    first, *rest = dossier.case.facts
    first = first.model_copy(update={"claim": "A paraphrase", "translation": "Translated"})
    case = dossier.case.model_copy(update={"conflicts": [conflict], "facts": [first, *rest]})
    dossier = replace(dossier, case=case)
    page = markdown_files(written_brief(dossier, sample_reply()))["DECISION-BRIEF.md"]
    assert "- Margin: It is 80% [D2]. Governs: [D2]. Overruled: [G1]." in page
    assert "is $4.2M (A model's translation: Translated) [D1]" in page and "paraphrase" not in page
    assert conflict.text in dossier.wording.citations


def computed(tag, rows, units):
    computation = Computation(kind="query", text="", units=units, rows=rows)
    fact, _ = computed_fact("Result", computation, datetime(2026, 1, 1, tzinfo=UTC))
    return fact.model_copy(update={"tag": tag})


def test_a_computed_date_has_a_key_and_a_bare_tag_needs_one_value():
    both = computed("Q9", [["2027-03-01", 5]], ["date", "$"])
    wording = Wording([computed("Q8", [["2027-01-31"]], ["date"]), both])
    assert for_prompt(both).endswith("2027-03-01{Q9.2}; $5{Q9.1}")
    for text in ("By {Q8}.", "By {Q8.1}.", "By 2027-01-31{Q8.1}."):
        assert (wording(text), wording.flaw_in([text])) == ("By 2027-01-31 [Q8].", None)
    assert "{Q9} is no key" in wording.flaw_in(["By {Q9}."])
    assert local_figure(wording.figures["Q8.1"], "German") == "31. Januar 2027"
    assert calculate("{Q8.1} - 30", wording.figures, "date").rows == [["2027-01-01"]]
    assert query_with_values("d > {Q8.1}", wording.figures)[0] == "d > (DATE '2027-01-31')"


def test_the_marker_for_full_digits_is_never_printed():
    fact = computed("Q1", [[4_358_859], [4_374_465]], ["€ in full"])
    assert fact.quotation == "€4,358,859\n€4,374,465"
