"""The embedded broker, on loopback only."""

import asyncio
import logging
from typing import Any

from amqtt.broker import Broker
from amqtt.errors import BrokerError
from amqtt.session import Session

from streamsed.mqtt.client import LOOPBACK

# It logs a traceback when the port is taken, which here only means that we join that broker.
logging.getLogger("amqtt").setLevel(logging.CRITICAL + 1)
logging.getLogger("transitions").setLevel(logging.CRITICAL + 1)


class EmbeddedBroker(Broker):  # type: ignore[misc]
    def __init__(self, port: int) -> None:
        super().__init__(
            {
                "listeners": {"default": {"type": "tcp", "bind": f"{LOOPBACK}:{port}"}},
                "plugins": {
                    "amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}
                },
            }
        )

    @classmethod
    async def serving(cls, port: int) -> "EmbeddedBroker | None":
        """None if another broker has the port."""
        broker = cls(port)
        try:
            await broker.start()
        except BrokerError:
            return None
        return broker

    async def stop(self) -> None:
        # Subscribers should get the last messages, and one that has frozen must not hold us.
        await asyncio.sleep(0.15)
        await asyncio.wait([asyncio.create_task(self.shutdown())], timeout=2)

    async def _publish_retained_messages_for_subscription(
        self, subscription: tuple[str, int], session: Session
    ) -> None:
        """amqtt offers each new client what is retained under every other client's filters too."""
        if any(own is session for own, _ in self._subscriptions.get(subscription[0], ())):
            # It walks the retained messages without pausing, so they cannot change meanwhile.
            await super()._publish_retained_messages_for_subscription(subscription, session)

    async def _handle_disconnect(self, client_session: Session, *rest: Any) -> None:
        """amqtt keeps every client that ever came, and goes through them all for each message."""
        await super()._handle_disconnect(client_session, *rest)
        known = self._sessions.get(client_session.client_id or "")
        if client_session.clean_session and known and known[0] is client_session:
            await self._delete_session(client_session.client_id or "")
