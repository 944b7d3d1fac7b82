"""Deleting a run: what goes with it, and the erasing."""
