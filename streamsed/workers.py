"""What every `multiprocessing` worker does first."""

import multiprocessing
import os
import signal
import threading


def end_with_parent() -> None:
    """Otherwise a worker outlives a parent that is killed. Ctrl-C ends it without a traceback."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_wait_and_exit, daemon=True).start()


def _wait_and_exit() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
