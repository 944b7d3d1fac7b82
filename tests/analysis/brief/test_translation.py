"""The "translations" here are scripted: a sentence in capitals, between marks."""

import re
from dataclasses import replace

import pytest

from autodecision.activities.loop.brief import phrases_needed
from autodecision.analysis.brief.assembly import draft_brief, with_prose
from autodecision.analysis.brief.translation import by_key, phrasebook_of
from autodecision.analysis.text.locales import needs_translation
from autodecision.reports.brief.document import markdown_files
from autodecision.schemas.brief import Brief
from autodecision.schemas.brief.phrasebook import TranslationReply
from tests.support.brief_rules import assert_well_formed
from tests.support.briefs import sample_dossier, sample_reply


def phrasebook(phrases, translate):
    given = [{"phrase": key, "text": translate(each)} for key, each in by_key(phrases).items()]
    return phrasebook_of(TranslationReply(translations=given), phrases)


@pytest.mark.parametrize(
    ("mode", "chosen"), [("full", "H3"), ("full", "H1"), ("medium", "H2"), ("quick", "H2")]
)
def test_every_sentence_that_the_brief_comes_to_need_was_asked_for(mode, chosen):
    dossier = sample_dossier(mode=mode, lost=["regulator"])
    book = phrasebook(phrases_needed(dossier), lambda english: f"«{english}»")
    missed = set()

    class Watchful(type(book)):
        def __call__(self, english, /, **values):
            missed.update({english} - {"", *self.translations})
            return super().__call__(english, **values)

    dossier = replace(dossier, say=Watchful(translations=book.translations))
    brief = with_prose(draft_brief(dossier), dossier, sample_reply(hypothesis=chosen))
    text = markdown_files(brief)["DECISION-BRIEF.md"]
    assert missed == set()
    assert_well_formed(text, mode)
    assert re.search(r"\*\*Confidence:\*\* MEDIUM\. «It can be MEDIUM at most, because «", text)
    stored = Brief.model_validate_json(brief.model_dump_json())
    assert markdown_files(stored)["DECISION-BRIEF.md"] == text


@pytest.mark.parametrize(
    ("translation", "kept"),
    [
        ("{date}: revisar 2 veces", True),
        ("Revisar 2 veces", False),
        ("Revisar 2 veces el {fecha}", False),
        ("Revisar 2 veces el {date} {date.__class__}", False),
        ("Revisar 3 veces el {date}", False),
        ("Revisar 2% el {date}", False),
        ("Revisar 2 veces el {date} [G]", False),
        ("Revisar 2 veces el {date}" + " y luego" * 9, False),
        ("", False),
    ],
)
def test_a_translation_may_change_no_slot_figure_or_tag(translation, kept):
    english = "Review 2 times by {date}"
    say = phrasebook([english], lambda _: translation)
    assert say(english, date="May") == ("May: revisar 2 veces" if kept else "Review 2 times by May")


def test_only_a_known_foreign_language_is_translated():
    assert all(map(needs_translation, ["Spanish", "Brazilian Portuguese", "chinese (Simplified)"]))
    assert not any(map(needs_translation, ["", "English", "en-US", "unknown"]))
