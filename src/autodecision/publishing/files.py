"""Targets that take files. A repeat writes the same names, so it leaves no duplicate."""

import asyncio
import mimetypes
import re
import shutil
import subprocess
import tempfile
from collections.abc import Collection, Mapping, Sequence
from email.message import EmailMessage
from email.policy import SMTP
from pathlib import Path

from autodecision.decoding import system_text
from autodecision.errors import BadInput, FileInTheWay, PublishFailed
from autodecision.logs import printable, redact
from autodecision.publishing.base import Publishable, arrived
from autodecision.publishing.outputs import Outputs, in_the_way, write_files
from autodecision.reports.markdown_reader import parse_blocks, plain_text
from autodecision.schemas.publishing import Publication
from autodecision.store.runs import RunFolder

_ADDRESS = re.compile(r"[\w.+'-]+@[\w-]+(?:\.[\w-]+)+", re.ASCII)
_REMOTE = re.compile(r"\w[\w .+@-]*:[^\0]*")
_NO_SUCH_FOLDER = 3
"""One of rclone's exit codes."""


class Folder:
    outward, takes_attachments = False, True

    def __init__(self, path: str, *, force: bool = False) -> None:
        self._path, self._force = Path(path).expanduser().absolute(), force
        self.destination = str(self._path)

    async def deliver(
        self, publishable: Publishable, folder: RunFolder, plan: Publication
    ) -> Publication:
        files = {
            self._path / publishable.run / name: content
            for name, content in publishable.files.items()
        }
        await self._write(folder, files)
        return arrived(plan, self._path / publishable.run)

    async def _write(self, run: RunFolder, files: Mapping[Path, bytes]) -> None:
        try:
            await Outputs.of(run).write(files, force=self._force)
        except FileInTheWay:
            raise
        except BadInput as error:
            raise PublishFailed(str(error)) from None


class MailDraft(Folder):
    """A draft that a mail program opens. Nothing is sent."""

    def __init__(self, path: str, recipients: Sequence[str], *, force: bool = False) -> None:
        super().__init__(path, force=force)
        for address in recipients:
            if not _ADDRESS.fullmatch(address):
                raise BadInput(f"{address!r} is not a mail address such as name@example.com.")
        self._recipients = recipients

    async def deliver(
        self, publishable: Publishable, folder: RunFolder, plan: Publication
    ) -> Publication:
        message = EmailMessage(SMTP)
        # An encoded word in the title would be decoded, and could hold a line break.
        message["Subject"] = " ".join(printable(publishable.title).split()).replace("=?", "= ?")
        if self._recipients:
            message["To"] = ", ".join(self._recipients)
        message["X-Unsent"] = "1"
        message.set_content(printable(plain_text(parse_blocks(publishable.markdown))))
        for name, content in publishable.attachments.items():
            main, sub = (mimetypes.guess_type(name)[0] or "application/octet-stream").split("/")
            message.add_attachment(content, maintype=main, subtype=sub, filename=name)
        name = f"{publishable.run}-{Path(publishable.filename).stem.lower()}.eml"
        await self._write(folder, {self._path / name: message.as_bytes()})
        return arrived(plan, self._path / name)


class Drive:
    """Any remote that the user has set up in rclone, which keeps to its service's limits."""

    outward, takes_attachments = True, True

    def __init__(self, remote: str, *, force: bool = False) -> None:
        if not _REMOTE.fullmatch(remote):
            raise BadInput("Name an rclone remote and a folder, as in --dest gdrive:Decisions.")
        if not (program := shutil.which("rclone")):
            raise BadInput("rclone is not on PATH. Install it, then add a remote: rclone config")
        self._program, self.destination, self._force = program, remote, force

    async def deliver(
        self, publishable: Publishable, folder: RunFolder, plan: Publication
    ) -> Publication:
        joint = "" if self.destination.endswith((":", "/")) else "/"
        remote = f"{self.destination}{joint}{publishable.run}"
        outputs = Outputs.of(folder)
        if not self._force:
            for name, found in (await self._fetch(remote, publishable.files)).items():
                if not await outputs.may_replace(found, publishable.files[name]):
                    raise in_the_way(f"{remote}/{name}")
        # First, since a copy that fails may have got part of the way.
        await outputs.remember(publishable.files.values())
        with tempfile.TemporaryDirectory() as staged:
            write_files(
                {Path(staged, name): content for name, content in publishable.files.items()}
            )
            await self._copy(remote, "--checksum", staged, remote)
        return arrived(plan, remote)

    async def _fetch(self, remote: str, names: Collection[str]) -> dict[str, bytes]:
        """Returns those of the files that the remote already holds."""
        with tempfile.TemporaryDirectory() as fetched:
            wanted = [f"--include=/{name}" for name in names]
            await self._copy(remote, *wanted, remote, fetched, fine=_NO_SUCH_FOLDER)
            paths = (Path(fetched, name) for name in names)
            return {path.name: path.read_bytes() for path in paths if path.is_file()}

    async def _copy(self, remote: str, *arguments: str, fine: int = 0) -> None:
        command = [self._program, "copy", "--ask-password=false", *map(system_text, arguments)]
        copied = await asyncio.to_thread(
            subprocess.run, command, stdin=subprocess.DEVNULL, capture_output=True
        )
        if copied.returncode not in (0, fine):
            said = copied.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise PublishFailed(redact(f"rclone could not copy to {remote}: {said}"))
