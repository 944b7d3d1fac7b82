import pytest

from autodecision.analysis.consensus import (
    NEARLY_IDENTICAL,
    hindsight_reason,
    landmarks,
    leaning_warning,
    likeness,
    question_of,
)
from autodecision.analysis.debate import is_plainly_factual, research_angles
from autodecision.schemas.consensus import FailedAssumption
from autodecision.schemas.debate import DebateFraming, Position


@pytest.mark.parametrize(
    ("topic", "factual"),
    [
        ("Who invented SQL?", True),
        ("How many people are in Lisbon?", True),
        ("How many engineers should we hire?", False),
        ("Who is the better hire?", False),
        ("Monolith vs services", False),
        ("¿Subir los precios?", False),
    ],
)
def test_only_a_plain_question_of_fact_is_refused(topic, factual):
    assert is_plainly_factual(topic) == factual


def test_no_word_from_a_document_reaches_a_search():
    def angles(title, saw_documents):
        a, b = Position(title=title, summary="Kestrel"), Position(title="Buy", summary="")
        framing = DebateFraming(topic="Rent or buy?", a=a, b=b, constraints=[], criteria=[])
        return " ".join(
            research_angles(framing, framing.topic, saw_documents=saw_documents).values()
        )

    assert "Kestrel" not in angles("Rent for Kestrel", True)
    assert "Rent for Kestrel" in angles("Rent for Kestrel", False)
    assert "favour of: Rent" in angles("Rent", True)


@pytest.mark.parametrize(
    "brief",
    [
        "# Review\n\nWhy now?\n\n## Question\n\nKeep it?\n",
        "# Review\n**Question:** Keep it?",
        "# Review\nQuestions abound.\nKeep it?",
    ],
)
def test_the_question_is_found(brief):
    assert question_of(brief) == "Keep it?"


def test_a_brief_that_leans():
    assert "“I prefer”, “(recommended)”" in leaning_warning("I prefer A.\n- A (recommended)")
    assert leaning_warning("Which is the best option? Customers prefer speed.") is None


def test_like_briefs_share_landmarks_and_others_do_not():
    one, other = (" ".join(f"{stem}{n}" for n in range(200)) for stem in ("word", "term"))
    edited = one.replace("word17 ", "Something new.\n").upper()
    assert likeness(one, edited) >= NEARLY_IDENTICAL
    assert len(set(landmarks(one)) & set(landmarks(edited))) > 6
    assert likeness(one, other) == 0
    assert not set(landmarks(one)) & set(landmarks(other))


@pytest.mark.parametrize(
    ("kind", "critical", "looks_back"),
    [
        ("demand", True, True),
        ("cost", False, True),
        ("demand", False, False),
        ("other", False, False),
    ],
)
def test_when_hindsight_is_called_for(kind, critical, looks_back):
    failed = FailedAssumption(assumption="x", evidence="y", kind=kind, critical=critical)
    assert bool(hindsight_reason(None, [failed], ["cost", "other"])) == looks_back
