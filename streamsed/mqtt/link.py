"""A node's connection to its broker: publishes what is heard, and outlasts any outage."""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import aiomqtt

from streamsed.messages import (
    Caption,
    Event,
    Learning,
    LeftOutbox,
    Level,
    PartStatus,
    SourceSounds,
    SourceStatus,
)
from streamsed.mqtt import home_assistant
from streamsed.mqtt.client import BrokerAddress
from streamsed.mqtt.commands import Commands
from streamsed.mqtt.levels import LevelThrottle
from streamsed.mqtt.outbox import Outbox, Waiting
from streamsed.mqtt.present import Changes, Present
from streamsed.mqtt.topics import Topics
from streamsed.node import Node
from streamsed.retry import Backoff
from streamsed.tasks import background
from streamsed.wire import to_json

if TYPE_CHECKING:
    from streamsed.mqtt.broker import EmbeddedBroker

log = logging.getLogger(__name__)

_GOODBYE_S = 3
_PROMPT_LIMIT = 20_000


@dataclass(frozen=True, slots=True)
class Publication:
    topic: str
    payload: str
    qos: int = 1
    retain: bool = False


class Link:
    def __init__(self, node: Node) -> None:
        config = node.config.mqtt
        self._bus, self._address = node.bus, BrokerAddress(config)
        self._topics = Topics(node.config.node_name)
        self._birth_topic = f"{config.discovery_prefix}/status"
        self._present = Present(self._topics, config)
        self._levels = LevelThrottle(config.level_interval_s)
        self._commands = Commands(node.do if config.commands else None, self._reply)
        saved = (
            Waiting(x, isinstance(x, Event) and x.label in node.tuner.alerts, None)
            for x in node.store.outbox.waiting()
        )
        self._outbox = Outbox(config.outbox_limit, saved)
        self._dropped: dict[str, Any] = {}
        # Sent before the outbox: states, levels and answers, none of which outlives the process.
        self._prompt: deque[Publication] = deque(maxlen=_PROMPT_LIMIT)
        self._messages = node.bus.subscribe(
            "MQTT", Event, Caption, Level, Learning, SourceStatus, SourceSounds
        )
        self._embedded: EmbeddedBroker | None = None
        self._connected = self._in_outage = self._leaving = False
        self._work, self._status = asyncio.Event(), ""

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """At the end of the block, what waits is sent if it can be, and then `offline`."""
        connecting = asyncio.create_task(self._stay_connected())
        try:
            async with background(self._follow(), self._commands.run(), self._watch(connecting)):
                yield
        finally:
            for message in self._messages.take_all():
                self._take(message)
            self._leaving = True
            self._work.set()
            await asyncio.wait([connecting], timeout=0 if self._in_outage else _GOODBYE_S)
            connecting.cancel()
            await asyncio.wait([connecting], timeout=1)
            if self._embedded:
                await self._embedded.stop()

    async def _watch(self, task: asyncio.Task[None]) -> None:
        await asyncio.shield(task)

    async def _follow(self) -> None:
        async for message in self._messages:
            self._take(message)

    def _take(self, message: object) -> None:
        if isinstance(message, Event | Caption):
            alert = isinstance(message, Event) and self._present.is_alert(message)
            for dropped in self._outbox.add(message, alert=alert, live=not self._in_outage):
                self._note_dropped(dropped)
        if isinstance(message, Event | SourceStatus | SourceSounds):
            self._retain(self._present.apply(message))
        elif isinstance(message, Learning):
            self._prompt.append(Publication(self._topics.of_node("learner"), to_json(message)))
        elif isinstance(message, Level):
            if not (self._connected and (level := self._levels.add(message))):
                return
            topic = self._topics.of_source(level.source, "level")
            self._prompt.append(Publication(topic, to_json(level), qos=0))
        self._work.set()

    def _retain(self, changes: Changes) -> None:
        if self._connected:
            self._prompt += (Publication(topic, payload, retain=True) for topic, payload in changes)
            self._work.set()

    def _reply(self, payload: str) -> None:
        self._prompt.append(Publication(self._topics.of_node("reply"), payload))
        self._work.set()

    def _note_dropped(self, message: Event | Caption) -> None:
        self._bus.publish(LeftOutbox(message))
        if not self._dropped:
            log.warning(
                "The MQTT outbox is full, so its oldest messages are dropped. History keeps them."
            )
        time = message.time if isinstance(message, Event) else message.start
        self._dropped["dropped"] = self._dropped.get("dropped", 0) + 1
        self._dropped.setdefault("first", time)
        self._dropped["last"] = time

    async def _stay_connected(self) -> None:
        backoff = Backoff(longest_s=5)
        status = self._topics.of_node("status")
        while not self._leaving:
            try:
                await self._serve_if_wanted()
                async with self._address.client(aiomqtt.Will(status, "offline", 1, True)) as client:
                    backoff.reset()
                    await self._converse(client)
                    await client.publish(status, "offline", 1, retain=True)
                return
            except aiomqtt.MqttError as error:
                problem, refused = self._address.explain(error, connected=self._connected)
                self._connected, self._in_outage = False, True
                self._outbox.disconnected()
                self._prompt = deque(
                    (x for x in self._prompt if x.qos and not x.retain), _PROMPT_LIMIT
                )
                self._report(False, f"{problem} Listening goes on, and events wait.")
            await backoff.wait(refused=refused)

    async def _serve_if_wanted(self) -> None:
        """Also after an outage: the node whose broker we had joined may have gone."""
        if self._address.embedded and not self._embedded:
            from streamsed.mqtt.broker import EmbeddedBroker

            self._embedded = await EmbeddedBroker.serving(self._address.port)

    async def _converse(self, client: aiomqtt.Client) -> None:
        of_node = self._topics.of_node
        followed = [of_node("command", "+"), of_node("status"), self._birth_topic]
        await client.subscribe([(topic, 1) for topic in followed])
        # Read what an earlier run left retained, before publishing over it.
        leftovers = [of_node("+", "sound", "+"), of_node("+", "status")]
        leftovers += (topic for topic, _ in self._present.discovery())
        await client.subscribe([(topic, 0) for topic in leftovers])
        await client.unsubscribe(leftovers)
        self._connected, self._in_outage = True, False
        self._retain([*self._present.retained.items(), (of_node("status"), "online")])
        where = "Serving MQTT on" if self._embedded else "Connected to the MQTT broker at"
        self._report(True, f"{where} {self._address}.")
        async with background(self._receive(client)):
            await self._send(client)

    async def _receive(self, client: aiomqtt.Client) -> None:
        commands = self._topics.of_node("command", "")
        async for message in client.messages:
            topic, payload = message.topic.value, message.payload
            if topic.startswith(commands):
                # Clearing a retained command sends an empty one, which must not count either.
                if payload and not message.retain:
                    self._commands.receive(topic.removeprefix(commands), payload)
            elif topic == self._topics.of_node("status"):
                # The will of a connection that we gave up on can come after our `online`.
                if payload != b"online" and not message.retain:
                    self._retain([(topic, "online")])
            elif topic == self._birth_topic:
                if payload == b"online" and not message.retain:
                    self._retain(self._present.discovery())
            elif message.retain:
                self._retain(self._present.repair(topic, payload.decode(errors="replace")))

    async def _send(self, client: aiomqtt.Client) -> None:
        """Returns when the node is leaving and nothing waits."""
        while True:
            self._work.clear()
            waiting = self._outbox.first()
            if waiting and (not self._prompt or (waiting.alert and waiting.since)):
                await self._deliver(client, waiting)
            elif self._prompt:
                x = self._prompt.popleft()
                await client.publish(x.topic, x.payload, x.qos, x.retain)
            elif self._dropped:
                await client.publish(self._topics.of_node("outbox"), to_json(self._dropped), 1)
                self._dropped = {}
            elif self._leaving:
                return
            else:
                await self._work.wait()

    async def _deliver(self, client: aiomqtt.Client, waiting: Waiting) -> None:
        message, topic = waiting.to_send(), self._topics.of_source
        if isinstance(message, Caption):
            await client.publish(topic(message.source, "caption"), to_json(message), 1)
        else:
            await client.publish(topic(message.source, "event", message.label), to_json(message), 1)
            if message.type == "start" and not message.replayed:
                await client.publish(
                    topic(message.source, "heard"), home_assistant.heard(message), 1
                )
        self._outbox.sent(waiting)
        self._bus.publish(LeftOutbox(message))

    def _report(self, ok: bool, detail: str) -> None:
        if detail != self._status:
            self._status = detail
            self._bus.publish(PartStatus("broker", ok, detail))
