"""One module for each protocol, ending in its record `PROTOCOL`, and what those modules share.

`autodecision.registry` lists the protocols, and says what a record holds.
"""
