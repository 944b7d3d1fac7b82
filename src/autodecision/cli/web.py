"""The commands for the web app and its people: web, share, unshare and spend."""

import webbrowser
from typing import Annotated

from cyclopts import Parameter, validators

from autodecision.cli.flags import Json
from autodecision.cli.output import print_json, print_table, say, tell
from autodecision.client.api import Client
from autodecision.schemas.models import Spend
from autodecision.schemas.rights import Sharing

Port = Annotated[int | None, Parameter(validator=validators.Number(gte=1, lte=65535))]


async def web(
    *,
    no_browser: bool = False,
    host: str | None = None,
    port: Port = None,
    foreground: bool = False,
    link: bool = False,
    as_json: Json = False,
) -> None:
    """Start the web app and open it in the browser. It goes on until `autodecision down`.

    Example: `autodecision web`

    Parameters
    ----------
    no_browser
        Only print the link that signs you in.
    host
        The IP address to listen on. Any beyond this machine needs sign-in to be set up.
    port
        By default the one that it had last time, or else a free one.
    foreground
        Serve in this process, as in a container. It prints no link, since logs are kept.
    link
        Start nothing, and print a link for an app that runs already.
    """
    client = Client(notify=tell)
    if foreground:
        from autodecision.service.host import LOOPBACK
        from autodecision.web.server import serve

        await serve(client, host or LOOPBACK, port or 0, _tell_of_address)
        return
    app = await (client.web_link() if link else client.web(host=host, port=port))
    if as_json:
        print_json(app)
    else:
        say(f"The web app is at {app.address}. For an hour, this link signs its holder in as you:")
        say(app.url)
    if not (no_browser or link):
        # Other users can read a browser's arguments, so it gets a link that works only once.
        once = await client.web_link(app.address, once=True)
        if not webbrowser.open(once.url):
            tell("No browser could be started. Open the link in one.")


def _tell_of_address(address: str) -> None:
    tell(f"The web app is at {address}. For the owner's link: autodecision web --link")


async def share(run: str, person: str | None = None, /, *, as_json: Json = False) -> None:
    """Let a colleague read and direct a run in the web app. With no person, show who has it.

    Example: `autodecision share cut-prices colleague@example.com`

    Parameters
    ----------
    run
        A run's name, or a unique start of it.
    person
        The email address that they sign in with.
    """
    client = Client(notify=tell)
    _show(await (client.sharing(run) if person is None else client.share(run, person)), as_json)


async def unshare(run: str, person: str, /, *, as_json: Json = False) -> None:
    """Take a share back.

    Example: `autodecision unshare cut-prices colleague@example.com`

    Parameters
    ----------
    run
        A run's name, or a unique start of it.
    person
        The email address that it was shared with.
    """
    _show(await Client(notify=tell).unshare(run, person), as_json)


def _show(sharing: Sharing, as_json: bool) -> None:
    if as_json:
        print_json(sharing)
        return
    shared = [(each.person, f"shared by {each.by}") for each in sharing.shared_with]
    print_table(["Person", "Access"], [(sharing.owner, "owns it"), *shared])


async def spend(*, as_json: Json = False) -> None:
    """Show what each person has spent in each month, their agents' runs included.

    Example: `autodecision spend`
    """
    client = Client(notify=tell)
    rows, cap = await client.spend(), client.settings.monthly_cap
    if as_json:
        print_json({"monthly_cap_usd": cap, "spend": rows})
        return
    if rows:
        print_table(
            ["Month", "Person", "Runs", "Spent", "Unfinished runs may add"],
            [(e.month, e.person, e.runs, e.spent, Spend(usd=e.held_usd)) for e in rows],
        )
    else:
        say("Nothing has been spent.")
    if cap is not None:
        say(f"The monthly cap is {Spend(usd=cap)} for each person.")
