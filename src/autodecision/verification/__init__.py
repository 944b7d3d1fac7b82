"""Checks a run against its own stored replies and sources. No model and no server take part."""
