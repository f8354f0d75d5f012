"""A running node: its cost, its delay, how many sources it can hear, and how fast it learns."""

import tempfile
import time
from datetime import datetime
from pathlib import Path
from statistics import median

import numpy as np
import psutil

from benchmarks import rig
from benchmarks.peer import Figures, real_audio
from streamsed.arrays import Floats
from streamsed.audio import demo
from streamsed.audio.effects import at_level, noise
from streamsed.audio.synth import arrange, repeat, tone
from streamsed.audio.wav import write_wav
from streamsed.timing import SAMPLE_RATE

MIC = "streamsed/bench/mic"


def node_on(
    broker: rig.Mosquitto, folder: str, *sources: object, env: dict[str, str] | None = None
) -> rig.Node:
    return rig.Node(
        "run", *sources, "--mqtt", broker.url, "--node", "bench", "--data-dir", folder, env=env
    )


def cpu_s(process: psutil.Process) -> float:
    return sum(sum(x.cpu_times()[:2]) for x in (process, *process.children()))


def idle() -> Figures:
    """The default set-up: one microphone, with room noise, and the embedded broker."""
    with tempfile.TemporaryDirectory() as folder, rig.PulseAudio() as pulse:
        port = rig.free_port()
        Path(folder, "c.toml").write_text(f"mqtt.embedded_port = {port}")
        started = time.time()
        options = ("--config", Path(folder, "c.toml"), "--data-dir", folder)
        with rig.Node("run", "--device", 0, *options, env=pulse.env) as node:
            rig.wait_for(lambda: "Listening" in node.errors)
            first_s = time.time() - started
            hiss = at_level(noise(np.random.default_rng(0), 60 * SAMPLE_RATE, 1), -60)
            pulse.play(hiss[: 12 * SAMPLE_RATE])
            process = psutil.Process(node.pid)
            before, written = cpu_s(process), process.io_counters().write_bytes
            pulse.play(hiss)
            (capture,) = process.children()
            return {
                "start to first decision (s)": first_s,
                "CPU, with the capture process (% of a core)": (cpu_s(process) - before) / 0.6,
                "resident, the node (MB)": process.memory_info().rss / 1e6,
                "the capture process, its own share (MB)": capture.memory_full_info().uss / 1e6,
                "written in a quiet minute (bytes)": process.io_counters().write_bytes - written,
            }


def delay() -> Figures:
    """From a sound's onset to a subscriber, and from a correction to its version."""
    with (
        tempfile.TemporaryDirectory() as folder,
        rig.PulseAudio() as pulse,
        rig.Mosquitto() as broker,
        rig.Subscriber(broker.port) as bus,
        node_on(broker, folder, "--device", 0, env=pulse.env) as node,
    ):
        bus.wait_state(f"{MIC}/status", "online")

        def delays(
            sound: Floats, label: str, count: int, gap_s: float, *, teach: bool = False
        ) -> list[float]:
            """Timed from before the player starts, so its own delay is counted against us."""
            found = []
            for i in range(count):
                if teach:
                    caption = bus.on(f"{MIC}/caption")[i % 3].json["id"]
                    for attempt in range(3):
                        bus.ask("bench", "correct", id=caption, text=f"words {i} {attempt}")
                heard = len(bus.on(f"{MIC}/event/{label}", type="start"))
                started = time.time()
                pulse.play(
                    arrange(
                        [(0, at_level(sound, -24))], len(sound) / SAMPLE_RATE + gap_s + i * 0.037
                    )
                )
                found += [
                    x.time - started
                    for x in bus.on(f"{MIC}/event/{label}", type="start")[heard:][:1]
                ]
            return found

        def spread(name: str, times: list[float]) -> Figures:
            return {
                f"{name}, times heard": len(times),
                f"{name}, median (s)": median(times),
                f"{name}, 95th percentile (s)": float(np.percentile(times, 95)),
            }

        beep = repeat(tone(2000, 0.15), 1, 1)
        figures = spread("20 beeps", delays(beep, "beep", 20, 2))
        figures |= spread("8 doorbells", delays(demo.doorbell(), "doorbell", 8, 1.5))
        figures |= spread("3 smoke alarms", delays(demo.smoke_alarm(), "smoke_alarm", 3, 4))
        learned = []
        for i in range(6):
            started, caption = time.time(), bus.on(f"{MIC}/caption")[-1].json["id"]
            bus.ask("bench", "correct", id=caption, text=f"alarm {i}")
            learned.append(bus.wait("streamsed/bench/learner", i + 1, state="live").time - started)
        figures |= spread("20 beeps while it learns", delays(beep, "beep", 20, 2, teach=True))
        children = psutil.Process(node.pid).children()
        return figures | {
            "correction to live version, cold (s)": learned[0],
            "correction to live version, warm (s)": median(learned[1:]),
            "the learner's peak (MB)": max(rig.peak_mb(x.pid) for x in children),
        }


def sources(count: int = 200) -> Figures:
    """Files at real speed, full of sound. A node that cannot keep up falls behind."""
    audio = real_audio(10)
    with tempfile.TemporaryDirectory() as folder, rig.Mosquitto() as broker:
        options: list[object] = []
        for i in range(count):
            write_wav(Path(folder, f"{i}.wav"), np.roll(audio, -i * 47_000)[: 60 * SAMPLE_RATE])
            options += ["--input", Path(folder, f"{i}.wav")]
        with (
            rig.Subscriber(broker.port, "streamsed/+/+/level") as bus,
            node_on(broker, folder, *options) as node,
        ):
            bus.wait(f"streamsed/bench/{count - 1}/level", 10)
            process, started, seen = psutil.Process(node.pid), time.time(), len(bus.received)
            before = cpu_s(process)
            time.sleep(30)
            used, resident = (
                (cpu_s(process) - before) / (time.time() - started),
                process.memory_info().rss,
            )
            lags = [
                x.time - datetime.fromisoformat(x.json["time"]).timestamp()
                for x in bus.received[seen:]
            ]
            return {
                f"{count} sources (% of a core)": 100 * used,
                "resident (MB)": resident / 1e6,
                "behind the audio, median (s)": median(lags),
                "behind the audio, at most (s)": max(lags),
            }
