"""Recordings and network streams, decoded to 16 kHz mono."""

import os
from collections.abc import Iterator
from typing import BinaryIO, Self

import av
import numpy as np

from streamsed.arrays import Floats
from streamsed.audio.resample import Resampler
from streamsed.errors import StreamsedError
from streamsed.text import is_url, without_password
from streamsed.timing import SAMPLE_RATE

Origin = str | os.PathLike[str] | BinaryIO

_STREAM_TIMEOUTS_S = (10.0, 5.0)  # to connect, and to read
_PIECE_SAMPLES = 65_536


class Recording:
    """The first audio track of a file, an open file or a URL. Iterate over it once."""

    def __init__(self, origin: Origin) -> None:
        options = {}
        if isinstance(origin, str) and is_url(origin):
            self.name = without_password(origin)
            options = {"rtsp_transport": "tcp", "allowed_media_types": "audio"}
        elif isinstance(origin, str | os.PathLike):
            # FFmpeg would take the `rec 12:` in `rec 12:30.wav` for a protocol.
            self.name, origin = os.fspath(origin), os.path.abspath(origin)
        else:
            self.name = "standard input"
        try:
            timeout = _STREAM_TIMEOUTS_S if options else None
            self._container = av.open(origin, "r", options=options, timeout=timeout)
        except av.FFmpegError as error:
            raise self._unreadable(error) from None
        if not self._container.streams.audio:
            self._container.close()
            raise StreamsedError(f"{self.name} has no sound track.")
        duration = self._container.duration
        self.duration_s = duration / av.time_base if duration and duration > 0 else None
        self.live = bool(options) and self.duration_s is None
        self.damage: str | None = None  # set when only a part could be read

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()

    def __iter__(self) -> Iterator[Floats]:
        resample, rate, length = None, 0, 0
        for frame in self._float_frames():
            if not resample or frame.sample_rate != rate:
                resample, rate = Resampler(frame.sample_rate, self.name), frame.sample_rate
            samples = np.frombuffer(
                bytes(frame.planes[0]), np.float32, frame.samples * frame.layout.nb_channels
            )
            piece = resample(samples.reshape(frame.samples, -1))
            length += len(piece)
            yield piece
        if not resample:
            raise StreamsedError(f"{self.name} holds no audio that can be read.")
        yield resample.flush()
        track = self._container.streams.audio[0]
        promised_s = float((track.duration or 0) * (track.time_base or 0))
        if not self.live and length / SAMPLE_RATE < promised_s * 0.97 - 0.25:
            self.damage = "is cut off"
        if self.damage:
            self.damage = (
                f"{self.name} {self.damage}; {length / SAMPLE_RATE:.1f} s of it were read."
            )

    def _float_frames(self) -> Iterator[av.AudioFrame]:
        """Interleaved, and for a file in large pieces. A stream may change its format midway."""
        convert, form = None, None
        for frame in self._frames():
            frame.pts = None
            if not convert or form != (frame.sample_rate, frame.format.name, frame.layout.name):
                yield from convert.resample(None) if convert else ()
                form = (frame.sample_rate, frame.format.name, frame.layout.name)
                convert = av.AudioResampler("flt", frame_size=None if self.live else _PIECE_SAMPLES)
            yield from convert.resample(frame)
        yield from convert.resample(None) if convert else ()

    def _frames(self) -> Iterator[av.AudioFrame]:
        try:
            for packet in self._container.demux(self._container.streams.audio[0]):
                # A WAV that is piped does not know its length, and always ends in a short packet.
                if packet.is_corrupt and self.duration_s:
                    self.damage = "is cut off"
                try:
                    yield from packet.decode()
                except av.InvalidDataError:
                    self.damage = self.damage or "is cut off or damaged"
        except av.FFmpegError as error:
            if self.live:
                raise self._unreadable(error) from None
            self.damage = "is cut off or damaged"

    def _unreadable(self, error: av.FFmpegError) -> StreamsedError:
        # The error's own text holds the URL, password and all.
        if isinstance(error, av.InvalidDataError | av.EOFError):
            problem = "It is damaged, or is not audio. WAV, FLAC, MP3, Ogg, M4A and videos work"
        elif isinstance(error, av.ExitError):
            problem = "No answer in time"
        else:
            problem = str(error.strerror)
        return StreamsedError(f"Cannot read {self.name}: {problem}.")


def decode(origin: Origin) -> Iterator[Floats]:
    with Recording(origin) as recording:
        yield from recording


def read_short(origin: Origin, longest_s: float) -> Floats:
    """A whole recording. One that is too long is refused without reading the rest."""
    pieces, length = [], 0
    with Recording(origin) as recording:
        for piece in recording:
            pieces.append(piece)
            length += len(piece)
            if length > (longest_s + 0.5) * SAMPLE_RATE:
                raise StreamsedError(
                    f"{recording.name} is longer than {longest_s:g} s. Cut out the sound itself."
                )
    return np.concatenate(pieces)
