"""A random paper would be sent back for its tables and owners, in a number of calls that varies."""


def paper(call, **changes):
    """A scripted paper that names each option of the call."""
    ids = call.schema["properties"]["options"]["items"]["properties"]["option"]["enum"]
    options = [
        {"option": id, "name": f"Course {chr(65 + at)}", "figures": [], "why_not": ""}
        for at, id in enumerate(ids)
    ]
    texts = dict.fromkeys(
        ("title", "action", "reasons", "downside", "confidence_basis"), "Scripted"
    )
    lists = {name: [] for name in ("compared_by", "sections", "would_change", "conflicts")}
    steps = [{"action": "Begin", "owner": "", "by": "Next week"}]
    return (
        texts | lists | {"options": options, "steps": steps, "dissent": "", "basis": ""} | changes
    )


def add_rules(server):
    server.on("PaperReply", paper)
