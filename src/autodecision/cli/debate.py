"""`debate`: two advocates and a moderator."""

from pathlib import Path

from autodecision.cli.flags import RunFlags
from autodecision.cli.follow import conclude
from autodecision.cli.launch import launch
from autodecision.cli.output import tell
from autodecision.client.api import Client
from autodecision.errors import BadInput
from autodecision.schemas.debate import Debate


async def debate(
    topic: str,
    /,
    *,
    project: Path | None = None,
    no_repository: bool = False,
    private: bool = False,
    override: str | None = None,
    flags: RunFlags = RunFlags(),
) -> int:
    """Two advocates and a moderator argue two rounds to a binding result.

    Example: autodecision debate "Postgres or DynamoDB for orders?" --project .

    Parameters
    ----------
    topic
        Two courses, or an open question.
    project
        Read this project's README, architecture and product docs and recent commits. The models
        can also look things up in its tracked files.
    no_repository
        Give them those documents and commits only.
    private
        Ask you before any web search is sent.
    override
        Record this course as the result of a debate that has ended. TOPIC is then the run's name.
    """
    if override is not None:
        if flags.dry_run:
            raise BadInput("--override records a result, so it cannot go with --dry-run.")
        client = Client(notify=tell)
        return await conclude(client, await client.override(topic, override), as_json=flags.json)
    return await launch(
        Debate, flags, topic=topic, project=project, no_repository=no_repository, private=private
    )
