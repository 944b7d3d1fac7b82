"""Ends a process of the local service once its folder is deleted or moved.

Run as a script, with the standard library alone, so that it stays small. Its stdin is a pipe that
the watched process holds open, so it ends with that process.
"""

import os
import select
import signal
import sys
from contextlib import suppress

_LOOK_SECONDS = 0.5


def watch(group: int, folder: str, inode: int) -> None:
    while not select.select([sys.stdin], [], [], _LOOK_SECONDS)[0]:
        if _is_gone(folder, inode):
            with suppress(ProcessLookupError):
                # With no drain, since there is nowhere left to store a reply.
                os.killpg(group, signal.SIGKILL)
            return


def _is_gone(folder: str, inode: int) -> bool:
    try:
        return os.stat(folder).st_ino != inode
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)


if __name__ == "__main__":
    watch(int(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
