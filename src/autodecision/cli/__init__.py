"""The command line. It uses `Client` and nothing beneath it."""
