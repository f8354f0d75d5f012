"""Runs in Home Assistant's own environment: puts a discovery payload through its code."""

import asyncio
import importlib
import json
import sys
import tempfile

from homeassistant import loader
from homeassistant.components.automation.config import PLATFORM_SCHEMA
from homeassistant.components.mqtt.models import MqttCommandTemplate, MqttValueTemplate
from homeassistant.components.mqtt.schemas import DEVICE_DISCOVERY_SCHEMA
from homeassistant.core import HomeAssistant
from homeassistant.util.yaml import load_yaml


async def ask(given, folder):
    loader.async_setup(HomeAssistant(folder))
    config = given["config"]
    DEVICE_DISCOVERY_SCHEMA(config)
    shared = {key: value for key, value in config.items() if key != "components"}
    entities, lost = {}, []
    for name, component in config["components"].items():
        payload = shared | component
        platform = importlib.import_module(
            f"homeassistant.components.mqtt.{payload.pop('platform')}"
        )
        entities[name] = platform.DISCOVERY_SCHEMA(payload)
        lost += [f"{name}.{key}" for key in payload if key not in entities[name]]
    states = {
        name: MqttValueTemplate(
            entities[name]["value_template"]
        ).async_render_with_possible_json_value(payload)
        for name, payload in given["states"].items()
    }
    return {
        "entities": len(entities),
        "lost keys": lost,
        "states": states,
        "command": MqttCommandTemplate(entities["correct"]["command_template"]).async_render(
            given["typed"]
        ),
        "event types": entities["heard"]["event_types"],
        "automations": len([PLATFORM_SCHEMA(x) for x in load_yaml(given["automations"])]),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(asyncio.run(ask(json.load(sys.stdin), folder))))
