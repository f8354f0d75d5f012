import ctypes.util
import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from click.testing import CliRunner

from benchmarks import rig
from streamsed.audio.wav import write_wav
from streamsed.cli import main
from streamsed.loaded import load
from streamsed.model.base import base_model
from streamsed.store import Store

ROOT = Path(__file__).parent.parent


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    """No test reads the developer's config, or touches their data or their broker."""
    for name in [name for name in os.environ if name.startswith("STREAMSED_")]:
        monkeypatch.delenv(name)
    (tmp_path / "empty.toml").touch()
    monkeypatch.setenv("STREAMSED_CONFIG", str(tmp_path / "empty.toml"))
    monkeypatch.setenv("STREAMSED_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("STREAMSED_NODE", "home")
    monkeypatch.setenv("STREAMSED_MQTT", "off")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def shared():
    if not (ROOT.parent / "shared" / "audio").is_dir():
        pytest.skip("needs the recordings in ../shared")
    return ROOT.parent / "shared"


@pytest.fixture
def needs():
    def check(*programs):
        if missing := [name for name in programs if not rig.program(name)]:
            pytest.skip(f"needs {', '.join(missing)}")

    return check


@pytest.fixture(scope="session")
def model():
    return load(base_model(), "auto")


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "data") as store:
        yield store


@pytest.fixture
def wav(tmp_path):
    def write(samples, name="sound.wav"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        write_wav(tmp_path / name, samples)
        return tmp_path / name

    return write


@pytest.fixture
def cli():
    """Runs a command in this process. Any exception but an exit would have been a traceback."""
    return lambda *words, **options: CliRunner().invoke(
        main, [str(word) for word in words], catch_exceptions=False, **options
    )


@pytest.fixture
def started():
    """Enters a server, node or subscriber, and leaves it when the test ends."""
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def broker(needs, started):
    needs("mosquitto")
    return started(rig.Mosquitto())


@pytest.fixture
def bus(broker, started):
    """A subscriber to everything on `broker`."""
    return started(rig.Subscriber(broker.port))


@pytest.fixture
def microphone(needs, started):
    needs("pulseaudio", "paplay")
    if not ctypes.util.find_library("portaudio"):
        pytest.skip("needs PortAudio")
    return started(rig.PulseAudio())


@pytest.fixture
def node(started):
    """Starts `streamsed ...` as a process, and checks at the end that it showed no traceback."""
    nodes = []

    def start(*arguments, env=None):
        nodes.append(started(rig.Node(*arguments, env=env)))
        return nodes[-1]

    yield start
    for process in nodes:
        print(process.output, process.errors)
        assert "Traceback" not in process.errors
