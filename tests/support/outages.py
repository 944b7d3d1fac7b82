"""A model service that limits tokens, and what `status` says of a run that waits."""

import math
import time

from tests.support.model_server import Failure


def held_up(world, run):
    return [stall.reason for stall in world.client.status().stalls if stall.run == run]


class TokenLimit:
    """A rule: a bucket of input tokens, empty at first, that refills. `retry-after` is honest."""

    def __init__(self, per_minute, burst):
        self._rate, self._burst = per_minute / 60, burst
        self._tokens, self._at = 0, None
        self.refused = 0

    def __call__(self, call):
        now, wanted = time.monotonic(), min(len(call.prompt) // 4, self._burst)
        self._tokens = min(self._burst, self._tokens + (now - (self._at or now)) * self._rate)
        self._at = now
        if wanted <= self._tokens:
            self._tokens -= wanted
            return None
        self.refused += 1
        wait = (wanted - self._tokens) / self._rate
        headers = {"retry-after": math.ceil(wait), "retry-after-ms": math.ceil(wait * 1000)}
        return Failure(429, "tokens per minute", "rate_limit_error", headers)
