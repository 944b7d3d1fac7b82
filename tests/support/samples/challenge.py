from autodecision.schemas import Challenge
from tests.support.protocols import MEMO


def request(sample, **fields):
    return Challenge(action=f"Cut the price of {sample.name} by 20%", context=[MEMO], **fields)
