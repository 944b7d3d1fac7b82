"""Context lengths, in tokens. Ollama silently drops whatever does not fit."""

DEFAULT_CONTEXT = 4096
"""What Ollama gives a model unless it is told otherwise."""
SMALL_CONTEXT = 8192
"""Enough for a small model's short prompts and replies."""
FULL_CONTEXT = 32_768
