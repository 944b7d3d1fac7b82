"""The local service's worker process: `python -m` this, with an address and a file to create."""

import os
import sys
from pathlib import Path

from autodecision.errors import AutodecisionError
from autodecision.settings import load_settings
from autodecision.worker import run_worker

if __name__ == "__main__":
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As in the command line's `main`.
    address, ready = sys.argv[1:]
    try:
        # The root has no project file, and a worker serves all projects.
        run_worker(load_settings(directory=Path(Path.cwd().anchor)), address, Path(ready).touch)
    except AutodecisionError as error:
        sys.exit(str(error))
