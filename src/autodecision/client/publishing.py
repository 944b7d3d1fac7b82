"""Sending a run's document elsewhere."""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from autodecision.analysis.clipping import one_line
from autodecision.client.rendering import SUMMARY, Rendering
from autodecision.client.results import was_told_of_others
from autodecision.errors import BadInput, DamagedFile, PublishFailed
from autodecision.schemas.runs import CONFIG

if TYPE_CHECKING:
    from autodecision.publishing.parcel import Parcel
    from autodecision.schemas.publishing import Publication, TargetName
    from autodecision.store.runs import RunFolder

_TITLE_CHARACTERS = 150


class Publishing(Rendering):
    async def publish(
        self,
        run: str,
        to: "TargetName",
        dest: str | None = None,
        *,
        recipients: Sequence[str] = (),
        public: bool = False,
        summary: bool = False,
        force: bool = False,
        agree: Callable[["Publication"], bool] = lambda _: True,
    ) -> "Publication":
        """Send a run's document to a target. Repeating the call posts nothing twice.

        `summary` sends the one-pager instead. A target that takes files also gets a PDF.
        `force` lets it replace files that are not this run's own unedited output.
        `agree` sees what would go where before anything leaves this machine, and may stop it.
        """
        from autodecision.publishing.targets import open_target
        from autodecision.schemas.publishing import Publication

        folder = await self._folder(run)
        target = open_target(to, dest, recipients=recipients, public=public, force=force)
        parcel = await self._parcel(folder, summary=summary)
        warnings = await _warnings(folder, parcel) if to != "local" else []
        if to != "local":
            warnings += await _privacy_warnings(folder, parcel)
        if target.takes_attachments:
            pdf = await self.render(folder.name, "pdf", summary=summary)
            parcel = replace(parcel, attachments={pdf.filename: pdf.content})
            warnings += pdf.warnings
        plan = Publication(
            run=folder.name,
            target=to,
            destination=target.destination,
            title=parcel.title,
            files=list(parcel.files),
            warnings=warnings,
        )
        if target.outward and not agree(plan):
            return plan.model_copy(update={"status": "declined"})
        with self._publishing_alone(folder.name):
            return await target.deliver(parcel, folder, plan)

    async def _parcel(self, folder: "RunFolder", *, summary: bool) -> "Parcel":
        from autodecision.publishing.parcel import Parcel

        state = await self._own_state(folder)
        if not state.finished or state.document is None:
            raise BadInput(f"{state.name} is {state.status} and has no document to publish.")
        if not (markdown := await folder.read_text(state.document)):
            raise DamagedFile(f"{folder.location(state.document)} is missing or empty.")
        title = one_line(state.question, _TITLE_CHARACTERS) or state.name
        if summary:
            return Parcel(state.name, title, f"{SUMMARY}.md", await self.summarize(state.name))
        return Parcel(state.name, title, PurePosixPath(state.document).name, markdown)

    @contextmanager
    def _publishing_alone(self, run: str) -> Iterator[None]:
        """Two commands at once would each find no receipt, and both post."""
        from filelock import FileLock, Timeout

        locks = self.settings.home / "locks"
        self.settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        locks.mkdir(exist_ok=True)
        # A lock's file outlives its run, whose name is made of the question's words.
        name = hashlib.sha256(run.encode()).hexdigest()[:16]
        try:
            with FileLock(locks / f"publish-{name}.lock", timeout=0):
                yield
        except Timeout:
            raise PublishFailed(f"Another command is publishing {run}. Wait for it.") from None


async def _warnings(folder: "RunFolder", parcel: "Parcel") -> list[str]:
    names = ", ".join(each.name for each in (await folder.load(CONFIG)).attachments)
    if re.search(r"\[D\d+\b", parcel.markdown):
        return [f"{parcel.filename} quotes attached documents{': ' * bool(names)}{names}."]
    return [f"{parcel.filename} may repeat what attached documents say: {names}."] if names else []


async def _privacy_warnings(folder: "RunFolder", parcel: "Parcel") -> list[str]:
    warnings = []
    if (await folder.load(CONFIG)).confidential:
        warnings.append(f"{folder.name} is confidential.")
    if await was_told_of_others(folder):
        tells = "quotes" if re.search(r"\[J\d+\b", parcel.markdown) else "may repeat"
        warnings.append(f"{parcel.filename} {tells} earlier decisions and their outcomes.")
    return warnings
