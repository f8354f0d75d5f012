"""A recording's spectrogram, with its events and captions on the same time axis."""

import textwrap
import warnings
from pathlib import Path

import numpy as np

from streamsed.analysis import Result
from streamsed.arrays import Floats
from streamsed.detect.mel import LogMel, band_centres_hz
from streamsed.errors import StreamsedError
from streamsed.text import spoken
from streamsed.timing import MEL_STEP_SAMPLES, MELS, SAMPLE_RATE

_MOST_COLUMNS = 4096
_MOST_CAPTIONS = 24
_RANGE_DB = 70


class Spectrogram:
    """Of any length in bounded memory: when it is full, neighbouring columns merge."""

    def __init__(self, filters: Floats) -> None:
        self.centres_hz = band_centres_hz(filters)
        self.columns = np.zeros((0, MELS), np.float32)
        self.column_samples = MEL_STEP_SAMPLES
        self._log_mel = LogMel(filters)
        self._rest = np.zeros(0, np.float32)

    def add(self, samples: Floats) -> None:
        samples = np.concatenate((self._rest, samples))
        whole = len(samples) - len(samples) % (2 * self.column_samples)
        self._rest = samples[whole:]
        mel = self._log_mel(samples[:whole]).reshape(
            -1, self.column_samples // MEL_STEP_SAMPLES, MELS
        )
        self.columns = np.concatenate((self.columns, mel.max(axis=1)))
        while len(self.columns) > _MOST_COLUMNS:
            self.columns = np.maximum.reduceat(self.columns, range(0, len(self.columns), 2))
            self.column_samples *= 2


def draw(path: Path, title: str, spectrogram: Spectrogram, result: Result) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    labels = list(dict.fromkeys(event.label for event in result.events))
    captions = result.captions[:: -(-len(result.captions) // _MOST_CAPTIONS) or 1]
    heights = [2.4, 0.1 + 0.26 * max(len(labels), 1), 0.1 + 0.3 * max(len(captions), 1)]
    with matplotlib.rc_context({"text.parse_math": False, "font.size": 9}):
        figure = Figure((10, sum(heights) + 1), 200, layout="constrained")
        picture, events, words = figure.subplots(3, sharex=True, height_ratios=heights)

        db = (
            np.pad(spectrogram.columns.T, ((0, 0), (0, not len(spectrogram.columns))))
            * 10
            / np.log(10)
        )
        extent = (0, db.shape[1] * spectrogram.column_samples / SAMPLE_RATE, -0.5, MELS - 0.5)
        image = picture.imshow(
            db - db.max(),
            "magma",
            vmin=-_RANGE_DB,
            vmax=0,
            origin="lower",
            aspect="auto",
            extent=extent,
        )
        figure.colorbar(image, ax=picture, label="dB below the peak", pad=0.01, aspect=15)
        ticks_khz = (0.25, 0.5, 1, 2, 4, 7)
        places = np.interp(ticks_khz, spectrogram.centres_hz / 1000, range(MELS))
        picture.set_yticks(places, [f"{khz:g}" for khz in ticks_khz])
        picture.set(title=title, ylabel="Frequency (kHz)")

        for row, label in enumerate(labels):
            spans = [(x.onset, x.offset - x.onset) for x in result.events if x.label == label]
            events.broken_barh(spans, (row - 0.35, 0.7), color=f"C{row}", linewidth=0.5)
        events.set_yticks(range(len(labels)), [spoken(label) for label in labels])
        events.set_ylim(max(len(labels), 1) - 0.4, -0.6)

        for row, caption in enumerate(captions):
            words.plot(
                (caption.start, caption.end), (row + 0.3,) * 2, "|-", color="0.25", markersize=4
            )
            late = caption.start > result.duration * 0.55
            text = textwrap.shorten(caption.text, 80, placeholder="…")
            at, side = (caption.end, "right") if late else (caption.start, "left")
            words.text(at, row + 0.12, text, ha=side, va="bottom", style="italic", in_layout=False)
        some = (
            ""
            if len(captions) == len(result.captions)
            else f"\n({len(captions)} of {len(result.captions)})"
        )
        words.set(
            xlabel="Time (s)",
            ylabel=f"Captions{some}",
            yticks=[],
            xlim=(0, max(result.duration, 0.1)),
        )
        words.set_ylim(max(len(captions), 1) - 0.3, -0.6)
        for axes in (events, words):
            axes.grid(axis="x", color="0.9")
            axes.set_axisbelow(True)
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Glyph")
                figure.savefig(path)
        except (OSError, ValueError) as error:
            raise StreamsedError(
                f"Cannot write the plot {path}: {getattr(error, 'strerror', error)}."
            ) from None
