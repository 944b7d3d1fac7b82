"""Look-ups: `session.py` carries them out for a call, and each other file holds some tools."""
