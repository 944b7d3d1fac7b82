import json
import subprocess
import sys

import pytest

from autodecision.logs import CONTROL, redact


def test_a_key_is_redacted_as_it_is_sent(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", " made-up-key\n")
    assert redact("Bad key: made-up-key.") == "Bad key: [OPENAI_API_KEY]."


def test_the_values_of_custom_headers_are_redacted(monkeypatch):
    headers = "X-Gateway: made:up:value\r\nAuthorization: Bearer made-up-token\nX-Try: 1"
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", headers)
    assert redact("1 X-Gateway made:up:value, made-up-token") == (
        "1 X-Gateway [ANTHROPIC_CUSTOM_HEADERS], [ANTHROPIC_CUSTOM_HEADERS]"
    )


@pytest.mark.parametrize("as_json", [False, True])
def test_no_text_commands_a_terminal_or_forges_a_line_of_the_log(as_json):
    program = f"""
import logging, warnings, structlog
from autodecision.logs import configure_logs
configure_logs(as_json={as_json})
text = "a\\x1b[2J\\x9b\\x07\\r\\nlevel=error"
structlog.get_logger().info(text, question=text)
logging.getLogger("library").error(text, exc_info=ValueError(text))
warnings.warn(text)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    lines = done.stderr.decode().removesuffix("\n").split("\n")
    assert ["a\\u001b[2J" in line and not CONTROL.search(line) for line in lines] == [True] * 3
    if as_json:
        assert json.loads(lines[0])["question"].startswith("a\x1b[2J")
