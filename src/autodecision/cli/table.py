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
            "plan": (".cli.plan", "Scope a decision and save it for `run --plan`"),
            "example": (".cli.example", "Open a recorded run of a fictional case, with no key"),
        },
        "Follow": {
            "list": (".cli.runs", "List runs"),
            "show": (".cli.runs", "Print a run's document, or the picture so far"),
            "watch": (".cli.runs", "Follow a run live and answer its gates"),
            "wait": (".cli.runs", "Wait until a run ends or needs a person"),
            "logs": (".cli.runs", "Print what a run did, call by call"),
            "open": (".cli.share", "Show a run's brief in the browser"),
        },
        "Steer": {
            "inbox": (".cli.gates", "List the open gates of all runs"),
            "answer": (".cli.gates", "Answer a run's open gate"),
            "steer": (".cli.gates", "Tell a running run to go deeper, lighter, or wrap up"),
            "invite": (".cli.people", "Invite colleagues to give blind estimates"),
            "autonomy": (".cli.gates", "Show or set how hard runs push and when they ask"),
            "cancel": (".cli.runs", "Stop a run"),
            "delete": (".cli.runs", "Erase a run for good"),
            "retry": (".cli.runs", "Go on with a failed or cancelled run"),
        },
        "Check": {
            "verify": (".cli.check", "Recompute a brief's figures and recheck its quotations"),
            "explain": (".cli.check", "Show what stands behind a tag"),
            "evaluate": (".cli.check", "Evaluate a decision model, with no language model"),
            "read": (".cli.check", "Print a file as the council would be given it"),
        },
        "Share": {
            "summarize": (".cli.share", "One page to share"),
            "render": (".cli.share", "Write the paper and brief as HTML, PDF, slides and more"),
            "publish": (".cli.share", "Send a run's document somewhere"),
            "share": (".cli.web", "Let a colleague into a run in the web app"),
            "unshare": (".cli.web", "Take that back"),
            "export": (".cli.share", "Write runs and the journal to one archive"),
            "import": (".cli.share", "Restore an archive"),
        },
        "Learn": {
            "record": (".cli.people", "Record who decided what, and who dissented"),
            "review": (".cli.journal", "Past decisions beside their outcomes"),
            "due": (".cli.journal", "Forecasts that are ready to be settled"),
            "resolve": (".cli.journal", "Settle a forecast or an assumption"),
            "assumptions": (".cli.journal", "Recurring assumptions and their record"),
            "calibration": (".cli.journal", "How good past forecasts were"),
            **_protocol_commands("Learn"),
            "schedule": (".cli.schedule", "Run backtests and the due check on a schedule"),
        },
        "Operate": {
            "doctor": (".cli.service", "Check the set-up"),
            "up": (".cli.service", "Start the local server and worker"),
            "down": (".cli.service", "Stop them; runs wait"),
            "status": (".cli.service", "Show what is running and what runs wait for"),
            "spend": (".cli.web", "Show spend by person and month"),
            "worker": (".cli.service", "Run a worker in the foreground"),
            "mcp": (".cli.service", "Serve the Model Context Protocol on stdio"),
            "hook": (
                ".cli.tribunal",
                "A Claude Code hook that sends yes/no questions to the tribunal",
            ),
        },
    }


def command_modules() -> dict[str, str]:
    return {
        name: module for group in command_groups().values() for name, (module, _) in group.items()
    }
