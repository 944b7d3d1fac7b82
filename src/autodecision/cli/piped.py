"""Reads what another program pipes in, and serves `tribunal` without an argument parser."""

import asyncio
import sys
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from autodecision.cli.output import print_json, tell
from autodecision.client.api import Client
from autodecision.decoding import decode
from autodecision.errors import BadInput
from autodecision.schemas.base import describe
from autodecision.schemas.tribunal import TribunalQuestion

_SHAPE = 'Send one JSON object on stdin: {"question": "…", "context": "…", "high_blast": false}'
_MAX_BYTES = 2**20


def run_without_parser(arguments: Sequence[str]) -> bool:
    """Serves the command lines that scripts repeat most. Returns False for any other."""
    match arguments:
        case [] | ["--mode", "off" | "advisory" | "binding"]:
            asyncio.run(ask_piped(*arguments[1:]))
            return True
    return False


async def ask_piped(
    mode: str | None = None,
    *,
    wait: bool = False,
    model: Sequence[str] = (),
    local: bool = False,
    confidential: bool = False,
    rules: Sequence[Path] = (),
) -> None:
    try:
        question = TribunalQuestion.model_validate_json(read_stdin())
    except ValidationError as error:
        raise BadInput(f"{describe(error)}. {_SHAPE}") from None
    client = Client(notify=tell)
    print_json(
        await client.tribunal(
            question,
            mode=mode,
            wait=wait,
            model=model,
            local=local,
            confidential=confidential,
            rules=rules,
        )
    )


def read_stdin() -> str:
    """Returns the piped text in any encoding, or "" if stdin is a terminal."""
    data = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise BadInput("The input on stdin is over the limit of 1 MB.")
    return decode(data, "The input on stdin")
