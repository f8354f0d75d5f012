"""Commands, logins, TLS and several nodes, against real brokers."""

import asyncio
import signal
import socket
import subprocess

import pytest

from benchmarks import rig
from benchmarks.rig import wait_for
from streamsed.mqtt.commands import MOST_PER_WINDOW
from streamsed.tasks import LoopThread
from tests import made

DEMO = "streamsed/home/demo"


def test_every_command_is_answered_and_takes_effect(broker, bus, node):
    bus.publish("streamsed/home/command/mute", {"minutes": 5}, retain=True)
    bus.wait("streamsed/home/command/mute")
    node("demo", "--mqtt", broker.url)
    bus.wait(f"{DEMO}/event/doorbell", type="end")
    assert bus.state(f"{DEMO}/mute") == "OFF", "a retained command must be ignored"
    assert not bus.on("streamsed/home/reply")
    caption = bus.wait(f"{DEMO}/caption").json["id"]

    def entities():
        config = bus.on("homeassistant/device/+/config")[-1].json
        return {x.get("name") for x in config["components"].values()}

    name, topic = "Küche/Tür #2", f"{DEMO}/sound/Küche%2FTür %232"
    assert bus.ask("home", "correct", id=caption, sound=name)["ok"]
    bus.wait_state(topic, "OFF")
    wait_for(lambda: "Küche/tür #2" in entities() or name in entities())
    assert bus.ask("home", "rollback")["ok"]
    bus.wait_state(topic, "")
    assert bus.ask("home", "rollback", version=1)["ok"]
    bus.wait_state(topic, "OFF")
    assert bus.ask("home", "forget", sound=name.upper())["ok"]
    bus.wait_state(topic, "")
    wait_for(lambda: name not in entities() and None not in entities())
    assert "no correction to withdraw" in bus.ask("home", "withdraw", id=caption)["reason"]

    assert bus.ask("home", "sound", sound="Glass Break", threshold=0.3)["ok"]
    wanted = {"name": "glass_break", "enabled": True, "threshold": 0.3}
    wait_for(lambda: wanted in bus.on(f"{DEMO}/sounds")[-1].json["sounds"])
    assert bus.ask("home", "sound", sound="speech", enabled=False)["ok"]
    wait_for(lambda: "Speech" not in entities())

    assert bus.ask("home", "mute", minutes=0.02)["ok"]
    bus.wait_state(f"{DEMO}/mute", "ON")
    bus.wait_state(f"{DEMO}/mute", "OFF")

    announced = len(bus.on("homeassistant/device/+/config"))
    bus.publish("homeassistant/status", "online")
    bus.wait("homeassistant/device/+/config", announced + 1)


def test_bad_commands_and_floods_get_a_refusal_each(broker, bus, node):
    node("demo", "--mqtt", broker.url)
    bus.wait_state("streamsed/home/status", "online")
    bad = {
        b"not json": "not valid JSON",
        b"\xff\xfe\x00": "not valid JSON",
        b"[" * 5000: "not valid JSON",
        b'{"request": NaN}': "not valid JSON",
        b"[1]": "JSON object",
        b'{"text": "' + b"x" * 100_000 + b'"}': "too large",
        b'{"id": "c1", "txet": "x"}': "`txet` is not one of",
        b'{"id": "c1", "text": "  "}': "empty",
        b'{"id": "nope", "text": "x"}': "no caption with the id",
    }
    for count, (payload, reason) in enumerate(bad.items(), 1):
        bus.publish("streamsed/home/command/correct", payload)
        assert reason in bus.wait("streamsed/home/reply", count, ok=False).json["reason"]
    assert "no command" in bus.ask("home", "reboot")["reason"]

    for i in range(300):
        bus.publish("streamsed/home/command/mute", {"minutes": 0, "request": i})
    bus.wait("streamsed/home/reply", len(bad) + 301)
    replies = [x.json for x in bus.on("streamsed/home/reply") if isinstance(x.json["request"], int)]
    assert sorted(x["request"] for x in replies) == list(range(300))
    assert 0 < sum(x["ok"] for x in replies) <= MOST_PER_WINDOW


def test_remote_commands_can_be_turned_off(broker, bus, node, tmp_path):
    (tmp_path / "empty.toml").write_text("mqtt.commands = false")
    node("demo", "--mqtt", broker.url)
    config = bus.wait("homeassistant/device/+/config").json
    assert "turned off" in bus.ask("home", "mute")["reason"]
    assert not {"mute", "correct"} & set(config["components"])


def test_three_nodes_share_one_broker(broker, bus, node, wav, tmp_path):
    sounds = {"a": made.doorbell(), "b": made.smoke_alarm(), "c": made.oven_timer()}
    nodes = {
        name: node(
            *("run", "--input", wav(made.room(sound, length_s=40), f"{name}/room.wav")),
            *("--node", name, "--data-dir", tmp_path / name, "--mqtt", broker.url),
        )
        for name, sound in sounds.items()
    }
    for name, label in zip(sounds, ("doorbell", "smoke_alarm", "beep"), strict=True):
        bus.wait(f"streamsed/{name}/room/event/{label}")
    assert not bus.on("streamsed/a/room/event/smoke_alarm")
    configs = {x.topic: x.json for x in bus.on("homeassistant/device/+/config")}
    ids = [x["unique_id"] for config in configs.values() for x in config["components"].values()]
    assert len(configs) == 3
    assert len(set(ids)) == len(ids)

    assert bus.ask("b", "mute")["ok"]
    bus.wait_state("streamsed/b/room/mute", "ON")
    nodes["a"].stop()
    bus.wait_state("streamsed/a/status", "offline")
    assert (bus.state("streamsed/c/status"), bus.state("streamsed/c/room/mute")) == (
        "online",
        "OFF",
    )


def test_the_embedded_broker_keeps_filters_apart_and_is_taken_over(node, started, tmp_path):
    port = rig.free_port()
    (tmp_path / "empty.toml").write_text(f"mqtt.embedded_port = {port}")
    first = node("demo", "--mqtt", "embedded")
    everything = started(rig.Subscriber(port))
    everything.wait_state("streamsed/home/status", "online")
    events = started(rig.Subscriber(port, "streamsed/+/+/event/#"))
    second = node("demo", "--mqtt", "embedded", "--node", "two", "--data-dir", tmp_path / "two")
    events.wait("streamsed/two/demo/event/doorbell")
    assert all("/event/" in x.topic for x in events.received)
    assert "Connected to the MQTT broker" in second.errors

    first.stop(signal.SIGTERM)
    wait_for(lambda: "Serving MQTT" in second.errors)


@pytest.fixture
def secured(needs, started, tmp_path):
    """A broker that wants TLS, a client certificate and a password."""
    needs("mosquitto", "mosquitto_passwd", "openssl")
    key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    for command in (
        f"openssl req -x509 {key} -subj /CN=ca -keyout ca.key -out ca.pem",
        f"openssl req -x509 {key} -subj /CN=other -keyout other.key -out other.pem",
        f"openssl req -x509 {key} -subj /CN=leaf -keyout leaf.key -out leaf.pem -CA ca.pem -CAkey "
        "ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
        "mosquitto_passwd -b -c passwords ann p@ss/word",
    ):
        subprocess.run(command.split(), check=True, capture_output=True)
    files = {
        "cafile": "ca.pem",
        "certfile": "leaf.pem",
        "keyfile": "leaf.key",
        "password_file": "passwords",
    }
    settings = "".join(f"{name} {tmp_path / file}\n" for name, file in files.items())
    (tmp_path / "secret").write_text("p@ss/word\r\n")
    return started(rig.Mosquitto(f"{settings}require_certificate true"))


CERTIFICATES = 'ca_file = "ca.pem"\ncert_file = "leaf.pem"\nkey_file = "leaf.key"\n'


@pytest.mark.parametrize(
    ("login", "settings", "password", "said"),
    [
        ("ann:p%40ss%2Fword", CERTIFICATES, "", "ok    broker"),
        ("ann", CERTIFICATES, "p@ss/word", "ok    broker"),
        ("ann", CERTIFICATES + 'password_file = "secret"', "", "ok    broker"),
        ("ann:wr0ng", CERTIFICATES, "", "refused the user name or password"),
        ("ann", 'ca_file = "other.pem"', "p@ss/word", "certificate of the broker"),
        ("ann", 'ca_file = "ca.pem"', "p@ss/word", "refused the client certificate"),
        ("ann", 'ca_file = "missing.pem"', "p@ss/word", "Cannot use `mqtt.ca_file`"),
    ],
)
def test_a_refusal_says_whether_it_was_the_password_or_a_certificate(
    login, settings, password, said, secured, cli, wav, tmp_path
):
    (tmp_path / "empty.toml").write_text(f"[mqtt]\n{settings}")
    url = f"mqtts://{login}@127.0.0.1:{secured.port}"
    quiet = wav(made.room(made.doorbell())[:2000])
    result = cli(
        "doctor", "--input", quiet, "--mqtt", url, env={"STREAMSED_MQTT_PASSWORD": password}
    )
    assert said in result.stdout
    assert "wr0ng" not in result.output


def test_a_refused_node_listens_on_and_does_not_hammer_the_broker(secured, node, tmp_path):
    (tmp_path / "empty.toml").write_text(f"[mqtt]\n{CERTIFICATES}")
    demo = node("demo", "--mqtt", f"mqtts://ann:wr0ng@127.0.0.1:{secured.port}")
    wait_for(lambda: "end      doorbell" in demo.output)
    assert demo.errors.count("refused the user name or password") == 1
    assert secured.errors.count("not authorised") == 1


def test_a_socket_that_closes_just_after_a_publish_logs_no_traceback(caplog):
    async def publish_as_aiomqtt_does():
        loop = asyncio.get_running_loop()
        with socket.socket() as closing:
            loop.call_soon(loop.add_writer, closing.fileno(), print)
        await asyncio.sleep(0)

    ended = []
    with LoopThread(publish_as_aiomqtt_does, lambda: ended.append(True)):
        wait_for(lambda: ended)
    assert not caplog.records
