"""The Python API, put together from its parts."""

from autodecision.client.backtesting import Backtesting
from autodecision.client.checking import Checking
from autodecision.client.deleting import Deleting
from autodecision.client.deliberating import Deliberating
from autodecision.client.evaluating import Evaluating
from autodecision.client.inspecting import Inspecting
from autodecision.client.learning import Learning
from autodecision.client.operating import Operating
from autodecision.client.planning import Planning
from autodecision.client.publishing import Publishing
from autodecision.client.referring import Referring
from autodecision.client.rendering import Rendering
from autodecision.client.steering import Steering


class Client(
    Publishing,
    Rendering,
    Planning,
    Deliberating,
    Backtesting,
    Learning,
    Steering,
    Referring,
    Operating,
    Checking,
    Evaluating,
    Inspecting,
    Deleting,
):
    """Starts, follows and answers runs of every protocol.

    client = Client()
    run = await client.start(Decide(question="Should we cut prices by 20%?", ask="until-blocked"))
    run = await client.wait(run.name)
    """
