"""No colleague's answer is lost when the local service is killed. Replies are scripted."""

import os
import signal
from unittest import mock

import pytest

from autodecision.errors import AlreadyAnswered
from autodecision.schemas import Invite, PersonsAnswer
from tests.support.people import CONTROLLER, SALES, decision, script_people, tokens
from tests.support.world import open_world


@pytest.mark.slow
def test_answers_outlive_the_app_the_worker_and_the_server(tmp_path):
    with open_world(tmp_path) as world:
        script_people(world)
        client, service = world.client, world.client.session.local_service
        run = client.start(decision(), invite=Invite(people=[SALES, CONTROLLER]))
        sales, controller = tokens(run.invited)
        world.wait(run.name, expect="waiting")

        # The app dies between storing this answer and signalling it.
        dying = mock.patch("autodecision.client.people._tell_workflow", side_effect=[True, OSError])
        with dying, pytest.raises(OSError):
            client.answer_invitation(sales, PersonsAnswer(worry="Resellers."))
        for daemon in (service.worker, service.server):
            os.kill(daemon.running().pid, signal.SIGKILL)
        client.answer_invitation(controller, PersonsAnswer(worry="Cash."))
        # A signal that meets a restart may be lost too. A repeated answer signals again.
        with pytest.raises(AlreadyAnswered):
            client.answer_invitation(controller, PersonsAnswer(worry="Cash."))

        assert client.wait(run.name, through_gates=True, timeout=150).status == "done"
        worries = [each.worry for each in client.brief(run.name).people.colleagues]
        assert worries == ["Resellers.", "Cash."] and client.verify(run.name).differences == []
