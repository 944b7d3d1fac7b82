"""`publish`: a run's document, sent somewhere."""

from autodecision.client.api import Client
from autodecision.client.cli.flags import Json, Yes
from autodecision.client.cli.output import confirm, print_json, say, tell
from autodecision.schemas.publishing import Publication, TargetName


async def publish(
    run: str,
    /,
    *,
    to: TargetName,
    dest: str | None = None,
    recipient: tuple[str, ...] = (),
    public: bool = False,
    summary: bool = False,
    force: bool = False,
    yes: Yes = False,
    json: Json = False,
) -> int:
    """Send a run's document somewhere. Repeating the command posts nothing twice.

    Example: autodecision publish cut-prices --to slack --dest C0123456789

    Parameters
    ----------
    run
        A run's name, or the start of it.
    to
        The target.
    dest
        A folder (local, email), a channel's ID (slack), the parent page's link (notion) or
        REMOTE:FOLDER (drive).
    recipient
        An address for the e-mail draft. May be repeated.
    public
        Make the gist public.
    summary
        Send the one page that `summarize` gives, and not the whole document.
    force
        Replace a file that is not this run's own unedited output.
    """
    warned: list[str] = []

    def agree(plan: Publication) -> bool:
        tell(f'"{plan.title}"\nSends {", ".join(plan.files)} to {plan.destination}.')
        for warning in plan.warnings:
            tell(f"Warning: {warning}")
        warned.extend(plan.warnings)
        return confirm("Send it?", yes=yes)

    result = await Client(notify=tell).publish(
        run,
        to,
        dest,
        recipients=recipient,
        public=public,
        summary=summary,
        force=force,
        agree=agree,
    )
    for warning in result.warnings[len(warned) :]:
        tell(f"Warning: {warning}")
    if json:
        print_json(result)
    elif result.status == "declined":
        tell("Nothing was sent.")
    else:
        tell("Published." if result.status == "published" else "It was published before.")
        say(result.url)
    return int(result.status == "declined")
