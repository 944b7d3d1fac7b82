from urllib.parse import urldefrag

import pytest

from tests.support.site import open_site


@pytest.fixture
def site(world):
    """The app on a real port: `url`, `signed_in(person)` and `stranger()`."""
    with open_site(world) as opened:
        yield opened


@pytest.fixture
def web(site):
    """An HTTP client that is signed in as the home's owner."""
    return site.signed_in()


class Tabs:
    """Opens Playwright pages, and gathers what is wrong with them."""

    def __init__(self, browser, site):
        self._browser, self._site = browser, site
        self.contexts, self._thrown, self._logged, self._documents = [], [], [], set()

    def open(self, person=None, *, signed_in=True, width=1280, **options):
        """A page in a browser of its own. `goto` takes a path."""
        viewport = {"width": width, "height": 900}
        context = self._browser.new_context(base_url=self._site.url, viewport=viewport, **options)
        context.set_default_timeout(90_000)
        self.contexts.append(context)
        if signed_in:
            name, value = self._site.cookie(person)
            context.add_cookies([{"name": name, "value": value, "url": self._site.url}])
        page = context.new_page()
        page.on("pageerror", lambda error: self._thrown.append(str(error)))
        page.on("console", lambda message: self._logged.append(message))
        page.on("request", self._note)
        return page

    def _note(self, request):
        if request.is_navigation_request():
            self._documents.add(urldefrag(request.url).url)

    def errors(self):
        """Judges at the end, since the browser's events come in no fixed order."""
        found = list(self._thrown)
        for message in self._logged:
            url = urldefrag(message.location["url"]).url
            # Chromium also logs a page's own status, such as the 400 of a form with a mistake.
            is_own_status = "status of 4" in message.text and url in self._documents
            is_others_icon = url.endswith("/favicon.ico") and not url.startswith(self._site.url)
            if message.type == "error" and not (is_own_status or is_others_icon):
                found.append(f"{message.text} ({url})")
        return found

    def check(self, page):
        """Fails on a serious accessibility finding in the page as it is now."""
        from axe_playwright_python.sync_playwright import Axe

        page.wait_for_load_state()
        page.locator("[aria-busy=true]").first.wait_for(state="detached")
        # Preloading would fetch the style sheets again, by a way that the content policy forbids.
        found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
        serious = [
            (each["id"], [node["html"] for node in each["nodes"]])
            for each in found.response["violations"]
            if each["impact"] in ("serious", "critical")
        ]
        assert not serious, page.url


@pytest.fixture
def tabs(browser, site):
    """For slow tests. It fails on a console error, and checks each page as it was left."""
    opened = Tabs(browser, site)
    try:
        yield opened
        for context in opened.contexts:
            for page in context.pages:
                if page.url.startswith(site.url):
                    opened.check(page)
        assert not opened.errors()
    finally:
        for context in opened.contexts:
            context.close()


@pytest.fixture
def page(tabs):
    """The owner's Playwright page. Call `tabs.check(page)` on each page along the way."""
    return tabs.open()
