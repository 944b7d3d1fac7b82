"""The environment variables that give each model service its key and its address."""

from collections.abc import Collection, Mapping
from urllib.parse import urlsplit

from autodecision.errors import BadInput, MissingCredentials, ProviderError, ServiceUnavailable
from autodecision.providers.ollama_address import own_ollama_url

PROVIDER_VARIABLES: dict[str, tuple[str, ...]] = {
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS"),
    "openai": ("OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"),
    "openrouter": ("OPENROUTER_API_KEY", "OPENROUTER_BASE_URL"),
    "ollama": ("OLLAMA_HOST",),
}
_KEYS = {
    "anthropic": "ANTHROPIC_API_KEY",
    "openai": "OPENAI_API_KEY",
    "openrouter": "OPENROUTER_API_KEY",
}
_ADDRESSES = {
    "anthropic": ("ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
    "openai": ("OPENAI_BASE_URL", "https://api.openai.com/v1"),
    "openrouter": ("OPENROUTER_BASE_URL", "https://openrouter.ai/api/v1"),
    "ollama": ("OLLAMA_HOST", "http://127.0.0.1:11434"),
}
_USUAL_PORTS = {"http": 80, "https": 443}
MANAGED_OLLAMA = "the Ollama of --local"
"""Stands for its address, which changes with each start."""


def base_url(provider: str, environment: Mapping[str, str]) -> str:
    """Returns the address to call, with any credentials that it holds."""
    if provider == "ollama":
        return own_ollama_url(environment)
    variable, official = _ADDRESSES[provider]
    return environment.get(variable) or official


def endpoint(provider: str, environment: Mapping[str, str]) -> str:
    """Returns the address in one spelling and without credentials, as a run is bound to it."""
    try:
        url = urlsplit(base_url(provider, environment).strip())
        port = "" if url.port in (None, _USUAL_PORTS.get(url.scheme)) else f":{url.port}"
    except ValueError:
        url = None
    if url is None or url.scheme not in _USUAL_PORTS or not url.hostname:
        variable, official = _ADDRESSES[provider]
        raise BadInput(f"{variable} is not an address such as {official}.")
    host = f"[{url.hostname}]" if ":" in url.hostname else url.hostname
    return f"{url.scheme}://{host}{port}{url.path.rstrip('/')}"


def endpoint_left(
    bound: Mapping[str, str], going: Mapping[str, str], new_providers: Collection[str]
) -> str | None:
    """Returns an endpoint of `bound` whose text would go elsewhere, if there is one.

    Text sent to a provider's official address may go to another provider. Any other may not.
    """
    for name, url in bound.items():
        if going.get(name, url) != url or (new_providers and url != endpoint(name, {})):
            return url
    return None


def wrong_endpoint(run: str, provider: str, bound: str, here: str) -> ServiceUnavailable:
    variable, official = _ADDRESSES[provider]
    change = f"Unset {variable}" if bound == official else f"Set {variable} to {bound}"
    remedy = f"{change}, then run: autodecision up --restart"
    if bound == MANAGED_OLLAMA:
        remedy = "Start any run with --local and this model, which brings that Ollama back."
    return ServiceUnavailable(
        f"{run} is bound to {bound} and the worker has {here}, so nothing is sent. {remedy}"
    )


def missing_key(provider: str, environment: Mapping[str, str]) -> str | None:
    """Returns the variable that the provider needs and that is not set."""
    variable = _KEYS.get(provider)
    # A server of one's own, such as vLLM, may need no key.
    if variable is None or (provider == "openai" and environment.get("OPENAI_BASE_URL")):
        return None
    return None if environment.get(variable, "").strip() else variable


def api_key(provider: str, environment: Mapping[str, str]) -> str:
    """Returns the key to send. The SDKs insist on one even where the service does not."""
    if variable := missing_key(provider, environment):
        raise MissingCredentials(
            f"The worker has no {variable}. Set it, then run: autodecision up --restart"
        )
    key = environment.get(_KEYS.get(provider, ""), "").strip() or "none"
    # The HTTP library's own complaint would quote the key.
    if not (key.isascii() and key.isprintable()):
        raise ProviderError(f"{_KEYS[provider]} holds characters that no key has. Set it again.")
    return key
