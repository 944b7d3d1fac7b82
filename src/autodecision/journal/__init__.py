"""The journal: what was decided, what came of it, and what later runs may recall."""
