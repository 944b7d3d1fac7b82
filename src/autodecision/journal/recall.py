"""The past decisions that are like a new one: by words, and in a longer journal by meaning too."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from autodecision.analysis.text.words import in_latin_script, related
from autodecision.errors import DamagedFile, ServiceUnavailable
from autodecision.journal.index import Index
from autodecision.journal.reading import Journal
from autodecision.providers.embedding import WORTH_EMBEDDING, install, is_installed, load_encoder
from autodecision.schemas.journal import JournalEntry

if TYPE_CHECKING:
    from autodecision.providers.embedding import Embedder

_MOST_SIMILAR = 3
_MOST_MATCHES = 100
_EMBEDDED_AT_ONCE = 10
_BATCHES_AT_A_TIME = 50


class Memory:
    """Finds similar decisions for a worker's runs, and keeps the sentence model loaded."""

    def __init__(self, journal: Journal, model: Path | None) -> None:
        """`model` is the folder for the sentence model. With None, it searches by words alone."""
        self._journal, self._model = journal, model
        self._embedder: Embedder | None = None
        self._ahead: set[asyncio.Task[object]] = set()
        self._preparing: asyncio.Task[None] | None = None
        self._behind = False

    async def recall(
        self, question: str, *, with_local: bool = True, account: str | None = None
    ) -> list[JournalEntry]:
        """Returns the most similar decisions that the account may see, the best first."""

        async def ask(index: Index) -> list[JournalEntry]:
            best = await self._similar(index, question, with_local=with_local)
            loaded = await self._journal.load(index, list(best))
            found = {each.decision.entry: each for each in loaded}
            return [
                found[key]
                for key, near in best.items()
                if key in found and (near or related(question, found[key].decision.question))
            ]

        return await self._journal.seen_by(account).consult(ask)

    async def prepare(self, notify: Callable[[str], None]) -> None:
        """Fetches the model and embeds the newest decisions, once the journal is long enough."""

        async def ask(index: Index) -> None:
            model = self._model_for(index)
            if model and await self._fetched(model, notify) and (embedder := self._loaded(model)):
                from autodecision.journal.meanings import embed

                for _ in range(_BATCHES_AT_A_TIME):
                    await embed(index, embedder, _EMBEDDED_AT_ONCE)

        await self._journal.consult(ask)

    def expect(self, question: str) -> None:
        """Embeds a question ahead of its recall, if earlier recalls went by meaning."""
        if self._embedder and in_latin_script(question):
            from autodecision.journal.meanings import meanings_of

            task = asyncio.create_task(meanings_of(self._embedder, [question]))
            self._ahead.add(task)
            task.add_done_callback(self._ahead.discard)

    def catch_up(self) -> None:
        """Prepares in the background, if the last recall lacked the model or some vectors."""
        if self._behind and (self._preparing is None or self._preparing.done()):
            self._preparing = asyncio.create_task(self.prepare(self._journal.warn))

    async def _similar(self, index: Index, question: str, *, with_local: bool) -> dict[str, bool]:
        """Returns the best entries first, and whether each is known to be near in meaning."""
        words = index.matching(question, _MOST_MATCHES, with_local=with_local)
        # To the model, all texts in a script that it does not know look alike.
        model = self._model_for(index) if in_latin_script(question) else None
        self._behind = model is not None and not is_installed(model)
        if model is None or self._behind or not (embedder := self._loaded(model)):
            return dict.fromkeys(list(words)[:_MOST_SIMILAR], False)
        from autodecision.journal.meanings import embed, nearest

        (asked,) = await embed(index, embedder, _EMBEDDED_AT_ONCE, question)
        self._behind = bool(index.without_vectors(1))
        # Nothing is awaited from here on, so only one run at a time holds all the vectors.
        stored = index.vectors(with_local=with_local)
        unembedded = {key: False for key in list(words)[:1] if key not in stored}
        return unembedded | nearest(stored, asked, words, _MOST_SIMILAR - len(unembedded))

    def _model_for(self, index: Index) -> Path | None:
        return self._model if self._model and index.can_recall(WORTH_EMBEDDING) else None

    async def _fetched(self, model: Path, notify: Callable[[str], None]) -> bool:
        try:
            if not is_installed(model):
                await asyncio.to_thread(install, model, notify)
        except (ServiceUnavailable, OSError) as error:
            self._journal.warn(f"Past decisions are found by their words alone: {error}")
            return False
        return True

    def _loaded(self, model: Path) -> "Embedder | None":
        from autodecision.providers.embedding import Embedder

        try:
            self._embedder = self._embedder or Embedder(load_encoder(model))
        except DamagedFile as error:
            self._journal.warn(f"Past decisions are found by their words alone: {error}")
        return self._embedder
