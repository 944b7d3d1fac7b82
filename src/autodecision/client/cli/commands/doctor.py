"""doctor."""

from typing import Annotated

from cyclopts import Parameter

from autodecision import Client
from autodecision.client.cli.flags import Json
from autodecision.client.cli.output import print_json, print_table, tell
from autodecision.errors import BadInput

Live = Annotated[
    bool, Parameter(help="Send one short call to each model in use, and one search. Costs cents.")
]


async def doctor(*, live: Live = False, as_json: Json = False) -> int:
    """Check the home, the store, Temporal, the model and search. Exits with 1 on a problem.

    Nothing is installed, and without --live nothing is called.

    Example: `autodecision doctor --live`
    """
    findings = await Client(notify=tell).doctor(live=live)
    sound = all(each.level != "problem" for each in findings)
    if as_json:
        print_json({"ok": sound, "findings": findings})
    else:
        print_table(
            ["Check", "Result", "Detail"], [(f.subject, f.level, f.detail) for f in findings]
        )
    return 0 if sound else BadInput.exit_code
