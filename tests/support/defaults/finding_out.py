"""A random finding may say that only the asker knows, and the run would then wait for them."""

from tests.support.council import choices


def finding(item, outcome="not-found", text="", question="", inputs=()):
    return {"item": item, "finding": text, "question": question, "inputs": list(inputs)} | {
        "outcome": outcome
    }


def add_rules(server):
    server.on(
        "FindOutReply",
        lambda call: {"findings": [finding(each) for each in choices(call, "findings", "item")]},
    )
