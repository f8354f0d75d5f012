"""CIDEr-D (Vedantam and others, CVPR 2015), and SPIDEr where SPICE can run."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

_LONGEST_GRAM = 4
_LENGTH_SIGMA = 6

Gram = tuple[str, ...]


def words(caption: str) -> list[str]:
    return re.findall(r"\w+(?:'\w+)?", caption.lower())


def cider_d(captions: Sequence[str], references: Sequence[Sequence[str]]) -> float:
    """A word's weight comes from these `references`, so scores of different sets do not compare."""
    sizes = range(1, _LONGEST_GRAM + 1)
    clips_with = Counter(
        gram for own in references for gram in {g for x in own for n in sizes for g in _grams(x, n)}
    )

    def weighted(caption: str, size: int) -> dict[Gram, float]:
        counts = _grams(caption, size).items()
        return {g: n * math.log(len(references) / max(clips_with[g], 1)) for g, n in counts}

    def similarity(caption: str, reference: str, size: int) -> float:
        ours, theirs = weighted(caption, size), weighted(reference, size)
        shared = sum(min(ours[gram], theirs[gram]) * theirs[gram] for gram in ours.keys() & theirs)
        norms = math.hypot(*ours.values()) * math.hypot(*theirs.values())
        longer = len(words(caption)) - len(words(reference))
        return shared and shared / norms * math.exp(-(longer**2) / (2 * _LENGTH_SIGMA**2))

    return 10 * fmean(
        fmean(similarity(caption, x, size) for x in own for size in sizes)
        for caption, own in zip(captions, references, strict=True)
    )


def spider(captions: Sequence[str], references: Sequence[Sequence[str]]) -> float:
    """Needs pycocoevalcap and Java. SPICE downloads CoreNLP at its first use."""
    from pycocoevalcap.spice.spice import Spice

    spice, _ = Spice().compute_score(
        {i: [" ".join(words(x)) for x in own] for i, own in enumerate(references)},
        {i: [" ".join(words(x))] for i, x in enumerate(captions)},
    )
    return (cider_d(captions, references) + float(spice)) / 2


def _grams(caption: str, size: int) -> Counter[Gram]:
    split = words(caption)
    return Counter(tuple(split[i : i + size]) for i in range(len(split) - size + 1))
