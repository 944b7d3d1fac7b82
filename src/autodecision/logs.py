"""Structured logs on stderr, and the removal of keys and control codes from text that leaves."""

import logging
import os
import re
import sys
from functools import cache

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
"""What would command a terminal: every control character but the tab and the line feed."""

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|WEBHOOK|CUSTOM_HEADERS")
_SHORTEST_SECRET = 8


def printable(text: object) -> str:
    return CONTROL.sub("", str(text))


def redact(text: str) -> str:
    """Removes this process's keys from `text`.

    Services quote a key in the error that refuses it.
    """
    for name, value in os.environ.items():
        if _is_secret(name):
            for secret in _as_sent(name, value):
                if len(secret) >= _SHORTEST_SECRET:
                    text = text.replace(secret, f"[{name}]")
    return text


def _as_sent(name: str, value: str) -> list[str]:
    if not name.endswith("CUSTOM_HEADERS"):
        return [value.strip()]
    values = [line.split(":", 1)[-1].strip() for line in value.splitlines()]
    # A service may quote a token without the "Bearer" before it.
    return [*values, *(each.rpartition(" ")[2] for each in values)]


@cache
def _is_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name)) and not name.endswith(("_TOKENS", "_PATH", "_FILE"))


def configure_logs(*, as_json: bool = False, level: int = logging.INFO) -> None:
    """Sends the product's logs, and the libraries' warnings, to stderr in one format."""
    import structlog
    from structlog.stdlib import ProcessorFormatter

    annotate: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
    ]
    render: structlog.typing.Processor = (
        structlog.processors.JSONRenderer()
        if as_json
        else structlog.processors.LogfmtRenderer(key_order=["timestamp", "level", "event"])
    )

    def render_safely(logger: object, method: str, event: structlog.typing.EventDict) -> str:
        line = str(render(logger, method, event))
        # Only failures quote the outside world, and scanning every line would slow a busy worker.
        line = line if method in ("debug", "info") else redact(line)
        return CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", line)

    structlog.configure(
        processors=[*annotate, render_safely],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        ProcessorFormatter(
            foreign_pre_chain=annotate,
            processors=[ProcessorFormatter.remove_processors_meta, render_safely],
        )
    )
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING), force=True)
    logging.captureWarnings(True)
    # A failed step logs one line of its own; the SDK would add a traceback for each try.
    logging.getLogger("temporalio.activity").setLevel(logging.ERROR)
