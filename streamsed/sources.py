"""Names and makes the sources that the flags or the config ask for."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from streamsed.audio.microphone import Microphone
from streamsed.audio.source import Source
from streamsed.config import Config, SourceConfig
from streamsed.errors import UsageError
from streamsed.text import is_url, one_line, without_password


def wanted_sources(
    config: Config, devices: Sequence[int | str] = (), inputs: Sequence[str] = ()
) -> dict[str, SourceConfig]:
    """Flags replace the config's sources. One that the config also has keeps its name."""
    asked = [SourceConfig(device=x) for x in devices] + [SourceConfig(input=x) for x in inputs]
    if not asked:
        return dict(config.sources) or {"mic": SourceConfig(device="")}
    configured = {_origin(source): name for name, source in config.sources.items()}
    named: dict[str, SourceConfig] = {}
    for source in asked:
        name = first = configured.get(_origin(source)) or _default_name(source)
        count = 1
        while name in named:
            count += 1
            name = f"{first}{count}"
        named[name] = source
    return named


def open_source(source: SourceConfig) -> Source:
    """A file that cannot be read is refused here, before anything starts."""
    if source.input is None:
        return Microphone(source.device)
    # FFmpeg takes 17 MB, which a node with only microphones should not pay.
    from streamsed.audio.decode import Recording
    from streamsed.audio.playback import Playback

    if not is_url(source.input):
        with Recording(source.input):
            pass
    return Playback(source.input)


def _origin(source: SourceConfig) -> tuple[str, str | Path | None]:
    is_file = source.input and not is_url(source.input)
    return str(source.device), Path(source.input or "").resolve() if is_file else source.input


def _default_name(source: SourceConfig) -> str:
    if source.input is None:
        return "mic"
    if not is_url(source.input):
        return one_line(Path(source.input).stem)[:60] or "file"
    try:
        url = urlsplit(without_password(source.input))
    except ValueError:
        raise UsageError(f"{without_password(source.input)} is not a valid URL.") from None
    stem = PurePosixPath(url.path).stem
    return one_line(stem if stem and "=" not in url.path else url.hostname or "stream")[:60]
