"""Every command: its group, its module in this package, and its line in `--help`.

The module defines a function of the command's name, or a cyclopts `App` of that name where the
command has subcommands. A name that Python reserves gets `_command` after it.
"""

GROUPS: dict[str, dict[str, tuple[str, str]]] = {
    "Decide": {
        "run": ("loop", "Take a question through the council to a brief"),
        "quick": ("loop", "One grounded analyst, no council"),
        "plan": ("plan", "Scope a decision and save it for `run --plan`"),
        "compare": ("compare", "Set two courses, or two finished runs, side by side"),
        "revise": ("revise", "Run again with one thing changed, reusing what still holds"),
        "challenge": ("challenge", "Find out how an action fails"),
        "debate": ("debate", "Two advocates and a moderator"),
        "consensus": ("consensus", "Two models work toward one decision"),
        "tribunal": ("tribunal", "Settle a yes/no question read from stdin"),
        "batch": ("batch", "One run per line or row of a file"),
    },
    "Follow": {
        "list": ("runs", "List runs"),
        "show": ("runs", "Print a run's document, or the picture so far"),
        "watch": ("runs", "Follow a run live and answer its gates"),
        "wait": ("runs", "Wait until a run ends or needs a person"),
        "logs": ("runs", "Print what a run did, call by call"),
        "open": ("share", "Show a run's brief in the browser"),
    },
    "Steer": {
        "inbox": ("gates", "List the open gates of all runs"),
        "answer": ("gates", "Answer a run's open gate"),
        "steer": ("gates", "Tell a running run to go deeper, lighter, or wrap up"),
        "autonomy": ("gates", "Show or set how hard runs push and when they ask"),
        "cancel": ("runs", "Stop a run"),
        "delete": ("runs", "Erase a run for good"),
        "retry": ("runs", "Go on with a failed or cancelled run"),
    },
    "Check": {
        "verify": ("check", "Recompute a brief's figures and recheck its quotations"),
        "explain": ("check", "Show what stands behind a tag"),
        "evaluate": ("check", "Evaluate a decision model, with no language model"),
        "read": ("check", "Print a file as the council would be given it"),
    },
    "Share": {
        "summarize": ("share", "One page to share"),
        "render": ("share", "Write a brief as Markdown, HTML, PDF, a workbook or slides"),
        "publish": ("share", "Send a run's document somewhere"),
        "export": ("share", "Write runs and the journal to one archive"),
        "import": ("share", "Restore an archive"),
    },
    "Learn": {
        "review": ("journal", "Past decisions beside their outcomes"),
        "due": ("journal", "Forecasts that are ready to be settled"),
        "resolve": ("journal", "Settle a forecast or an assumption"),
        "assumptions": ("journal", "Recurring assumptions and their record"),
        "calibration": ("journal", "How good past forecasts were"),
        "backtest": ("backtest", "Score forecasters on questions with known answers"),
        "schedule": ("schedule", "Run backtests and the due check on a schedule"),
    },
    "Operate": {
        "doctor": ("service", "Check the set-up"),
        "up": ("service", "Start the local server and worker"),
        "down": ("service", "Stop them; runs wait"),
        "status": ("service", "Show what is running and what runs wait for"),
        "worker": ("service", "Run a worker in the foreground"),
        "mcp": ("service", "Serve the Model Context Protocol on stdio"),
        "hook": ("tribunal", "A Claude Code hook that sends yes/no questions to the tribunal"),
    },
}

MODULES = {name: module for group in GROUPS.values() for name, (module, _) in group.items()}
