"""The process that holds one microphone: `python -m streamsed.audio.capture [DEVICE]`.

PortAudio can hang for ever on a frozen device, sees new devices only when it starts afresh, and
lets ALSA write on the terminal. A process of its own, which is cheap to kill, cures all three.

It writes one line of JSON, then blocks of float32 samples that each follow a `BLOCK` header.
"""

import json
import os
import queue
import struct
import sys
import threading
import time
from typing import Any

BLOCK = struct.Struct("<ddI")  # wall clock, seconds lost before it, bytes that follow
LIST, PLAY = "--list", "--play"

_BLOCK_S = 0.08  # waking up costs more than all else that an idle node does
_QUEUE_S = 30

_NO_PORTAUDIO = (
    "Microphones need the PortAudio library, which is missing. On Debian, Ubuntu or Raspberry Pi "
    "OS: sudo apt install libportaudio2. On Fedora: sudo dnf install portaudio."
)


class Unusable(Exception):
    def __init__(self, message: str, *, mistake: bool = False) -> None:
        self.report = {"error": message, "mistake": mistake}


def choose(wanted: str, devices: list[dict[str, Any]], default: int) -> dict[str, Any]:
    """The microphone that `wanted` means: an index, part of a name, or nothing for the default."""
    microphones = [device for device in devices if device["max_input_channels"]]
    if wanted.isdecimal():
        matches = [device for device in devices if device["index"] == int(wanted)]
    elif wanted:
        matches = [device for device in devices if wanted.casefold() in device["name"].casefold()]
    else:
        matches = [device for device in microphones if device["index"] == default] or microphones
    if usable := [device for device in matches if device in microphones]:
        return min(usable, key=lambda device: device["name"] != wanted)
    if matches:
        problem = f"Device {matches[0]['index']} ({matches[0]['name']}) has no input channels."
    elif microphones:
        problem = f"There is no device {wanted if wanted.isdecimal() else repr(wanted)}."
    else:
        problem = "No microphone was found."
    if microphones:
        listing = "".join(f"\n  {device['index']}  {device['name']}" for device in microphones)
        advice = f"Microphones on this machine:{listing}\n"
        advice += f"Try: streamsed run --device {microphones[0]['index']}"
    else:
        advice = "Plug one in, or try `streamsed demo`, which needs none."
    # A name may yet be plugged in. An index beside other microphones is just wrong.
    raise Unusable(
        f"{problem} {advice}", mistake=bool(matches or (microphones and wanted.isdecimal()))
    )


def _say(report: object) -> None:
    print(json.dumps(report), flush=True)


def _record(sounddevice: Any, wanted: str) -> None:
    device = choose(wanted, list(sounddevice.query_devices()), sounddevice.default.device[0])
    rate, channels = int(device["default_samplerate"]), min(device["max_input_channels"], 2)
    blocks: queue.Queue[bytes] = queue.Queue(int(_QUEUE_S / _BLOCK_S))
    lost_s = 0.0

    def copy(samples: Any, frames: int, _times: Any, status: Any) -> None:
        nonlocal lost_s
        # PortAudio does not say how much an overflow lost; it is at least a block.
        lost_s += _BLOCK_S * status.input_overflow
        try:
            blocks.put_nowait(BLOCK.pack(time.time(), lost_s, len(samples)) + samples[:])
            lost_s = 0.0
        except queue.Full:
            lost_s += frames / rate

    try:
        stream = sounddevice.RawInputStream(
            rate,
            int(rate * _BLOCK_S),
            device["index"],
            channels,
            "float32",
            2 * _BLOCK_S,
            callback=copy,
        )
        stream.start()
    except sounddevice.PortAudioError as error:
        raise Unusable(
            f"Cannot open device {device['index']} ({device['name']}): {error.args[0]}. It may be "
            "busy: close the program that is using it, or choose a shared device such as `pulse` "
            "or `default` from `streamsed devices`."
        ) from None
    _say({"name": device["name"], "rate": rate, "channels": channels})
    while True:
        sys.stdout.buffer.write(blocks.get())
        sys.stdout.buffer.flush()


def _play(sounddevice: Any, rate: int) -> None:
    samples = sys.stdin.buffer.read()
    try:
        with sounddevice.RawOutputStream(rate, channels=1, dtype="float32") as stream:
            stream.write(samples)
    except sounddevice.PortAudioError as error:
        raise Unusable(f"Cannot play sound on this machine: {error.args[0]}.") from None
    _say({})


def _leave_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)


def main(wanted: str = "", rate: str = "0") -> None:
    if wanted not in (LIST, PLAY):
        threading.Thread(target=_leave_with_parent, daemon=True).start()
    try:
        try:
            import sounddevice
        except OSError:
            raise Unusable(_NO_PORTAUDIO, mistake=True) from None
        if wanted == LIST:
            _say(
                {
                    "devices": list(sounddevice.query_devices()),
                    "default": sounddevice.default.device[0],
                }
            )
        elif wanted == PLAY:
            _play(sounddevice, int(rate))
        else:
            _record(sounddevice, wanted)
    except Unusable as error:
        _say(error.report)
    finally:
        os._exit(0)  # closing PortAudio in good order can hang


if __name__ == "__main__":
    main(*sys.argv[1:])
