from autodecision.schemas.revise import Revise
from tests.compatibility.homes import FINISHED, unpack_home
from tests.support.protocols import BASE


def test_a_run_of_format_1_is_explained_and_revised(world):
    unpack_home(FINISHED, world.folder)
    fact = world.client.brief(BASE).facts[0]
    assert world.client.explain(BASE, fact.tag).fact == fact
    revised = world.finish(Revise(run=BASE, tilt="moat", ask="until-blocked"))
    assert world.client.brief(revised.name).facts[0].quotation == fact.quotation
    assert world.client.verify(revised.name).differences == []
