"""Finding a past decision from a question in other words."""

import asyncio
import hashlib
import os
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from autodecision.client.api import Client
from autodecision.client.runs import _fetch_sentence_model
from autodecision.journal import recall
from autodecision.journal.events import EVENTS
from autodecision.journal.reading import Journal
from autodecision.journal.recall import Memory
from autodecision.providers import embedding
from autodecision.providers.embedding import WORTH_EMBEDDING
from autodecision.settings import Settings
from autodecision.store.folder import FolderStore
from tests.support.journals import add_decisions, decision

QUESTIONS = {
    "vans": "Should we replace our delivery vans with electric ones?",
    "bitcoin": "Should we accept Bitcoin?",
    "lease": "Should we lease two more delivery vans?",
}


class TwoMeanings:
    def __init__(self):
        self.passes = []

    def encode(self, texts):
        self.passes.append(texts)
        about_money = ["Bitcoin" in text or "crypto" in text for text in texts]
        return [np.array([each, not each], np.float32) for each in about_money]


def put_weights(folder):
    (folder / "onnx").mkdir(parents=True)
    (folder / "onnx" / "model.onnx").write_bytes(b"cut short")


@pytest.fixture
def downloads(monkeypatch):
    """The folders that a stand-in for the model was fetched into."""
    folders = []

    def download(folder):
        folders.append(folder)
        put_weights(folder)

    monkeypatch.setattr(embedding, "_download", download)
    monkeypatch.setattr(recall, "load_encoder", lambda _: TwoMeanings())
    return folders


def memory_of(home, count=3, warn=print):
    filler = {f"plot-{n}": f"Buy plot {n}?" for n in range(count - len(QUESTIONS))}
    add_decisions(home, *(decision(*each) for each in list((QUESTIONS | filler).items())[:count]))
    return Memory(Journal(FolderStore(home), home, warn), home / "model")


def recalled(memory, question):
    return [each.decision.run for each in asyncio.run(memory.recall(question))]


def test_words_in_any_form_find_a_decision_and_an_unrelated_question_finds_none(tmp_path):
    memory = memory_of(tmp_path)
    assert recalled(memory, 'Replacing "deliveries" by van* (AND NOT)?') == ["vans", "lease"]
    assert recalled(memory, "Should we hire a lawyer?") == recalled(memory, "📈") == []


def test_with_the_sentence_model_no_word_need_be_shared(tmp_path, downloads):
    memory = memory_of(tmp_path, WORTH_EMBEDDING)
    assert recalled(memory, "Take crypto?") == []
    asyncio.run(memory.prepare(print))
    assert recalled(memory, "Take crypto?") == ["bitcoin"]
    assert recalled(memory, "ควรจ้างทนายหรือไม่") == []


def test_the_first_releases_vectors_and_stems_are_never_read(tmp_path, downloads):
    asyncio.run(memory_of(tmp_path, WORTH_EMBEDDING).prepare(print))
    store, (index,) = FolderStore(tmp_path), (tmp_path / "cache").glob("index-*.sqlite")
    with closing(sqlite3.connect(index)) as db, db:
        db.execute("UPDATE vectors SET vector = ?", [np.ones(768, np.float16).tobytes()])
        db.execute("UPDATE terms SET question = 'syn1'")
    released = hashlib.sha256(f"1.0.0 {store.location(EVENTS)}".encode()).hexdigest()[:12]
    index.rename(index.with_name(f"index-{released}.sqlite"))

    memory = Memory(Journal(store, tmp_path, print), tmp_path / "model")
    asyncio.run(memory.prepare(print))
    assert recalled(memory, "Take crypto?") == ["bitcoin"]
    assert recalled(Memory(Journal(store, tmp_path, print), None), "Bitcoin?") == ["bitcoin"]


@pytest.mark.slow
def test_the_real_model_finds_a_rewording(tmp_path):
    memory_of(tmp_path, WORTH_EMBEDDING)
    folder = embedding.model_folder(Settings(home=tmp_path, embeddings=True))
    memory = Memory(Journal(FolderStore(tmp_path), tmp_path, pytest.fail), folder)
    asyncio.run(memory.prepare(print))
    assert recalled(memory, "Let people pay in cryptocurrency?")[0] == "bitcoin"
    encode = embedding.load_encoder(folder).encode
    assert np.allclose(encode(["Hire?"])[0], encode(["Hire?", "word " * 999])[0], atol=1e-5)
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


async def test_runs_at_once_share_passes_and_no_question_takes_two(tmp_path, monkeypatch):
    encoder = TwoMeanings()
    monkeypatch.setattr(recall, "load_encoder", lambda _: encoder)
    put_weights(tmp_path / "model")
    memory = await asyncio.to_thread(memory_of, tmp_path, WORTH_EMBEDDING)
    await memory.prepare(print)
    encoder.passes.clear()
    questions = [f"Take crypto in shop {n}?" for n in range(32)]

    for each in questions:
        memory.expect(each)
    await asyncio.gather(*memory._ahead)
    ahead = list(encoder.passes)
    found = await asyncio.gather(*map(memory.recall, questions))

    assert [len(texts) for texts in ahead] == [1, 16, 15]
    assert encoder.passes == ahead
    assert {each[0].decision.run for each in found} == {"bitcoin"}


def test_a_worker_that_lacks_the_model_fetches_it_in_the_background(tmp_path, downloads):
    memory = memory_of(tmp_path, WORTH_EMBEDDING)

    async def first_run():
        await memory.recall("Take crypto?")
        memory.catch_up()
        memory.catch_up()
        await memory._preparing

    asyncio.run(first_run())
    assert len(downloads) == 1
    assert recalled(memory, "Take crypto?") == ["bitcoin"]


@pytest.mark.parametrize(
    ("count", "embeddings", "fetched"),
    [(WORTH_EMBEDDING, True, 1), (WORTH_EMBEDDING - 1, True, 0), (WORTH_EMBEDDING, False, 0)],
)
def test_the_client_fetches_the_model_once_and_says_so(
    tmp_path, downloads, count, embeddings, fetched
):
    memory_of(tmp_path, count)
    for number in range(WORTH_EMBEDDING):
        (tmp_path / "runs" / f"run-{number}").mkdir(parents=True, exist_ok=True)
    said = []
    client = Client(tmp_path, notify=said.append, cache=tmp_path / "own", embeddings=embeddings)
    for _ in range(2):
        asyncio.run(_fetch_sentence_model(client))
    assert len(downloads) == fetched
    assert [line.split()[0] for line in said] == ["Downloading"] * fetched


def test_a_failed_download_is_told_and_not_tried_again_for_a_day(tmp_path, monkeypatch):
    def download(_):
        raise ConnectionError

    monkeypatch.setattr(embedding, "_download", download)
    tries, warnings = [], []
    memory = memory_of(tmp_path, WORTH_EMBEDDING, warnings.append)
    for _ in range(2):
        asyncio.run(memory.prepare(tries.append))
    assert len(tries) == 1
    assert ["by their words alone" in each for each in warnings] == [True, True]
    assert recalled(memory, "Accept bitcoin now?") == ["bitcoin"]
    os.utime(tmp_path / "model" / "failed", (0, 0))
    asyncio.run(memory.prepare(tries.append))
    assert len(tries) == 2


def test_a_damaged_sentence_model_leaves_the_search_by_words(tmp_path, capsys):
    memory = memory_of(tmp_path, WORTH_EMBEDDING)
    put_weights(tmp_path / "model")
    assert recalled(memory, "Accept bitcoin now?") == ["bitcoin"]
    assert "is damaged" in capsys.readouterr().out
