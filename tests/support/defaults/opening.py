import json


def add_rules(server):
    server.on("ScopeReply", lambda call: call.random(is_decision=True))
    server.on("ReconcileReply", _without_numbers)


def _without_numbers(call):
    """A number without a key would be sent back, and tests count calls."""
    return json.loads(json.dumps(call.random()).replace("$42M or 17%", "Much"))
