"""The rows of the captioner's table: words, then base sounds, then one for each lesson.

A lesson's row is both how the decoder is told of that sound and the piece that it writes for it.
That piece is the user's whole phrase, so any words in any script come back exactly as typed.
"""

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
# How a clause ends that counts to 1, 2 and so on. No phrase may hold a word that is a joiner.
COUNTS = ("once", "twice", "three times", "four times", "five times", "six times", "many times")


class Vocabulary:
    def __init__(
        self, phrases: Mapping[str, Sequence[str]], sounds: Sequence[str], lessons: Sequence[Lesson]
    ) -> None:
        """`phrases` gives all that can be said of each base sound."""
        words = dict.fromkeys(" ".join(x for own in phrases.values() for x in own).split())
        self.pieces = ["", *JOINERS, *words]
        self.word_rows = {word: row for row, word in enumerate(self.pieces)}
        self._phrases = phrases
        self._clauses: dict[str, dict[tuple[int, ...], int | None]] = {}
        self.sound_rows = {sound: row for row, sound in enumerate(sounds, len(self.pieces))}
        self.pieces += [""] * len(sounds)
        for row, lesson in enumerate(lessons, len(self.pieces)):
            self.pieces.append(lesson.phrase or "")
            self.sound_rows[lesson.label] = row
            self._clauses[lesson.label] = {(row,): None}

    def clauses_of(self, label: str) -> dict[tuple[int, ...], int | None]:
        """The rows of each clause for `label`, and the count that it gives, if any."""
        if label not in self._clauses:
            self._clauses[label] = {
                tuple(self.word_rows[word] for word in text.split()): _count_in(text)
                for text in self._phrases[label]
            }
        return self._clauses[label]

    def mention_rows(self, labels: Sequence[str]) -> Ints:
        rows = [self.sound_rows[label] for label in labels]
        return np.array(rows + [EDGE] * (MOST_MENTIONS - len(rows)), np.int64)

    def allowed(self, labels: Sequence[str]) -> Flags:
        """The rows that a caption of these sounds may use: no word of any other sound."""
        allowed = np.zeros(len(self.pieces), bool)
        allowed[: 1 + len(JOINERS) * (len(labels) > 1)] = True
        for label in labels:
            allowed[[row for clause in self.clauses_of(label) for row in clause]] = True
        return allowed

    def following(
        self, rows: Sequence[int], labels: Sequence[str], counts: Sequence[int]
    ) -> list[int]:
        """The rows that can come after `rows`: whole clauses, and one at most for each sound.

        A clause can give no count but its sound's own in `counts`.
        """
        start = max((i + 1 for i, row in enumerate(rows) if _joins(row)), default=0)
        begun, said = tuple(rows[start:]), self.clauses(rows[:start], labels)
        unsaid = [i for i, clause in enumerate(said) if not clause]
        fitting = {
            clause
            for i in unsaid
            for clause, count in self.clauses_of(labels[i]).items()
            if clause[: len(begun)] == begun and count in (None, counts[i])
        }
        ends = range(1 + len(JOINERS) * (len(unsaid) > 1)) if begun in fitting else ()
        return [*ends, *sorted({x[len(begun)] for x in fitting - {begun}})]

    def text(self, rows: Sequence[int]) -> str:
        pieces = [self.pieces[row] for row in rows]
        return "".join(piece if piece == ", then" else f" {piece}" for piece in pieces).strip()

    def clauses(self, rows: Sequence[int], labels: Sequence[str]) -> list[str]:
        """The words for each of `labels`; none for one that the caption passes over."""
        parts = [tuple(part) for part in split_at_joiners(rows) if not _joins(part[0])]
        found = dict.fromkeys(labels, "")
        for part in sorted(parts, key=self.clauses_of(ANYTHING).__contains__):
            fits = (x for x in labels if not found[x] and part in self.clauses_of(x))
            if label := next(fits, None):
                found[label] = self.text(part)
        return list(found.values())


def split_at_joiners(rows: Sequence[int]) -> list[list[int]]:
    """Clauses, and between them the joiners."""
    return [list(part) for _, part in groupby(rows, _joins)]


def _count_in(text: str) -> int | None:
    return next((count for count, ending in enumerate(COUNTS, 1) if text.endswith(ending)), None)


def _joins(row: int) -> bool:
    return row <= len(JOINERS)
