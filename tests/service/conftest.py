import os

import pytest


@pytest.fixture
def own_world(own_world):
    """With one provider: a worker loads the SDK of each, and these tests start many workers."""
    del os.environ["OPENAI_API_KEY"], os.environ["OPENAI_BASE_URL"]
    return own_world
