"""Putting questions to the tribunal."""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from autodecision.client.running import Running
from autodecision.errors import not_one_of
from autodecision.schemas.runs import TribunalMode

if TYPE_CHECKING:
    from autodecision.schemas.tribunal import ReviewedDecision, TribunalQuestion, TribunalVerdict

_HEARINGS_AT_ONCE = 4


class Referring(Running):
    async def tribunal(
        self,
        question: "TribunalQuestion",
        *,
        mode: str | None = None,
        wait: bool = False,
        model: Sequence[str] = (),
        local: bool = False,
        confidential: bool = False,
    ) -> "TribunalVerdict":
        """Settle a yes/no question. Any failure is a defer; with `wait`, a person answers that."""
        from autodecision.client.tribunal.asking import ask_tribunal

        return await ask_tribunal(
            self,
            question,
            self._tribunal_mode(mode),
            wait=wait,
            model=model,
            local=local,
            confidential=confidential,
        )

    async def tribunal_review(
        self,
        revisions: str,
        *,
        repository: str | Path = ".",
        rules: Sequence[Path] = (),
        mode: str | None = None,
        model: Sequence[str] = (),
    ) -> "list[ReviewedDecision]":
        """Put each decision in a git range to the tribunal. `rules` are text files to judge by."""
        from autodecision.client.tribunal.commits import CommitDecision, decisions_in
        from autodecision.decoding import read_text
        from autodecision.schemas.tribunal import ReviewedDecision

        mode, turns = self._tribunal_mode(mode), asyncio.Semaphore(_HEARINGS_AT_ONCE)

        async def review(found: CommitDecision) -> ReviewedDecision:
            async with turns:
                verdict = await self.tribunal(found.question, mode=mode, model=model)
            return ReviewedDecision(
                commit=found.commit,
                decision=found.decision,
                routed=bool(verdict.seats),
                **verdict.model_dump(include=set(ReviewedDecision.model_fields)),
            )

        text = "\n\n".join(map(read_text, rules))
        found = await asyncio.to_thread(decisions_in, revisions, Path(repository), text)
        return await asyncio.gather(*map(review, found))

    async def answer_hook(
        self, event: Mapping[str, Any], *, mode: str | None = None
    ) -> dict[str, Any] | None:
        """The output for a Claude Code `PreToolUse` event, or None to let the person be asked."""
        from autodecision.client.tribunal.claude_code import hook_output, two_way_questions

        asked = two_way_questions(event)
        verdicts = await asyncio.gather(*(self.tribunal(one.question, mode=mode) for one in asked))
        return hook_output(event, asked, verdicts)

    def _tribunal_mode(self, given: str | None) -> TribunalMode:
        modes: tuple[TribunalMode, ...] = get_args(TribunalMode)
        for mode in modes:
            if mode == (given or self.settings.tribunal):
                return mode
        raise not_one_of("mode", given, modes)
