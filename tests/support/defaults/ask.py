"""A random answer would be sent back for its table, in a number of calls that varies."""


def answer(text, **changes):
    blank = {"columns": [], "rows": [], "details": [], "missing": "", "answered": "yes"}
    return {"answer": text, **blank, **changes}


def add_rules(server):
    server.on("AnswerReply", lambda call: call.random(columns=[], rows=[]))
