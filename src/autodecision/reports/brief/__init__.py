"""Turns a `Brief` into an outline, which every format renders."""
