"""The web app's sign-in links and sessions. The store keeps only a hash of each token."""

import hashlib
import secrets
from datetime import UTC, datetime

from autodecision.schemas.rights import Token
from autodecision.store.base import Store
from autodecision.store.parsing import find_stored

TOKENS = "tokens"
LINK, SESSION = "link", "session"


async def issue_token(store: Store, kind: str, token: Token) -> str:
    """Stores the token, and returns the secret that finds it."""
    secret = secrets.token_urlsafe(32)
    await store.put(_key(kind, secret), token.model_dump_json().encode())
    return secret


async def read_token(store: Store, kind: str, secret: str) -> Token | None:
    """Returns None for a secret that is unknown, revoked or expired."""
    token = await find_stored(store, _key(kind, secret), Token) if secret else None
    return token if token and token.expires > datetime.now(UTC) else None


async def revoke_token(store: Store, kind: str, secret: str) -> None:
    await store.delete(_key(kind, secret))


async def drop_expired_tokens(store: Store) -> None:
    for path in await store.walk(TOKENS):
        token = await find_stored(store, f"{TOKENS}/{path}", Token)
        if token and token.expires <= datetime.now(UTC):
            await store.delete(f"{TOKENS}/{path}")


def _key(kind: str, secret: str) -> str:
    return f"{TOKENS}/{kind}/{hashlib.sha256(secret.encode(errors='replace')).hexdigest()}.json"
