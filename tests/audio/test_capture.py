"""Devices that cannot be had here. tests/system has the ones that can."""

import pytest

from streamsed.audio.capture import Unusable, choose
from streamsed.audio.microphone import Microphone
from streamsed.audio.source import SourceDown

DEVICES = [
    {"index": 0, "name": "HDMI Output", "max_input_channels": 0},
    {"index": 1, "name": "USB PnP Sound Device: Audio (hw:2,0)", "max_input_channels": 1},
    {"index": 2, "name": "pulse", "max_input_channels": 32},
]

# Stands in for sounddevice in the capture process: one microphone, whose index and card move.
PORTAUDIO = """
import os, threading, time, types
class PortAudioError(Exception): pass
default = types.SimpleNamespace(device=[0, 0])
def query_devices():
    names = os.environ["NAMES"].split(";")
    return [dict(index=i, name=name, max_input_channels=2, default_samplerate=44100.0)
            for i, name in enumerate(names)]
class RawInputStream:
    def __init__(self, rate, block, index, channels, dtype, latency, callback):
        if "USB" not in query_devices()[index]["name"]:
            raise PortAudioError("Error opening RawInputStream: Device unavailable")
        status = types.SimpleNamespace(input_overflow=False)
        self.send = lambda: callback(bytes(8 * block), block, None, status)
    def start(self):
        threading.Thread(target=lambda: [self.send() for _ in range(50)]).start()
"""


@pytest.fixture
def portaudio(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    return (tmp_path / "sounddevice.py").write_text


@pytest.mark.parametrize(("wanted", "index"), [("1", 1), ("usb pnp", 1), ("", 2)])
def test_a_device_is_found_by_index_by_part_of_its_name_or_by_default(wanted, index):
    assert choose(wanted, DEVICES, 2)["index"] == index


def test_an_output_only_device_is_refused_with_the_list_of_microphones():
    with pytest.raises(Unusable) as caught:
        choose("0", DEVICES, 2)
    assert caught.value.report["mistake"]
    assert caught.value.report["error"].splitlines() == [
        "Device 0 (HDMI Output) has no input channels. Microphones on this machine:",
        "  1  USB PnP Sound Device: Audio (hw:2,0)",
        "  2  pulse",
        "Try: streamsed run --device 1",
    ]


@pytest.mark.parametrize("command", [["devices"], ["run", "--device", "0"]])
def test_without_portaudio_the_error_names_the_package(command, portaudio, node):
    portaudio("raise OSError('PortAudio library not found')")
    process = node(*command)
    assert process.popen.wait(30) != 0
    assert "sudo apt install libportaudio2" in process.errors


async def test_a_busy_device_says_what_to_do_and_is_tried_again(portaudio, monkeypatch):
    portaudio(PORTAUDIO)
    monkeypatch.setenv("NAMES", "Built-in")
    with pytest.raises(SourceDown, match="close the program that is using it"):
        await anext(Microphone(0).hops())


async def test_a_microphone_that_comes_back_under_another_index_is_found_by_name(
    portaudio, monkeypatch
):
    portaudio(PORTAUDIO)
    microphone = Microphone(0)
    for names in ("USB (hw:1,0);Built-in", "Built-in;USB (hw:3,0)"):
        monkeypatch.setenv("NAMES", names)
        hops = microphone.hops()
        assert len((await anext(hops)).samples) == 5120
        await hops.aclose()
