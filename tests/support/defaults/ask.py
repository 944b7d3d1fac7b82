"""A random answer would be sent back for its table, in a number of calls that varies."""


def answer(text, **changes):
    blank = {"columns": [], "rows": [], "details": [], "missing": "", "answered": "yes"}
    return {"answer": text, **blank, **changes}


def _citing_the_question(call):
    """So that there is always a sentence to check."""
    reply = call.random(columns=[], rows=[])
    return reply | {"answer": f"{reply['answer']} [U0]"}


def add_rules(server):
    server.on("AnswerReply", _citing_the_question)
