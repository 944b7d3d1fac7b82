from autodecision.schemas import Compare
from tests.support.protocols import MEMO


def request(sample, **fields):
    first, second = f"Cut the price of {sample.name}", f"Bundle {sample.name}"
    return Compare(first=first, second=second, context=[MEMO], **fields)
