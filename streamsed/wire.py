"""Messages as JSON, for the broker and the outbox."""

import json
from dataclasses import asdict
from datetime import datetime
from functools import cache
from typing import Any, TypeVar

from streamsed.messages import Message

M = TypeVar("M", bound=Message)


def to_json(message: Message | dict[str, Any]) -> str:
    fields = message if isinstance(message, dict) else asdict(message)
    return _ENCODER.encode(fields)


def from_json(kind: type[M], text: str | bytes) -> M:
    """Raises ValueError if `text` is not such a message."""
    hashable: type = kind
    message: M = _adapter(hashable).validate_json(text)
    return message


def iso(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds")


_ENCODER = json.JSONEncoder(ensure_ascii=False, default=iso)


@cache
def _adapter(kind: type) -> Any:
    from pydantic import TypeAdapter  # only readers pay for the import

    return TypeAdapter(kind)
