"""HTTP settings for outside services: certificates, proxies, and many calls at once."""

import ssl
from functools import cache
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpx2

from autodecision.errors import ProviderError

# The registry limits the calls, so the pool must never make one wait.
_LIMITS = httpx2.Limits(max_connections=100_000, keepalive_expiry=60)
# Each call brings its own limit for the whole reply.
_TIMEOUT = httpx2.Timeout(None, connect=30)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def client_options(base_url: str) -> dict[str, Any]:
    """Returns the arguments for an SDK's `DefaultAioHttpClient`.

    The SDKs' other client scans all its connections for every request.
    """
    return {
        "limits": _LIMITS,
        "timeout": _TIMEOUT,
        "verify": trusted_certificates(),
        "proxy": _proxy_for(httpx2.URL(base_url)),
        "trust_env": False,
        "follow_redirects": False,  # A redirect would take the key to another host.
    }


@cache
def trusted_certificates() -> ssl.SSLContext:
    """Loads the certificates once for all connections, as that takes longer than a request."""
    return httpx2.create_ssl_context()


def _proxy_for(url: httpx2.URL) -> str | None:
    """Returns the proxy that the environment names. A server on this machine gets none."""
    if url.host in _LOOPBACK or proxy_bypass(url.netloc.decode()):
        return None
    proxies = getproxies()
    if not (proxy := proxies.get(url.scheme) or proxies.get("all")):
        return None
    if "://" not in proxy:
        return f"http://{proxy}"
    if not proxy.lower().startswith(("http://", "https://")):
        raise ProviderError(
            f"{url.host} can only be reached through an HTTP proxy."
            f" Name one in {url.scheme}_proxy, or add the host to no_proxy."
        )
    return proxy
