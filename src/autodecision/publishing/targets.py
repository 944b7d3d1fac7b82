"""Builds a publishing target from its name and options."""

from collections.abc import Sequence
from typing import get_args

from autodecision.errors import BadInput, not_one_of
from autodecision.publishing.base import Target
from autodecision.publishing.files import Drive, Folder, MailDraft
from autodecision.publishing.gist import Gist
from autodecision.publishing.notion import Notion
from autodecision.publishing.slack import Slack
from autodecision.schemas.publishing import TargetName


def open_target(
    name: str,
    dest: str | None = None,
    *,
    recipients: Sequence[str] = (),
    public: bool = False,
    force: bool = False,
) -> Target:
    if name not in get_args(TargetName):
        raise not_one_of("target", name, get_args(TargetName))
    if public and name != "gist":
        raise BadInput("--public is for --to gist.")
    if recipients and name != "email":
        raise BadInput("--recipient is for --to email.")
    match name:
        case "local":
            return Folder(dest or ".", force=force)
        case "email":
            return MailDraft(dest or ".", recipients, force=force)
        case "drive":
            return Drive(dest or "", force=force)
        case "slack":
            return Slack(dest or "")
        case "notion":
            return Notion(dest or "")
    if dest:
        raise BadInput("A gist takes no --dest.")
    return Gist(public=public)
