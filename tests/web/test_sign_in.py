"""The `web` command as users get it, and sign-in in a browser against a real provider."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx2
import psutil
import pytest

from autodecision.service.host import free_port, listens
from tests.support.environment import eventually
from tests.support.http_server import HttpResponse, HttpServer
from tests.support.oidc_provider import CLIENT_ID, CLIENT_SECRET
from tests.support.probe import Probe
from tests.support.site import http_client
from tests.support.world import Blocking

pytestmark = pytest.mark.slow
FIRST, SECOND = "first@example.com", "second@example.com"


def test_the_app_outlives_its_command_and_a_kill_signs_nobody_out(own_world):
    world = own_world
    app = world.json("web", "--no-browser")
    with http_client(base_url=app["address"]) as visitor:
        assert visitor.get("/spend").status_code == 401
        assert visitor.get(app["url"]).status_code == 303
        status = world.json("status")
        assert (status["web_url"], status["web_pid"]) == (app["address"], app["pid"])
        assert world.json("web", "--no-browser")["pid"] == app["pid"]

        os.kill(app["pid"], signal.SIGKILL)
        eventually(lambda: not psutil.pid_exists(app["pid"]) or not listens(visitor.base_url.port))
        world.set(monthly_cap=7)
        again = world.json("web", "--no-browser")
        assert "monthly cap of $7.00" in visitor.get(f"{again['address']}/spend").text
        secrets = [app["url"].rpartition("/")[2], *visitor.cookies.values()]

    assert world.json("down")["web_pid"] is None
    assert not listens(httpx2.URL(again["address"]).port)
    for log in world.home.glob("service/*.log"):
        assert not any(each in log.read_text() for each in secrets)


@pytest.fixture
def issuer(tmp_path):
    """Starts the provider for an app's address. It is `localhost`, and so another site."""
    started = []

    def start(listener, app):
        module, descriptor = "tests.support.oidc_provider", listener.fileno()
        words = [module, str(tmp_path), str(descriptor), f"{app}/sign-in/callback"]
        options = {"cwd": Path(__file__).parents[2], "stdout": subprocess.PIPE}
        command = [sys.executable, "-m", *words]
        started.append(subprocess.Popen(command, pass_fds=[descriptor], **options))
        assert started[0].stdout.readline() == b"ready\n"

    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://localhost:{listener.getsockname()[1]}/o", lambda app: start(listener, app)
    for process in started:
        process.kill()
        process.communicate()


def test_colleagues_sign_in_through_a_provider_and_share_a_run(world, issuer, request):
    url, start = issuer
    world.set(
        oidc_issuer=url,
        oidc_client_id=CLIENT_ID,
        oidc_client_secret=CLIENT_SECRET,
        oidc_allowed="@example.com",
        monthly_cap=20,
    )
    site, tabs = request.getfixturevalue("site"), request.getfixturevalue("tabs")
    start(site.url)
    client = Blocking(world.client.for_person(FIRST), world.background)
    run = client.wait(client.start(Probe(question="Close the <b>depot</b>?", gate=True)).name).name

    def sign_in(email, path="/spend"):
        page = tabs.open(signed_in=False)
        assert page.goto(path).status == 401
        tabs.check(page)
        page.get_by_role("link", name="Sign in").click()
        page.fill("[name=email]", email)
        page.keyboard.press("Enter")
        page.wait_for_url(f"{site.url}/**")
        return page

    first = sign_in("First@example.com", f"/runs/{run}/share")
    assert first.inner_text("h1") == "Close the <b>depot</b>?"
    second = sign_in(SECOND)
    assert "Nothing has been spent" in second.inner_text("main")
    assert second.goto(f"/runs/{run}/share").status == 404
    first.get_by_label("Email address").fill(SECOND)
    first.get_by_role("button", name="Share").click()
    first.get_by_role("button", name="Remove").wait_for()
    tabs.check(first)
    assert second.reload().status == 200
    assert "monthly cap of $20.00" in first.goto("/spend").text()
    tabs.check(first)

    assert "has no access" in sign_in("third@example.com.example.org").inner_text("main")
    assert "confirmed no email" in sign_in("unconfirmed@example.com").inner_text("main")

    second.get_by_role("button", name="Sign out").click()
    second.get_by_role("heading", name="You are signed out").wait_for()
    assert second.goto("/spend").status == 401

    # A callback counts only in the browser that began the sign-in, and leads to no other site.
    visitor = site.stranger()
    form = visitor.get("/sign-in", params={"to": "//example.com"})
    authorize = visitor.post(form.url, data={"email": FIRST}, follow_redirects=False)
    callback = visitor.send(authorize.next_request, follow_redirects=False).headers["location"]
    assert site.stranger().get(callback).status_code == 401
    assert visitor.get(callback, follow_redirects=False).headers["location"] == "/"


def test_a_page_on_another_port_cannot_use_the_cookie(site, browser):
    form = f'<form method="post" action="{site.url}/sign-out"><button>Go</button></form>'
    html = HttpResponse(form.encode(), content_type="text/html")
    with HttpServer(lambda _: html) as other, browser.new_context() as context:
        page = context.new_page()
        page.goto(site.world.client.web_link(site.url).url)
        page.goto(other.url)
        with page.expect_response(f"{site.url}/sign-out") as sent:
            page.click("button")
        assert sent.value.status == 403
        page.wait_for_url(f"{site.url}/sign-out")
        assert page.goto(f"{site.url}/spend").status == 200


def test_in_the_foreground_it_prints_no_link_and_ends_on_sigterm(world):
    command = world.command("web", "--foreground", "--port", port := free_port())
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as app:
        try:
            assert f"http://127.0.0.1:{port}. For" in app.stderr.readline()
            link = world.json("web", "--link")["url"]
            assert httpx2.get(link, trust_env=False, timeout=120).status_code == 303
        finally:
            app.terminate()
        assert "sign-in" not in app.stderr.read()
