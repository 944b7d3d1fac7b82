"""The words for protocols and their fields. One that is missing here is shown by its own name."""

PROTOCOLS = {
    "run": ("Ask the council", "For a hard call. Several seats weigh it, and you get a paper."),
    "quick": ("Take a first look", "One analyst and no council, for a small decision."),
    "compare": ("Compare two courses", "It has come down to two. See them side by side."),
    "challenge": ("Challenge a plan", "You have decided, and want to know how it fails."),
    "debate": ("Hold a debate", "Two camps, and each deserves its best case."),
    "consensus": ("Seek a consensus", "Two models work on a design until they agree, or cannot."),
    "revise": ("Revise a decision", "Something has changed. What still holds is not paid again."),
    "ask": ("Ask about a decision", "Put a question to a run that has finished."),
    "batch": ("Run a list of questions", "One run for each line or row of a file."),
    "backtest": ("Run a backtest", "Score the forecasters on questions with known answers."),
}
PLAN = ("Open a saved plan", "Start from a decision that was scoped earlier, and saved as a file.")
TRIBUNAL = (
    "Ask the tribunal",
    "Three seats answer a yes/no question from your rules and facts.",
)

_LINES = "One on each line."
FIELDS = {
    "question": ("What do you have to decide?", "Name the choice, and what matters about it."),
    "ask.question": ("Your question", "It may refer to earlier questions about that run."),
    "compare.question": ("What the choice is for", "If the two courses do not say."),
    "compare.first": ("One course", ""),
    "second": ("The other course", ""),
    "existing": ("Both are names of finished runs", "They are compared as they are."),
    "action": ("What do you plan to do?", ""),
    "topic": ("What is to be debated?", "A choice on which people differ."),
    "brief": ("The brief", "The question and its material. Markdown is fine."),
    "run": ("The finished run", "Its name, as its page shows it."),
    "change": ("What has changed?", "An assumption, a new option or new data."),
    "late_answers": ("Take in late answers", "From colleagues who answered after the run went on."),
    "change_kind": ("The kind of change", ""),
    "pins": ("New values for the model's inputs", f"Such as churn=9% or churn=3%..8%. {_LINES}"),
    "numbers_only": ("Only the numbers changed", "The paper is issued again, with no council."),
    "file": ("The questions", "A text file with one on each line, or a CSV or xlsx table."),
    "path": (
        "Questions with known answers",
        "A CSV, xlsx or JSON Lines file. Without one, the journal's settled decisions are taken.",
    ),
    "row_documents": ("Documents that the rows name", "A row gives such a file's name alone."),
    "context": ("Documents", "PDF, Word, Excel, CSV, slides, mail, text or pictures."),
    "template": ("Kind of decision", "It adds the usual questions and searches for that kind."),
    "tilt": ("What to favour", ""),
    "option": ("Options that must be examined", f"The council adds others. {_LINES}"),
    "constraint": ("What must hold", f"A budget, a deadline, a promise. {_LINES}"),
    "private": ("Show me the searches first", "None is sent before you approve it."),
    "iterations": ("Iterations", "From 1 to 5. Left empty, the effort sets it."),
    "skip_elicit": ("Skip my review of the evidence", "The council starts without asking you."),
    "persona": (
        "Who sits on the council",
        f"Left empty, all do. Name some, such as pessimist, or add “CFO: a long runway”. {_LINES}",
    ),
    "decision_model": ("Your own decision model", "A YAML or JSON file, which is used as it is."),
    "diff": ("Changes to review", "A git range, such as main..HEAD, or HEAD for uncommitted work."),
    "consensus.first": ("Who speaks first", "1, 2 or a provider's name."),
    "max_turns": ("The most turns", ""),
    "judge": ("Let a judge rule", "If the two cannot agree."),
    "judge_model": ("The judge's model", "As PROVIDER:NAME."),
    "changed": ("What is new", "Needed if nearly the same brief was run before."),
    "at_once": ("How many at a time", ""),
    "quick": ("Take a first look at each", "One analyst and no council, which costs far less."),
    "wait_at_gates": ("Let rows wait for me", "Otherwise a row that needs a person is set aside."),
    "forecasters": ("Who forecasts", ""),
    "limit": ("The most questions to take", "The same ones are taken every time."),
    "keep_known": ("Keep questions that a model may know", "Those from before its cutoff."),
    "keep_undated": ("Show evidence that has no date", "It may give the outcome away."),
    "show_crowd": ("Tell the forecasters the market's price", ""),
    "effort": ("Effort", ""),
    "stopping": ("When to stop", ""),
    "ask": ("When to ask me", ""),
    "name": ("A name for the run", "Letters, digits and hyphens. Left empty, it gets one."),
    "model": ("Models", f"As PROVIDER:NAME. Left empty, the usual ones are used. {_LINES}"),
    "local": ("Use a local model", "It runs where this app runs, and needs no key."),
    "search": ("Web search", ""),
    "max_cost": ("Spending limit, in dollars", "The run asks you before it spends more."),
    "confidential": ("Confidential", "Its text stays out of its name, other runs and searches."),
    "recall": ("Use similar earlier decisions", "They go to the models without being shown first."),
}

CHOICES = {
    "effort": {
        "minimal": "Minimal: one iteration",
        "balanced": "Balanced: two iterations",
        "thorough": "Thorough: three iterations",
        "exhaustive": "Exhaustive: five iterations",
    },
    "stopping": {
        "criteria-met": "When the council converges",
        "diminishing-returns": "When an iteration changes little",
        "budget": "At the last iteration or the limit",
        "user-anytime": "When it converges, with a brief after each iteration",
    },
    "ask": {
        "forks-only": "Where it could go two ways",
        "every-step": "Before each phase that costs money",
        "until-blocked": "Only when it cannot go on",
    },
    "template": {"": "Any"},
    "change_kind": {"": "Work it out from my words"},
    "search": {"none": "No search", "searxng": "SearXNG", "ddgs": "DDGS, which needs no key"},
    "forecasters": {
        "council": "The council",
        "single": "One model, asked once",
        "samples": "One model, asked as often as the council",
        "crowd": "The market's price",
        "base-rate": "The base rate",
    },
}

STEERS = {
    "wrap up": "Finish the calls under way, and write the best result so far.",
    "go deeper": "Raise the effort by one level, and stop later.",
    "keep going": "Go on past the point at which it would have stopped.",
    "go light": "Use the least effort, and stop once the council converges.",
    "check with me more": "Ask before each phase that costs money.",
    "run with it": "Ask only when it cannot go on.",
}

GATES = {
    "reword": "Is this the right question?",
    "queries": "Approve the searches",
    "no-evidence": "No evidence was found",
    "elicit": "Check the evidence before the council starts",
    "iteration": "Another iteration?",
    "find-out": "Something that only you can settle",
    "people": "Waiting for colleagues",
    "budget": "The spending limit is near",
    "confirm": "Go on to the next phase?",
    "reframe": "Is this the right topic?",
    "tie": "The debate is tied",
    "save": "Save the result?",
    "defer": "The tribunal leaves this to you",
}

PHASES = {
    "scope": "Framing the question",
    "ground": "Gathering evidence",
    "reconcile": "Reconciling the sources",
    "hypothesize": "Laying out the options",
    "sensitivity": "Working out the numbers",
    "simulate": "The seats weigh the options",
    "critique": "Reviewing their views",
    "adversary": "Looking for how it fails",
    "converge": "Checking for agreement",
    "find out": "Finding out more",
    "decide": "Writing the result",
    "check": "Checking the sentences",
}

TOOLS = {
    "calculate": "Sum",
    "sql": "Query",
    "search_documents": "Document search",
    "read_document": "Reading",
    "search_web": "Web search",
    "fetch_page": "Web page",
}

OPTIONS = {
    ("elicit", "accept"): ("Start the council on the evidence as it is", ""),
    ("elicit", "correct"): (
        "Start the council with the changes",
        "What you wrote counts as your own word. A changed meaning makes it search again.",
    ),
}
"""A label and a hint, by the gate's kind and the option, where its own label names commands."""
