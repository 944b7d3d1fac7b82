from autodecision.schemas import Debate
from tests.support.protocols import MEMO


def request(sample, **fields):
    return Debate(topic=f"Cut the price of {sample.name}, or hold it?", context=[MEMO], **fields)
