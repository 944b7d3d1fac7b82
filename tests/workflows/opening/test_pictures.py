"""Runs with folders, mail and scans. The model's replies are scripted."""

import pytest

from autodecision.errors import BadInput
from tests.documents.builders import joined, mail, scan
from tests.support.notes import picking
from tests.support.sample_files import pdf
from tests.workflows.opening.opener import Open, facts_of


@pytest.fixture
def deal(tmp_path):
    (folder := tmp_path / "deal").mkdir()
    (folder / "offer.eml").write_bytes(mail(terms_pdf=pdf(["Ovens cost $900."])).as_bytes())
    (folder / "lease.pdf").write_bytes(joined(pdf(["The lease follows."]), scan(), scan(500)))
    (folder / "old.doc").write_text("x")
    return folder


def test_a_run_reads_a_folder_a_mails_attachment_and_scanned_pages(world, deal):
    world.server.on("TranscriptReply", {"lines": ["Rent is $500."]})
    world.server.on("FactsReply", picking("Rent is $500."))
    run = world.finish(Open(context=[deal]))
    places = [each["origin"]["place"] for each in facts_of(world, run).values() if not each["flaw"]]
    assert places
    assert all(each.startswith("lease.pdf, page ") and "transcribed by" in each for each in places)
    shown = [each.body["messages"][0]["content"] for each in world.server.titled("TranscriptReply")]
    assert len({b["source"]["data"] for each in shown for b in each if b["type"] == "image"}) == 2
    given = str([each.body for each in world.server.titled("FactsReply")])
    assert "offer.eml, attachment terms.pdf, page 1" in given
    assert "Ovens cost $900." in given
    assert "Not read: old.doc" in str(world.read(run, "case.json"))


def test_without_a_model_that_sees_scans_are_named_and_the_rest_is_used(world, deal):
    world.set(catalog={"openai:blind": {"context_tokens": 64_000}})
    run = world.finish(Open(context=[deal], model=["openai:blind"]))
    assert not world.server.titled("TranscriptReply")
    assert "Ovens cost $900." in str([each.body for each in world.server.calls])
    notes = str(world.read(run, "case.json"))
    assert "cannot see: lease.pdf, page 2; lease.pdf, page 3." in notes


def test_a_file_of_scans_alone_is_refused_before_any_call_to_a_blind_model(world, tmp_path):
    world.set(catalog={"openai:blind": {"context_tokens": 64_000}})
    (tmp_path / "scan.pdf").write_bytes(scan())
    with pytest.raises(BadInput, match="only scans or pictures"):
        world.finish(Open(context=[tmp_path / "scan.pdf"], model=["openai:blind"]))
    assert not world.server.calls
