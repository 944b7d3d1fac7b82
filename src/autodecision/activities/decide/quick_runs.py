"""The latest quick run of each question, kept by the question so that no scan is needed."""

import hashlib

from autodecision.analysis.brief.assembly import digest
from autodecision.analysis.journal.recording import may_be_told
from autodecision.errors import DamagedFile
from autodecision.schemas.brief import BRIEF, Brief, RunDigest
from autodecision.schemas.runs import CONFIG, RunConfig
from autodecision.store.base import Store
from autodecision.store.runs import RunFolder


async def remember_quick_run(store: Store, brief: Brief) -> None:
    await store.put(_key(brief.question), brief.run.encode())


async def find_quick_run(store: Store, question: str, asker: RunConfig) -> RunDigest | None:
    """None also when that run is kept from the asker, or was deleted, damaged or replaced."""
    if not (name := await store.get(_key(question))):
        return None
    folder = RunFolder(store, name.decode())
    try:
        brief, config = await folder.load(BRIEF), await folder.load(CONFIG)
    except DamagedFile:
        return None
    same = brief.circumstances.mode == "quick" and _key(brief.question) == _key(question)
    # With other documents it was another decision, whose text needs a person's choice.
    own = {each.sha256 for each in asker.attachments}
    allowed = asker.recall or all(each.sha256 in own for each in config.attachments)
    return digest(brief) if same and allowed and may_be_told(asker, config) else None


def _key(question: str) -> str:
    words = " ".join(question.casefold().split()).strip("¿?.!？。 ")
    return f"quick-runs/{hashlib.sha256(words.encode()).hexdigest()[:32]}"
