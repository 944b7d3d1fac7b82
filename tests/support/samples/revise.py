from autodecision.schemas import Revise
from tests.support.protocols import BASE


def request(sample, **fields):
    return Revise(run=BASE, change=f"Rivals match {sample.name} at once", **fields)
