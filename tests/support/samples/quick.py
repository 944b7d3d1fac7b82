from autodecision.schemas import Quick
from tests.support.protocols import MEMO


def request(sample, **fields):
    return Quick(question=sample.questions[0], context=[MEMO], **fields)
