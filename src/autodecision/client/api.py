"""The Python API, put together from its parts."""

from autodecision.client.autonomy import Steering
from autodecision.client.backtests import Backtesting
from autodecision.client.deleting import Deleting
from autodecision.client.journal import Learning
from autodecision.client.plans import Planning
from autodecision.client.results import Checking, Deliberating, Evaluating, Inspecting
from autodecision.client.service import Operating
from autodecision.client.sharing import Publishing, Rendering
from autodecision.client.tribunal import Referring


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
