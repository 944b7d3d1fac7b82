from autodecision.schemas import Decide
from tests.support.protocols import MEMO


def request(sample, **fields):
    return Decide(question=sample.questions[0], context=[MEMO], **fields)
