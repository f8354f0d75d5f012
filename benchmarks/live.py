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


def node_on(broker: rig.Mosquitto, folder: str, *sources: object, env: dict[str, str] | None = None) -> rig.Node:
    return rig.Node("run", *sources, "--mqtt", broker.url, "--node", "bench", "--data-dir", folder, env=env)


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
                "start to first decision": f"{first_s:.2f} s",
                "CPU, with the capture process": f"{(cpu_s(process) - before) / 60:.1%} of a core",
                "resident, node and capture process": f"{process.memory_info().rss / 1e6:.0f} MB, {capture.memory_info().rss / 1e6:.0f} MB",
                "written to disk in a quiet minute": f"{process.io_counters().write_bytes - written} bytes",
            }


def delay() -> Figures:
    """From a sound's onset at the microphone to a subscriber, and from a correction to its version."""
    with (
        tempfile.TemporaryDirectory() as folder,
        rig.PulseAudio() as pulse,
        rig.Mosquitto() as broker,
        rig.Subscriber(broker.port) as bus,
        node_on(broker, folder, "--device", 0, env=pulse.env) as node,
    ):
        bus.wait_state(f"{MIC}/status", "online")

        def delays(sound: Floats, label: str, count: int, gap_s: float, *, teach: bool = False) -> list[float]:
            """Timed from before the player starts, so its own delay is counted against us."""
            found = []
            for i in range(count):
                if teach:
                    caption = bus.on(f"{MIC}/caption")[i % 3].json["id"]
                    for attempt in range(3):
                        bus.ask("bench", "correct", id=caption, text=f"words {i} {attempt}")
                heard = len(bus.on(f"{MIC}/event/{label}", type="start"))
                started = time.time()
                pulse.play(arrange([(0, at_level(sound, -24))], len(sound) / SAMPLE_RATE + gap_s + i * 0.037))
                found += [x.time - started for x in bus.on(f"{MIC}/event/{label}", type="start")[heard:][:1]]
            return found

        def spread(times: list[float], count: int) -> str:
            return f"median {median(times):.2f} s, 95th percentile {np.percentile(times, 95):.2f} s ({len(times)} of {count} heard)"

        beep = repeat(tone(2000, 0.15), 1, 1)
        figures = {
            "beep": spread(delays(beep, "beep", 20, 2), 20),
            "doorbell": spread(delays(demo.doorbell(), "doorbell", 6, 1.5), 6),
            "smoke alarm": spread(delays(demo.smoke_alarm(), "smoke_alarm", 3, 4), 3),
        }
        learned = []
        for i in range(6):
            started = time.time()
            bus.ask("bench", "correct", id=bus.on(f"{MIC}/caption")[-1].json["id"], text=f"alarm {i}")
            learned.append(bus.wait("streamsed/bench/learner", i + 1, state="live").time - started)
        figures["beep, while the learner trains"] = spread(delays(beep, "beep", 20, 2, teach=True), 20)
        figures["correction to live version, cold and warm"] = f"{learned[0]:.1f} s, {median(learned[1:]):.2f} s"
        figures["the learner's peak"] = f"{max(rig.peak_mb(x.pid) for x in psutil.Process(node.pid).children()):.0f} MB"
        return figures


def sources(count: int = 200) -> Figures:
    """Files at real speed, full of sound. A node that cannot keep up falls behind."""
    audio = real_audio(10)
    with tempfile.TemporaryDirectory() as folder, rig.Mosquitto() as broker:
        options: list[object] = []
        for i in range(count):
            write_wav(Path(folder, f"{i}.wav"), np.roll(audio, -i * 47_000)[: 60 * SAMPLE_RATE])
            options += ["--input", Path(folder, f"{i}.wav")]
        with rig.Subscriber(broker.port, "streamsed/+/+/level") as bus, node_on(broker, folder, *options) as node:
            bus.wait(f"streamsed/bench/{count - 1}/level", 10)
            process, started, seen = psutil.Process(node.pid), time.time(), len(bus.received)
            before = cpu_s(process)
            time.sleep(30)
            used, resident = (cpu_s(process) - before) / (time.time() - started), process.memory_info().rss
            lags = [x.time - datetime.fromisoformat(x.json["time"]).timestamp() for x in bus.received[seen:]]
            return {
                f"{count} sources": f"{used:.0%} of a core, {resident / 1e6:.0f} MB",
                "behind the audio, median and most": f"{median(lags):.2f} s, {max(lags):.2f} s",
            }
