"""The client's method that opens the recorded example."""

from importlib.resources import as_file, files
from typing import TYPE_CHECKING

from autodecision.errors import BadInput
from autodecision.schemas.runs import CONFIG, STATE, Run
from autodecision.store.runs import RunFolder

if TYPE_CHECKING:
    from autodecision.client.api import Client

EXAMPLE = "example-warehouse"
RECORDING = files("autodecision") / "example.zip"


async def example(client: "Client") -> Run:
    """Adds the recorded run of a fictional case to the store, once, and returns it.

    Its replies were model-written and relayed. It needs no key, model or server, and it enters
    no journal, calibration or recall.
    """
    folder = RunFolder(client.session.store, EXAMPLE)
    config = await folder.find(CONFIG)
    if config and not config.example:
        raise BadInput(
            f"A run of yours has the example's name, {EXAMPLE}. To open the example, set"
            " AUTODECISION_HOME to another folder."
        )
    if not (config and await folder.find(STATE)):
        with as_file(RECORDING) as archive:
            await client.import_archive(archive)
    return await client.get(EXAMPLE)
