"""A random draft is sometimes sent back to be mended, which would make counts of calls vary."""

from tests.support.decision_models import decline_decision_model


def add_rules(server):
    decline_decision_model(server)
    server.on("ModelReviewReply", {"findings": []})
