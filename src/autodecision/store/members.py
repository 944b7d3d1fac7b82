"""Members: runs that another run starts under its own budget.

Each is prepared under `members/SEAT/` in its parent's folder, and copied out when its turn comes.
"""

from autodecision.schemas.base import File
from autodecision.schemas.deletion import DELETED_MEMBER
from autodecision.schemas.runs import CONFIG, STATE, RunConfig, RunState
from autodecision.store.runs import RunFolder

MEMBERS = "members"


async def member_config(parent: RunFolder, seat: str) -> RunConfig:
    config = await parent.load(File(f"{MEMBERS}/{seat}/{CONFIG.path}", RunConfig))
    name = config.name or f"{parent.name}.{seat}"
    return config.model_copy(update={"name": name, "parent": parent.name})


async def member_states(parent: RunFolder) -> dict[str, RunState]:
    """The members that have begun on this run's budget, by seat."""
    states = {}
    for seat in await parent.store.children(parent.key(MEMBERS)):
        if await parent.find(DELETED_MEMBER.at(seat=seat)):
            continue
        state = await RunFolder(parent.store, (await member_config(parent, seat)).name).find(STATE)
        if state and state.parent == parent.name:
            states[seat] = state
    return states


async def end_members(parent: RunFolder) -> None:
    """Cancels the members that an ended run left unfinished, since no workflow will end them."""
    for state in (await member_states(parent)).values():
        if not state.finished:
            ending = {"status": "cancelled", "error": f"{parent.name} ended.", "gate": None}
            await RunFolder(parent.store, state.name).set_state(state.model_copy(update=ending))
