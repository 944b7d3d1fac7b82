"""A chat completion, put together from its chunks."""

from autodecision.providers.exchange import Json, estimated_usage
from autodecision.providers.openai.errors import compatible_error
from autodecision.schemas.models import ModelReply, ModelRequest, Stop, Usage

_STOPS: dict[str, Stop] = {"length": "max_tokens", "content_filter": "refusal"}
_FIELDS = ("content", "reasoning", "reasoning_content", "refusal")


class CompletionReader:
    def __init__(self, request: ModelRequest) -> None:
        self._request = request
        self._written: dict[str, list[str]] = {field: [] for field in _FIELDS}
        self._counts: Json = {}
        self._finish: str | None = None
        self._error = ""

    def take_event(self, event: Json) -> None:
        self._counts = event.get("usage") or self._counts
        choice = (event.get("choices") or [{}])[0]
        said = choice.get("delta") or choice.get("message") or {}
        for field, pieces in self._written.items():
            piece = said.get(field)
            if piece and isinstance(piece, str | list):
                pieces.append(piece if isinstance(piece, str) else _text_of(piece))
        finish = choice.get("finish_reason")
        if error := event.get("error") or choice.get("error") or (finish == "error" and finish):
            failure = compatible_error(self._request.model.id, error)
            # OpenRouter follows a stop at the token limit with an error. More room mends that.
            self._finish = self._finish if self._finish == "length" else None
            self._error = str(failure)
            raise failure
        self._finish = finish or self._finish

    take_whole = take_event

    def usage(self) -> Usage | None:
        if not (counts := self._counts):
            written = "".join(map("".join, self._written.values()))
            return estimated_usage(self._request, written) if written else None
        cache = counts.get("prompt_tokens_details") or {}
        read, stored = cache.get("cached_tokens") or 0, cache.get("cache_write_tokens") or 0
        return Usage(
            input_tokens=max(0, (counts.get("prompt_tokens") or 0) - read - stored),
            output_tokens=counts.get("completion_tokens") or 0,
            cache_read_tokens=read,
            cache_write_tokens=stored,
        )

    def reply(self) -> ModelReply | None:
        if not self._finish:
            return None
        text, reasoning, reasoning_content, refusal = map("".join, self._written.values())
        stop: Stop = "refusal" if refusal else _STOPS.get(self._finish, "complete")
        if self._request.json_schema and stop == "complete" and not text.strip():
            # LM Studio and vLLM can take all that a thinking model writes for its thinking.
            text = reasoning_content or reasoning
        return ModelReply(
            text=text,
            stop=stop,
            detail=refusal or self._error,
            usage=self.usage() or estimated_usage(self._request, ""),
            billed_usd=self._billed(),
        )

    def _billed(self) -> float | None:
        if not isinstance(cost := self._counts.get("cost"), int | float):
            return None
        # With a key of one's own, OpenRouter's figure is only its fee.
        details = self._counts.get("cost_details") or {}
        upstream = self._counts.get("is_byok") and details.get("upstream_inference_cost")
        return float(cost + (upstream or 0))


def _text_of(parts: list[Json]) -> str:
    """The text of content that comes as a list of parts, without the parts that are thinking."""
    return "".join(part["text"] for part in parts if part.get("type") in ("text", "output_text"))
