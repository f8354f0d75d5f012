import json
import os
import re
import subprocess

import pytest

from streamsed.config import MqttConfig
from streamsed.messages import SourceSounds, SourceStatus
from streamsed.mqtt.home_assistant import discovery, heard
from streamsed.mqtt.present import Present
from streamsed.mqtt.topics import Topics, identifier, level
from streamsed.sounds import Sound
from streamsed.wire import to_json
from tests import made

NAMES = [
    "Küche/Tür #2",
    "Küche+Tür #2",
    "Küche%2FTür #2",
    "水壶",
    "水壺",
    "a b",
    "a_b",
    "a-b",
    "{{x}}",
]


def sounds(*names, source="Küche"):
    return SourceSounds(source, 0, tuple(map(Sound, names)), (), None)


def test_any_names_give_valid_and_distinct_topics_and_ids():
    levels, ids = [level(name) for name in NAMES], [identifier("sound", name) for name in NAMES]
    assert len(set(levels)) == len(set(ids)) == len(NAMES)
    assert not any(re.search("[/+#]", x) for x in levels)
    assert all(re.fullmatch(r"[a-zA-Z0-9_-]+", x) for x in ids)
    assert identifier("a-b", "c") != identifier("a", "b-c")
    assert (level("smoke_alarm"), level("水壶")) == ("smoke_alarm", "水壶")


def test_a_source_named_command_does_not_send_its_node_commands():
    assert Topics("home").of_source("command", "mute") == "streamsed/home/%63ommand/mute"


def test_an_entity_is_available_only_while_both_node_and_source_are():
    config = json.loads(discovery(Topics("home"), sounds("dog", source="den"), MqttConfig())[1])
    assert config["availability_mode"] == "all"
    assert [x["topic"] for x in config["availability"]] == [
        "streamsed/home/status",
        "streamsed/home/den/status",
    ]


def test_a_sound_that_went_while_the_node_was_down_is_removed():
    present = Present(Topics("home"), MqttConfig())
    present.apply(sounds("dog"))
    topic, old = discovery(Topics("home"), sounds("dog", "kettle"), MqttConfig())
    emptied, final = (
        json.loads(payload)["components"] for _, payload in present.repair(topic, old)
    )
    assert emptied["sound-kettle"] == {"platform": "binary_sensor"}
    assert "sound-kettle" not in final


def test_retained_states_show_only_the_present():
    present = Present(Topics("home"), MqttConfig())
    for message in (sounds("doorbell", source="mic"), SourceStatus("mic", True), made.event()):
        present.apply(message)
    assert present.retained["streamsed/home/mic/sound/doorbell"] == "ON"
    present.apply(sounds(source="mic"))
    assert present.apply(made.event(type="end")) == []
    assert "streamsed/home/mic/sound/doorbell" not in present.retained


def test_home_assistants_own_schemas_and_templates_accept_it(root):
    if not (python := os.environ.get("HOME_ASSISTANT_PYTHON")):
        pytest.skip("needs HOME_ASSISTANT_PYTHON, an interpreter that has homeassistant")
    caption = made.caption("a1234567890e", '"[red]" {{ 1 }} 水' + "x" * 400)
    given = {
        "config": json.loads(discovery(Topics("my node"), sounds("dog", *NAMES), MqttConfig())[1]),
        "states": {
            "caption": to_json(caption),
            "correct": to_json(caption),
            "level": '{"dbfs": -41.2}',
        },
        "typed": 'a1234567890e: the "kettle" 水',
        "automations": str(root / "examples" / "home-assistant.yaml"),
    }
    script = root / "tests" / "mqtt" / "ask_home_assistant.py"
    asked = subprocess.run(
        [python, "-P", script], input=json.dumps(given), capture_output=True, text=True
    )
    assert asked.returncode == 0, asked.stderr
    answer = json.loads(asked.stdout)
    assert answer["lost keys"] == []
    assert answer["entities"] == len(NAMES) + 6
    assert answer["automations"] == 2
    assert answer["states"]["caption"] == caption.text[:255]
    assert answer["states"]["correct"] == f"{caption.id}: {caption.text}"[:255]
    assert answer["states"]["level"] == "-42"
    assert json.loads(answer["command"]) == {"id": caption.id, "text": 'the "kettle" 水'}
    assert json.loads(heard(made.event(label="dog")))["event_type"] in answer["event types"]
