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
        self.contexts, self.errors = [], []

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
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", lambda message: self._note(page, message))
        return page

    def _note(self, page, message):
        # Chromium also logs a page's own status, such as the 400 of a form with a mistake.
        is_own_status = "status of 4" in message.text and message.location["url"] == page.url
        if message.type == "error" and not is_own_status:
            self.errors.append(f"{message.text} ({message.location['url']})")

    def check(self, page):
        """Fails on a serious accessibility finding in the page as it is now."""
        from axe_playwright_python.sync_playwright import Axe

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
        assert not opened.errors
    finally:
        for context in opened.contexts:
            context.close()


@pytest.fixture
def page(tabs):
    """The owner's Playwright page. Call `tabs.check(page)` on each page along the way."""
    return tabs.open()
