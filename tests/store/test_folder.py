import asyncio
import inspect
import itertools
import json
import os
import runpy
import shutil

import pytest

from autodecision.errors import BadInput, DamagedFile, StoreUnavailable
from autodecision.schemas.base import FORMAT
from autodecision.schemas.runs import CONFIG, STATE
from autodecision.store.folder import FolderStore
from autodecision.store.runs import RunDeleted, RunFolder
from tests.compatibility.homes import FINISHED, unpack_home


async def test_of_many_writers_exactly_one_creates(tmp_path):
    store = FolderStore(tmp_path / "home")
    won = await asyncio.gather(*(store.create("a/ü.json", bytes([n])) for n in range(20)))
    assert sum(won) == 1
    assert await store.get("a/ü.json") == bytes([won.index(True)])
    assert await store.walk("a") == await store.children("a") == ["ü.json"]
    assert (tmp_path / "home").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("key", ["../x", "/x", "a//b", "a\\b", "a/.", ""])
async def test_a_key_cannot_leave_the_store(tmp_path, key):
    with pytest.raises(BadInput):
        await FolderStore(tmp_path).put(key, b"")


async def test_a_store_that_cannot_be_written_says_so(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StoreUnavailable, match="cannot be used"):
        await FolderStore(tmp_path / "file").put("a/b", b"")


async def test_a_document_from_a_later_version_is_refused(tmp_path):
    folder = RunFolder(FolderStore(tmp_path), "run")
    await folder.write(STATE.path, json.dumps({"format": FORMAT + 1}))
    with pytest.raises(DamagedFile, match="a later version"):
        await folder.load(STATE)


async def test_a_document_of_format_1_is_saved_in_a_format_that_format_1_refuses(tmp_path):
    """It may have gained fields, such as its owner, which that release would drop in silence."""
    path = unpack_home(FINISHED, tmp_path) / "runs/base/state.json"
    folder = RunFolder(FolderStore(tmp_path / "home"), "base")
    assert json.loads(path.read_bytes())["format"] == 1
    await folder.save(STATE, await folder.load(STATE))
    assert json.loads(path.read_bytes())["format"] == FORMAT > 1


async def test_a_draft_of_another_container_with_this_pid_is_left_alone(tmp_path, monkeypatch):
    twin = runpy.run_path(inspect.getfile(FolderStore))["FolderStore"](tmp_path)
    monkeypatch.setattr("autodecision.store.folder._writes", itertools.count())
    store = FolderStore(tmp_path)
    assert await asyncio.gather(store.create("a", b"1"), twin.create("b", b"2")) == [True, True]
    assert (await store.get("a"), await store.get("b")) == (b"1", b"2")


async def test_a_file_reaches_the_disk_before_it_gets_its_name(tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(
        os, "fsync", lambda file: seen.append((os.fstat(file).st_size, (tmp_path / "a").exists()))
    )
    await FolderStore(tmp_path).put("a", b"12345")
    assert seen == [(5, False)]
    assert os.listdir(tmp_path) == ["a"]


async def test_a_store_that_was_moved_is_not_made_again(tmp_path):
    (tmp_path / "home").mkdir()
    store = FolderStore(tmp_path / "home")
    (tmp_path / "home").rename(tmp_path / "moved")
    for attempt in (store.put("a/b", b"1"), store.get("a/b")):
        with pytest.raises(StoreUnavailable, match="moved or deleted"):
            await attempt
    assert not (tmp_path / "home").exists()


async def test_a_write_that_a_deletion_overtakes_is_taken_back(tmp_path, monkeypatch):
    home = unpack_home(FINISHED, tmp_path)
    folder, put = RunFolder(FolderStore(home), "base"), FolderStore.put
    await folder.load(CONFIG)

    async def put_after_the_deletion(store, key, data):
        shutil.rmtree(home / "runs" / "base")
        await put(store, key, data)

    monkeypatch.setattr(FolderStore, "put", put_after_the_deletion)
    with pytest.raises(RunDeleted):
        await folder.write("calls/late.json", "a reply")
    assert not (home / "runs" / "base").exists()
