"""What `detect` heard, as the text of each output format."""

import html
import json
from collections.abc import Callable, Iterator
from dataclasses import asdict

from streamsed.analysis import Result, TimedCaption
from streamsed.text import inert_cell, one_line

_READING_S = 1.5
_GLIMPSE_S = 0.8
_JOINER = "\u2060"  # invisible


def table(file: str, result: Result) -> Iterator[str]:
    rows = [(x.onset, x.offset, f"{x.label} ({x.score:.2f})") for x in result.events]
    rows += [(x.start, x.end, f"“{x.text}”") for x in result.captions]
    yield one_line(file)
    for start, end, what in sorted(rows, key=lambda row: row[0]):
        yield f"  {_clock(start):>11} {_clock(end):>11}  {what}"
    if not rows:
        yield "  nothing heard"


def jsonl(file: str, result: Result) -> Iterator[str]:
    rows = [(x.onset, {"kind": "event", "file": file, **asdict(x)}) for x in result.events]
    rows += [(x.start, {"kind": "caption", "file": file, **asdict(x)}) for x in result.captions]
    for _, row in sorted(rows, key=lambda row: row[0]):
        yield json.dumps(row, ensure_ascii=not file.isprintable())


def tsv(file: str, result: Result) -> Iterator[str]:
    """DCASE's layout, in which a file without events has a row with only its name."""
    for x in result.events:
        yield f"{one_line(file)}\t{x.onset:.3f}\t{x.offset:.3f}\t{inert_cell(x.label)}"
    if not result.events:
        yield f"{one_line(file)}\t\t\t"


def audacity(_file: str, result: Result) -> Iterator[str]:
    return (f"{x.onset:.3f}\t{x.offset:.3f}\t{x.label}" for x in result.events)


def srt(_file: str, result: Result) -> Iterator[str]:
    for number, cue in enumerate(_cues(result), 1):
        # SRT has no escapes, so whatever a player would obey is broken up invisibly.
        text = cue.text.replace("-->", f"--{_JOINER}>")
        text = "".join(c + _JOINER if c in "<{\\" else c for c in text)
        yield from (str(number), _cue_times(cue).replace(".", ","), f"[{text}]", "")


def vtt(_file: str, result: Result) -> Iterator[str]:
    yield from ("WEBVTT", "")
    for cue in _cues(result):
        yield from (_cue_times(cue), f"[{html.escape(cue.text, quote=False)}]", "")


FORMATS: dict[str, Callable[[str, Result], Iterator[str]]] = {
    write.__name__: write for write in (table, jsonl, tsv, audacity, srt, vtt)
}
HEADERS = {"tsv": "filename\tonset\toffset\tevent_label"}


def _cues(result: Result) -> list[TimedCaption]:
    """One at a time and long enough to read, though a caption can extend the one before."""
    cues: list[TimedCaption] = []
    before = None
    for caption in sorted(result.captions, key=lambda x: x.end):
        start = caption.start
        if before:
            last = cues.pop()
            start = max(start, before.end, last.start + 0.08)
            if caption.start <= before.start and start - last.start < _GLIMPSE_S:
                start = last.start
            else:
                cues.append(TimedCaption(last.text, last.start, min(last.end, start)))
        cues.append(TimedCaption(caption.text, start, max(caption.end, start + _READING_S)))
        before = caption
    return cues


def _cue_times(cue: TimedCaption) -> str:
    def stamp(seconds: float) -> str:
        minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
        return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"

    return f"{stamp(cue.start)} --> {stamp(cue.end)}"


def _clock(seconds: float) -> str:
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    lead = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)
    return f"{lead}:{hundredths / 100:05.2f}"
