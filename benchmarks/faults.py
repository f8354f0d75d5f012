"""Seeded faults against a real node, microphone and broker, and a count of what they cost."""

import random
import resource
import signal
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from subprocess import CalledProcessError

import psutil

from benchmarks import rig
from benchmarks.live import MIC, node_on
from benchmarks.peer import Figures
from streamsed.audio import demo
from streamsed.audio.effects import at_level
from streamsed.audio.synth import arrange
from streamsed.store import Store
from streamsed.store.history import Search

_UNLIMITED = (resource.RLIM_INFINITY, resource.RLIM_INFINITY)
# A broker that forgets what it has acknowledged loses messages that no sender could save.
_DURABLE = """allow_anonymous true
persistence true
persistence_location ./
autosave_on_changes true
autosave_interval 1"""


def faults(count: int = 200, seed: int = 0) -> Figures:
    rng = random.Random(seed)
    with (
        tempfile.TemporaryDirectory() as folder,
        Store(Path(folder)) as store,
        rig.PulseAudio() as pulse,
        rig.Mosquitto(_DURABLE) as broker,
        rig.Subscriber(broker.port, "streamsed/#") as bus,
        node_on(broker, folder, "--device", 0, env=pulse.env) as node,
    ):
        done = threading.Event()
        ringing = threading.Thread(target=_ring, args=(pulse, done))
        ringing.start()
        kinds, stored = _kinds(node, broker, pulse), set[str]()
        drawn: Counter[str] = Counter()
        try:
            bus.wait(f"{MIC}/caption")
            for i in range(count):
                caption = bus.on(f"{MIC}/caption")[-1].json["id"]
                bus.publish(
                    "streamsed/bench/command/correct",
                    {"id": caption, "text": f"words {i}", "request": i},
                )
                time.sleep(rng.choice((0.005, 0.05, 0.3, 1)))
                name = rng.choice(list(kinds))
                drawn[name] += 1
                strike, mend = kinds[name]
                strike()
                time.sleep(7 if "freeze" in name and rng.random() < 0.15 else rng.uniform(0.1, 1.5))
                stored |= {x.id for x in store.history.oldest_first(Search(kind="event"))}
                mend()
                try:
                    bus.wait(f"{MIC}/level", len(bus.on(f"{MIC}/level")) + 1)
                except TimeoutError:
                    said = node.errors[-2000:]
                    raise SystemExit(f"Deaf after fault {i}, {name}. It said:\n{said}") from None
        finally:
            done.set()
            ringing.join()
        rig.wait_for(lambda: not (store.history.open_events() or store.outbox.waiting()), 60)
        rig.wait_for(lambda: not store.corrections.in_state("queued", "learning"), 300)
        with rig.Subscriber(broker.port, "streamsed/#") as late:
            late.wait_state(f"{MIC}/status", "online")
            time.sleep(1)
            left_on = sum(x.text == "ON" for x in late.on(f"{MIC}/sound/+"))
        acknowledged = {
            f"words {x.json['request']}" for x in bus.on("streamsed/bench/reply", ok=True)
        }
        settled = {x.text for x in store.corrections.in_state("live", "withdrawn", "rejected")}
        kept = {x.id for x in store.history.oldest_first(Search(kind="event"))}
        started, ended = (
            {x.json["id"] for x in bus.on(f"{MIC}/event/+", type=kind)} for kind in ("start", "end")
        )
        return {
            **dict(sorted(drawn.items())),
            "acknowledged corrections": len(acknowledged),
            "  of which lost": len(acknowledged - settled),
            "stored events": len(stored | kept),
            "  of which lost, or never delivered": len((stored | kept) - (kept & started & ended)),
            "sensors left ON": left_on,
            "damaged stores": store.query("PRAGMA integrity_check")[0][0] != "ok",
            "tracebacks": node.errors.count("Traceback"),
        }


def _kinds(
    node: rig.Node, broker: rig.Mosquitto, pulse: rig.PulseAudio
) -> dict[str, tuple[Callable[[], object], Callable[[], object]]]:
    """How to cause each fault, and how to end it."""

    def kill_learner() -> None:
        for child in psutil.Process(node.pid).children():
            with suppress(psutil.Error):
                if "streamsed.learn" in child.cmdline():
                    child.kill()

    def limit_files(limits: tuple[int, int]) -> None:
        """Every write past the first byte of a file fails, as on a full disk."""
        process = psutil.Process(node.pid)
        for each in (process, *process.children()):
            with suppress(psutil.Error):
                each.rlimit(resource.RLIMIT_FSIZE, limits)

    return {
        "node killed": (node.stop, node.start),
        "learner killed": (kill_learner, lambda: None),
        "broker killed": (broker.stop, broker.start),
        "broker freezes": (broker.freeze, broker.thaw),
        "microphone removed": (lambda: pulse.stop(signal.SIGKILL), pulse.start),
        "disk full": (
            lambda: limit_files((1, resource.RLIM_INFINITY)),
            lambda: limit_files(_UNLIMITED),
        ),
    }


def _ring(pulse: rig.PulseAudio, done: threading.Event) -> None:
    parts = [(0, demo.doorbell()[:20_000]), (2.2, demo.oven_timer())]
    sounds = arrange(((start_s, at_level(part, -24)) for start_s, part in parts), 4.2)
    while not done.is_set():
        try:
            pulse.play(sounds)
        except CalledProcessError:
            time.sleep(0.2)
