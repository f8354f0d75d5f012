"""Connects to a broker, and says in plain words why it could not."""

import os
import socket
import ssl
from pathlib import Path
from urllib.parse import unquote, urlsplit

import aiomqtt

from streamsed.config import MqttConfig
from streamsed.errors import UsageError

LOOPBACK = "127.0.0.1"

_TIMEOUT_S = 5
_KEEPALIVE_S = 15
_BAD_LOGIN = (4, 5, 134, 135)


class BrokerAddress:
    """A wrong file is refused here, and not at each attempt to connect."""

    def __init__(self, config: MqttConfig) -> None:
        self.embedded = config.url == "embedded"
        url = urlsplit(f"mqtt://{LOOPBACK}:{config.embedded_port}" if self.embedded else config.url)
        secure = url.scheme == "mqtts"
        self.host, self.port = url.hostname or LOOPBACK, url.port or (8883 if secure else 1883)
        self._user = unquote(url.username) if url.username else None
        self._password = unquote(url.password or "") or _password(config)
        if not secure and (config.ca_file or config.cert_file):
            raise UsageError(
                "Certificates are set under [mqtt], so its URL must start with mqtts://."
            )
        self._tls = _tls_context(config) if secure else None

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"

    def client(self, will: aiomqtt.Will | None = None, inbox_limit: int = 10_000) -> aiomqtt.Client:
        """aiomqtt does not reconnect, so each attempt needs a new one."""
        return aiomqtt.Client(
            self.host,
            self.port,
            username=self._user,
            password=self._password,
            identifier=f"streamsed-{os.urandom(6).hex()}",
            will=will,
            tls_context=self._tls,
            timeout=_TIMEOUT_S,
            keepalive=_KEEPALIVE_S,
            max_queued_incoming_messages=inbox_limit,
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
        )

    def explain(self, error: aiomqtt.MqttError, *, connected: bool) -> tuple[str, bool]:
        """What went wrong, and whether it is a refusal that a quick retry will not mend."""
        code, text = getattr(error, "rc", None), str(error)
        if connected:
            return f"Lost the broker at {self}.", False
        if getattr(code, "value", code) in _BAD_LOGIN:
            return (
                f"The broker at {self} refused the user name or password. Give them as "
                "--mqtt mqtt://USER@HOST and STREAMSED_MQTT_PASSWORD.",
                True,
            )
        if "CERTIFICATE_VERIFY_FAILED" in text:
            reason = text.partition("verify failed: ")[2].partition(" (_ssl")[0].rstrip(".")
            return (
                f"The certificate of the broker at {self} is not trusted: {reason}. Check the host "
                "name, and `ca_file` under [mqtt].",
                True,
            )
        if self._tls and "Errno" not in text and text != "timed out":
            # With TLS 1.3, a refused client certificate shows only as a connection that closes.
            return (
                f"The broker at {self} broke off TLS. It may have refused the client certificate "
                "(`cert_file` and `key_file` under [mqtt]), or that port may not speak TLS.",
                True,
            )
        return f"Cannot reach the broker at {self}: {text.rpartition('] ')[2]}.", False


def _password(config: MqttConfig) -> str | None:
    if password := os.environ.get("STREAMSED_MQTT_PASSWORD"):
        return password
    if not config.password_file:
        return None
    try:
        return Path(config.password_file).read_text(encoding="utf-8-sig").rstrip("\r\n")
    except (OSError, UnicodeDecodeError) as error:
        reason = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise UsageError(
            f"Cannot read `mqtt.password_file` {config.password_file}: {reason}."
        ) from None


def _tls_context(config: MqttConfig) -> ssl.SSLContext:
    try:
        setting = f"`mqtt.ca_file` {config.ca_file}"
        context = ssl.create_default_context(cafile=config.ca_file or None)
        if config.cert_file:
            setting = f"`mqtt.cert_file` {config.cert_file} with its key, which needs no passphrase"
            context.load_cert_chain(config.cert_file, config.key_file or None, password="")
    except OSError as error:
        raise UsageError(f"Cannot use {setting}: {error.strerror}.") from None
    return context
