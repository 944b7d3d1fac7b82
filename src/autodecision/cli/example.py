"""The `example` command."""

from autodecision.cli.flags import Json
from autodecision.cli.output import print_json, print_markdown, tell
from autodecision.client.api import Client


async def example(*, json: Json = False) -> None:
    """Open a recorded run of a fictional case. It needs no key, no model and no server.

    Its replies were model-written and relayed. It stays out of your journal.

    Example: `autodecision example`
    """
    from autodecision.cli.follow import with_result

    client = Client(notify=tell)
    run = await client.example()
    text, commands = await client.document(run.name, paper=True), await _to_try(client, run.name)
    if json:
        print_json(await with_result(client, run) | {"markdown": text, "try": list(commands)})
        return
    print_markdown(text or "")
    tell("\nTry these next. None calls a model.")
    for command, purpose in commands.items():
        tell(f"  {command}\n      {purpose}")


async def _to_try(client: Client, run: str) -> dict[str, str]:
    """Returns commands with their purposes. The tag and the input are the recording's own."""
    from autodecision.schemas.amounts import tidy
    from autodecision.schemas.model_results import MODEL_RESULT

    notes = (await client.paper(run)).footnotes
    tag = next(tag for note in notes for tag in note.tags if tag.startswith("D"))
    model = (await (await client.session.folder(run)).load(MODEL_RESULT)).model
    assert model
    name, guess = next((name, e.estimate) for name, e in model.inputs.items() if e.estimate)
    high = tidy(guess.p90, 2)
    purposes = {
        f"show {run} --paper": "This paper again. Without --paper, the full brief.",
        f"explain {run} {tag}": "The source's own words behind one of the brief's tags.",
        f"render {run} --to pdf": "A PDF. Also html, docx, pptx, and xlsx with live formulas.",
        f"evaluate {run} --set {name}={high:.12g}": "A what-if on its decision model.",
        f"verify {run}": "Every figure worked out again, and every quotation checked.",
        f"delete {run}": "Remove the example.",
    }
    return {f"autodecision {words}": purpose for words, purpose in purposes.items()}
