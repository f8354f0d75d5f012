"""The other end of the link: follows nodes on a broker, and sends them commands."""

import asyncio
import json
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from urllib.parse import unquote

import aiomqtt

from streamsed.commands import REMOTE, Command, Correct, Mute, SetSound, Withdraw
from streamsed.config import Config
from streamsed.errors import StreamsedError
from streamsed.messages import (
    Caption,
    Event,
    Learning,
    Level,
    Message,
    PartStatus,
    SourceSounds,
    SourceStatus,
    new_id,
)
from streamsed.mqtt.client import BrokerAddress
from streamsed.mqtt.topics import ROOT, Topics, level
from streamsed.retry import Backoff
from streamsed.text import one_line
from streamsed.wire import from_json

_FROM_SOURCES: dict[str, type[Event | Caption | Level | SourceStatus | SourceSounds]] = {
    "event": Event,
    "caption": Caption,
    "level": Level,
    "detail": SourceStatus,
    "sounds": SourceSounds,
}
_REPLY_S = 5
_REMEMBERED_CAPTIONS = 2000


class Watcher:
    """Each source is renamed `node/source`, so that those of many nodes stay apart."""

    def __init__(self, config: Config, tell: Callable[[Message], None]) -> None:
        self._address, self._tell = BrokerAddress(config.mqtt), tell
        self._filter = f"{ROOT}/{level(config.node) if config.node else '+'}/#"
        self._client: aiomqtt.Client | None = None
        self._origins: dict[str, tuple[str, str]] = {}
        self._statuses: dict[str, SourceStatus] = {}
        self._offline: set[str] = set()
        self._caption_nodes: OrderedDict[str, str] = OrderedDict()
        self._replies: dict[str, asyncio.Future[str | None]] = {}

    async def run(self) -> None:
        backoff = Backoff(longest_s=5)
        while True:
            try:
                async with self._address.client() as client:
                    await client.subscribe(self._filter, 1)
                    self._client = client
                    backoff.reset()
                    self._tell(PartStatus("broker", True, f"Watching {self._address}."))
                    async for message in client.messages:
                        # Anyone on the broker can publish anything under these topics.
                        with suppress(ValueError, LookupError, TypeError, RecursionError):
                            self._receive(message.topic.value.split("/")[1:], message.payload)
            except aiomqtt.MqttError as error:
                problem, refused = self._address.explain(error, connected=bool(self._client))
            self._client = None
            self._tell(PartStatus("broker", False, problem))
            for name in self._statuses:
                self._tell(SourceStatus(name, False, problem))
            await backoff.wait(refused=refused)

    async def do(self, command: Command) -> None:
        if isinstance(command, Correct | Withdraw) and command.id in self._caption_nodes:
            await self._ask(self._caption_nodes[command.id], command)
        elif isinstance(command, Mute | SetSound) and command.source in self._origins:
            node, source = self._origins[command.source]
            await self._ask(node, command.model_copy(update={"source": source}))
        else:
            raise StreamsedError("That can only be done on the node itself.")

    async def _ask(self, node: str, command: Command) -> None:
        name = next(name for name, kind in REMOTE.items() if isinstance(command, kind))
        request = new_id()
        payload = command.model_dump(by_alias=True, exclude_none=True) | {"request": request}
        self._replies[request] = asyncio.get_running_loop().create_future()
        try:
            if not self._client:
                raise aiomqtt.MqttError("not connected")
            async with asyncio.timeout(_REPLY_S):
                await self._client.publish(
                    Topics(node).of_node("command", name), json.dumps(payload), 1
                )
                problem = await self._replies[request]
        except (TimeoutError, aiomqtt.MqttError):
            problem = f"The node {node} did not answer."
        finally:
            del self._replies[request]
        if problem:
            raise StreamsedError(one_line(problem))

    def _receive(self, levels: list[str], payload: bytes) -> None:
        node = unquote(levels[0])
        match levels[1:]:
            case ["status"]:
                (self._offline.discard if payload == b"online" else self._offline.add)(node)
                for name in (x for x in self._statuses if self._origins[x][0] == node):
                    self._tell_status(name)
            case ["learner"]:
                self._tell(from_json(Learning, payload))
            case ["reply"]:
                reply = json.loads(payload)
                if not (waiting := self._replies[reply["request"]]).done():
                    waiting.set_result(None if reply["ok"] else str(reply["reason"]))
            case [source, kind, *_] if kind in _FROM_SOURCES and source != "command":
                self._from_source(node, from_json(_FROM_SOURCES[kind], payload))

    def _from_source(
        self, node: str, message: Event | Caption | Level | SourceStatus | SourceSounds
    ) -> None:
        name = one_line(f"{node}/{message.source}")
        self._origins[name] = (node, message.source)
        message = replace(message, source=name)
        if isinstance(message, SourceStatus):
            self._statuses[name] = message
            return self._tell_status(name)
        if isinstance(message, Caption):
            self._caption_nodes[message.id] = node
            if len(self._caption_nodes) > _REMEMBERED_CAPTIONS:
                self._caption_nodes.popitem(last=False)
        return self._tell(message)

    def _tell_status(self, name: str) -> None:
        node, _ = self._origins[name]
        gone = SourceStatus(name, False, f"The node {node} is offline.")
        self._tell(gone if node in self._offline else self._statuses[name])
