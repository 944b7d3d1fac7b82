from autodecision.schemas.ask import FollowUp
from tests.support.protocols import BASE


def request(sample, **fields):
    return FollowUp(run=BASE, question=f"What if rivals match {sample.name}?", **fields)
