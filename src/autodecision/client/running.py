"""All that one does with a run, whatever its protocol. The client's other parts build on this."""

from autodecision.client.answering import Answering


class Running(Answering):
    """Start, follow, answer."""
