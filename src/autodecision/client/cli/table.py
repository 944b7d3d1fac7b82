"""Every command: its group, its module in `commands`, and its line in `--help`.

The module defines a function of the command's name, or a cyclopts `App` of that name where the
command has subcommands. A name that Python reserves gets `_command` after it.
"""

GROUPS: dict[str, dict[str, tuple[str, str]]] = {
    "Decide": {
        "run": ("run", "Take a question through the council to a brief"),
        "quick": ("run", "One grounded analyst, no council"),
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
        "list": ("list", "List runs"),
        "show": ("follow", "Print a run's document, or the picture so far"),
        "watch": ("follow", "Follow a run live and answer its gates"),
        "wait": ("follow", "Wait until a run ends or needs a person"),
        "logs": ("logs", "Print what a run did, call by call"),
        "open": ("render", "Show a run's brief in the browser"),
    },
    "Steer": {
        "inbox": ("gates", "List the open gates of all runs"),
        "answer": ("gates", "Answer a run's open gate"),
        "steer": ("steer", "Tell a running run to go deeper, lighter, or wrap up"),
        "autonomy": ("autonomy", "Show or set how hard runs push and when they ask"),
        "cancel": ("follow", "Stop a run"),
        "delete": ("delete", "Erase a run for good"),
        "retry": ("follow", "Go on with a failed or cancelled run"),
    },
    "Check": {
        "verify": ("verify", "Recompute a brief's figures and recheck its quotations"),
        "explain": ("verify", "Show what stands behind a tag"),
        "evaluate": ("evaluate", "Evaluate a decision model, with no language model"),
        "read": ("read", "Print a file as the council would be given it"),
    },
    "Share": {
        "summarize": ("summarize", "One page to share"),
        "render": ("render", "Write a brief as Markdown, HTML, PDF, a workbook or slides"),
        "publish": ("publish", "Send a run's document somewhere"),
        "export": ("archive", "Write runs and the journal to one archive"),
        "import": ("archive", "Restore an archive"),
    },
    "Learn": {
        "review": ("journal", "Past decisions beside their outcomes"),
        "due": ("journal", "Forecasts that are ready to be settled"),
        "resolve": ("journal", "Settle a forecast or an assumption"),
        "assumptions": ("journal", "Recurring assumptions and their record"),
        "calibration": ("calibration", "How good past forecasts were"),
        "backtest": ("backtest", "Score forecasters on questions with known answers"),
        "schedule": ("schedule", "Run backtests and the due check on a schedule"),
    },
    "Operate": {
        "doctor": ("doctor", "Check the set-up"),
        "up": ("service", "Start the local server and worker"),
        "down": ("service", "Stop them; runs wait"),
        "status": ("service", "Show what is running and what runs wait for"),
        "worker": ("service", "Run a worker in the foreground"),
        "mcp": ("mcp", "Serve the Model Context Protocol on stdio"),
        "hook": ("hook", "A Claude Code hook that sends yes/no questions to the tribunal"),
    },
}

MODULES = {name: module for group in GROUPS.values() for name, (module, _) in group.items()}
