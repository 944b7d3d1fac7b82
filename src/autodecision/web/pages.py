"""Renders a template as a page. Autoescape keeps users' and models' text as text."""

from datetime import UTC, date, datetime
from pathlib import Path
from urllib.parse import quote, unquote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse

from autodecision.analysis.text.names import one_line
from autodecision.schemas.runs import EXAMPLE_NOTICE
from autodecision.web.messages import for_browser, without_folders

STATIC = Path(__file__).with_name("static")
_NOTICE = "autodecision-notice"


def day(when: date) -> str:
    return f"{when.day} {when:%b %Y}"


def moment(when: datetime) -> str:
    """Returns the time in UTC. The page's script shows it in the reader's own zone."""
    when = when.astimezone(UTC)
    return f"{day(when)}, {when:%H:%M} UTC"


def dollars(amount: float) -> str:
    return "under $0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"


def run_path(name: str, *rest: str) -> str:
    """Returns the address of a run's page, or of a page below it."""
    return "/runs/" + "/".join(quote(part, safe="") for part in (name, *rest))


templates = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters.update(day=day, moment=moment, dollars=dollars, clipped=one_line)
templates.filters.update(for_browser=for_browser, without_folders=without_folders)
templates.globals.update(run_path=run_path, example_notice=EXAMPLE_NOTICE)


def page(
    request: Request, template: str, /, status_code: int = 200, **values: object
) -> HTMLResponse:
    """Returns a page. It shows the app's menu if sign-in has set `request.state.person`."""
    person = getattr(request.state, "person", None)
    notice = unquote(request.cookies.get(_NOTICE, ""))
    shared = {"path": request.url.path, "signed_in": person, "last_notice": notice}
    response = HTMLResponse(templates.get_template(template).render(shared | values), status_code)
    if notice:
        response.delete_cookie(_NOTICE)
    return response


def problem(request: Request, status_code: int, title: str, message: str) -> HTMLResponse:
    """Returns a page that says what went wrong."""
    return page(request, "problem.html", status_code, title=title, message=message)


def see(path: str, notice: str = "") -> RedirectResponse:
    """Sends the browser on after a form. The next page shows the notice, once."""
    response = RedirectResponse(path, 303)
    if notice:
        response.set_cookie(
            _NOTICE, quote(for_browser(notice)[:400], safe=""), max_age=60, httponly=True
        )
    return response


async def typed_in(request: Request) -> dict[str, str]:
    """Returns the fields of a form that has no files."""
    # At the review of the evidence, each fact is two fields.
    form = await request.form(max_files=0, max_fields=10_000)
    return {name: value for name, value in form.items() if isinstance(value, str)}
