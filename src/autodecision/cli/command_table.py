"""Every command: its group, its module, and its line in `--help`.

The module defines a function of the command's name, or a cyclopts `App` of that name where the
command has subcommands. A name that Python reserves gets `_command` after it. The protocols'
commands come from `autodecision.registry`.
"""

from autodecision.registry import PROTOCOLS


def _protocol_commands(group: str) -> dict[str, tuple[str, str]]:
    return {
        name: (entry.command, entry.help)
        for name, entry in PROTOCOLS.items()
        if entry.command and entry.group == group
    }


def command_groups() -> dict[str, dict[str, tuple[str, str]]]:
    """Returns each command's module and help line, by the heading that it stands under."""
    return {
        "Decide": {
            **_protocol_commands("Decide"),
            "web": (".cli.web", "Open the web app in the browser"),
            "plan": (".cli.plan", "Describe a decision and save it for `run --plan`"),
            "example": (".cli.example", "Open a recorded run of a fictional case, with no key"),
        },
        "Follow": {
            "list": (".cli.runs", "List runs"),
            "show": (".cli.runs", "Print a run's result, or what it has so far"),
            "watch": (".cli.runs", "Follow a run live and answer its questions"),
            "wait": (".cli.runs", "Wait until a run ends or needs a person"),
            "logs": (".cli.runs", "Print what a run did, call by call"),
            "open": (".cli.share", "Show a run's result in the browser"),
        },
        "Steer": {
            "inbox": (".cli.gates", "List the questions at which runs wait"),
            "answer": (".cli.gates", "Answer the question at which a run waits"),
            "steer": (".cli.gates", "Tell a live run a fact, or to go deeper or wrap up"),
            "invite": (".cli.people", "Invite colleagues to give blind estimates"),
            "autonomy": (".cli.gates", "Show or set how hard runs work and when they ask"),
            "cancel": (".cli.runs", "Stop a run"),
            "delete": (".cli.runs", "Erase a run for good"),
            "retry": (".cli.runs", "Go on with a failed or cancelled run"),
        },
        "Check": {
            "verify": (".cli.check", "Recompute a brief's figures and recheck its quotations"),
            "explain": (".cli.check", "Show where a figure or a footnote comes from"),
            "evaluate": (".cli.evaluation", "Try other numbers in a run's formulas, at no cost"),
            "read": (".cli.check", "Print a file as the council would be given it"),
        },
        "Share": {
            "summarize": (".cli.share", "Print a one-page summary"),
            "render": (".cli.share", "Write the paper and brief as HTML, PDF, slides and more"),
            "publish": (".cli.share", "Send a run's result to Slack, Notion, a gist and more"),
            "share": (".cli.web", "Let a colleague into a run in the web app"),
            "unshare": (".cli.web", "Take a colleague's access away"),
            "export": (".cli.share", "Write runs and the journal to one archive"),
            "import": (".cli.share", "Restore an archive"),
        },
        "Learn": {
            "record": (".cli.people", "Record who decided what, and who dissented"),
            "review": (".cli.journal", "List past decisions, or record an outcome"),
            "due": (".cli.journal", "List the forecasts that are ready to be settled"),
            "resolve": (".cli.journal", "Record how a forecast or an estimate turned out"),
            "assumptions": (".cli.journal", "Show how recurring assumptions have held up"),
            "calibration": (".cli.journal", "Show how good past forecasts were"),
            **_protocol_commands("Learn"),
            "schedule": (".cli.schedule", "Run backtests and reminders on a schedule"),
        },
        "Operate": {
            "doctor": (".cli.service", "Check the set-up"),
            "up": (".cli.service", "Start the local server and worker"),
            "down": (".cli.service", "Stop them; unfinished runs wait"),
            "status": (".cli.service", "Show what is running and what runs wait for"),
            "spend": (".cli.web", "Show spend by person and month"),
            "worker": (".cli.service", "Run a worker in the foreground"),
            "mcp": (".cli.service", "Serve the Model Context Protocol on stdio"),
            "hook": (
                ".cli.tribunal",
                "Send Claude Code's yes/no questions to the tribunal",
            ),
        },
    }


def command_modules() -> dict[str, str]:
    return {
        name: module for group in command_groups().values() for name, (module, _) in group.items()
    }
