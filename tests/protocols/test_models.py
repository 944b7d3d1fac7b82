import os

import pytest

from autodecision.errors import BadInput
from autodecision.protocols.models import assign_models
from autodecision.providers.catalog import DEFAULT_MODEL, QUICK_MODEL
from autodecision.service import local_model
from autodecision.service import ollama as server
from autodecision.service.model_table import SMALLEST, Machine, candidates_for
from autodecision.settings import load_settings
from tests.support.environment import TEST_KEY
from tests.support.fake_ollama import FakeOllama

OPUS = "anthropic:claude-opus-5-6"


async def casting(*asked, local=False, install=True, notify=print, **settings):
    return await assign_models(
        load_settings(settings), asked, local=local, install=install, notify=notify
    )


def ids(chosen):
    return [model.id for model in chosen.everyone]


@pytest.fixture
def key():
    os.environ["ANTHROPIC_API_KEY"] = TEST_KEY


@pytest.fixture(autouse=True)
def ollama():
    with FakeOllama() as running:
        os.environ["OLLAMA_HOST"] = running.url
        yield running


async def test_the_default_claude_leaves_light_work_to_haiku(key):
    chosen = await casting(roles={"tribunal": OPUS}, seats={"optimist": OPUS})
    cast_as = [chosen.role(role).id for role in ("writer", "extractor", "tribunal")]
    assert cast_as == [DEFAULT_MODEL, QUICK_MODEL, OPUS]
    assert (chosen.seat("optimist", 0).id, chosen.seat("other", 1).id) == (OPUS, DEFAULT_MODEL)


async def test_named_models_play_every_part(key):
    assert ids(await casting(OPUS, DEFAULT_MODEL)) == [OPUS, DEFAULT_MODEL]


async def test_claudes_key_comes_before_a_file_and_after_a_variable(key, tmp_path):
    (tmp_path / ".autodecision.toml").write_text('model = "ollama:mine"')
    notes = []
    assert ids(await casting(notify=notes.append))[0] == DEFAULT_MODEL
    assert "ollama:mine" in notes[0]
    os.environ["AUTODECISION_MODEL"] = "ollama:mine"
    assert ids(await casting()) == ["ollama:mine"]


async def test_a_missing_key_is_refused_unless_the_workers_may_have_it():
    with pytest.raises(BadInput, match="ANTHROPIC_API_KEY"):
        await casting(OPUS)
    assert ids(await casting(OPUS, install=False)) == [OPUS]
    os.environ["TEMPORAL_ADDRESS"] = "cluster.invalid:7233"
    assert ids(await casting(OPUS)) == [OPUS]


async def test_with_nothing_at_hand_the_ways_forward_are_named():
    with pytest.raises(BadInput, match=r"ANTHROPIC_API_KEY.*--model.*--local"):
        await casting()


@pytest.mark.parametrize("local", [False, True])
async def test_a_running_ollama_gives_its_largest_chat_model_that_fits(ollama, local):
    ollama.add("tiny", 1e6)
    ollama.add("fair:latest", 1e8, context=4096, capabilities=["completion", "vision"])
    ollama.add("embedder", 2e8, capabilities=["embedding"])
    ollama.add("hosted", 2e8, remote_host="https://elsewhere.invalid")
    ollama.add("vast", 1e15)
    [model] = (await casting(local=local)).everyone
    assert (model.id, model.context_tokens) == ("ollama:fair", 4096)
    assert model.small and model.sees_images


async def test_a_model_that_ollama_lacks_is_refused(ollama):
    ollama.add("qwen3:8b", 8e9)
    assert not (await casting("ollama:qwen3:8b")).models[0].small
    with pytest.raises(BadInput, match="ollama pull qwen4"):
        await casting("ollama:qwen4")


async def test_local_sends_nothing_to_a_hosted_model(key, ollama):
    ollama.add("mine", 1e8)
    chosen = await casting(local=True, model=OPUS, roles={"writer": OPUS}, seats={"a": OPUS})
    assert ids(chosen) == ["ollama:mine"]
    with pytest.raises(BadInput, match="--local"):
        await casting(OPUS, local=True)


@pytest.mark.parametrize("name", ["gpt-oss:120b-cloud", "glm:cloud", "alias"])
async def test_a_model_in_ollamas_cloud_is_not_local(ollama, name):
    ollama.add(name, 1e11, **({"remote_host": "https://far.invalid"} if name == "alias" else {}))
    ollama.add("mine", 1e8)
    with pytest.raises(BadInput, match="is not on it"):
        await casting(f"ollama:{name}", local=True)
    chosen = await casting(f"ollama:{name}", "ollama:mine")
    assert [model.is_local for model in chosen.models] == [False, True]


async def test_a_dry_run_fetches_and_starts_nothing(tmp_path):
    notes = []
    chosen = await casting(local=True, install=False, notify=notes.append, cache=tmp_path / "cache")
    assert f"{chosen.models[0].name} (about" in notes[0]
    assert list(tmp_path.iterdir()) == []


async def test_local_takes_the_first_model_that_it_can_get(monkeypatch):
    async def start(*_):
        return managed.url

    monkeypatch.setattr(server, "start", start)
    monkeypatch.setattr(local_model, "this_machine", lambda: Machine(16, 16, has_gpu=False))
    notes = []
    with FakeOllama() as managed:
        managed.library["qwen3.5:4b"] = 4e9
        chosen = await casting(local=True, notify=notes.append)
    assert (managed.pulled, ids(chosen)) == (["qwen3.5:9b", "qwen3.5:4b"], ["ollama:qwen3.5:4b"])
    assert notes[-1] == "qwen3.5:4b: 50% of 2.0 GB"


def test_only_a_machine_with_little_memory_gets_the_smallest_model():
    first = candidates_for(Machine(3.8, 2, has_gpu=False))[0]
    assert first.name == "HuggingFaceTB/SmolLM2-1.7B-Instruct"
    assert candidates_for(Machine(2, 64, has_gpu=True)) == [SMALLEST]


@pytest.mark.parametrize(
    ("provider", "usual", "quick"),
    [
        ("OPENAI", "openai:gpt-6.2-sol", "openai:gpt-6-luna"),
        ("OPENROUTER", "openrouter:openai/gpt-6.1-sol", "openrouter:openai/gpt-6-luna"),
    ],
)
async def test_any_one_key_is_enough(provider, usual, quick):
    os.environ[f"{provider}_API_KEY"] = TEST_KEY
    chosen = await casting()
    assert (ids(chosen), chosen.role("extractor").id) == ([usual, quick], quick)


async def test_openais_key_comes_after_a_setting_a_running_ollama_and_claudes_key(ollama):
    os.environ["OPENAI_API_KEY"] = TEST_KEY
    assert ids(await casting(model="openai:mine")) == ["openai:mine"]
    ollama.add("mine", 1e8)
    assert ids(await casting()) == ["ollama:mine"]
    os.environ["ANTHROPIC_API_KEY"] = TEST_KEY
    assert ids(await casting())[0] == DEFAULT_MODEL


async def test_the_address_of_ones_own_server_names_no_model():
    os.environ["OPENAI_BASE_URL"] = "http://models.invalid/v1"
    with pytest.raises(BadInput, match="--model"):
        await casting()


@pytest.mark.parametrize(("asked", "plays"), [([OPUS], OPUS), ([], QUICK_MODEL)])
async def test_a_run_of_one_role_needs_no_other_key(key, asked, plays):
    others = {"roles": {"writer": "openai:a"}, "seats": {"optimist": "openrouter:b"}}
    chosen = await assign_models(
        load_settings(others), asked, local=False, install=True, notify=print, only_role="tribunal"
    )
    assert ids(chosen) == [plays]
