"""The client's methods that start, follow, stop and delete runs."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import TYPE_CHECKING, get_args

from autodecision.analysis.answers import AGENT
from autodecision.analysis.preview import preview as preview_of
from autodecision.client.people import Inviting, checked_invite, invite_at_start
from autodecision.client.rights import within_cap
from autodecision.errors import (
    AutodecisionError,
    BadInput,
    DamagedFile,
    ServiceUnavailable,
    StoreUnavailable,
    not_one_of,
)
from autodecision.registry import get_protocol
from autodecision.schemas.base import File
from autodecision.schemas.people import Invite
from autodecision.schemas.requests import Preview, Request
from autodecision.schemas.runs import (
    CONFIG,
    STATE,
    Progress,
    ResumeState,
    Run,
    RunConfig,
    RunState,
    Status,
)
from autodecision.schemas.steps import LogLine, StepNote
from autodecision.store.ledger import all_entries, resumed
from autodecision.store.runs import RUNS, RunFolder

if TYPE_CHECKING:
    from autodecision.client.api import Client
    from autodecision.protocols.prepare import Prepared
    from autodecision.schemas.deletion import Deletion

_CLOSING_SECONDS = 30
_LOOK_FOR_GATE_SECONDS = 0.5
_CHECK_SERVICE_SECONDS = 3
_TIME_TO_LAUNCH = timedelta(seconds=5)


async def preview(client: "Client", request: Request) -> Preview:
    """Returns the phases, calls, models and cost of a request, and starts nothing."""
    from autodecision.protocols.prepare import prepare

    prepared = await prepare(client.session, request, install=False)
    return preview_of(prepared.config, prepared.phases)


async def start(
    client: "Client", request: Request, *, by: str | None = None, invite: Invite | None = None
) -> Run:
    """Starts a run and returns at once. The same name with the same request gives that run.

    With `by="agent"`, what the request states is credited to an agent. With `invite`, the run
    waits for those people, and its `invited` has their links.
    """
    from autodecision.journal.retelling import may_recall
    from autodecision.journal.spend import is_free
    from autodecision.protocols.prepare import prepare

    prepared = await prepare(client.session, request)
    inviting = await checked_invite(client, prepared.config, invite, []) if invite else None
    for model in prepared.config.casting.everyone:
        if model.price is None:
            tokens = prepared.config.policy.limit.unpriced_tokens
            client.notify(f"The price of {model.id} is unknown; the limit is {tokens:,} tokens.")
    await client.session.temporal(prepared.config)
    if may_recall(prepared.config):
        await _fetch_sentence_model(client)
    wanted = prepared.config.model_copy(update={"by_agent": by == AGENT})
    usd = 0 if is_free(wanted) or await _has_begun(client, prepared) else wanted.policy.limit.usd
    async with within_cap(client, wanted.owner, usd):
        return await _begin(client, prepared, wanted, inviting)


async def _has_begun(client: "Client", prepared: "Prepared") -> bool:
    folder = RunFolder(client.session.store, prepared.config.name)
    return prepared.named and await folder.store.get(folder.key(STATE.path)) is not None


async def _begin(
    client: "Client", prepared: "Prepared", wanted: RunConfig, inviting: Inviting | None
) -> Run:
    from autodecision.protocols.delivery import expect_delivery

    config = await _claim(client, wanted, named=prepared.named)
    folder = RunFolder(client.session.store, config.name)
    if state := await folder.find(STATE):
        return client.session.report(state)
    if get_protocol(config.protocol).delivery and not client.session.is_colleague:
        expect_delivery(client.settings.home, config)
    if prepared.on_start:
        await prepared.on_start(config)
    for path, content in prepared.files.items():
        await folder.write(path, content)
    invited = await invite_at_start(client, folder, config, inviting) if inviting else None
    state = RunState.beginning(config).model_copy(update={"updated": datetime.now(UTC)})
    if await folder.begin(state):
        await _launch(client, config, ResumeState())
    return client.session.report(state).model_copy(update={"invited": invited})


async def retry(client: "Client", run: str) -> Run:
    """Resumes a failed or cancelled run. No stored reply is paid for again."""
    from autodecision.journal.spend import still_allowed

    folder = await client.session.folder(run)
    state, config = await client.session.own_state(folder), await folder.load(CONFIG)
    if state.status not in ("failed", "cancelled"):
        raise BadInput(f"{state.name} is {state.status}; retry is for a failed or cancelled run.")
    if config.policy.shares_budget:
        raise BadInput(f"{state.name} runs on the budget of {config.parent}. Retry that.")
    await client.session.temporal(config)
    await _let_workflow_close(client, folder, state)
    course = await resumed(folder, state.again(state.updated).course)
    async with within_cap(client, config.owner, await still_allowed(folder, state)):
        if (latest := await folder.load(STATE)) != state:
            return client.session.report(latest)  # Another `retry` came first.
        state = state.again(datetime.now(UTC))
        await folder.set_state(state)
    await _launch(client, config, course)
    return client.session.report(state)


async def get(client: "Client", run: str) -> Run:
    """Returns a run's state from the store. It needs no server."""
    state = await client.session.run(await client.session.folder(run))
    if not state.finished:
        await client.session.revive()
    return state


async def progress(client: "Client", run: str) -> Progress | None:
    """Returns a live run's steps and cost so far, or None while no worker answers for it."""
    from temporalio.client import WorkflowQueryFailedError

    with suppress(ServiceUnavailable, StoreUnavailable, WorkflowQueryFailedError):
        async with client.session.workflow((await client.session.folder(run)).name) as handle:
            progress: Progress = await handle.query(
                "progress", result_type=Progress, rpc_timeout=timedelta(seconds=3)
            )
        # The local service gives a gate's text to nobody.
        gate = progress.gate and (await client.session.run(await client.session.folder(run))).gate
        return progress.model_copy(update={"gate": gate})
    return None


async def held_up(client: "Client", run: str) -> list[str]:
    """Returns what a live run's steps are waiting for, such as a model service that is down."""
    from autodecision.service.live_runs import stalls_of

    with suppress(ServiceUnavailable, StoreUnavailable):
        stalls = await stalls_of(
            await client.session.temporal(), [(await client.session.folder(run)).name]
        )
        return list(dict.fromkeys(stall.reason for stall in stalls))
    return []


async def logs(client: "Client", run: str) -> list[LogLine]:
    """Returns each call, warning and answer of a run, in order. Needs no server."""
    from autodecision.analysis.run_log import run_log

    folder = await client.session.folder(run)
    notes = [await folder.load(File(path, StepNote)) for path in await folder.paths("notes")]
    return run_log(await client.get(folder.name), await all_entries(folder), notes)


async def wait(
    client: "Client", run: str, *, through_gates: bool = False, timeout: float | None = None
) -> Run:
    """Returns the run once it has ended or needs a person, or after `timeout` seconds."""
    folder = await client.session.folder(run)
    state = await client.session.run(folder)
    if state.finished or (state.gate and not through_gates):
        return state
    await client.session.temporal()
    with suppress(TimeoutError):
        async with asyncio.timeout(timeout):
            await _follow(client, folder, through_gates=through_gates)
    return await client.session.run(folder)


async def cancel(client: "Client", run: str) -> Run:
    """Stops a run. What it paid for stays, and `retry` goes on from there."""
    from temporalio.service import RPCError, RPCStatusCode

    folder = await client.session.folder(run)
    state = await client.session.run(folder)
    if state.finished:
        raise BadInput(f"{state.name} is already {state.status}.")
    async with client.session.workflow(state.name) as handle:
        try:
            await handle.cancel()
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise
            await client.session.mark_ended(folder, "cancelled", "Cancelled.")
    return await client.wait(state.name, through_gates=True, timeout=20)


async def launch_again(client: "Client", folder: RunFolder) -> None:
    """Restarts a run that Temporal lacks, as its starter died or the database was lost."""
    with suppress(StoreUnavailable, ServiceUnavailable):
        state = await client.session.state(folder)
        config = await folder.load(CONFIG)
        if not state.finished and not config.policy.shares_budget:
            await _launch(client, config, await resumed(folder, state.resume_state))


async def list_runs(
    client: "Client",
    limit: int | None = 20,
    *,
    status: str | None = None,
    protocol: str | None = None,
    match: str = "",
) -> list[Run]:
    """Lists runs, the newest first. `match` is looked for in names and questions."""
    from autodecision.journal.reading import RunFilter, newest_runs

    if status not in (None, *get_args(Status)):
        raise not_one_of("status", status, get_args(Status))
    only = RunFilter(status, protocol, match)
    states = await newest_runs(client.session.journal(), only, limit, client.session.find_state)
    return [client.session.report(state) for state in states]


async def delete(client: "Client", run: str, *, dry_run: bool = False) -> "Deletion":
    """Erases a run and the runs that it started, for good. A live one is stopped.

    It takes the full name. A `dry_run` also takes the start of one, and changes nothing.
    If it is interrupted, deleting again finishes it.
    """
    from autodecision.client.deletion import erase, has_traces
    from autodecision.client.deletion_plan import plan_deletion

    if client.session.account is None and await has_traces(client.session, run):
        name = run
    else:
        name = (await client.session.owned_folder(run, "delete it")).name
    if name != run and not dry_run:
        raise BadInput(f"{run!r} is the start of {name}. To delete a run, give its full name.")
    deletion = await plan_deletion(client.session, name)
    if deletion.run != name:  # It was being erased with its parent.
        deletion = await plan_deletion(client.session, deletion.run)
    if deletion.run != name and client.session.account:
        await client.session.owned_folder(deletion.run, "delete it")
    seen = [each for each in deletion.held_by if await client.session.may_see(each)]
    deletion = deletion.model_copy(update={"held_by": seen})
    if dry_run:
        return deletion
    try:
        return await erase(client.session, deletion)
    except AutodecisionError as error:
        raise type(error)(f"{error} To finish: autodecision delete {deletion.run}") from None


async def _fetch_sentence_model(client: "Client") -> None:
    """Fetches the sentence model. A worker would do so unseen, and too late for this run."""
    from autodecision.providers.embedding import WORTH_EMBEDDING, is_installed, model_folder

    model = model_folder(client.settings)
    if model is None or is_installed(model) or client.session.cluster:
        return
    # Counting the folders spares a small home the opening of the index.
    if len(await client.session.store.children(RUNS)) >= WORTH_EMBEDDING:
        from autodecision.journal.recall import Memory

        await Memory(client.session.journal(), model).prepare(client.session.notify)


async def _claim(client: "Client", wanted: RunConfig, *, named: bool) -> RunConfig:
    """Takes the name, or the first free one like it. The write decides between two at once."""
    for number in count(1):
        name = wanted.name if number == 1 else f"{wanted.name}-{number}"
        config, folder = (
            wanted.model_copy(update={"name": name}),
            RunFolder(client.session.store, name),
        )
        # The plugin's runs may have a folder and no configuration yet.
        taken = bool(await client.session.store.children(folder.key()))
        if not taken and await folder.create(CONFIG, config):
            return config
        if named:
            break
    try:
        existing = await folder.find(CONFIG)
    except DamagedFile:
        existing = None
    if existing is None or existing.fingerprint != wanted.fingerprint:
        raise BadInput(f"The name {name!r} belongs to another request. Choose another --name.")
    return existing


async def _launch(client: "Client", config: RunConfig, course: ResumeState) -> None:
    from temporalio.exceptions import WorkflowAlreadyStartedError

    from autodecision.cluster import launch_options

    options = launch_options(config, client.settings.task_queue)
    async with client.session.workflow(config.name) as handle:
        try:
            temporal = await client.session.temporal()
            await temporal.start_workflow(config.protocol, config.start(course), **options)
        except WorkflowAlreadyStartedError:
            # Another client has just done the same, unless the workflow is older than the run.
            if (await handle.describe()).start_time < config.created:
                error = (
                    f"Temporal still runs an older workflow named {config.name!r}, whose"
                    " folder was deleted or is in another store. Choose another --name."
                )
                await client.session.mark_ended(
                    RunFolder(client.session.store, config.name), "failed", error
                )


async def _let_workflow_close(client: "Client", folder: RunFolder, ended: RunState) -> None:
    """Waits for the workflow to close, which it does a moment after recording its end."""
    from temporalio.service import RPCError, RPCStatusCode

    deadline = asyncio.get_running_loop().time() + _CLOSING_SECONDS
    async with client.session.workflow(folder.name) as handle:
        try:
            while not (await handle.describe()).close_time:
                if await folder.load(STATE) != ended:
                    return
                if asyncio.get_running_loop().time() > deadline:
                    raise ServiceUnavailable(
                        f"No worker has closed {folder.name} yet. See: autodecision status"
                    )
                await asyncio.sleep(0.05)
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise


async def _follow(client: "Client", folder: RunFolder, *, through_gates: bool) -> None:
    # The server says at once when the workflow closes; gates are seen in the store.
    closed = asyncio.create_task(_closing(client, folder))
    checked, seen = asyncio.get_running_loop().time(), None
    try:
        while True:
            await asyncio.wait([closed], timeout=_LOOK_FOR_GATE_SECONDS)
            with suppress(StoreUnavailable):
                if (stored := await client.session.store.get(folder.key(STATE.path))) != seen:
                    state, seen = await client.session.state(folder), stored
                    if state.finished or (state.gate and not through_gates):
                        return
            if closed.done():
                closed.result()
                closed = asyncio.create_task(_closing(client, folder))
            if (now := asyncio.get_running_loop().time()) > checked + _CHECK_SERVICE_SECONDS:
                checked = now
                await client.session.temporal()
    finally:
        closed.cancel()


async def _closing(client: "Client", folder: RunFolder) -> None:
    """Waits until the workflow has closed, and mends a state that it could not write."""
    from temporalio.client import WorkflowFailureError
    from temporalio.service import RPCError, RPCStatusCode

    from autodecision.cluster import awaits_takeover

    handle = (await client.session.temporal()).get_workflow_handle(folder.name)
    try:
        await handle.result()
    except WorkflowFailureError as error:
        with suppress(RPCError):
            if await awaits_takeover(handle, client.settings.task_queue):
                return await asyncio.sleep(1)
        await _mark_failed(client, folder, f"The workflow ended outside the run: {error.cause}")
    except RPCError as error:
        await asyncio.sleep(1)
        if error.status == RPCStatusCode.NOT_FOUND:
            await launch_again(client, folder)
    else:
        await _mark_failed(client, folder, "Its workflow was never started.")


async def _mark_failed(client: "Client", folder: RunFolder, error: str) -> None:
    with suppress(StoreUnavailable):
        state = await client.session.state(folder)
        if state.finished:
            return
        # `retry` in another process writes its state just before it starts the workflow.
        if datetime.now(UTC) - state.updated < _TIME_TO_LAUNCH:
            await asyncio.sleep(1)
        else:
            await client.session.mark_ended(folder, "failed", error)
