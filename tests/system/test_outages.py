"""Nothing is lost when the broker, the node, the learner or the disk fails."""

import resource
import signal
import socket

import numpy as np
import psutil

from benchmarks import rig
from benchmarks.rig import wait_for
from streamsed.store.history import Search
from tests import made

HALL = "streamsed/home/hall"


def ringing(wav, times=20):
    """A short doorbell every three seconds."""
    return wav(
        made.room(*((0.5 + 3 * i, made.doorbell()[:16000]) for i in range(times))), "hall.wav"
    )


def stored(store):
    return store.history.newest(Search(kind="event"), 1000)[::-1]


def test_events_outlast_a_dead_broker_and_a_killed_node(needs, started, node, wav, store):
    needs("mosquitto")
    broker = started(
        rig.Mosquitto("allow_anonymous true\npersistence true\npersistence_location ./")
    )
    bus = started(rig.Subscriber(broker.port))
    broker.stop(signal.SIGTERM)
    run = node("run", "--input", ringing(wav), "--mqtt", broker.url)
    wait_for(lambda: len(stored(store)) == 2 and store.history.open_events())
    run.stop()
    heard = stored(store)
    assert "Cannot reach the broker" in run.errors

    node("run", "--input", wav(np.zeros(960_000), "silent/hall.wav"), "--mqtt", broker.url)
    broker.start()
    bus.wait(f"{HALL}/event/doorbell", 4)
    events = [x.json for x in bus.on(f"{HALL}/event/doorbell")]
    assert [(x["id"], x["type"]) for x in events] == [
        (x.id, kind) for x in heard for kind in ("start", "end")
    ]
    assert all(x["replayed"] for x in events)
    assert [x["time"][:21] for x in events[::2]] == [x.start.isoformat()[:21] for x in heard]
    assert bus.wait(f"{HALL}/caption").json["replayed"]
    assert not bus.on(f"{HALL}/heard"), "a replay must not fire Home Assistant's event entity"
    assert {x.text for x in bus.on(f"{HALL}/sound/doorbell")} == {"OFF"}
    wait_for(lambda: not store.outbox.waiting())


def test_a_frozen_broker_never_pauses_listening(broker, bus, node, wav, store):
    run = node("run", "--input", ringing(wav), "--mqtt", broker.url)
    bus.wait(f"{HALL}/heard")
    broker.freeze()
    wait_for(lambda: "Lost the broker" in run.errors and len(stored(store)) >= 3)
    heard = stored(store)
    broker.thaw()
    for entry in heard:
        bus.wait(f"{HALL}/event/doorbell", id=entry.id, type="end")
    starts = [x.json["id"] for x in bus.on(f"{HALL}/event/doorbell", type="start")]
    assert [x for x in dict.fromkeys(starts) if x in {e.id for e in heard}] == [x.id for x in heard]
    bus.wait_state("streamsed/home/status", "online")


def test_a_node_killed_during_a_sound_reads_offline_and_leaves_nothing_on(
    broker, bus, node, wav, started, store
):
    run = node(
        "run", "--input", wav(made.room(made.smoke_alarm()), "hall.wav"), "--mqtt", broker.url
    )
    bus.wait_state(f"{HALL}/sound/smoke_alarm", "ON")
    wait_for(store.history.open_events)
    run.stop()
    bus.wait_state("streamsed/home/status", "offline")
    late = started(rig.Subscriber(broker.port))
    assert late.wait("streamsed/home/status").text == "offline"

    # The source that was left on is not even configured any more.
    node("demo", "--mqtt", broker.url)
    wait_for(lambda: "OFF" in [x.text for x in late.on(f"{HALL}/sound/smoke_alarm")])
    late.wait_state(f"{HALL}/status", "offline")
    start = bus.wait(f"{HALL}/event/smoke_alarm", type="start").json
    assert late.wait(f"{HALL}/event/smoke_alarm", type="end").json["id"] == start["id"]


def test_a_killed_learner_loses_no_correction(broker, bus, node, wav):
    run = node("run", "--input", ringing(wav), "--mqtt", broker.url)
    bus.wait(f"{HALL}/event/doorbell", type="end")
    assert bus.ask("home", "correct", id=bus.wait(f"{HALL}/caption").json["id"], text="ding")["ok"]
    bus.wait("streamsed/home/learner", state="learning")
    for child in psutil.Process(run.pid).children():
        child.kill()
    assert bus.wait("streamsed/home/learner", state="live").json["version"] == 1
    bus.wait(f"{HALL}/caption", version=1)


def test_a_full_disk_stops_neither_listening_nor_mqtt(broker, bus, node, wav, store):
    run = node("run", "--input", ringing(wav), "--mqtt", broker.url)
    caption = bus.wait(f"{HALL}/caption").json
    process = psutil.Process(run.pid)
    # No file can be written past this size, which leaves room for the error output.
    process.rlimit(resource.RLIMIT_FSIZE, (4000, resource.RLIM_INFINITY))
    wait_for(lambda: "Listening goes on" in run.errors)
    reply = bus.ask("home", "correct", id=caption["id"], text="ding")
    assert not reply["ok"], "what is not on disk must not be acknowledged"
    during = bus.wait(f"{HALL}/heard", len(bus.on(f"{HALL}/heard")) + 1).json
    # Now its own output cannot be written either.
    process.rlimit(resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    bus.wait(f"{HALL}/heard", len(bus.on(f"{HALL}/heard")) + 2)

    process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    wait_for(lambda: during["id"] in [x.id for x in stored(store)])
    assert store.query("PRAGMA integrity_check")[0][0] == "ok"


def test_systemd_hears_that_the_node_is_ready_and_alive(node, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        address = f"streamsed-test-{rig.free_port()}"
        systemd.bind(f"\0{address}")
        systemd.settimeout(30)
        node("demo", env={"NOTIFY_SOCKET": f"@{address}", "WATCHDOG_USEC": "300000"})
        assert [systemd.recv(64) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
