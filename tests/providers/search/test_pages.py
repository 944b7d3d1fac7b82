"""Every name here resolves to the test's own server, so a broken guard reaches nothing else."""

import gzip
import threading
from dataclasses import replace
from ipaddress import ip_address
from unittest.mock import Mock

import pytest

from autodecision.activities import searching
from autodecision.errors import SearchFailed
from autodecision.providers.search.pages import PageFetcher, is_public
from tests.support.http_server import HttpResponse, HttpServer

ALLOWED, FORBIDDEN = ip_address("127.0.0.1"), ip_address("::ffff:127.0.0.1")
PARAGRAPH = "Wire transfers cost five dollars each, and most other services cost nothing at all. "
ARTICLE = f"""<html><head><meta property="article:published_time" content="2024-03-01"></head>
<body><nav>Menu</nav><article><p>{PARAGRAPH * 5}</p></article>
<script>track()</script></body></html>"""


def text(body, **more):
    return HttpResponse(body, content_type="text/plain", **more)


class Site(HttpServer):
    def __init__(self):
        super().__init__(self._respond)
        self.pages, self.seen, self.lookups = {}, [], []
        self.fetcher = PageFetcher(self._resolve, ALLOWED.__eq__, max_bytes=5000, seconds=60)

    def at(self, host, path="/"):
        return self.url.replace("127.0.0.1", host) + path

    def _respond(self, request):
        self.seen.append(request.headers["host"].split(":")[0])
        return self.pages[request.path]

    async def _resolve(self, host):
        self.lookups.append(host)
        known = {"inner.test": [FORBIDDEN], "mixed.test": [ALLOWED, FORBIDDEN]}
        rebound = host == "rebind.test" and self.lookups.count(host) > 1
        return [FORBIDDEN] if rebound else known.get(host, [ALLOWED])


@pytest.fixture
def site():
    with Site() as running:
        yield running


def test_which_addresses_are_public():
    private = "0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 169.254.1.1 172.16.0.1 192.168.1.1 224.0.0.1"
    private += " :: ::1 fe80::1 fd00::1 ff0e::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::"
    assert [each for each in private.split() if is_public(ip_address(each))] == []
    assert is_public(ip_address("93.184.216.34")) and is_public(ip_address("2606:4700::1"))


async def test_a_page_gives_its_main_text_and_date_after_a_redirect(site):
    packed = {"content_type": "text/html", "headers": {"content-encoding": "gzip"}}
    site.pages["/"] = text(b"", status=302, headers={"location": "/article"})
    site.pages["/article"] = HttpResponse(gzip.compress(ARTICLE.encode()), **packed)
    assert await site.fetcher.read(site.at("news.test")) == ((PARAGRAPH * 5).strip(), "2024-03-01")
    assert site.seen == ["news.test", "news.test"]


async def test_the_default_guard_refuses_loopback(site):
    with pytest.raises(SearchFailed, match="not a public address"):
        await PageFetcher().read(site.url)
    assert site.seen == []


@pytest.mark.parametrize("host", ["inner.test", "mixed.test", "rebind.test"])
async def test_a_redirect_cannot_lead_to_a_private_address(site, host):
    site.pages["/"] = text(b"", status=302, headers={"location": site.at(host, "/secret")})
    site.pages["/secret"] = text(b"secret")
    with pytest.raises(SearchFailed, match=f"{host} is not a public address"):
        await site.fetcher.read(site.at("rebind.test"))
    assert site.seen == ["rebind.test"]


async def test_the_address_that_was_checked_is_the_one_used(site):
    site.pages["/"] = text(b"plain")
    assert await site.fetcher.read(site.at("rebind.test")) == ("plain", None)
    assert site.lookups == ["rebind.test"]


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (text(b"x" * 5001), "over 5,000 bytes"),
        (text(gzip.compress(bytes(10**6)), headers={"content-encoding": "gzip"}), "over 5,000"),
        (text(b"", status=302, headers={"location": "/"}), "redirects too often"),
        (text(b"", status=302, headers={"location": "ftp://news.test/"}), "no web address"),
        (text(b"half", drop=True), "cannot be fetched"),
        (text(b"", status=404), "answered 404"),
        (HttpResponse(b"%PDF", content_type="application/pdf"), "not text"),
    ],
)
async def test_what_is_refused(site, page, cause):
    site.pages["/"] = page
    with pytest.raises(SearchFailed, match=cause):
        await site.fetcher.read(site.at("news.test"))


async def test_a_page_that_breaks_the_parser_is_only_a_failed_page(site, monkeypatch):
    monkeypatch.setattr("trafilatura.bare_extraction", Mock(side_effect=RecursionError))
    site.pages["/"] = HttpResponse(ARTICLE.encode(), content_type="text/html")
    with pytest.raises(SearchFailed, match="cannot be read"):
        await site.fetcher.read(site.at("news.test"))


async def test_a_page_that_never_ends_is_given_up(site):
    site.pages["/"] = text(b"rest", first=b"start", hold=threading.Event())
    with pytest.raises(SearchFailed, match="took over"):
        await replace(site.fetcher, seconds=0.2).read(site.at("news.test"))


@pytest.mark.parametrize("charset", ["hex", "rot13", "idna", "undefined", "unheard-of"])
async def test_a_charset_that_is_none_reads_as_utf_8(site, charset):
    site.pages["/"] = HttpResponse("Zürich".encode(), content_type=f"text/plain; charset={charset}")
    assert await site.fetcher.read(site.at("news.test")) == ("Zürich", None)


async def test_a_page_never_gives_half_of_a_surrogate_pair(site):
    site.pages["/"] = HttpResponse(rb"a\ud800", content_type="text/plain; charset=unicode_escape")
    assert await site.fetcher.read(site.at("news.test")) == ("a?", None)


async def test_a_pdf_is_read_up_to_its_limit_of_pages(site, monkeypatch):
    import typst

    monkeypatch.setattr(searching, "_PDF_PAGES", 1)
    pdf = typst.compile(b"Fees rose. #pagebreak() Fees fell.")
    fetcher = replace(site.fetcher, read_pdf=searching.pdf_text, max_bytes=len(pdf) // 2)
    site.pages["/"] = HttpResponse(pdf, content_type="application/pdf")
    read, _ = await fetcher.read(site.at("news.test"))
    assert read == "[Only the first 1 of its 2 pages were read.]\n\nFees rose."
    site.pages["/"] = HttpResponse(b"%PDF", content_type="application/pdf")
    with pytest.raises(SearchFailed, match="PDF cannot be read"):
        await fetcher.read(site.at("news.test"))
