"""Scenes without end: clips and gadgets on a background, in a room, with exact time stamps."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.ndimage import binary_closing

from streamsed.arrays import Flags, Floats
from streamsed.audio.effects import at_level, convolve, frame_levels_db, gain, noise, room_response
from streamsed.audio.synth import tone
from streamsed.timing import FRAME_SAMPLES, SAMPLE_RATE, WINDOW_FRAMES, WINDOW_SAMPLES
from train.corpus import Clip, Corpus
from train.debian import PACKAGES
from train.distort import degrade, faster, one_hit, resonate, saturate, walk
from train.families import FAMILIES, PASSES_FOR
from train.gadgets import hum, log_uniform
from train.sounds import COLUMN, KINDS, OUTPUTS, PAUSE_FRAMES, SOUNDS, Kind

LEVEL_DB = -26.0

_OTHER_SHARE = 0.33
_BACKGROUND_SOURCES = {"scenes", "room-tone"}
BACKGROUND_LABELS = {"air_conditioner", "stove_fan", "no_flow", "silence", "background", "noise"}
# Alerts must be learned best, and homes are full of speech and music.
_EMPHASIS = {"speech": 2.5, "music": 2, "glass_break": 2.2, "baby_cry": 1.5, "dishes": 1.5}
_EMPHASIS |= {"doorbell": 1.8, "smoke_alarm": 1.8, "door": 1.3, "co_alarm": 0.5, "dog": 1.3}
_EMPHASIS |= {"running_water": 1.5, "vacuum_cleaner": 1.3, "bird": 1.3}
# What goes on for minutes in a home, and how often.
_BEDS = {"music": 0.36, "speech": 0.22, "kitchen": 0.15, "steady": 0.13, "hum": 0.14}
_KITCHEN_SOURCES = {"kitchen20", "washroom"}


@dataclass(frozen=True, slots=True)
class Part:
    """One clip or gadget, as it lies in a scene."""

    clip: Clip
    start_frame: int
    samples: Floats
    active: Flags  # for each of its frames


@dataclass(frozen=True, slots=True)
class Scene:
    heard: Floats  # through the room and the microphone
    dry: Floats  # the same without them, for the teacher
    parts: list[Part]
    present: Flags  # [frames, outputs]
    known: Flags  # [frames, outputs]: whether `present` can be trusted frame by frame


def _by_source(clips: Sequence[Clip]) -> list[float]:
    """Odds by which a large source does not drown a small one."""
    sizes = Counter(clip.source for clip in clips)
    return [max(sizes[clip.source], 25) ** -0.5 for clip in clips]


def _by_recording(clips: Sequence[Clip]) -> list[float]:
    """Odds by which many cuts of one recording count for little more than one."""
    lengths = Counter[str]()
    for clip in clips:
        lengths[clip.group] += clip.length
    return [clip.length / lengths[clip.group] ** 0.5 for clip in clips]


class _Pool:
    def __init__(
        self, clips: Sequence[Clip], odds: Callable[[Sequence[Clip]], list[float]] = _by_source
    ) -> None:
        self.clips = clips
        self._bounds = np.cumsum(odds(clips))

    def draw(self, rng: Generator) -> Clip:
        return self.clips[int(self._bounds.searchsorted(rng.random() * self._bounds[-1]))]


class SceneMaker:
    def __init__(
        self, corpus: Corpus, clips: Sequence[Clip], rng: Generator, *, distort: bool = True
    ) -> None:
        """Without `distort`, clips keep their pitch and colour, as measurements need."""
        self._corpus, self._rng, self._distort = corpus, rng, distort
        self._rooms = [room_response(rng) for _ in range(400)]
        self._pools = {s: _Pool([clip for clip in clips if s in clip.sounds]) for s in SOUNDS}
        unlabelled = [clip for clip in clips if not clip.sounds]
        self._others = [
            pool
            for complete in (True, False)
            if (pool := _Pool([clip for clip in unlabelled if clip.complete == complete])).clips
        ]
        self._backgrounds = [
            clip
            for clip in unlabelled
            if clip.source in _BACKGROUND_SOURCES or clip.label in BACKGROUND_LABELS
        ]
        self._kitchen = _Pool(
            [
                x
                for x in clips
                if x.sounds == ("dishes",) or (x.source in _KITCHEN_SOURCES and not x.sounds)
            ]
        )
        self._field = _Pool([x for x in clips if x.source not in PACKAGES], _by_recording)
        self.sounds = [s for s in SOUNDS if self._pools[s].clips or (distort and s in FAMILIES)]
        emphasis = np.array([_EMPHASIS.get(sound, 1) for sound in self.sounds])
        self._odds = emphasis / emphasis.sum()

    def scene(self, count: int | None = None, other_share: float = _OTHER_SHARE) -> Scene:
        """A window with `count` parts, of which `other_share` are none of our sounds."""
        rng = self._rng
        if count is None:
            count = rng.choice(6, p=[0.02, 0.1, 0.22, 0.28, 0.23, 0.15])
        parts = []
        for i in range(count):
            sound = self._any_sound(other_share)
            # Parts mostly take turns, so that each is often heard alone.
            parts.append(self.part(sound, (i + rng.uniform(0, 1)) / count))
        if self._distort and rng.random() < 0.14:
            parts += self._bed(rng.choice(["speech", "music"]))
        return self.mix(parts)

    def bed(self) -> Scene:
        """Music, talk, kitchen work or something steady, to lay under all of a scene."""
        kind = self._rng.choice(list(_BEDS), p=list(_BEDS.values()))
        if kind == "hum":
            return self._hum()
        if kind == "kitchen":
            return self.mix(self._throughout(self._kitchen_part))
        if kind == "steady":
            kind = self._rng.choice([s for s in self.sounds if KINDS[s] is Kind.STEADY])
        return self.mix(self._bed(kind))

    def _kitchen_part(self) -> Part:
        dishes = self._rng.random() < 0.4
        return self.part("dishes", 0) if dishes else self._drawn_part(self._kitchen)

    def _hum(self) -> Scene:
        """However loud, it is only background: a whine at an alarm's pitch is no alarm."""
        rng, length_s = self._rng, WINDOW_SAMPLES / SAMPLE_RATE
        whine = tone(log_uniform(rng, 1500, 6500), length_s)
        samples = at_level(whine if rng.random() < 0.6 else hum(rng, length_s), LEVEL_DB)
        samples += noise(rng, WINDOW_SAMPLES) * gain(LEVEL_DB - rng.uniform(30, 110))
        return Scene(samples, samples, [], *_laid([])[1:])

    def one_by_one(self) -> Scene:
        """Clips end to end, with no room and no background."""
        return self._end_to_end(lambda: self.part(self._any_sound(_OTHER_SHARE), 0))

    def any_recordings(self) -> Scene:
        """Likewise, whatever their sound. Drawing by sound repeats a few microphones too often."""
        return self._end_to_end(lambda: self._drawn_part(self._field))

    def _end_to_end(self, next_part: Callable[[], Part]) -> Scene:
        parts = _in_turn(next_part, 1)
        heard, present, known = _laid(parts)
        heard = heard + noise(self._rng, WINDOW_SAMPLES) * gain(LEVEL_DB - 70)
        return Scene(heard, heard, parts, present, known)

    def ordinary(self) -> Scene:
        """Music, talk or a machine's hum, all the way through."""
        if sound := ("music", "music", "speech", None)[self._rng.integers(4)]:
            return self.mix(self._bed(sound))
        clip = self._backgrounds[self._rng.integers(len(self._backgrounds))]
        samples = at_level(np.resize(self._cut(clip, 11), WINDOW_SAMPLES), LEVEL_DB)
        return self.mix([Part(clip, 0, samples, _activity(samples, Kind.STEADY))])

    def part(self, sound: str | None, place: float) -> Part:
        """An example of `sound` (of something else, for None), centred near `place` in 0..1."""
        return self._placed(*self.example(sound), KINDS[sound] if sound else Kind.CALL, place)

    def _drawn_part(self, pool: _Pool) -> Part:
        clip, samples = self._unnamed(pool)
        return self._placed(clip, samples, KINDS[clip.sounds[0]] if clip.sounds else Kind.CALL, 0)

    def _placed(self, clip: Clip, samples: Floats, kind: Kind, place: float) -> Part:
        rng = self._rng
        samples = samples[:WINDOW_SAMPLES]
        active = _activity(samples, kind)
        if self._distort:
            samples = degrade(rng, resonate(rng, samples))[: len(samples)]
        start = round(place * WINDOW_FRAMES - len(active) / 2)
        start = int(np.clip(start, 0, WINDOW_FRAMES - len(active)))
        return Part(clip, start, at_level(samples, LEVEL_DB + rng.normal(0, 4)), active)

    def _any_sound(self, other_share: float) -> str | None:
        rng = self._rng
        return None if rng.random() < other_share else str(rng.choice(self.sounds, p=self._odds))

    def _bed(self, sound: str) -> list[Part]:
        """One sound all the way through, as from a television."""
        return self._throughout(lambda: self.part(sound, 0))

    def _throughout(self, next_part: Callable[[], Part]) -> list[Part]:
        return _in_turn(next_part, float(gain(self._rng.uniform(-9, 1))))

    def mix(self, parts: list[Part]) -> Scene:
        rng = self._rng
        background, doubtful = self._background()
        foreground, present, known = _laid(parts, doubtful)
        heard = foreground
        if rng.random() < 0.7:
            heard = convolve(foreground, self._rooms[rng.integers(len(self._rooms))])
        heard = heard + background
        if self._distort and rng.random() < 0.08:
            heard = at_level(saturate(rng, heard), LEVEL_DB)
        dry = foreground + background * np.float32(0.5 if parts else 1)
        return Scene(heard, dry, parts, present, known)

    def example(self, sound: str | None) -> tuple[Clip, Floats]:
        rng = self._rng
        if sound is None:
            return self._unnamed(self._others[rng.integers(len(self._others))])
        if sound in FAMILIES and self._distort:
            family, share = FAMILIES[sound]
            if rng.random() < share or not self._pools[sound].clips:
                samples = family(rng)
                # Any phase against the frame grid.
                samples = np.pad(samples, (int(rng.integers(FRAME_SAMPLES)), 0))
                doubtful = PASSES_FOR.get(sound, ())
                return Clip(sound, "made", "train", sound, sound, (sound,), True, doubtful), samples
        clip = self._pools[sound].draw(rng)
        if sound == "knock" and rng.random() < 0.25:
            return clip, one_hit(self._cut(clip, 3), rng.uniform(0.1, 0.2))
        if sound == "footsteps" and clip.length < 0.7 * SAMPLE_RATE and rng.random() < 0.5:
            return clip, walk(rng, self._cut(clip, 1))
        lasting = KINDS[sound] in (Kind.STEADY, Kind.PATTERN) or sound == "speech"
        samples = self._cut(clip, log_uniform(rng, 2, 15) if lasting else rng.uniform(1.2, 5))
        return clip, samples

    def _unnamed(self, pool: _Pool) -> tuple[Clip, Floats]:
        clip = pool.draw(self._rng)
        return clip, self._cut(clip, log_uniform(self._rng, 1, 5))

    def _cut(self, clip: Clip, length_s: float) -> Floats:
        """Up to `length_s` of `clip`, from where something happens in it."""
        rng = self._rng
        speed = 1.0
        if self._distort:
            spread = 0.04 if "smoke_alarm" in clip.sounds else 0.12
            speed = float(np.exp(np.clip(rng.normal(0, spread), -0.37, 0.37)))
        length = int(length_s * speed * SAMPLE_RATE)
        reach = length + 3 * SAMPLE_RATE
        samples = self._corpus.audio(
            clip, int(rng.integers(max(clip.length - reach, 0) + 1)), reach
        )
        if len(samples) > length:
            weights = 10 ** (frame_levels_db(samples).astype(float) / 10)
            centre = rng.choice(len(weights), p=weights / weights.sum()) * FRAME_SAMPLES
            start = int(np.clip(centre - rng.uniform(0.2, 0.6) * length, 0, len(samples) - length))
            samples = samples[start : start + length]
        elif clip.sounds and KINDS[clip.sounds[0]] is Kind.STEADY and rng.random() < 0.7:
            samples = np.pad(samples, (0, length - len(samples)), "reflect")
        samples = faster(samples - samples.mean(), speed)
        fade = np.linspace(0, 1, min(160, len(samples) // 2), dtype=np.float32)
        samples[: len(fade)] *= fade
        samples[len(samples) - len(fade) :] *= fade[::-1]
        return np.pad(samples, (int(rng.integers(FRAME_SAMPLES)), 0))

    def _background(self) -> tuple[Floats, tuple[str, ...]]:
        rng = self._rng
        style, level_db = rng.random(), LEVEL_DB - rng.uniform(6, 42)
        doubtful: tuple[str, ...] = ()
        if style < 0.12:
            return np.zeros(WINDOW_SAMPLES, np.float32), doubtful
        if style < 0.6 and self._backgrounds:
            clip = self._backgrounds[rng.integers(len(self._backgrounds))]
            samples, doubtful = self._cut(clip, 11)[FRAME_SAMPLES + 160 : -160], clip.doubtful
            samples = np.pad(samples, (0, max(WINDOW_SAMPLES - len(samples), 0)), "reflect")
        else:
            samples = noise(rng, WINDOW_SAMPLES)
        samples = at_level(samples[:WINDOW_SAMPLES], level_db)
        if rng.random() < 0.15:
            samples *= np.float32(log_uniform(rng, 0.01, 1))
            samples += at_level(hum(rng, WINDOW_SAMPLES / SAMPLE_RATE), level_db)
        return resonate(rng, samples), doubtful


def _in_turn(next_part: Callable[[], Part], change: float) -> list[Part]:
    """Parts end to end until the window is full."""
    parts: list[Part] = []
    start = 0
    while start < WINDOW_FRAMES - 6:
        part, left = next_part(), WINDOW_FRAMES - start
        samples = part.samples[: left * FRAME_SAMPLES] * np.float32(change)
        parts.append(Part(part.clip, start, samples, part.active[:left]))
        start += len(part.active)
    return parts


def _laid(parts: Sequence[Part], doubtful: Sequence[str] = ()) -> tuple[Floats, Flags, Flags]:
    """The sum of `parts`, and a scene's `present` and `known`."""
    samples = np.zeros(WINDOW_SAMPLES, np.float32)
    present = np.zeros((WINDOW_FRAMES, OUTPUTS), bool)
    timed, known = np.zeros_like(present), np.ones_like(present)
    known[:, [COLUMN[sound] for sound in doubtful]] = False
    for part in parts:
        start, clip = part.start_frame * FRAME_SAMPLES, part.clip
        samples[start : start + len(part.samples)] += part.samples
        frames = slice(part.start_frame, part.start_frame + len(part.active))
        known[frames, [COLUMN[sound] for sound in clip.doubtful]] = False
        for column in [*(COLUMN[sound] for sound in clip.sounds), -1]:
            present[frames, column] |= part.active
            # Energy cannot tell when each of two sounds in a loosely labelled clip is on.
            if column == -1 or clip.complete or len(clip.sounds) == 1:
                timed[frames, column] |= part.active
            else:
                known[frames, column] = False
            # A room rings on for a moment.
            known[frames.start : frames.stop + 2, column] &= ~np.convolve(
                part.active, [False, True, True]
            )[: WINDOW_FRAMES - frames.start]
    return samples, present, known | timed


def _activity(samples: Floats, kind: Kind) -> Flags:
    """The frames in which a clip's sound is on, judged by its energy."""
    levels = frame_levels_db(samples)
    peak = levels.max()
    if kind is Kind.STEADY:
        threshold = peak - 30
    else:
        floor = np.percentile(levels[levels > peak - 90], 10)
        threshold = max(peak - 25, min(floor + 7, peak - 9))
    pause = PAUSE_FRAMES[kind]
    closed: Flags = binary_closing(np.pad(levels > threshold, pause), np.ones(pause + 1, bool))
    return closed[pause:-pause]
