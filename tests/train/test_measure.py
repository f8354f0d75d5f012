from types import SimpleNamespace

import numpy as np
import pytest

from streamsed.audio.synth import tone
from streamsed.errors import UsageError
from streamsed.timing import FRAME_SAMPLES, SAMPLE_RATE
from train import debian, outside
from train.calibrate import rules
from train.corpus import Clip, Corpus, _reviewed
from train.measure import alerts, events
from train.sounds import COLUMN, SOUNDS
from train.tables import rows

LATE = np.pad(tone(3100, 3), (25 * SAMPLE_RATE, 0))
ALARM = Clip("alarm", "a", "test", "a", "", ("smoke_alarm",), True, length=len(LATE))


@pytest.fixture
def corpus():
    """An alarm that sounds after 25 s, and a hum that stands for speech and music."""
    made = Corpus.__new__(Corpus)
    made._samples = np.concatenate((LATE, tone(200, 5)))
    made.clips = [ALARM] + [
        Clip(x, "music", "test", x, "", (x,), True, start=len(LATE), length=5 * SAMPLE_RATE)
        for x in ("speech", "music")
    ]
    return made


def at_alarm_pitch(samples):
    """For each frame, whether most of it is near 3.1 kHz."""
    frames = samples[: len(samples) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
    power = np.abs(np.fft.rfft(frames)) ** 2
    return power[:, 240:256].sum(axis=1) > 0.3 * power.sum(axis=1)


def test_an_alert_that_comes_late_in_its_clip_is_in_every_variant(corpus):
    made = dict(alerts.variants(corpus, "test", "smoke_alarm", np.random.default_rng(0)))
    assert len(made) == 5
    assert all(at_alarm_pitch(x).sum() > 30 for x in made.values())


def test_steadiness_counts_a_sound_that_comes_late(corpus):
    column = np.arange(len(SOUNDS)) == COLUMN["smoke_alarm"]
    listener = SimpleNamespace(scores=lambda x: np.outer(at_alarm_pitch(x), column).astype("f4"))
    sounds = [rules(name) for name in SOUNDS]
    shares = events.steadiness(listener, sounds, corpus, [ALARM], np.random.default_rng(0))
    assert set(shares.values()) == {1}


def test_a_clip_is_not_dropped_for_the_talk_before_its_sound():
    teacher = SimpleNamespace(
        classes=[[{"speech": 0, "bird": 1}.get(sound, 2)] for sound in SOUNDS],
        hear=lambda x, _: (None, np.array([[9.0, 9 if x.any() else -9, -9]])),
    )
    (clip,) = _reviewed(Clip("a", "b", "train", "c", "", ("bird",), True), LATE, teacher)
    assert (clip.split, clip.doubtful) == ("train", ("speech",))


def test_the_outside_recordings_are_of_our_sounds_and_of_packages_that_nothing_trains_on():
    assert not outside.packages() & {*debian.PACKAGES}
    assert {x.cells["sound"] for x in rows(outside._TABLE)} <= {*SOUNDS, ""}


def test_a_missing_outside_recording_is_named(tmp_path):
    with pytest.raises(UsageError, match=r"line 2: .* has no recording named"):
        next(outside.recordings(tmp_path))
