"""Walks every route in the app's own table as each kind of visitor who has no right to it."""

import re
from dataclasses import dataclass

import pytest
from fastapi.routing import iter_route_contexts

from autodecision.schemas.people import Invite
from autodecision.store.rights import account_key
from autodecision.web.access import OPEN_ENDPOINTS, cookie_name
from autodecision.web.guard import HEADERS, MAX_FORM_BYTES, MAX_UPLOAD_BYTES
from tests.support.people import decision, script_people
from tests.support.world import Blocking
from tests.support.writer import recommend

FIRST, SECOND = "first@example.com", "second@example.com"
RUN = f"the-hidden-run-{account_key(FIRST)[:6]}"
SECRET, RESULT = "Tilburg", "Keep the depot until spring"
VALUES = {"protocol": "quick", "to": "html"}
"""For the parameters that do not take "1"."""
OPEN_TO_ALL = ("/sign-in", "/invitations/{token}")
"""A route that needs no sign-in must start with one of these."""


@dataclass
class Route:
    method: str
    pattern: str
    is_open: bool
    fields: dict
    query: dict

    @property
    def is_about_a_run(self):
        return self.pattern.startswith("/runs/{")

    def ask(self, visitor, run=RUN, token="1", **headers):
        """Returns the status and the text, of an event stream only the status."""
        known = VALUES | {"run": run, "token": token}
        path = re.sub(r"\{(\w+)[^}]*\}", lambda found: known.get(found[1], "1"), self.pattern)
        body = {"data": self.fields} if self.method != "GET" else {}
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        # Pages also take a run's name, or words to search for, from their query.
        query = self.query | {"run": run}
        with visitor.stream(self.method, path, params=query, headers=headers, **body) as response:
            assert {name: response.headers.get(name) for name in HEADERS} == HEADERS, self
            assert response.status_code != 500, self
            is_stream = "event-stream" in response.headers.get("content-type", "")
            return response.status_code, "" if is_stream else response.read().decode("latin-1")


def routes_of(site):
    def required(parameters):
        return {e.alias: VALUES.get(e.alias, "1") for e in parameters if e.field_info.is_required()}

    found = [
        Route(
            method,
            each.path,
            each.endpoint in OPEN_ENDPOINTS,
            required(each.dependant.body_params),
            required(each.dependant.query_params),
        )
        for each in iter_route_contexts(site.app.app.routes)
        if each.path != "/static"
        for method in each.methods
    ]
    return sorted(found, key=lambda route: route.pattern == "/sign-out")


def files_of_runs(world):
    folders = (world.home / name for name in ("runs", "journal", "shares", "inbox", "schedules"))
    return {path: path.read_bytes() for f in folders for path in f.rglob("*") if path.is_file()}


def walk_as_stranger(routes, stranger):
    for route in routes:
        assert route.is_open == route.pattern.startswith(OPEN_TO_ALL), route
        status, text = route.ask(stranger)
        assert status in ((400, 401, 404) if route.is_open else (401,)), route
        assert SECRET not in text


def walk_from_elsewhere(routes, owner):
    for route in routes:
        assert route.ask(owner, host="app.example.com")[0] == 403, route
        assert route.ask(owner, host=f"127.0.0.1.example.com:{owner.base_url.port}")[0] == 403
        for origin in ("https://example.com", "http://127.0.0.1:1", "null"):
            assert route.ask(owner, origin=origin)[0] == 403, route
        for site_of_page, use in [("same-site", "iframe"), ("cross-site", "script")]:
            assert route.ask(owner, sec_fetch_site=site_of_page, sec_fetch_dest=use)[0] == 403
        if route.method != "GET":
            assert route.ask(owner, sec_fetch_site="same-site", sec_fetch_dest="document")[0] == 403


def walk_as_invitee(routes, site, link):
    """An invitation opens its own page, without the result, and is no key to any other."""
    invitee, token = site.stranger(), link.url.rpartition("/")[2]
    assert SECRET in invitee.get(f"/invitations/{token}").text
    invitee.cookies.set(cookie_name(site.url), token)
    for route in routes:
        status, text = route.ask(invitee, token=token)
        assert RESULT not in text, route
        if not route.pattern.startswith("/invitations/"):
            assert status == 401 and SECRET not in text, route


def walk_as_others(routes, site):
    """As a colleague, and as the home's owner."""
    for person in (SECOND, None):
        other = site.signed_in(person)
        # The home's owner may add the example, which would change the store.
        for route in (each for each in routes if person or each.pattern != "/example"):
            status, text = route.ask(other)
            assert SECRET not in text, route
            if route.is_about_a_run:
                assert (status, text) == route.ask(other, "no-such-run"), route
                assert status == 404, route
            elif route.pattern != "/sign-out":
                assert RUN not in route.ask(other, "no-such-run")[1], route


def test_no_route_is_open_to_someone_without_the_right(world, site):
    first = Blocking(world.client.for_person(FIRST), world.background)
    script_people(world)
    recommend(world, "H1", RESULT)
    question = f"Should we close the {SECRET} depot?"
    first.start(decision(question=question, name=RUN))
    assert first.wait(RUN, timeout=150).status == "done"
    [link] = first.invite(RUN, Invite(people=["A guest"])).links
    routes, before = routes_of(site), files_of_runs(world)
    owner = site.signed_in(FIRST)

    shown = [each.ask(owner) for each in routes if each.method == "GET" and not each.is_open]
    assert sum(status == 200 and SECRET in text for status, text in shown) > 1

    assert any(RESULT in text for _, text in shown)

    walk_as_stranger(routes, site.stranger())
    walk_from_elsewhere(routes, owner)
    walk_as_invitee(routes, site, link)
    walk_as_others(routes, site)
    assert files_of_runs(world) == before


def test_the_owners_link_signs_in_until_signing_out(world, site):
    link = world.client.web_link(site.url).url
    visitor = site.stranger()
    arrival = visitor.get(link, follow_redirects=False)
    assert arrival.headers["location"] == "/"
    assert re.search(r"HttpOnly.*SameSite=lax", arrival.headers["set-cookie"])
    assert visitor.get("/spend", headers={"origin": site.url}).status_code == 200
    secret = visitor.cookies[cookie_name(site.url)]
    for path in filter(lambda each: each.is_file(), world.home.rglob("*")):
        assert secret not in f"{path} {path.read_bytes()}"
        assert link.rpartition("/")[2] not in f"{path} {path.read_bytes()}"
    # The cookie counts at one address only, and a link is no cookie.
    assert visitor.get("/spend", headers={"host": "localhost:" + site.url[17:]}).status_code == 401
    as_cookie = {"cookie": f"{cookie_name(site.url)}={link.rpartition('/')[2]}"}
    assert site.stranger().get("/spend", headers=as_cookie).status_code == 401

    visitor.post("/sign-out")
    kept = {"cookie": f"{cookie_name(site.url)}={secret}"}
    assert site.stranger().get("/spend", headers=kept).status_code == 401

    once = world.client.web_link(site.url, once=True).url
    assert [visitor.get(once, follow_redirects=False).status_code for _ in "12"] == [303, 401]


@pytest.mark.parametrize("proxy", [{"host": "a.example.com"}, {"x-forwarded-proto": "https"}])
def test_behind_a_proxy_the_cookie_is_secure_and_the_origin_is_public(world, request, proxy):
    world.set(public_url="https://A.example.com/")
    site = request.getfixturevalue("site")
    visitor, link = site.stranger(), world.client.web_link(site.url).url
    arrival = visitor.get(link, headers=proxy, follow_redirects=False)
    cookie = arrival.headers["set-cookie"]
    assert re.fullmatch(r"__Host-autodecision=.*; Secure", cookie)
    assert "strict-transport-security" in arrival.headers

    def sign_out_from(origin):
        headers = proxy | {"cookie": cookie.partition(";")[0], "origin": origin}
        return visitor.post("/sign-out", headers=headers).status_code

    assert sign_out_from("http://a.example.com") == sign_out_from(site.url) == 403
    assert sign_out_from("https://a.example.com") == 200


def test_a_body_has_a_limit_that_is_small_for_strangers(site, web, monkeypatch):
    monkeypatch.setattr("autodecision.web.guard.MAX_UPLOAD_BYTES", 3 * MAX_FORM_BYTES)
    assert MAX_UPLOAD_BYTES > 3 * MAX_FORM_BYTES

    def send(visitor, size):
        return visitor.post("/runs/any/share", files={"file": b"x" * size})

    assert send(web, 2 * MAX_FORM_BYTES).status_code == 404
    assert "A form may hold 6 MB" in send(web, 3 * MAX_FORM_BYTES).text
    assert send(site.stranger(), MAX_FORM_BYTES).status_code == 413
    unannounced = iter([b"a=" + b"x" * (MAX_FORM_BYTES // 4) + b"&"] * 5)
    kind = {"content-type": "application/x-www-form-urlencoded"}
    assert web.post("/runs/any/share", content=unannounced, headers=kind).status_code == 413


@pytest.mark.parametrize(
    ("variables", "words", "said"),
    [
        ({}, ["--host", "0.0.0.0"], "only with sign-in"),
        ({"PUBLIC_URL": "https://a.example.com"}, ["--host", "::", "--foreground"], "oidc_issuer"),
        ({"OIDC_CLIENT_ID": "app"}, [], "only partly set up"),
        ({"PUBLIC_URL": "http://a.example.com"}, [], "must start with https://"),
        ({}, ["--link"], "has never run"),
    ],
)
def test_an_unsafe_set_up_starts_nothing(command, monkeypatch, tmp_path, variables, words, said):
    for name, value in variables.items():
        monkeypatch.setenv(f"AUTODECISION_{name}", value)
    assert said in command("web", "--no-browser", *words, expect=1).err
    assert not (tmp_path / "home" / "service").exists()
