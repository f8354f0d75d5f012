"""The whole loop, as a newcomer meets it: a real microphone, real brokers, real processes."""

import json
import signal
from datetime import datetime

import psutil
import pytest

from benchmarks import rig
from benchmarks.rig import wait_for
from tests import made

MIC = "streamsed/home/mic"


def test_a_sound_is_heard_corrected_and_still_known_after_a_restart(
    microphone, broker, bus, node, needs, started
):
    needs("mosquitto_sub")
    command = [
        "mosquitto_sub",
        "-h",
        "127.0.0.1",
        "-p",
        str(broker.port),
        "-t",
        "streamsed/#",
        "-v",
    ]
    printed = started(rig.Process(command))
    run = node("run", "--device", "0", "--mqtt", broker.url, env=microphone.env)
    bus.wait_state(f"{MIC}/status", "online")

    microphone.play(made.room(made.doorbell()))
    start, end = (bus.wait(f"{MIC}/event/doorbell", type=kind).json for kind in ("start", "end"))
    assert start["id"] == end["id"]
    assert 1 < end["duration"] < 4
    heard = bus.wait(f"{MIC}/event/doorbell")
    assert 0 < heard.time - datetime.fromisoformat(start["time"]).timestamp() < 2
    bus.wait_state(f"{MIC}/sound/doorbell", "OFF")
    assert [x.text for x in bus.on(f"{MIC}/sound/doorbell")] == ["OFF", "ON", "OFF"]
    caption = bus.wait(f"{MIC}/caption").json
    assert "doorbell" in caption["text"]
    assert caption["labels"] == ["doorbell"]
    wait_for(lambda: f"{MIC}/sound/doorbell ON" in printed.output)
    assert "start    doorbell" in run.output

    words = "Jemand steht vor der Haustür 🚪"
    assert bus.ask("home", "correct", id=caption["id"], text=words)["ok"]
    bus.wait("streamsed/home/learner", state="live")
    states = [x.json["state"] for x in bus.on("streamsed/home/learner", caption=caption["id"])]
    assert states == ["queued", "learning", "live"]
    microphone.play(made.room(made.doorbell(), seed=1))
    assert bus.wait(f"{MIC}/caption", text=words).json["version"] == 1

    children = psutil.Process(run.pid).children(recursive=True)
    assert len(children) == 2  # the microphone's process, and the learner
    assert run.stop(signal.SIGTERM) == 0
    assert not any(child.is_running() for child in children)
    bus.wait_state("streamsed/home/status", "offline")
    run.start()
    bus.wait_state(f"{MIC}/status", "online")
    microphone.play(made.room(made.doorbell(), (4, made.smoke_alarm()[:48000]), seed=2))
    bus.wait(f"{MIC}/caption", 2, text=words)
    bus.wait(f"{MIC}/event/smoke_alarm", type="start")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_stopping_ends_open_events_and_says_offline_on_the_embedded_broker(
    how, node, started, tmp_path, wav
):
    port = rig.free_port()
    (tmp_path / "empty.toml").write_text(f"mqtt.embedded_port = {port}")
    run = node(
        "run", "--input", wav(made.room(made.smoke_alarm()), "hall.wav"), "--mqtt", "embedded"
    )
    bus = started(rig.Subscriber(port))
    bus.wait_state("streamsed/home/hall/sound/smoke_alarm", "ON")
    listening = [x.laddr for x in psutil.Process(run.pid).net_connections() if x.status == "LISTEN"]
    assert listening == [("127.0.0.1", port)]

    assert run.stop(how) == 0
    assert bus.on("streamsed/home/hall/event/smoke_alarm", type="end")
    assert bus.state("streamsed/home/hall/sound/smoke_alarm") == "OFF"
    assert bus.state("streamsed/home/status") == "offline"


def test_the_demo_needs_nothing_and_a_correction_from_another_process_reaches_it(node, cli, store):
    demo = node("demo")
    wait_for(lambda: "end      doorbell" in demo.output)
    first = cli("history", "--kind", "caption", "--format", "jsonl").stdout.splitlines()[0]

    result = cli("correct", json.loads(first)["id"], "a visitor", "--sound", "front door")
    assert result.exit_code == 0
    assert result.stdout.startswith("Version 1 is live.")
    wait_for(lambda: "Correction 1 is live" in demo.errors)
    _, recording = store.corrections.material(1)
    assert recording, "the node should have handed over the audio"


def test_a_file_gives_live_the_events_that_detect_gives(node, cli, wav, store):
    path = wav(made.room((0.5, made.oven_timer()), (2.5, made.doorbell()[:24000])))
    run = node("run", "--input", path)
    assert run.popen.wait(30) == 0

    def rows(*command):
        return [json.loads(line) for line in cli(*command, "--format", "jsonl").stdout.splitlines()]

    def length(row):
        return (
            datetime.fromisoformat(row["end"]) - datetime.fromisoformat(row["start"])
        ).total_seconds()

    live, detected = rows("history"), rows("detect", path)
    events = [
        (x["label"], pytest.approx(x["offset"] - x["onset"], abs=0.05))
        for x in detected
        if "label" in x
    ]
    assert [(x["labels"][0], length(x)) for x in live if x["kind"] == "event"] == events
    assert [label for label, _ in events] == ["beep", "doorbell"]
    assert sorted(x["text"] for x in live if x["text"]) == sorted(
        x["text"] for x in detected if "text" in x
    )


def test_the_listening_process_loads_no_torch(node):
    demo = node("demo")
    wait_for(lambda: "caption" in demo.output)
    assert not [x.path for x in psutil.Process(demo.pid).memory_maps() if "torch" in x.path]


def test_a_second_node_on_one_data_folder_is_refused(node):
    first = node("demo")
    wait_for(lambda: "Listening" in first.errors)
    second = node("demo")
    assert second.popen.wait(30) == 1
    assert "Another `streamsed run` is using" in second.errors
    assert first.popen.poll() is None
