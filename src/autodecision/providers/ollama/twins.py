"""Twins of Ollama's models, which carry the settings that its OpenAI-compatible API cannot take."""

import zlib
from typing import Any

from autodecision.providers.ollama.api import OllamaApi, Version
from autodecision.schemas.models import Model

TWIN_PREFIX = "autodecision/"

# Before this, Ollama waits for the end of a model's thinking before it applies a schema. With
# thinking off that end never comes. A twin without a parser is not known to think.
_SCHEMA_HOLDS_WITHOUT_THINKING = (0, 31, 2)
# A small model falls into loops, and gives every field the sentence that it gave the last.
# A stronger penalty makes it misspell the words that it has used.
_AGAINST_REPEATS = {"repeat_penalty": 1.05, "repeat_last_n": 256}


class Twins:
    def __init__(self, threads: int | None) -> None:
        self._threads = {"num_thread": threads} if threads else {}
        self._made: dict[tuple[str, ...], str] = {}

    async def name_for(
        self, api: OllamaApi, version: Version, model: Model, *, thinking: bool
    ) -> str:
        """The name under which the model has the run's context, and keeps to a schema."""
        names = await api.names()
        if model.name.removesuffix(":latest") not in names:
            return model.name  # The call itself gets Ollama's message.
        options = {"num_ctx": model.context_tokens} | self._threads
        changes: dict[str, Any] = {
            "parameters": options | (_AGAINST_REPEATS if model.small else {})
        }
        loses_schema = not thinking and version < _SCHEMA_HOLDS_WITHOUT_THINKING
        # Each worker makes its twins anew, so that they follow an update of the model.
        key = (api.url, model.name, str(changes), str(loses_schema))
        if self._made.get(key) not in names:
            installed = await api.show(model.name)
            if installed.remote:
                return model.name
            if loses_schema and installed.has_renderer and "thinking" in installed.capabilities:
                changes["parser"] = "passthrough"
            stem = model.name.replace("/", "-").replace(":", "-")[-70:].lstrip("-.")
            tag = f"{model.context_tokens}-{zlib.crc32(str(changes).encode()):08x}"
            await api.derive(f"{TWIN_PREFIX}{stem}:{tag}", source=model.name, changes=changes)
            self._made[key] = f"{TWIN_PREFIX}{stem}:{tag}"
        return self._made[key]
