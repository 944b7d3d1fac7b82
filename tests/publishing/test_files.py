import asyncio
import email
import email.policy
import os
from pathlib import Path

import pytest

from autodecision import Client
from autodecision.errors import BadInput, FileInTheWay, PublishFailed
from autodecision.publishing.base import Publishable
from autodecision.publishing.files import MailDraft
from autodecision.schemas.publishing import Publication
from autodecision.service.programs import Program, provide_program
from autodecision.store.folder import FolderStore
from autodecision.store.runs import RunFolder
from tests.publishing.conftest import BRIEF
from tests.support.environment import CACHE


async def test_a_folder_gets_one_copy_however_often_it_is_published(stored_run, tmp_path):
    stored_run()
    for _ in range(2):
        result = await Client().publish("prices", "local", "out")
    assert sorted(os.listdir(result.url)) == result.files == ["RESULT.md", "RESULT.pdf"]
    assert (tmp_path / "out/prices/RESULT.md").read_text() == BRIEF


@pytest.mark.parametrize(
    "title", ["Go?\r\nBcc: a@example.com", "=?utf-8?q?x=0ABcc:_a@b.c?=", "¿Sí?", "\x1b[2J\x9bGo?"]
)
async def test_a_draft_has_its_attachment_and_no_header_from_the_text(title):
    publishable = Publishable("r", title, "B.md", BRIEF, {"B.pdf": b"%PDF-1"})
    plan = Publication(run="r", target="email", destination="", title="", files=[])
    run = RunFolder(FolderStore(Path("store")), "r")
    result = await MailDraft(".", ["me@example.com"]).deliver(publishable, run, plan)
    draft = email.message_from_bytes(Path(result.url).read_bytes(), policy=email.policy.default)
    assert set(draft) == {"Subject", "To", "X-Unsent", "MIME-Version", "Content-Type"}
    assert draft["Subject"].isprintable()
    assert "Option: a | b; Value: $5" in draft.get_body().get_content()
    [pdf] = draft.iter_attachments()
    assert (pdf.get_content_type(), pdf.get_content()) == ("application/pdf", b"%PDF-1")


@pytest.mark.parametrize(
    ("to", "options", "cause"),
    [
        ("fax", {}, "Unknown target"),
        ("email", {"recipients": ["a@example.com\nBcc: b@example.com"]}, "not a mail address"),
        ("drive", {"dest": "--config=x:"}, "rclone remote"),
        ("drive", {"dest": "mine:"}, "not on PATH"),
        ("slack", {"dest": "#general"}, "channel's ID"),
        ("notion", {}, "--dest"),
        ("local", {"public": True}, "--public"),
    ],
)
async def test_bad_options_are_named(to, options, cause, stored_run, services, monkeypatch):
    stored_run()
    monkeypatch.setenv("PATH", "")
    with pytest.raises(BadInput, match=cause):
        await Client().publish("prices", to, **options)


@pytest.mark.slow
def test_rclone_copies_to_a_remote_and_its_errors_are_shown(stored_run, tmp_path, monkeypatch):
    rclone = asyncio.run(provide_program(Program("rclone", "rclone", 30), CACHE, lambda _: None))
    monkeypatch.setenv("PATH", str(rclone.parent))
    stored_run()
    with pytest.raises(PublishFailed, match="config"):
        asyncio.run(Client().publish("prices", "drive", f"mine:{tmp_path}/drive"))
    monkeypatch.setenv("RCLONE_CONFIG_MINE_TYPE", "local")
    for _ in range(2):
        asyncio.run(Client().publish("prices", "drive", f"mine:{tmp_path}/drive"))
    assert sorted(os.listdir(tmp_path / "drive/prices")) == ["RESULT.md", "RESULT.pdf"]
    assert (tmp_path / "drive/prices/RESULT.md").read_text() == BRIEF

    (edited := tmp_path / "drive/prices/RESULT.md").write_text("mine")
    with pytest.raises(FileInTheWay):
        asyncio.run(Client().publish("prices", "drive", f"mine:{tmp_path}/drive"))
    assert edited.read_text() == "mine"
    asyncio.run(Client().publish("prices", "drive", f"mine:{tmp_path}/drive", force=True))
    assert edited.read_text() == BRIEF
