"""Wide families of made-up alarms, bells and beeps: the sounds of which few recordings exist."""

import numpy as np
from numpy.random import Generator
from scipy.signal import fftconvolve

from streamsed.arrays import Floats
from streamsed.audio.effects import noise
from streamsed.audio.synth import SINE, SQUARE, Partials, arrange, glide, repeat, seconds, tone

_MAJOR = np.array([0, 2, 4, 5, 7, 9, 11, 12, 14, 16])


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _count(rng: Generator, low: int, high: int) -> int:
    return int(rng.integers(low, high + 1))


def _harmonics(rng: Generator, count: int, slope: float) -> Partials:
    return [(1, 1), *((n, n**-slope * log_uniform(rng, 0.1, 1.6)) for n in range(2, count + 1))]


def _electronic(rng: Generator) -> Partials:
    return [SINE, SQUARE[:4], _harmonics(rng, 6, rng.uniform(0.5, 3))][rng.integers(3)]


def _struck(rng: Generator) -> Partials:
    modes = [(2.76, 5.4, 8.93), (2, 3, 4), (4, 10), (2, 2.4, 3, 4.2, 5.4), (3, 5, 7)][
        rng.integers(5)
    ]
    overtones = ((mode * rng.uniform(0.98, 1.02), log_uniform(rng, 0.02, 0.8)) for mode in modes)
    return [(1, 1), (rng.uniform(1.001, 1.008), rng.uniform(0, 0.4)), *overtones]


def _piezo(rng: Generator, hz: float, length_s: float) -> Floats:
    """One pulse of a sounder: it may settle into its pitch, waver or rasp."""
    time = seconds(length_s)
    settle = rng.normal(0, 0.02) * np.exp(-time / log_uniform(rng, 0.01, 0.15))
    waver = log_uniform(rng, 0.0003, 0.03) * np.sin(2 * np.pi * log_uniform(rng, 8, 130) * time)
    pulse = glide(hz * (1 + settle + waver), _harmonics(rng, 5, rng.uniform(1, 4)))
    rasp = log_uniform(rng, 0.01, 0.7) * np.sin(2 * np.pi * log_uniform(rng, 30, 500) * time)
    return np.asarray(pulse * (1 + rasp), np.float32)


def _horn(rng: Generator, length_s: float) -> Floats:
    """A building's fire horn: a diaphragm that is struck so fast that it screeches."""
    time, peak_hz = seconds(length_s), log_uniform(rng, 1300, 3600)
    strikes_hz = rng.choice([100, 120, log_uniform(rng, 60, 400), log_uniform(rng, 300, 1000)])
    strikes = np.diff(np.floor(time * strikes_hz), prepend=-1)
    strikes = strikes * (1 + rng.normal(0, rng.uniform(0, 0.3), len(time)))
    strikes += noise(rng, len(time), 0) * log_uniform(rng, 0.002, 0.04)
    modes = [(peak_hz, 1.0)]
    modes += [(log_uniform(rng, 500, 7000), log_uniform(rng, 0.05, 0.9)) for _ in range(9)]
    ring = sum(x * tone(hz, 0.03, decay_s=log_uniform(rng, 0.001, 0.006)) for hz, x in modes)
    return np.asarray(fftconvolve(strikes, ring), np.float32)


def _hammered_bell(rng: Generator, length_s: float, strikes_hz: float) -> Floats:
    hz = log_uniform(rng, 700, 2400)
    time = seconds(length_s + 0.8)
    bells = [tone(hz * ratio, length_s + 0.8, _struck(rng)) for ratio in (1, rng.uniform(1, 1.3))]
    since = [(time * strikes_hz + phase) % 1 / strikes_hz for phase in (0, 0.5)]
    after = np.maximum(time - length_s, 0)
    depth_s = log_uniform(rng, 0.02, 0.15)
    ring = sum(b * np.exp(-s * (after == 0) / depth_s) for b, s in zip(bells, since, strict=True))
    clatter = noise(rng, len(time), 0) * np.exp(-since[0] / 0.004) * (after == 0)
    fade = np.exp(-after / rng.uniform(0.05, 0.3))
    return np.asarray((ring + clatter * rng.uniform(0, 0.6)) * fade, np.float32)


def melody(rng: Generator, hz: float, notes: int, step_s: float, ring_s: float = 0) -> Floats:
    """A random tune: of struck notes that ring for `ring_s`, or else of flat electronic ones."""
    partials = _struck(rng) if ring_s else _electronic(rng)
    steps = step_s * rng.choice([1, 1, 1, 2], notes)
    pitches = hz * 2 ** (rng.choice(_MAJOR, notes) / 12)
    held = rng.uniform(0.6, 1)
    sounds = (
        tone(pitch, 3 * ring_s, partials, ring_s) if ring_s else tone(pitch, step * held, partials)
        for pitch, step in zip(pitches, steps, strict=True)
    )
    return arrange(zip(np.cumsum(steps) - steps, sounds, strict=True))


def smoke_alarm(rng: Generator) -> Floats:
    hz, style, voice = rng.uniform(2600, 3900), rng.random(), rng.random()

    def pulse(on_s: float) -> Floats:
        return _horn(rng, on_s) if voice < 0.42 else _piezo(rng, hz, on_s)

    if style < 0.5:  # three pulses and a pause (ISO 8201)
        period_s = rng.uniform(0.65, 1.15)
        on_s = period_s * rng.uniform(0.42, 0.72)
        one = tone(rng.uniform(490, 550), on_s, SQUARE) if voice > 0.87 else pulse(on_s)
        return repeat(repeat(one, 3, period_s), _count(rng, 1, 3), period_s * rng.uniform(3.6, 4.4))
    length_s = rng.uniform(3, 9)
    if style < 0.76:  # unbroken pulsing
        period_s = log_uniform(rng, 0.14, 0.8)
        return repeat(pulse(period_s * rng.uniform(0.55, 0.85)), int(length_s / period_s), period_s)
    if style < 0.83:  # a horn needs no rhythm to be told from a whine
        return _horn(rng, length_s)
    if style < 0.93:  # the whoop of an evacuation
        rise_s = log_uniform(rng, 1.1, 4)
        rise = (seconds(rise_s) / rise_s) ** rng.uniform(0.6, 1.2) * rng.uniform(0.6, 1.6)
        partials = _harmonics(rng, _count(rng, 4, 10), rng.uniform(0.2, 1.5))
        whoop = glide((rng.uniform(400, 700) * (1 + rise)).astype(np.float32), partials)
        return repeat(whoop, int(length_s / rise_s) + 1, rise_s + log_uniform(rng, 0.1, 1.2))
    sweep = seconds(length_s) * rng.uniform(2, 9) % 1 - 0.5
    return glide(
        (hz * (1 + rng.uniform(0.1, 0.3) * sweep)).astype(np.float32), _harmonics(rng, 2, 3)
    )


def co_alarm(rng: Generator) -> Floats:
    period_s = rng.uniform(0.17, 0.24)
    pulse = _piezo(rng, rng.uniform(2800, 3700), period_s * rng.uniform(0.45, 0.6))
    return repeat(pulse, 4, period_s)


def beep(rng: Generator) -> Floats:
    style = rng.random()
    if style < 0.2:  # a low battery
        return _piezo(rng, rng.uniform(2800, 4200), log_uniform(rng, 0.03, 0.15))
    if style < 0.4:  # an appliance's little tune
        return melody(rng, log_uniform(rng, 900, 2200), _count(rng, 2, 8), rng.uniform(0.08, 0.25))
    hz, on_s = log_uniform(rng, 700, 4600), log_uniform(rng, 0.05, 1.1)
    period_s, times = on_s + log_uniform(rng, 0.08, 1), _count(rng, 1, 5)
    if 2450 < hz < 4000 and times > 2:
        # At an alarm's pitch, only a lighter rhythm than an alarm's can be told from one.
        on_s = min(on_s, 0.22)
        period_s = on_s * 3 + rng.uniform(0.15, 0.7)
    pulse = _piezo(rng, hz, on_s) if rng.random() < 0.3 else tone(hz, on_s, _electronic(rng))
    return repeat(pulse, times, period_s)


def doorbell(rng: Generator) -> Floats:
    hz, ring_s, style = log_uniform(rng, 380, 1700), log_uniform(rng, 0.15, 1.3), rng.random()
    partials = _struck(rng) if rng.random() < 0.7 else _electronic(rng)
    if rng.random() < 0.35:  # a small speaker, or a bar, can all but lose the lowest partial
        partials = [(n, x * (0.15 if n < 1.5 else 1.5)) for n, x in partials]
    step_s = log_uniform(rng, 0.16, 1.2)
    if style < 0.65:
        semitones = [0, -rng.choice([3, 3, 3, 4, 4, 4, 4, 5, 5, 2, 7]) + rng.normal(0, 0.3)]
    elif style < 0.75:
        semitones = [0, -rng.choice([3, 4]), -rng.choice([7, 8])]
    elif style < 0.9:  # the Westminster quarters
        semitones, step_s = (
            [0, -4, -2, -9, -9, -2, 0, -4][: rng.choice([4, 8])],
            rng.uniform(0.35, 0.7),
        )
    else:
        return melody(rng, hz * 0.7, _count(rng, 3, 8), rng.uniform(0.22, 0.6), ring_s)
    knock = noise(rng, 480) * np.exp(-seconds(0.03) / 0.005) * log_uniform(rng, 0.005, 0.6)
    cut = rng.random() < 0.3  # a sound chip plays one note at a time
    notes = []
    for i, semitone in enumerate(semitones):
        length_s = step_s if cut and i < len(semitones) - 1 else 3.5 * ring_s
        note = tone(hz * 2 ** (semitone / 12), length_s, partials, ring_s)
        notes += [(i * step_s, note * np.float32(rng.uniform(0.6, 1))), (i * step_s, knock)]
    times = rng.choice([1, 1, 1, 2, 3]) if len(semitones) == 2 else 1
    return repeat(arrange(notes), times, 2 * step_s + rng.uniform(0.1, 1))


def phone_ring(rng: Generator) -> Floats:
    style, double = rng.random(), rng.random() < 0.3
    on_s = 0.4 if double else rng.uniform(0.9, 2)
    if style < 0.35:
        ring = _hammered_bell(rng, on_s, rng.uniform(16, 26))
    elif style < 0.8:
        pitches = log_uniform(rng, 500, 1900) * rng.uniform(1.1, 1.35) ** np.arange(
            _count(rng, 2, 3)
        )
        which = (seconds(on_s) * rng.uniform(16, 45)).astype(int) % len(pitches)
        ring = glide(pitches[which].astype(np.float32), _electronic(rng))
    else:
        tune = melody(
            rng, log_uniform(rng, 400, 1000), _count(rng, 8, 14), 0.13, rng.uniform(0.06, 0.2)
        )
        return repeat(tune, 3, len(tune) / 16000 + rng.uniform(0, 0.8))
    return repeat(
        repeat(ring, 2, 0.6) if double else ring, _count(rng, 1, 3), rng.uniform(2.8, 4.5)
    )


def alarm_clock(rng: Generator) -> Floats:
    style = rng.random()
    if style < 0.25:
        return _hammered_bell(rng, rng.uniform(3, 8), rng.uniform(9, 22))
    if style < 0.75:
        hz = rng.choice([1024, 2048, 2048, 4096]) * rng.uniform(0.9, 1.15)
        period_s = rng.uniform(0.1, 0.15)
        burst = repeat(
            tone(hz, period_s / 2, _electronic(rng)), rng.choice([2, 3, 4, 4, 4]), period_s
        )
        return repeat(burst, _count(rng, 3, 8), period_s * 8)
    period_s = rng.uniform(0.35, 0.7)
    buzz = tone(
        log_uniform(rng, 350, 1100), period_s * rng.uniform(0.45, 0.7), _harmonics(rng, 12, 0.5)
    )
    return repeat(buzz, _count(rng, 6, 14), period_s)


def siren(rng: Generator) -> Floats:
    time, style = seconds(rng.uniform(4, 10)), rng.random()
    if style < 0.25:
        shape = (time * rng.uniform(0.6, 1.2) % 1 > 0.5) * rng.uniform(0.2, 0.35)
    else:
        rate_hz = rng.uniform(0.12, 0.35) if style < 0.7 else rng.uniform(2, 5)
        shape = np.abs(np.sin(np.pi * (rate_hz * time + rng.random()))) * rng.uniform(0.6, 1.3)
    return glide((rng.uniform(420, 750) * (1 + shape)).astype(np.float32), _harmonics(rng, 6, 1.5))


def hum(rng: Generator, length_s: float) -> Floats:
    """Mains hum or a steady whine, which is none of our sounds."""
    if rng.random() < 0.25:
        return tone(log_uniform(rng, 100, 7000), length_s)
    mains_hz = rng.choice([50, 60, 100, 120])
    second = tone(mains_hz, 1.2, _harmonics(rng, _count(rng, 1, 24), rng.uniform(0, 2)))[1600:17600]
    return np.resize(second, len(seconds(length_s)))
