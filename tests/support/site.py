"""The web app on a real port, in a world's event loop, for tests and benchmarks."""

from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta

import httpx2

from autodecision import Client
from autodecision.schemas.rights import Token
from autodecision.store.tokens import SESSION, issue_token
from autodecision.store.web_address import save_web_address
from autodecision.web.access import cookie_name
from autodecision.web.server import listen, server_for
from tests.support.environment import eventually


def http_client(**options):
    """It keeps no connection, since the app may close an idle one just as it is used again."""
    limits = httpx2.Limits(max_keepalive_connections=0)
    return httpx2.Client(trust_env=False, timeout=120, verify=False, limits=limits, **options)


class Site:
    def __init__(self, world, client, app, url, stack):
        self.world, self.client, self.app, self.url, self._stack = world, client, app, url, stack

    def cookie(self, person=None):
        """The name and value of a session of `person`, or of the home's owner."""
        token = Token(person=person, origin=self.url, expires=datetime.now(UTC) + timedelta(days=1))
        secret = self.world.background.do(issue_token(self.client.session.store, SESSION, token))
        return cookie_name(self.url), secret

    def stranger(self):
        """An HTTP client that is not signed in. It follows redirects."""
        return self._stack.enter_context(http_client(base_url=self.url, follow_redirects=True))

    def signed_in(self, person=None):
        visitor = self.stranger()
        visitor.cookies.set(*self.cookie(person))
        return visitor


@contextmanager
def open_site(world):
    """The app has the settings that the world has at this moment."""
    client = Client()
    server = server_for(client)
    with listen("127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        world.background.do(save_web_address(client.session.store, url))
        serving = world.background.submit(server.serve([listener]))
        eventually(lambda: server.started or serving.done(), every=0.005)
        try:
            with ExitStack() as stack:
                yield Site(world, client, server.config.app, url, stack)
        finally:
            server.should_exit = True
            serving.result(60)
