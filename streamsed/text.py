"""Keeps text what it is: users' words inert, and their passwords unseen."""

import re

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SECRETS = (
    (re.compile(r"(\w+://[^:/@\s]*:).*@"), r"\1***@"),
    (
        re.compile(r"([?&;_/](?:pass(?:word|wd)?|pwd|token|secret|key|auth)=)[^&\s]*", re.I),
        r"\1***",
    ),
)


def one_line(text: str) -> str:
    """Line breaks become spaces, and codes that a terminal would obey become `\ufffd`."""
    return _CONTROLS.sub("\ufffd", " ".join(text.split()))


def is_url(origin: object) -> bool:
    return isinstance(origin, str) and "://" in origin


def without_password(url: str) -> str:
    for secret, replacement in _SECRETS:
        url = secret.sub(replacement, url)
    return url


def spoken(label: str) -> str:
    """A sound's name as a person reads it."""
    return label.replace("_", " ")


def inert_cell(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


def describe_correction(sound: str | None, text: str | None, absent: str | None) -> str:
    return ", ".join(filter(None, (sound, text and f"“{text}”", absent and f"not {absent}")))
