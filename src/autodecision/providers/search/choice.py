"""Chooses the search service of a run."""

import os
from pathlib import Path

from autodecision.errors import BadInput, not_one_of
from autodecision.schemas.models import Model
from autodecision.schemas.runs import ModelAssignment
from autodecision.settings import Settings

FOLDER = "folder:"
WEB_SERVICES = ("anthropic", "tavily", "searxng", "ddgs")
TAVILY_KEY = "TAVILY_API_KEY"


def choose_search(
    asked: str, assignment: ModelAssignment, settings: Settings, *, keys_are_here: bool = True
) -> str:
    """Returns the service that the run keeps, which is never `auto`.

    Unless `keys_are_here`, as on a cluster, a named service's key and address are the workers' own.
    """
    if asked in ("tavily", "searxng") and not keys_are_here:
        return asked
    if asked.startswith(FOLDER):
        return FOLDER + str(_folder(asked.removeprefix(FOLDER)))
    has_searxng = (settings.searxng_url or "").startswith(("http://", "https://"))
    # For `auto`, a service that the user set up for search comes before one that a model brings.
    lacks = {
        "tavily": None if os.environ.get(TAVILY_KEY) else TAVILY_KEY,
        "searxng": None if has_searxng else "an http(s) address in AUTODECISION_SEARXNG_URL",
        "anthropic": None if researcher(assignment) else "an anthropic: model in the run",
        "ddgs": None,
        "none": None,
    }
    if asked == "auto":
        return next(service for service, lack in lacks.items() if lack is None)
    if asked not in lacks:
        raise not_one_of("search", asked, ["auto", *lacks, f"{FOLDER}DIR"])
    if lacks[asked]:
        raise BadInput(f"--search {asked} needs {lacks[asked]}.")
    return asked


def researcher(assignment: ModelAssignment) -> Model | None:
    """Returns the model that uses Anthropic's web search: the extractor, if it can."""
    models = [assignment.role("extractor"), *assignment.everyone]
    return next((model for model in models if model.provider == "anthropic"), None)


def _folder(name: str) -> Path:
    from autodecision.decoding import files_in
    from autodecision.providers.search.folder import MAX_FILES

    folder = Path(name).expanduser().resolve()
    if not name or not folder.is_dir():
        raise BadInput(f"--search {FOLDER}DIR needs a folder, and {name!r} is none.")
    files_in(folder, MAX_FILES)
    return folder
