"""Topic names. A name is one level of a topic, whatever it holds."""

import hashlib
import re
from dataclasses import dataclass
from urllib.parse import quote

ROOT = "streamsed"
# A source with one of these names would share topics with the node itself.
_RESERVED = ("status", "learner", "command", "reply", "outbox")


def level(name: str) -> str:
    """Percent-encodes what MQTT gives a meaning to or brokers refuse. Other text stays."""
    return "".join(
        c if c.isprintable() and c not in "/+#%$" else quote(c, safe="", errors="replace")
        for c in name
    )


def identifier(*names: str) -> str:
    """Only `[a-zA-Z0-9_-]`, as Home Assistant asks, and different for different names."""
    plain = "-".join(re.sub(r"[^a-zA-Z0-9_]+", "_", name) for name in names)
    if all(re.fullmatch(r"[a-zA-Z0-9_]+", name) for name in names):
        return plain
    return f"{plain}--{hashlib.sha256(repr(names).encode()).hexdigest()[:10]}"


@dataclass(frozen=True, slots=True)
class Topics:
    node: str

    def of_node(self, *levels: str) -> str:
        return "/".join((ROOT, level(self.node), *levels))

    def of_source(self, source: str, kind: str, label: str | None = None) -> str:
        name = f"%{ord(source[0]):02X}{source[1:]}" if source in _RESERVED else level(source)
        return self.of_node(name, kind, *([] if label is None else [level(label)]))
