"""Tells systemd that the node is up, and keeps telling it while the node can still hear."""

import asyncio
import os
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress


async def keep_alive(healthy: Callable[[], Awaitable[None]]) -> None:
    """Does nothing outside systemd. While `healthy` hangs, the watchdog runs out."""
    address = os.environ.get("NOTIFY_SOCKET")
    if not address:
        return
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices:
        notices.setblocking(False)
        notice = b"READY=1"
        while True:
            with suppress(OSError):
                notices.sendto(notice, address.replace("@", "\0", address.startswith("@")))
            await asyncio.sleep(int(os.environ.get("WATCHDOG_USEC", 60e6)) / 3e6)
            await healthy()
            notice = b"WATCHDOG=1"
