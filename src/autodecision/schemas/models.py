"""Language models, what is sent to them, and what they cost."""

from datetime import date
from typing import Any, Literal

from pydantic import AwareDatetime, Field

from autodecision.schemas.base import Record, Stored, Strict
from autodecision.schemas.profile import ModelProfile, profile_of

ProviderName = Literal["anthropic", "openai", "openrouter", "ollama"]
ModelEffort = Literal["low", "medium", "high", "max"]
Stop = Literal["complete", "max_tokens", "refusal", "paused", "schema_failed", "schema_refused"]


class Usage(Record):
    """`input_tokens` leaves out those read from or written to the cache."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    searches: int = 0

    @property
    def tokens(self) -> int:
        cached = self.cache_read_tokens + self.cache_write_tokens
        return self.input_tokens + self.output_tokens + cached


class Price(Strict):
    """Dollars per million tokens, and per search."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(default=None, ge=0)
    cache_write: float | None = Field(default=None, ge=0)
    search: float = Field(default=0.01, ge=0)

    def of(self, usage: Usage) -> float:
        read = self.input if self.cache_read is None else self.cache_read
        write = self.input * 1.25 if self.cache_write is None else self.cache_write
        per_million = (
            usage.input_tokens * self.input
            + usage.output_tokens * self.output
            + usage.cache_read_tokens * read
            + usage.cache_write_tokens * write
        )
        return per_million / 1e6 + usage.searches * self.search


class Spend(Record):
    """An amount spent or allowed. An unknown price is not zero: such calls count in tokens."""

    usd: float = 0
    unpriced_tokens: int = 0

    def __add__(self, other: "Spend") -> "Spend":
        tokens = self.unpriced_tokens + other.unpriced_tokens
        return Spend(usd=round(self.usd + other.usd, 9), unpriced_tokens=tokens)

    def __sub__(self, other: "Spend") -> "Spend":
        return self + other.times(-1)

    def times(self, factor: float) -> "Spend":
        return Spend(usd=self.usd * factor, unpriced_tokens=int(self.unpriced_tokens * factor))

    def covers(self, other: "Spend") -> bool:
        return other.usd <= self.usd + 1e-9 and other.unpriced_tokens <= self.unpriced_tokens

    @property
    def known_usd(self) -> float | None:
        return None if self.unpriced_tokens else self.usd

    def __str__(self) -> str:
        dollars = f"${self.usd:.3f}" if 0 < self.usd < 0.095 else f"${self.usd:,.2f}"
        if not self.unpriced_tokens:
            return dollars
        tokens = f"{self.unpriced_tokens:,} tokens at an unknown price"
        return f"{dollars} and {tokens}" if self.usd else tokens


class ModelFacts(Strict):
    """What is known of a model. Users add to it under `[catalog."PROVIDER:NAME"]`."""

    price: Price | None = None
    context_tokens: int = Field(default=128_000, ge=2048)
    max_output_tokens: int = Field(default=16_000, ge=256)
    thinks: bool = True
    """It may think before it answers, which counts against its output tokens."""
    sees_images: bool = False
    small: bool = False
    """It has under about 3B parameters. Code asks `Model.profile` what follows from that."""
    cutoff: date | None = None


def may_be_local(provider: str, name: str) -> bool:
    """Returns whether the name allows a local model. Ollama also serves models in its cloud."""
    return provider == "ollama" and not name.lower().endswith(("-cloud", ":cloud"))


class Model(ModelFacts):
    """A model as a run froze it at its start."""

    provider: ProviderName
    name: str
    remote: bool = False
    """Ollama says that it passes this model's calls on to another host."""
    relayed: bool = False
    """It stands for an example's recorded replies. No service has it, so it cannot be called."""

    @property
    def profile(self) -> ModelProfile:
        return profile_of(self)

    @property
    def is_local(self) -> bool:
        return may_be_local(self.provider, self.name) and not self.remote

    @property
    def id(self) -> str:
        return self.name if self.relayed else f"{self.provider}:{self.name}"

    def cost(self, usage: Usage) -> Spend:
        if self.price is None:
            return Spend(unpriced_tokens=usage.tokens)
        return Spend(usd=self.price.of(usage))


class Image(Record):
    media_type: str
    base64: str


class ModelRequest(Record):
    """One call. `system` and `shared` are the same for a whole council, and are cached."""

    model: Model
    system: str = ""
    shared: str = ""
    prompt: str
    images: list[Image] = []
    json_schema: dict[str, Any] | None = None
    """With all its bounds and no `$ref`. A provider strips what its service refuses."""
    enforce_schema: bool = True
    """False for a service that refuses the schema."""
    schema_in_prompt: bool = False
    max_tokens: int
    """For the thinking and the reply together."""
    effort: ModelEffort = "medium"
    thinking: bool = True
    web_searches: int = 0
    paused_turn: list[dict[str, Any]] = []
    """The content so far of a turn that the service paused, sent back for it to go on."""
    timeout_seconds: float = 600
    background: bool = False
    """Yields to the calls that a person is waiting for."""
    seed: int = 0

    @property
    def enforced_schema(self) -> dict[str, Any] | None:
        return self.json_schema if self.enforce_schema else None


class SchemaSupport(Stored):
    """What a model's service was seen to do with a schema."""

    refuses_from_bytes: int | None = None
    """The size of the smallest schema that it refused."""
    ignores: bool = False
    seen: AwareDatetime | None = None


class Citation(Record):
    url: str
    title: str
    text: str
    published: str | None = None


class ModelReply(Record):
    text: str
    json_text: str | None = None
    """The JSON that was picked out of `text`, or empty if none had to be. Format 1 has None."""
    stop: Stop
    detail: str = ""
    """The service's reason for a refusal, or an error of its search tool."""
    usage: Usage
    billed_usd: float | None = None
    """The cost, where the service states it."""
    citations: list[Citation] = []
    paused_turn: list[dict[str, Any]] = []
