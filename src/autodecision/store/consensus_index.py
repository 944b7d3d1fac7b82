"""Indexes the briefs of consensus runs by their landmarks, to find similar ones without a scan."""

import asyncio
from collections import Counter

from autodecision.analysis.consensus import landmarks, likeness
from autodecision.schemas.consensus import BRIEF_COPY, DIFF_COPY
from autodecision.store.base import Store
from autodecision.store.runs import RunFolder

BRIEFS = "consensus-briefs"
_MOST_COMPARED = 20


async def remember_brief(folder: RunFolder) -> None:
    for landmark in landmarks(await _matter(folder)):
        await folder.store.put(f"{BRIEFS}/{landmark}/{folder.name}", b"")


async def like_briefs(store: Store, brief: str, diff: str) -> dict[str, float]:
    """Returns the runs with a similar brief and diff, with their likeness, the closest first."""
    matter = f"{brief}\n{diff}"
    filed = await asyncio.gather(*(store.children(f"{BRIEFS}/{at}") for at in landmarks(matter)))
    shared = Counter(name for names in filed for name in names)
    scores = {
        name: likeness(matter, await _matter(RunFolder(store, name)))
        for name, _ in shared.most_common(_MOST_COMPARED)
    }
    return {name: scores[name] for name in sorted(scores, key=lambda n: -scores[n]) if scores[name]}


async def _matter(folder: RunFolder) -> str:
    """Returns what is compared. It includes the diff, as one brief may review many changes."""
    return "\n".join([await folder.read_text(path) or "" for path in (BRIEF_COPY, DIFF_COPY)])
