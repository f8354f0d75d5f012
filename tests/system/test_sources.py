"""Microphones and cameras that come, go and freeze."""

import psutil
import pytest

from benchmarks import rig
from benchmarks.rig import wait_for
from tests import made

MIC = "streamsed/home/mic"


def test_a_microphone_that_comes_late_goes_and_freezes_is_heard_again(
    microphone, broker, bus, node
):
    microphone.stop()
    run = node("run", "--device", "0", "--mqtt", broker.url, env=microphone.env)
    wait_for(lambda: "No microphone was found" in run.errors)
    bus.wait_state(f"{MIC}/status", "offline")
    assert bus.state("streamsed/home/status") == "online"

    microphone.start()
    bus.wait_state(f"{MIC}/status", "online")
    microphone.play(made.room(made.smoke_alarm())[:56000])
    bus.wait_state(f"{MIC}/sound/smoke_alarm", "ON")
    microphone.stop()
    bus.wait_state(f"{MIC}/status", "offline")
    bus.wait_state(f"{MIC}/sound/smoke_alarm", "OFF")
    bus.wait(f"{MIC}/event/smoke_alarm", type="end")

    microphone.start()
    bus.wait_state(f"{MIC}/status", "online")
    microphone.freeze()
    bus.wait_state(f"{MIC}/status", "offline")
    microphone.thaw()
    bus.wait_state(f"{MIC}/status", "online")
    # On the left channel alone.
    microphone.play(made.room(made.doorbell()), "--channel-map=front-left", "--no-remix")
    bus.wait(f"{MIC}/event/doorbell")
    assert "stopped giving audio" in run.errors
    assert "ALSA" not in run.errors

    children = psutil.Process(run.pid).children()
    run.stop()
    wait_for(lambda: not any(x.is_running() and x.status() != "zombie" for x in children))


def test_a_wrong_device_is_refused_with_the_list_of_microphones(microphone, node):
    run = node("run", "--device", "99", env=microphone.env)
    assert run.popen.wait(30) == 2
    assert "There is no device 99. Microphones on this machine:\n  0  pulse" in run.errors
    assert run.errors.count("Try: streamsed run --device 0") == 1


def test_doctor_reads_the_level_and_names_a_muted_microphone(microphone, node):
    doctor = node("doctor", "--device", "0", env=microphone.env)
    assert doctor.popen.wait(30) == 1
    assert "FAIL  source mic   No signal" in doctor.output
    assert doctor.output.count("ok  ") == 4


def test_a_camera_that_dies_or_stalls_comes_back_and_never_shows_its_password(
    needs, started, broker, bus, node, tmp_path
):
    needs("mediamtx", "ffmpeg")
    camera = started(rig.Camera(made.room(made.doorbell()), "s3cretword"))
    wrong = camera.url.replace("s3cretword", "wr0ngword")
    (tmp_path / "empty.toml").write_text(
        f'sources.porch.input = "{camera.url}"\nsources.garage.input = "{wrong}"'
    )
    run = node("run", "--mqtt", broker.url)
    porch = "streamsed/home/porch"
    bus.wait(f"{porch}/event/doorbell")
    assert bus.state("streamsed/home/garage/status") == "offline"
    wait_for(lambda: "401" in run.errors)

    for fail, recover in ((camera.stop, camera.start), (camera.freeze, camera.thaw)):
        fail()
        bus.wait_state(f"{porch}/status", "offline")
        assert bus.state(f"{porch}/sound/doorbell") == "OFF"
        recover()
        bus.wait_state(f"{porch}/status", "online")
    bus.wait(
        f"{porch}/event/doorbell",
        len(bus.on(f"{porch}/event/doorbell", type="start")) + 1,
        type="start",
    )
    said = run.output + run.errors + "".join(x.topic + x.text for x in bus.received)
    assert "s3cretword" not in said
    assert "wr0ngword" not in said


@pytest.mark.parametrize("content", [None, b"", b"not audio" * 100])
def test_an_unreadable_file_is_refused_by_name(content, cli, tmp_path):
    if content is not None:
        (tmp_path / "bad.wav").write_bytes(content)
    result = cli("run", "--input", "bad.wav")
    assert result.exit_code == 1
    assert result.stderr.startswith("Cannot read bad.wav: ")
