import pytest

from autodecision.registry import PROTOCOLS, Entry
from tests.workflows.opening import opener


@pytest.fixture(autouse=True)
def _serve_the_opener(monkeypatch):
    monkeypatch.setitem(PROTOCOLS, "opener", Entry(opener.__name__))


@pytest.fixture
def memo(tmp_path):
    path = tmp_path / "memo.md"
    path.write_text("Project Kestrel is secret.\nRevenue was $4.2M last year.\n\nChurn is 3%.\n")
    return path


@pytest.fixture
def tavily(world, monkeypatch):
    with opener.Tavily() as server:
        monkeypatch.setenv("TAVILY_API_KEY", "tavily-test-key")
        monkeypatch.setenv("TAVILY_BASE_URL", server.url)
        world.set(search="tavily")
        world.server.on("QueriesReply", {"queries": ["mercury fees"]})
        world.server.on("FactsReply", opener.quote_known_sentences)
        yield server
