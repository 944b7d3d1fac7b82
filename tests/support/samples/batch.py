from autodecision.schemas import Batch
from tests.support.protocols import MEMO


def request(sample, **fields):
    return Batch(file=sample.file("\n".join(sample.questions)), context=[MEMO], **fields)
