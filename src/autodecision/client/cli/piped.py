"""`tribunal` as programs call it, many times a day. It loads no argument parser."""

from collections.abc import Sequence

from pydantic import ValidationError

from autodecision.client.api import Client
from autodecision.client.cli.output import print_json, tell
from autodecision.client.cli.stdin import read_stdin
from autodecision.errors import BadInput
from autodecision.schemas.base import describe
from autodecision.schemas.tribunal import TribunalQuestion

_SHAPE = 'Send one JSON object on stdin: {"question": "…", "context": "…", "high_blast": false}'


async def settle_piped(
    mode: str | None = None,
    *,
    wait: bool = False,
    model: Sequence[str] = (),
    local: bool = False,
    confidential: bool = False,
) -> None:
    try:
        question = TribunalQuestion.model_validate_json(read_stdin())
    except ValidationError as error:
        raise BadInput(f"{describe(error)}. {_SHAPE}") from None
    client = Client(notify=tell)
    print_json(
        await client.tribunal(
            question, mode=mode, wait=wait, model=model, local=local, confidential=confidential
        )
    )
