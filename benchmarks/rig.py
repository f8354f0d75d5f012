"""Real servers on loopback, and real nodes, for the benchmarks and the tests."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

import paho.mqtt.client as paho
from paho.mqtt.enums import CallbackAPIVersion

from streamsed.arrays import Floats
from streamsed.audio.wav import write_wav

T = TypeVar("T")

STREAMSED = (sys.executable, "-P", "-m", "streamsed")


def wait_for(condition: Callable[[], T | None], timeout_s: float = 30) -> T:
    deadline = time.monotonic() + timeout_s
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"not true after {timeout_s} s")
        time.sleep(0.01)
    return found


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def peak_mb(pid: int) -> float:
    """The most memory that a running process has held; 0 once it has ended."""
    found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1000 if found else 0


def program(name: str) -> str | None:
    return shutil.which(name) or shutil.which(name, path="/usr/sbin")


class Process:
    """A program that can be started, frozen, killed and started again."""

    def __init__(self, command: Sequence[str], env: Mapping[str, str] | None = None) -> None:
        self.command, self.env = list(command), dict(env or {})
        self._folder = tempfile.TemporaryDirectory(prefix="rig")
        self.folder = Path(self._folder.name)
        self.popen: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._folder.cleanup()

    @property
    def pid(self) -> int:
        assert self.popen
        return self.popen.pid

    @property
    def output(self) -> str:
        return (self.folder / "output").read_text()

    @property
    def errors(self) -> str:
        return (self.folder / "errors").read_text()

    def is_ready(self) -> bool:
        return True

    def start(self) -> None:
        with (self.folder / "output").open("ab") as out, (self.folder / "errors").open("ab") as err:
            self.popen = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                env=os.environ | self.env,
                cwd=self.folder,
            )
        wait_for(self.is_ready)

    def stop(self, how: int = signal.SIGKILL) -> int | None:
        if not self.popen:
            return None
        self.popen.send_signal(how)
        return self.popen.wait(20)

    def freeze(self) -> None:
        os.kill(self.pid, signal.SIGSTOP)

    def thaw(self) -> None:
        os.kill(self.pid, signal.SIGCONT)


class Mosquitto(Process):
    def __init__(self, settings: str = "allow_anonymous true") -> None:
        super().__init__([program("mosquitto") or "mosquitto", "-c", "mosquitto.conf"])
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        # Started by root, it would otherwise become a user who cannot read this folder.
        (self.folder / "mosquitto.conf").write_text(
            "user root\nset_tcp_nodelay true\nmax_queued_messages 0\n"
            f"listener {self.port} 127.0.0.1\n{settings}\n"
        )

    def is_ready(self) -> bool:
        return is_listening(self.port)


class PulseAudio(Process):
    """A 48 kHz stereo microphone that hears what `play` plays. A node needs its `env`."""

    def __init__(self) -> None:
        super().__init__([])
        home = str(self.folder)
        self.env = {"HOME": home, "XDG_RUNTIME_DIR": home, "PULSE_SERVER": f"unix:{home}/s"}
        self.command = [
            *("pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no"),
            *(
                "--disable-shm=yes",
                "-L",
                f"module-native-protocol-unix socket={home}/s auth-anonymous=1",
            ),
            *("-L", "module-null-sink sink_name=mic rate=48000 channels=2 norewinds=1"),
        ]

    def is_ready(self) -> bool:
        asked = subprocess.run(["pactl", "info"], env=os.environ | self.env, capture_output=True)
        return asked.returncode == 0

    def play(self, samples: Floats, *options: str) -> None:
        """Returns when it has been played."""
        write_wav(self.folder / "sound.wav", samples)
        command = [
            "paplay",
            "-d",
            "mic",
            "--latency-msec=50",
            *options,
            str(self.folder / "sound.wav"),
        ]
        subprocess.run(command, env=os.environ | self.env, check=True, capture_output=True)


class Camera(Process):
    """An RTSP server that plays a recording again and again, to readers who have the password."""

    def __init__(self, samples: Floats, password: str) -> None:
        super().__init__(["mediamtx", "mediamtx.yml"])
        self.port = free_port()
        self.url = f"rtsp://viewer:{password}@127.0.0.1:{self.port}/porch"
        write_wav(self.folder / "sound.wav", samples)
        settings = {
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            **dict.fromkeys(("rtmp", "hls", "webrtc", "srt", "api", "metrics", "playback"), False),
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": "viewer", "pass": password, "permissions": [{"action": "read"}]},
            ],
            "paths": {
                "porch": {
                    "runOnInit": "ffmpeg -v error -re -stream_loop -1 -i sound.wav -c:a aac "
                    f"-f rtsp -rtsp_transport tcp rtsp://127.0.0.1:{self.port}/porch"
                }
            },
        }
        (self.folder / "mediamtx.yml").write_text(json.dumps(settings))

    def is_ready(self) -> bool:
        return is_listening(self.port)


class Node(Process):
    def __init__(self, *arguments: object, env: Mapping[str, str] | None = None) -> None:
        super().__init__([*STREAMSED, *map(str, arguments)], env)


@dataclass(frozen=True, slots=True)
class Received:
    topic: str
    text: str
    retained: bool
    time: float

    @property
    def json(self) -> Any:
        return json.loads(self.text)


class Subscriber:
    """Keeps all that it receives. Its session lasts, and it reconnects by itself."""

    def __init__(self, port: int, topics: str = "#") -> None:
        self.received: list[Received] = []
        self.subscribed = False
        self._client = paho.Client(CallbackAPIVersion.VERSION2, os.urandom(6).hex(), False)
        self._client.on_connect = lambda client, *_: client.subscribe(topics, 1)
        self._client.on_subscribe = lambda *_: setattr(self, "subscribed", True)
        self._client.on_disconnect = lambda *_: setattr(self, "subscribed", False)
        self._client.on_message = lambda _client, _data, x: self.received.append(
            Received(x.topic, x.payload.decode(errors="replace"), bool(x.retain), time.time())
        )
        self._client.reconnect_delay_set(0.05, 0.05)  # type: ignore[arg-type]
        self._port = port

    def __enter__(self) -> Self:
        self._client.connect_async("127.0.0.1", self._port)
        self._client.loop_start()
        wait_for(lambda: self.subscribed)
        return self

    def __exit__(self, *_: object) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def on(self, topics: str, **fields: object) -> list[Received]:
        """What came on `topics`, with these JSON fields."""
        return [
            x
            for x in self.received[:]
            if paho.topic_matches_sub(topics, x.topic)
            and all(x.json.get(key) == value for key, value in fields.items())
        ]

    def wait(self, topics: str, count: int = 1, **fields: object) -> Received:
        """The `count`th such message."""
        return wait_for(lambda: self.on(topics, **fields)[count - 1 :])[0]

    def state(self, topic: str) -> str | None:
        return next((x.text for x in reversed(self.received[:]) if x.topic == topic), None)

    def wait_state(self, topic: str, text: str) -> None:
        wait_for(lambda: self.state(topic) == text)

    def publish(self, topic: str, payload: object, *, retain: bool = False) -> None:
        text = payload if isinstance(payload, str | bytes) else json.dumps(payload)
        self._client.publish(topic, text, 1, retain)

    def ask(self, node: str, command: str, **fields: object) -> Any:
        """Send a command and return its reply."""
        request = os.urandom(4).hex()
        self.publish(f"streamsed/{node}/command/{command}", fields | {"request": request})
        return self.wait(f"streamsed/{node}/reply", request=request).json
