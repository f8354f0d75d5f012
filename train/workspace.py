"""Where training reads and writes."""

import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from train.corpus import Corpus
from train.teacher import Teacher, Yamnet


def show_progress() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    logging.getLogger("train").setLevel(logging.INFO)


@dataclass(frozen=True)
class Workspace:
    shared: Path  # holds audio/ and peer/
    runs: Path

    @property
    def packages(self) -> Path:
        return self.runs / "debian"

    @property
    def corpus_folder(self) -> Path:
        return self.runs / "corpus"

    def shards(self, *, all_sources: bool) -> Path:
        return self.runs / ("scenes-all" if all_sources else "scenes-seen")

    @property
    def checkpoint(self) -> Path:
        return self.runs / "detector.pt"

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus(self.corpus_folder)

    @cached_property
    def teacher(self) -> Teacher:
        return Yamnet(self.shared / "peer")
