"""The address that the web app last had, from which workers and commands make links to it."""

from urllib.parse import quote

from autodecision.store.base import Store

_KEY = "web-address"


async def save_web_address(store: Store, address: str) -> None:
    await store.put(_KEY, address.encode())


async def web_address(store: Store) -> str | None:
    return (await store.get(_KEY) or b"").decode(errors="replace") or None


async def run_link(store: Store, run: str) -> str | None:
    """Returns the run's page, which shows its open gate. The link signs nobody in."""
    address = await web_address(store)
    return address and f"{address}/runs/{quote(run, safe='')}"
