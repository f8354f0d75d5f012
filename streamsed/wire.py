"""Messages as JSON, for the broker and the outbox."""

import json
from dataclasses import fields
from datetime import datetime
from functools import cache
from typing import Any, TypeVar

from streamsed.messages import Message

M = TypeVar("M", bound=Message)


def to_json(message: Message | dict[str, Any]) -> str:
    return _ENCODER.encode(message)


def from_json(kind: type[M], text: str | bytes) -> M:
    """Raises ValueError if `text` is not such a message."""
    hashable: type = kind
    message: M = _adapter(hashable).validate_json(text)
    return message


def iso(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds")


def _plain(value: Any) -> object:
    """`asdict` would copy each time and its zone, which takes longer than all the encoding."""
    if isinstance(value, datetime):
        return iso(value)
    return {field.name: getattr(value, field.name) for field in fields(value)}


_ENCODER = json.JSONEncoder(ensure_ascii=False, default=_plain)


@cache
def _adapter(kind: type) -> Any:
    from pydantic import TypeAdapter  # only readers pay for the import

    return TypeAdapter(kind)
