"""One module per protocol, and the engine they share. Deterministic: no I/O, clock or chance.

The worker finds every workflow in here. A change to the order of a released workflow's steps needs
a new `WORKFLOW_VERSION`; see `cluster/takeover.py`.
"""
