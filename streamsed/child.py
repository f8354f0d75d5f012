"""Helper processes that never outlive their work.

They are read from threads, because the event loop that MQTT needs on Windows has no subprocesses.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO


@contextmanager
def child(
    module: str, *arguments: str, errors: IO[bytes] | int = subprocess.DEVNULL
) -> Iterator["subprocess.Popen[bytes]"]:
    """Run one of our modules. Each leaves when its input closes, so also if this process is killed.

    `-P` keeps files in the current folder from standing in for modules. A session of its own keeps
    Ctrl-C from reaching it before we have finished with it.
    """
    process = subprocess.Popen(
        (sys.executable, "-P", "-m", module, *arguments),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=errors,
        start_new_session=True,
    )
    try:
        yield process
    finally:
        process.kill()
        with suppress(BrokenPipeError), process:
            pass
