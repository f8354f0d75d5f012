"""True captions for what the detector heard in made scenes, mistakes included."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from streamsed.arrays import Floats
from streamsed.caption.mentions import Mention, Span, count_bursts, facts, pooled_features
from streamsed.detect.mel import LogMel, loudness
from streamsed.sounds import ANYTHING
from streamsed.timing import FRAME_SAMPLES
from train.phrases import COUNTED, FINER, PHRASES, UNKNOWN, VAGUEST, counted
from train.scenes import Part, Scene
from train.sounds import COLUMN


@dataclass(frozen=True, slots=True)
class CaptionExample:
    labels: list[str]
    facts: Floats
    features: Floats
    clauses: list[list[str]]  # the words for each mention; none for one that is passed over
    joiners: list[str]  # what comes before each clause but the first


def example(span: Span, scene: Scene, filters: Floats, rng: Generator) -> CaptionExample | None:
    """None where the truth is not known."""
    mentions = span.mentions
    parts = [_part_behind(x, scene) for x in mentions]
    right = [
        bool(part and x.label in part.clip.sounds) for x, part in zip(mentions, parts, strict=True)
    ]
    clauses = []
    for i, (x, part) in enumerate(zip(mentions, parts, strict=True)):
        if part and right[i]:
            clauses.append(_named(x, part, filters, alone=sum(right) == 1))
        elif x.label != ANYTHING and not scene.known[x.onset : x.offset, COLUMN[x.label]].all():
            return None
        elif any(right) or i > 0:
            clauses.append("")
        else:
            clauses.append(_vague(part))
            if clauses[-1] == VAGUEST and rng.random() < 0.7:
                return None
    joiners = [""] * len(mentions)
    said = [i for i, clause in enumerate(clauses) if clause]
    for before, i in pairwise(said):
        apart = mentions[i].onset >= mentions[before].offset - 2
        joiners[i] = ", then" if apart else "and" if joiners[before] == "while" else "while"
    labels = [x.label for x in mentions]
    words = [clause.split() for clause in clauses]
    return CaptionExample(labels, facts(mentions), pooled_features(span), words, joiners)


def _part_behind(x: Mention, scene: Scene) -> Part | None:
    def claim(part: Part) -> tuple[bool, int]:
        start, end = (max(frame - part.start_frame, 0) for frame in (x.onset - 2, x.offset + 2))
        overlap = int(part.active[start:end].sum())
        return overlap > 0 and x.label in part.clip.sounds, overlap

    best = max(scene.parts, key=claim, default=None)
    return best if best and claim(best)[1] else None


def _named(x: Mention, part: Part, filters: Floats, *, alone: bool) -> str:
    finer = FINER.get(part.clip.label)
    phrases = finer if finer and finer.broader == x.label else PHRASES[x.label]
    if x.ongoing:
        return phrases.ongoing if alone else phrases.over
    if x.label in COUNTED and x.bursts > 1:
        start, end = (max(frame - part.start_frame, 0) for frame in (x.onset - 2, x.offset + 1))
        dry = part.samples[start * FRAME_SAMPLES : end * FRAME_SAMPLES]
        dry = np.pad(dry, (0, FRAME_SAMPLES - len(dry) % FRAME_SAMPLES))
        # The decoder learns to give a count only where the one that it is told tends to be right.
        if count_bursts(loudness(LogMel(filters)(dry))) == x.bursts:
            return counted(phrases.over, x.bursts)
    return phrases.over


def _vague(part: Part | None) -> str:
    if part and part.clip.sounds:
        return PHRASES[part.clip.sounds[0]].broader
    return UNKNOWN.get(part.clip.label, VAGUEST) if part else VAGUEST
