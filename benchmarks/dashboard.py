"""The dashboard in a pseudo-terminal, and history at a million rows."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import tempfile
import termios
import time
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median

import psutil

from benchmarks import rig
from benchmarks.live import cpu_s
from benchmarks.peer import Figures
from benchmarks.speed import in_turns
from streamsed.messages import Caption, Event
from streamsed.store import Store
from streamsed.store.history import Search


class Terminal:
    def __init__(self, *arguments: str) -> None:
        self._ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
        env = os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
        self.process = subprocess.Popen(
            [*rig.STREAMSED, *arguments], stdin=theirs, stdout=theirs, stderr=theirs, env=env
        )
        os.close(theirs)

    def read(self, length_s: float, until: bytes | None = None) -> float:
        """Seconds until `until` was drawn."""
        started, drawn = time.perf_counter(), b""
        while (left_s := started + length_s - time.perf_counter()) > 0 and not (
            until and until in drawn
        ):
            if select.select([self._ours], [], [], left_s)[0]:
                drawn += os.read(self._ours, 1 << 16)
        return time.perf_counter() - started

    def press(self, key: bytes, answer: bytes) -> float:
        os.write(self._ours, key)
        answered_s = self.read(2, answer)
        self.read(0.1)
        return answered_s


def dashboard() -> Figures:
    with (
        tempfile.TemporaryDirectory() as folder,
        rig.Mosquitto() as broker,
        rig.Subscriber(broker.port) as bus,
    ):
        terminal = Terminal("demo", "--mqtt", broker.url, "--node", "bench", "--data-dir", folder)
        try:
            terminal.read(12)
            process = psutil.Process(terminal.process.pid)
            before = cpu_s(process)
            terminal.read(34)
            used = (cpu_s(process) - before) / 34

            caption = bus.on("streamsed/bench/demo/caption")[0].json["id"]
            for i in range(40):
                bus.ask("bench", "correct", id=caption, text=f"words {i}")
            terminal.press(b" ", b"Captions")
            terminal.read(30, b"live in version")
            selects, opens, types = [], [], []
            for _ in range(6):
                selects.append(terminal.press(b"\x1b[A", b"esc follows"))
                opens.append(terminal.press(b"c", b"What should"))
                types += [terminal.press(key.encode(), key.encode()) for key in "ΩЖΨ"]
                for _ in range(2):
                    terminal.press(b"\x1b[27u", b"Captions")

            started = time.time()
            time.sleep(20)  # nothing reads the terminal
            levels = [x.time for x in bus.on("streamsed/bench/demo/level") if x.time > started]
            gap_s = max(
                b - a for a, b in zip([started, *levels], [*levels, time.time()], strict=True)
            )
        finally:
            terminal.process.kill()
    return {
        "CPU at 120×40, node included (% of a core)": 100 * used,
        "while the learner trains: select a caption (ms)": 1e3 * median(selects),
        "while the learner trains: type a letter (ms)": 1e3 * median(types),
        "while the learner trains: open a dialog (ms)": 1e3 * median(opens),
        "frozen for 20 s: longest gap in levels, sent each 0.96 (s)": gap_s,
    }


def history(rows: int = 1_000_000) -> Figures:
    now, sounds = datetime.now().astimezone(), ("speech", "dog", "door", "dishes", "knock")
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder)) as store:
        with store.transaction():
            for i in range(rows // 2):
                at, sound = now - timedelta(seconds=(rows // 2 - i) * 15), sounds[i % 5]
                store.history.add(Event(f"e{i:011}", "end", sound, "hall", at, 0.9, 1, 0))
                store.history.add(
                    Caption(f"c{i:011}", f"some {sound} is heard", "hall", at, at, (sound,), 0)
                )
        day = Search(now - timedelta(1), now)
        command = [*rig.STREAMSED, "history", "--data-dir", folder]
        works = {
            "the newest 200 that match": lambda: store.history.newest(Search(text="dog"), 200),
            "a search that matches nothing": lambda: store.history.newest(
                Search(text="zebra"), 200
            ),
            "a day's overview": lambda: store.history.counts(day, 300),
            "`streamsed history`": lambda: subprocess.run(command, capture_output=True),
        }
        times = in_turns(list(works.values()), 3)
        (export_s,) = in_turns(
            [lambda: subprocess.run([*command, "--format", "csv"], stdout=subprocess.DEVNULL)], 1
        )
    return {
        **{f"{name} (ms)": 1e3 * seconds for name, seconds in zip(works, times, strict=True)},
        "all of it as CSV (s)": export_s,
    }
