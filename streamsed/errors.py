"""Errors that a user can cause. Their text says what to do, and they never show a traceback."""


class StreamsedError(Exception):
    """The work failed."""


class UsageError(StreamsedError, ValueError):
    """The call or the config is wrong."""
