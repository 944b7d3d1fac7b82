"""The client's methods for sharing a run with a person, and for spend."""

import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from autodecision.errors import BadInput, NotAllowed
from autodecision.schemas.rights import HOME_OWNER, MonthlySpend, Share, Sharing
from autodecision.schemas.runs import CONFIG
from autodecision.settings import Settings
from autodecision.store.rights import add_share, owner_of, remove_share, shares_of

if TYPE_CHECKING:
    from autodecision.client.api import Client

FOR_THE_HOMES_OWNER = (
    *("up", "down", "calls_in_flight", "status", "doctor", "serve", "web", "web_link"),
    *("set_autonomy", "check_plan", "save_plan", "read_plan", "deliver", "publish"),
    *("render_to_file", "render_for_browser", "save_calibration_page"),
    *("export_archive", "import_archive", "example"),
    *("tribunal", "tribunal_review", "tribunal_log", "tribunal_entry", "mark_verdict"),
    *("answer_hook", "create_schedule", "schedule", "pause_schedule", "resume_schedule"),
    *("trigger_schedule", "delete_schedule"),
)
"""The methods that use the machine's files, settings or accounts, or the home as a whole."""

_EMAIL = re.compile(r"[^@\s]{1,64}@[^@\s]{1,255}")


def refuse(*_: object, **__: object) -> NoReturn:
    raise NotAllowed("Only the owner of this installation can do that.")


def account_of(person: str, settings: Settings) -> str:
    name = person.strip().lower()
    return HOME_OWNER if name == (settings.home_owner or "").lower() else name


@contextmanager
def uploads(client: "Client") -> Iterator[Path]:
    """Gives a temporary folder. Its files are the only ones that a colleague's request may name."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="autodecision-") as name:
        client.session.upload_folders.append(folder := Path(name).resolve())
        try:
            yield folder
        finally:
            client.session.upload_folders.remove(folder)


async def sharing(client: "Client", run: str) -> Sharing:
    """Returns who owns a run, and whom it is shared with."""
    folder = await client.session.folder(run)
    config = await folder.find(CONFIG)
    return Sharing(
        run=folder.name,
        owner=await owner_of(folder),
        started_by=config.started_by if config else "",
        shared_with=await shares_of(folder),
    )


async def share(client: "Client", run: str, person: str) -> Sharing:
    """Lets a person, named by the email address that they sign in with, read and direct a run."""
    folder = await client.session.owned_folder(run, "share it")
    account = account_of(person, client.settings)
    if account != HOME_OWNER and not (_EMAIL.fullmatch(account) and account.isprintable()):
        raise BadInput(f"{person[:100]!r} is no email address. Give the one they sign in with.")
    if account != await owner_of(folder):
        await add_share(folder, Share(person=account, by=client.person, at=datetime.now(UTC)))
    return await client.sharing(folder.name)


async def unshare(client: "Client", run: str, person: str) -> Sharing:
    """Takes a share back. What the person has downloaded or built on the run stays theirs."""
    folder = await client.session.owned_folder(run, "change who has it")
    account = account_of(person, client.settings)
    if account not in [each.person for each in await shares_of(folder)]:
        raise BadInput(f"{folder.name} is not shared with {person[:100]!r}.")
    await remove_share(folder, account)
    return await client.sharing(folder.name)


async def spend(client: "Client") -> list[MonthlySpend]:
    """Returns spend by month and person, the newest first. A colleague gets only their own."""
    from autodecision.journal.spend import monthly_spend

    session = client.session
    only = session.owner if session.is_colleague else None
    return await monthly_spend(session.journal(), only, client.settings.monthly_cap)


@asynccontextmanager
async def within_cap(client: "Client", owner: str, usd: float) -> AsyncIterator[None]:
    """Raises if `usd` more could pass the cap. The block must record what it commits."""
    if (cap := client.settings.monthly_cap) is None or usd <= 0:
        yield
        return
    from autodecision.journal.spend import check_cap
    from autodecision.service.host import locked
    from autodecision.store.rights import account_key

    # Otherwise two requests at once would each find the same money free.
    client.settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    async with locked(client.settings.home / "locks" / f"spend-{account_key(owner)}.lock"):
        await check_cap(client.session.journal(), owner, cap, usd)
        yield
