"""The retained topics, which show only how things are now."""

from dataclasses import asdict

from streamsed.config import MqttConfig
from streamsed.messages import Event, SourceSounds, SourceStatus
from streamsed.mqtt import home_assistant
from streamsed.mqtt.topics import Topics
from streamsed.wire import to_json

Changes = list[tuple[str, str]]  # topic and payload; an empty payload clears the topic


class Present:
    def __init__(self, topics: Topics, config: MqttConfig) -> None:
        self._topics, self._config = topics, config
        self._sounds: dict[str, SourceSounds] = {}
        self.retained: dict[str, str] = {}

    def is_alert(self, event: Event) -> bool:
        return any(event.label in sounds.alerts for sounds in self._sounds.values())

    def apply(self, message: Event | SourceStatus | SourceSounds) -> Changes:
        source, topic = message.source, self._topics.of_source
        match message:
            case Event():
                sound = topic(source, "sound", message.label)
                state = "ON" if message.type == "start" else "OFF"
                # The end of a sound that was just forgotten must not bring its topic back.
                return self._set({sound: state}) if state == "ON" or sound in self.retained else []
            case SourceStatus():
                return self._set(
                    {
                        topic(source, "status"): "online" if message.online else "offline",
                        topic(source, "detail"): to_json(message),
                    }
                )
            case SourceSounds():
                return self._new_sounds(message)

    def repair(self, topic: str, found: str) -> Changes:
        """What to publish about a retained message that an earlier run left on the broker."""
        if topic.endswith("/config") and topic in self.retained:
            return home_assistant.replacing(topic, found, self.retained[topic])
        if topic in self.retained:
            return []
        return {
            "ON": [(topic, "OFF"), (topic, "")],
            "OFF": [(topic, "")],
            "online": [(topic, "offline")],
        }.get(found, [])

    def discovery(self) -> Changes:
        return [
            (topic, payload)
            for topic, payload in self.retained.items()
            if topic.endswith("/config")
        ]

    def _new_sounds(self, new: SourceSounds) -> Changes:
        def sound_topics(sounds: SourceSounds | None) -> list[str]:
            enabled = [x.name for x in sounds.sounds if x.enabled] if sounds else []
            return [self._topics.of_source(new.source, "sound", name) for name in enabled]

        old, self._sounds[new.source] = self._sounds.get(new.source), new
        wanted = sound_topics(new)
        changes: Changes = []
        for gone in (topic for topic in sound_topics(old) if topic not in wanted):
            changes += [*self._set({gone: "OFF"}), (gone, "")]
            del self.retained[gone]
        status = self._topics.of_source(new.source, "status")
        changes += self._set(
            {
                status: self.retained.get(status, "offline"),
                **{topic: self.retained.get(topic, "OFF") for topic in wanted},
                self._topics.of_source(new.source, "mute"): "ON" if new.muted_until else "OFF",
                self._topics.of_source(new.source, "sounds"): to_json(
                    asdict(new) | {"sounds": [_brief(asdict(x)) for x in new.sounds]}
                ),
            }
        )
        if self._config.home_assistant:
            topic, config = home_assistant.discovery(self._topics, new, self._config)
            before = self.retained.get(topic, "")
            changes += home_assistant.replacing(topic, before, config) or self._set({topic: config})
            self.retained[topic] = config
        return changes

    def _set(self, payloads: dict[str, str]) -> Changes:
        changes = [item for item in payloads.items() if self.retained.get(item[0]) != item[1]]
        self.retained |= payloads
        return changes


def _brief(sound: dict[str, object]) -> dict[str, object]:
    return {key: sound[key] for key in ("name", "enabled", "threshold")}
