"""Run a command, and kill this whole process group once standard input closes.

The supervisor holds the other end of that pipe, so the worker ends however the supervisor dies,
even inside a call that holds the GIL. A small parent also keeps the supervisor's size out of the
worker's `ru_maxrss`.
"""

import os
import signal
import subprocess
import sys
import threading


def die_with_supervisor() -> None:
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=die_with_supervisor, daemon=True).start()
    code = subprocess.call(sys.argv[1:], stdin=subprocess.DEVNULL)
    sys.exit(code if code >= 0 else 128 - code)
