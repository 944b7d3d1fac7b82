"""The Python API. `api.py` holds `Client`, and lists its methods by the module that has each."""
