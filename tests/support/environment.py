"""A clean environment: a temporary home, and none of this machine's keys or endpoints."""

import asyncio
import os
import re
import time

from platformdirs import user_cache_path

from autodecision.service.programs import provide_program

# Read before any test moves HOME, so that programs and models are downloaded once.
CACHE = user_cache_path("autodecision")
TEST_KEY = "test-key-not-a-real-one"

_FOREIGN = re.compile(
    r"^(ANTHROPIC|CLAUDE|OPENAI|OPENROUTER|OLLAMA|TAVILY|SEARXNG|TEMPORAL|AUTODECISION|OTEL|SLACK"
    r"|NOTION|GITHUB|GH|RCLONE|XDG|AWS(?!_CA_BUNDLE))_|^HF_TOKEN$|^(FORCE|NO)_COLOR$"
)


def clean_environment(folder):
    kept = {name: value for name, value in os.environ.items() if not _FOREIGN.search(name)}
    return kept | {
        "HOME": str(folder),
        "AUTODECISION_HOME": str(folder / "home"),
        "AUTODECISION_CACHE": str(CACHE),
        "AUTODECISION_SEARCH": "none",
        "AUTODECISION_EMBEDDINGS": "false",
        # A closed port, so that no test finds an Ollama that happens to run here.
        "OLLAMA_HOST": "127.0.0.1:1",
        # With no keys, the S3 client would otherwise ask the machine's metadata address.
        "AWS_ACCESS_KEY_ID": "unset",
        "AWS_SECRET_ACCESS_KEY": "unset",
    }


def program_path(program):
    return asyncio.run(provide_program(program, CACHE, lambda _: None))


def eventually(condition, seconds=60, every=0.05):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(every)
    return value
