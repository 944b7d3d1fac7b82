"""`Client`, the Python API. Each method is a function in the module that its line names."""

import getpass
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from autodecision.analysis.answers import AGENT
from autodecision.client import example as _example
from autodecision.client import gates as _gates
from autodecision.client import journal as _journal
from autodecision.client import people as _people
from autodecision.client import plans as _plans
from autodecision.client import protocol_methods as _protocol_methods
from autodecision.client import questions as _questions
from autodecision.client import results as _results
from autodecision.client import rights as _rights
from autodecision.client import runs as _runs
from autodecision.client import schedules as _schedules
from autodecision.client import service as _service
from autodecision.client import sharing as _sharing
from autodecision.client import tribunal as _tribunal
from autodecision.schemas.rights import HOME_OWNER
from autodecision.session import Session
from autodecision.settings import Settings, load_settings


class Client:
    """Starts, follows and answers runs of every protocol, for one person.

    client = Client()
    run = await client.start(Decide(question="Should we cut prices by 20%?", ask="until-blocked"))
    run = await client.wait(run.name)
    """

    def __init__(
        self,
        home: str | Path | None = None,
        *,
        notify: Callable[[str], None] = lambda _: None,
        person: str | None = None,
        **settings: Any,
    ) -> None:
        """Reads the variables, the settings files, the working directory and the login name, once.

        `settings` win over variables and files. `notify` hears of downloads and warnings.
        `person` is the name under which answers are recorded.
        """
        directory = Path.cwd()
        self.session = Session(
            load_settings({"home": home, **settings}, directory=directory),
            person=person or _login_name(),
            directory=directory,
            notify=notify,
        )

    @classmethod
    def from_settings(
        cls,
        settings: Settings,
        *,
        person: str,
        directory: str | Path | None = None,
        notify: Callable[[str], None] = lambda _: None,
        share: "Client | None" = None,
    ) -> Self:
        """Returns a client that takes no setting, folder or name from the process.

        `directory` is the person's project, if they have one on this machine. With `share`, both
        clients use one store and one connection, and may differ only in the settings that a
        project's file can hold.
        """
        # A value that the caller set ranks as a flag does.
        given = dict.fromkeys(settings.model_fields_set - {"home", "sources"}, "flag")
        home = settings.home.expanduser().absolute()
        client = cls.__new__(cls)
        client.session = Session(
            settings.model_copy(update={"home": home, "sources": given | settings.sources}),
            person=person,
            directory=None if directory is None else Path(directory).absolute(),
            notify=notify,
            shared=share.session if share else None,
        )
        return client

    def for_person(self, person: str | None) -> Self:
        """Returns a client for someone who has signed in, or with None for the home's owner.

        It sees only the runs that they own or that are shared with them. Unless they own the
        home, it also keeps them from this machine's files, settings and service.
        """
        if self.session.is_colleague:
            _rights.refuse()
        client = self.from_settings(self.settings, person=person or self.person, share=self)
        client.session.account = _rights.account_of(person or HOME_OWNER, self.settings)
        if client.session.is_colleague:
            vars(client).update(dict.fromkeys(_rights.FOR_THE_HOMES_OWNER, _rights.refuse))
        return client

    @property
    def settings(self) -> Settings:
        return self.session.settings

    @property
    def person(self) -> str:
        return self.session.person

    def notify(self, message: str) -> None:
        """Passes a message to the `notify` that the client was given."""
        self.session.notify(message)

    # Start and follow runs.
    preview = _runs.preview
    start = _runs.start
    retry = _runs.retry
    get = _runs.get
    progress = _runs.progress
    held_up = _runs.held_up
    logs = _runs.logs
    wait = _runs.wait
    cancel = _runs.cancel
    runs = _runs.list_runs
    delete = _runs.delete
    example = _example.example

    # Direct them.
    inbox = _gates.inbox
    gate_details = _gates.gate_details
    answer = _gates.answer
    steer = _gates.steer
    autonomy = _gates.autonomy
    set_autonomy = _gates.set_autonomy

    # Give colleagues a seat.
    invite = _people.invite
    invitations = _people.invitations
    withdraw_invitation = _people.withdraw_invitation
    open_invitation = _people.open_invitation
    answer_invitation = _people.answer_invitation

    # Read and check what they came to.
    document = _results.document
    brief = _results.brief
    paper = _results.paper
    verify = _results.verify
    explain = _results.explain
    summarize = _results.summarize
    decision_model = _results.decision_model
    evaluate = _results.evaluate
    read = _results.read
    result = _results.result
    deliver = _results.deliver

    # Put questions to them.
    ask = _questions.ask
    answers = _questions.answers
    open_questions = _questions.open_questions

    # The same, for one protocol each.
    comparison = _protocol_methods.comparison
    challenge_result = _protocol_methods.challenge_result
    revision = _protocol_methods.revision
    batch_rows = _protocol_methods.batch_rows
    live_batch = _protocol_methods.live_batch
    debate_result = _protocol_methods.debate_result
    consensus_result = _protocol_methods.consensus_result
    override = _protocol_methods.override
    backtest_report = _protocol_methods.backtest_report
    score_forecasts = _protocol_methods.score_forecasts

    # Scope a decision now, and run it later.
    check_plan = _plans.check_plan
    save_plan = _plans.save_plan
    read_plan = _plans.read_plan

    # Ask the tribunal.
    tribunal = _tribunal.tribunal
    tribunal_review = _tribunal.tribunal_review
    tribunal_log = _tribunal.read_log
    tribunal_entry = _tribunal.log_entry
    mark_verdict = _tribunal.mark_verdict
    answer_hook = _tribunal.answer_hook

    # Take results elsewhere.
    render = _sharing.render
    render_to_file = _sharing.render_to_file
    render_for_browser = _sharing.render_for_browser
    publish = _sharing.publish
    export_archive = _sharing.export_archive
    import_archive = _sharing.import_archive

    # Learn from outcomes.
    journal = _journal.journal
    review = _journal.review
    similar_decisions = _journal.similar_decisions
    record_decision = _journal.record_decision
    recorded = _journal.recorded
    record_outcome = _journal.record_outcome
    propose = _journal.propose
    resolve = _journal.resolve
    open_inputs = _journal.open_inputs
    alerts = _journal.alerts
    dismiss_alert = _journal.dismiss_alert
    due = _journal.due
    due_calendar = _journal.due_calendar
    assumptions = _journal.assumptions
    calibration = _journal.calibration
    calibration_page = _journal.calibration_page
    save_calibration_page = _journal.save_calibration_page

    # Say who has a run, and what each person spent.
    sharing = _rights.sharing
    share = _rights.share
    unshare = _rights.unshare
    spend = _rights.spend
    uploads = _rights.uploads

    # Repeat work on a schedule.
    create_schedule = _schedules.create_schedule
    schedule = _schedules.schedule
    schedules = _schedules.schedules
    pause_schedule = _schedules.pause_schedule
    resume_schedule = _schedules.resume_schedule
    trigger_schedule = _schedules.trigger_schedule
    delete_schedule = _schedules.delete_schedule

    # Operate the service.
    up = _service.up
    down = _service.down
    web = _service.web
    web_link = _service.web_link
    calls_in_flight = _service.calls_in_flight
    status = _service.status
    doctor = _service.doctor
    serve = _service.serve


def _login_name() -> str:
    try:
        name = getpass.getuser()
    except (KeyError, OSError):
        return "person"
    # That name alone would be taken for a program, which may not answer every gate.
    return f"{name} (user)" if name == AGENT else name
