"""The rows of the captioner's table: words, then base sounds, then one for each lesson.

A lesson's row is both how the decoder is told of that sound and the piece that it writes for it.
That piece is the user's whole phrase, so any words in any script come back exactly as typed.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np

from streamsed.arrays import Flags, Ints
from streamsed.caption.schedule import MOST_MENTIONS
from streamsed.model.version import Lesson
from streamsed.sounds import ANYTHING

# Row 0 starts a caption, ends it, and stands for "no further sound".
EDGE = 0
JOINERS = (", then", "while", "and")
LONGEST_PIECES = 28


class Vocabulary:
    def __init__(
        self, words: Mapping[str, Sequence[str]], sounds: Sequence[str], lessons: Sequence[Lesson]
    ) -> None:
        """`words` gives the base sounds that allow each word."""
        self.pieces = ["", *JOINERS, *words]
        self.word_rows = {word: row for row, word in enumerate(self.pieces)}
        self._allowed: dict[str, list[int]] = defaultdict(list)
        for word, allowing in words.items():
            for sound in allowing:
                self._allowed[sound].append(self.word_rows[word])
        self.sound_rows = {sound: row for row, sound in enumerate(sounds, len(self.pieces))}
        self.pieces += [""] * len(sounds)
        for row, lesson in enumerate(lessons, len(self.pieces)):
            self.pieces.append(lesson.phrase or "")
            self.sound_rows[lesson.label] = row
            self._allowed[lesson.label] = [row]

    def mention_rows(self, labels: Sequence[str]) -> Ints:
        rows = [self.sound_rows[label] for label in labels]
        return np.array(rows + [EDGE] * (MOST_MENTIONS - len(rows)), np.int64)

    def allowed(self, labels: Sequence[str]) -> Flags:
        """The rows that a caption of these sounds may use: no word of any other sound."""
        allowed = np.zeros(len(self.pieces), bool)
        allowed[: 1 + len(JOINERS) * (len(labels) > 1)] = True
        for label in labels:
            allowed[self._allowed[label]] = True
        return allowed

    def text(self, rows: Sequence[int]) -> str:
        pieces = [self.pieces[row] for row in rows]
        return "".join(piece if piece == ", then" else f" {piece}" for piece in pieces).strip()

    def clauses(self, rows: Sequence[int], labels: Sequence[str]) -> list[str]:
        """The words for each of `labels`; none for one that the caption passes over."""
        parts = [part for part in split_at_joiners(rows) if not _joins(part[0])]
        vague = set(self._allowed[ANYTHING])
        found = dict.fromkeys(labels, "")
        for part in sorted(parts, key=vague.issuperset):
            fits = (x for x in labels if not found[x] and set(part) <= set(self._allowed[x]))
            if label := next(fits, None):
                found[label] = self.text(part)
        return list(found.values())


def split_at_joiners(rows: Sequence[int]) -> list[list[int]]:
    """Clauses, and between them the joiners."""
    return [list(part) for _, part in groupby(rows, _joins)]


def _joins(row: int) -> bool:
    return row <= len(JOINERS)
