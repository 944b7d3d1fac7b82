"""Puts the web app together. Every module of this package that has a `router` joins by itself."""

import pkgutil
from importlib import import_module
from pathlib import Path
from urllib.parse import quote

import structlog
from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles

from autodecision.client.api import Client
from autodecision.errors import (
    AutodecisionError,
    BadInput,
    DamagedFile,
    NotAllowed,
    ServiceUnavailable,
    StoreUnavailable,
    UnknownRun,
)
from autodecision.web.access import admit
from autodecision.web.guard import Guard
from autodecision.web.pages import STATIC, page, problem

_TITLES = {
    403: "That is not allowed",
    404: "There is nothing here",
    413: "That is too large",
}
_UNAVAILABLE = (
    "A service that this app needs does not answer. Nothing that was stored is lost. Try again in a"
    " minute, and if it goes on, tell the owner of this installation."
)

_log = structlog.get_logger()


def create_app(client: Client) -> Guard:
    """Returns the app of the home that `client` owns. Its `app` attribute is the FastAPI object."""
    app = FastAPI(openapi_url=None, dependencies=[Depends(admit)], redirect_slashes=False)
    app.state.client = client
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        router = getattr(import_module(f"{__package__}.{module.name}"), "router", None)
        if isinstance(router, APIRouter):
            app.include_router(router)
    app.mount("/static", StaticFiles(directory=STATIC))
    for error in (AutodecisionError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(error, _error_page)
    return Guard(app, client)


async def _error_page(request: Request, error: Exception) -> Response:
    match error:
        case UnknownRun():
            status, message = 404, "There is no such run, or it is not shared with you."
        case HTTPException(status_code=401):
            is_page = request.method == "GET" and not request.url.path.startswith("/sign-in")
            return page(
                request,
                "sign_in.html",
                401,
                title="You are not signed in",
                message=error.detail,
                to=quote(request.scope["path"]) if is_page else "/",
                has_provider=bool(request.app.state.client.settings.oidc_issuer),
            )
        case NotAllowed():
            status, message = 403, str(error)
        case HTTPException(status_code=404, detail="Not Found"):
            status, message = 404, "Check the address."
        case HTTPException():
            status, message = error.status_code, error.detail
        case RequestValidationError():
            fields = ", ".join(str(each["loc"][-1]) for each in error.errors())
            status, message = 400, f"Something is missing or cannot be read: {fields}."
        case StoreUnavailable() | ServiceUnavailable():
            _log.warning("a page failed", error=type(error).__name__)
            status, message = 503, _UNAVAILABLE
        case DamagedFile():
            message = f"{error}\nThe owner of this installation can restore it, or delete the run."
            return problem(request, 503, "A stored file cannot be read", message)
        case AutodecisionError():
            status, message = 400 if isinstance(error, BadInput) else 503, str(error)
        case _:
            status, message = 500, "The cause is in the app's log."
    return problem(request, status, _TITLES.get(status, "That did not work"), message)
