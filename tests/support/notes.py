"""Scripted picks of facts, and a document with one fact for protocols that build on evidence."""

import re

CHURN = "Monthly churn is 4% among small accounts."


def pick(unit, **fields):
    plain = {"following": 0, "context": [], "translation": "", "bearing": "decisive"}
    return plain | {"unit": str(unit)} | fields


def notation(first, last, **fields):
    plain = {"columns": [], "scale": "ones", "unit": "", "stated_in": [], "decimal_mark": "point"}
    return plain | {"brackets_negative": False, "first": first, "last": last} | fields


def picking(*words):
    """A rule for `FactsReply` that picks the sentences and rows that hold any of these words."""

    def rule(call):
        units = re.findall(r"^\[(\d+)\] (.*)", call.prompt, re.MULTILINE)
        picks = [pick(number) for each in words for number, text in units if each in text]
        return {"facts": picks, "notations": []}

    return rule


def attach_notes(world, name="notes.md", text=CHURN):
    world.server.on("FactsReply", {"facts": [pick(1)], "notations": []})
    path = world.folder / name
    path.write_text(text)
    return path
