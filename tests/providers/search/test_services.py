import json
from types import SimpleNamespace

import pytest

from autodecision.documents.reading import read_document
from autodecision.errors import BadInput, MissingCredentials, SearchFailed
from autodecision.providers.search.choice import choose_search
from autodecision.providers.search.folder import search_folder
from autodecision.providers.search.web import search_web
from autodecision.schemas.models import Model
from autodecision.schemas.runs import ModelAssignment
from autodecision.settings import load_settings
from tests.support.http_server import HttpResponse, HttpServer

CLAUDE = ModelAssignment(models=[Model(provider="anthropic", name="any")])
LOCAL = ModelAssignment(models=[Model(provider="ollama", name="any")])


class Pages:
    """Has one page, and fetches nothing."""

    async def read(self, url):
        if url != "https://open.example":
            raise SearchFailed("closed")
        return "The whole page.", "2026-01-02"


def test_auto_takes_the_best_service_that_is_set_up(monkeypatch):
    plain, searxng = load_settings(), load_settings({"searxng_url": "http://search.example"})
    assert choose_search("auto", LOCAL, plain) == "ddgs"
    assert choose_search("auto", LOCAL, searxng) == "searxng"
    assert choose_search("auto", CLAUDE, plain) == "anthropic"
    monkeypatch.setenv("TAVILY_API_KEY", "any")
    assert choose_search("auto", LOCAL, searxng) == "tavily"
    assert choose_search("auto", CLAUDE, searxng) == "tavily"


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ("anthropic", "an anthropic: model"),
        ("tavily", "TAVILY_API_KEY"),
        ("searxng", "AUTODECISION_SEARXNG_URL"),
        ("folder:missing", "needs a folder"),
        ("folder:", "needs a folder"),
        ("bing", "Allowed: auto, tavily"),
    ],
)
def test_what_cannot_work_is_refused(asked, cause):
    with pytest.raises(BadInput, match=cause):
        choose_search(asked, LOCAL, load_settings())


def test_on_a_cluster_a_named_service_needs_no_key_here():
    chosen = [
        choose_search(asked, LOCAL, load_settings(), keys_are_here=False)
        for asked in ("tavily", "searxng", "auto")
    ]
    assert chosen == ["tavily", "searxng", "ddgs"]


async def test_a_mangled_tavily_key_is_neither_sent_nor_quoted(monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", "“secret”")
    monkeypatch.setenv("TAVILY_BASE_URL", "http://127.0.0.1:1")
    with pytest.raises(SearchFailed, match=r"^TAVILY_API_KEY holds characters that no key has"):
        await search_web("tavily", "q", load_settings())


async def test_a_real_tavily_reply(shared_data, monkeypatch):
    body = (shared_data / "provider-replies" / "tavily-search.1.200.json").read_bytes()
    with pytest.raises(MissingCredentials):
        await search_web("tavily", "q", load_settings())
    requests = []
    with HttpServer(lambda request: requests.append(request) or HttpResponse(body)) as server:
        monkeypatch.setenv("TAVILY_API_KEY", "test-key")
        monkeypatch.setenv("TAVILY_BASE_URL", server.url)
        hits = await search_web("tavily", "q", load_settings())
    results = json.loads(body)["results"][:5]
    assert [(hit.url, hit.text) for hit in hits] == [(r["url"], r["content"]) for r in results]
    assert requests[0].headers["authorization"] == "Bearer test-key"


async def test_searxng_gives_pages_or_else_marked_snippets():
    urls = ["https://open.example", "javascript:alert(1)", "https://closed.example"]
    reply = {"results": [None, *({"url": url, "title": "T", "content": "Bit."} for url in urls)]}
    with HttpServer(lambda _: HttpResponse.of(reply)) as server:
        hits = await search_web("searxng", "q", load_settings({"searxng_url": server.url}), Pages())
    assert [(hit.text, hit.place, hit.published) for hit in hits] == [
        ("The whole page.", "", "2026-01-02"),
        ("Bit.", "search snippet", None),
    ]


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (HttpResponse(status=403), r"search\.formats"),
        (HttpResponse(b"<html>"), "did not answer with search results"),
        (HttpResponse(b"{", drop=True), "cannot be reached"),
    ],
)
async def test_a_failing_service_is_named(response, cause):
    with HttpServer(lambda _: response) as server, pytest.raises(SearchFailed, match=cause):
        await search_web("searxng", "q", load_settings({"searxng_url": server.url}), Pages())


async def test_ddgs_with_a_stand_in_for_its_client(monkeypatch):
    from ddgs.exceptions import DDGSException

    def text(query, max_results):
        if query == "blocked":
            raise DDGSException("No results found.")
        return [{"title": "T", "href": "https://open.example", "body": "Bit."}]

    monkeypatch.setattr("ddgs.DDGS", lambda: SimpleNamespace(text=text))
    (hit,) = await search_web("ddgs", "fees", load_settings(), Pages())
    assert hit.text == "The whole page."
    with pytest.raises(SearchFailed, match="found nothing, or was blocked"):
        await search_web("ddgs", "blocked", load_settings(), Pages())


def test_a_folder_is_searched_without_hidden_files_or_links(tmp_path):
    folder = tmp_path / "library"
    (folder / "banks").mkdir(parents=True)
    for path in (folder / "banks" / "a.md", folder / ".hidden.md", tmp_path / "outside.md"):
        path.write_text("Wire fees are $5.")
    (folder / "link.md").symlink_to(tmp_path / "outside.md")
    (folder / "other.md").write_text("The weather is mild.")
    (folder / "broken.pdf").write_text("no PDF")
    assert choose_search("folder:library", LOCAL, load_settings()) == f"folder:{folder.resolve()}"
    hits, notes = search_folder(folder, "wire fee", read_document)
    assert [hit.title for hit in hits] == ["banks/a.md"]
    assert "broken.pdf" in notes[0]


@pytest.mark.parametrize(("query", "written"), [("pricing", "price"), ("price", "pricing")])
def test_a_folder_is_searched_for_any_form_of_a_word(tmp_path, query, written):
    (tmp_path / "a.md").write_text(f"Our {written} is under review.")
    (tmp_path / "b.md").write_text("The prince is under review.")
    hits, _ = search_folder(tmp_path, query, read_document)
    assert [hit.title for hit in hits] == ["a.md"]


async def test_no_part_of_a_key_is_left_where_an_answer_is_cut(monkeypatch):
    with HttpServer(lambda _: HttpResponse(b"x" * 192 + b"made-up-key", status=401)) as server:
        monkeypatch.setenv("TAVILY_API_KEY", "made-up-key")
        monkeypatch.setenv("TAVILY_BASE_URL", server.url)
        with pytest.raises(SearchFailed, match=r"x\[TAVILY_$"):
            await search_web("tavily", "q", load_settings())
