"""Random verdicts would mark sentences and have them mended, in a number of calls that varies."""


def verdicts(call, failing=lambda sentence: False):
    """A scripted verdict on each sentence that the call asks about."""
    ids = call.schema["properties"]["verdicts"]["items"]["properties"]["sentence"]["enum"]
    lines = {id: call.prompt.partition(f"\n{id}: ")[2].partition("\n")[0] for id in ids}
    return {
        "verdicts": [
            {"sentence": id, "problem": "It says otherwise." * bad, "supported": not bad}
            for id, line in lines.items()
            for bad in [failing(line)]
        ]
    }


def add_rules(server):
    server.on("SentenceCheckReply", verdicts)
