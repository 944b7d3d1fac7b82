"""Keeps a run's text from whoever reaches Temporal and not the store.

Every payload is encrypted with a key from the store, except labels and what `in_clear` marks.
"""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import structlog
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from temporalio.api.common.v1 import Payload
from temporalio.client import Client
from temporalio.common import RawValue
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.converter import DefaultFailureConverterWithEncodedAttributes, PayloadCodec

from autodecision.errors import DamagedFile
from autodecision.schemas.lifecycle import SignalKey
from autodecision.store.base import Store

KEY_FILE = "history.key"

_KEY_BYTES, _NONCE_BYTES = 32, 12
_ENCRYPTED = b"binary/encrypted"
_IN_CLEAR = "autodecision-clear"

_log = structlog.get_logger()


def encrypting(temporal: Client, store: Store, *, trusts_clear: bool = True) -> Client:
    """Returns a client on the same connection, whose payloads are encrypted.

    Without `trusts_clear`, an unencrypted payload reads as None, but for labels and signals' keys.
    """
    config = temporal.config()
    config["data_converter"] = replace(
        pydantic_data_converter,
        payload_codec=_Codec(store, trusts_clear),
        failure_converter_class=DefaultFailureConverterWithEncodedAttributes,
    )
    return Client(**config)


def in_clear(value: object) -> RawValue:
    """Marks a value that holds no text, so that programs without the key can read it."""
    payload = _payload(value)
    payload.metadata[_IN_CLEAR] = b""
    return RawValue(payload)


class _Codec(PayloadCodec):
    def __init__(self, store: Store, trusts_clear: bool) -> None:
        self._store, self._trusts_clear = store, trusts_clear
        self._cipher: AESGCM | None = None

    async def encode(self, payloads: Sequence[Payload]) -> list[Payload]:
        cipher = self._cipher or await self._read_key()
        return [
            each if _IN_CLEAR in each.metadata or _is_label(each) else _encrypt(each, cipher)
            for each in payloads
        ]

    async def decode(self, payloads: Sequence[Payload]) -> list[Payload]:
        # A payload that is refused reads as None. An error would let any signal stall a run.
        return [await self._decode(each) or _payload(None) for each in payloads]

    async def _decode(self, payload: Payload) -> Payload | None:
        if payload.metadata.get("encoding") != _ENCRYPTED:
            return payload if self._trusts_clear or _is_label(payload) else _key_alone(payload)
        opened = _decrypt(payload, self._cipher) if self._cipher else None
        # The key's file may also have been lost and made anew.
        return opened or _decrypt(payload, await self._read_key())

    async def _read_key(self) -> AESGCM:
        while (key := await self._store.get(KEY_FILE)) is None:
            await self._store.create(KEY_FILE, os.urandom(_KEY_BYTES))
        if len(key) != _KEY_BYTES:
            raise DamagedFile(
                f"{self._store.location(KEY_FILE)} is damaged. Restore it, or delete it and retry"
                " the runs that then fail."
            )
        self._cipher = AESGCM(key)
        return self._cipher


def _encrypt(payload: Payload, cipher: AESGCM) -> Payload:
    nonce = os.urandom(_NONCE_BYTES)
    data = nonce + cipher.encrypt(nonce, payload.SerializeToString(), None)
    return Payload(metadata={"encoding": _ENCRYPTED}, data=data)


def _decrypt(payload: Payload, cipher: AESGCM) -> Payload | None:
    nonce, data = payload.data[:_NONCE_BYTES], payload.data[_NONCE_BYTES:]
    with suppress(InvalidTag, ValueError):
        return Payload.FromString(cipher.decrypt(nonce, data, None))
    return None


def _is_label(payload: Payload) -> bool:
    """Says whether a payload is a label for the UI. Only labels are bare strings."""
    return payload.data[:1] == b'"'


def _key_alone(payload: Payload) -> Payload | None:
    try:
        return _payload(SignalKey.model_validate(json.loads(payload.data)))
    except (ValueError, RecursionError):
        if payload.data[:1] == b"{":
            _log.warning("Ignored: a signal to the local service must be the key of a stored file")
        return None


def _payload(value: object) -> Payload:
    return pydantic_data_converter.payload_converter.to_payload(value)
