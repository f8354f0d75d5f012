"""Home Assistant's MQTT discovery: one device for each source."""

import json
from typing import Any

from streamsed import __version__
from streamsed.config import MqttConfig
from streamsed.messages import Event, SourceSounds
from streamsed.mqtt.topics import Topics, identifier
from streamsed.text import spoken
from streamsed.wire import to_json

_LONGEST_STATE = 255


def discovery(topics: Topics, sounds: SourceSounds, config: MqttConfig) -> tuple[str, str]:
    """The topic and the payload."""
    source = sounds.source
    device = identifier("streamsed", topics.node, source)
    labels = [sound.name for sound in sounds.sounds if sound.enabled]
    caption = topics.of_source(source, "caption")
    components: dict[str, dict[str, Any]] = {
        identifier("sound", label): {
            "platform": "binary_sensor",
            "name": spoken(label).capitalize(),
            "device_class": "sound",
            "state_topic": topics.of_source(source, "sound", label),
        }
        for label in labels
    }
    components["heard"] = {
        "platform": "event",
        "name": "Heard",
        "state_topic": topics.of_source(source, "heard"),
        "event_types": labels,
    }
    components["caption"] = {
        "platform": "sensor",
        "name": "Last caption",
        "icon": "mdi:closed-caption",
        "state_topic": caption,
        "value_template": _state("value_json.text"),
        "json_attributes_topic": caption,
    }
    components["level"] = {
        "platform": "sensor",
        "name": "Level",
        "icon": "mdi:volume-high",
        "state_topic": topics.of_source(source, "level"),
        # Home Assistant records each change, so noise in the last digit would fill its database.
        "value_template": "{{ (value_json.dbfs / 3) | round | int * 3 }}",
        "unit_of_measurement": "dBFS",
        "state_class": "measurement",
    }
    if config.commands:
        components["mute"] = {
            "platform": "switch",
            "name": "Mute for an hour",
            "icon": "mdi:microphone-off",
            "state_topic": topics.of_source(source, "mute"),
            "state_on": "ON",
            "state_off": "OFF",
            "command_topic": topics.of_node("command", "mute"),
            "payload_on": to_json({"source": source, "minutes": 60}),
            "payload_off": to_json({"source": source, "minutes": 0}),
        }
        # The box holds "ID: text". The id goes back with the edit, so it reaches the caption that
        # the person saw, however many have come since.
        components["correct"] = {
            "platform": "text",
            "name": "Correct the last caption",
            "icon": "mdi:pencil",
            "state_topic": caption,
            "value_template": _state("value_json.id ~ ': ' ~ value_json.text"),
            "pattern": "[0-9a-f]{12}: .+",
            "command_topic": topics.of_node("command", "correct"),
            "command_template": "{{ {'id': value[:12], 'text': value[14:]} | to_json }}",
        }
    payload = {
        "device": {
            "identifiers": [device],
            "name": f"{topics.node} {source}",
            "model": "streamsed",
        },
        "origin": {"name": "streamsed", "sw_version": __version__},
        "availability": [
            {"topic": topics.of_node("status")},
            {"topic": topics.of_source(source, "status")},
        ],
        "availability_mode": "all",
        "components": {key: x | {"unique_id": f"{device}-{key}"} for key, x in components.items()},
    }
    return f"{config.discovery_prefix}/device/{device}/config", to_json(payload)


def _state(expression: str) -> str:
    return f"{{{{ ({expression})[:{_LONGEST_STATE}] }}}}"


def replacing(topic: str, old: str, new: str) -> list[tuple[str, str]]:
    """What to publish if `new` lacks entities of `old`: each must first be sent empty."""
    payload = json.loads(new)
    try:
        gone = {
            key: {"platform": component["platform"]}
            for key, component in json.loads(old)["components"].items()
            if key not in payload["components"]
        }
    except (ValueError, KeyError, TypeError, AttributeError):
        return []
    emptied = to_json(payload | {"components": payload["components"] | gone})
    return [(topic, emptied), (topic, new)] if gone else []


def heard(event: Event) -> str:
    """The payload that fires the event entity."""
    return to_json({"event_type": event.label, "id": event.id, "score": event.score})
