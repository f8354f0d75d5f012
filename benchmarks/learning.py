"""Whether a home that has taught a great deal pays for it."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.peer import Figures, real_audio
from benchmarks.rig import STREAMSED
from benchmarks.speed import timed
from streamsed.audio.wav import write_wav
from streamsed.commands import Teach
from streamsed.control import Control
from streamsed.hearing import Hearing
from streamsed.learn.supervisor import LearnerProcess
from streamsed.loaded import load
from streamsed.model.base import base_model
from streamsed.store import Store
from streamsed.timing import HOP_SAMPLES
from train.takes import gadget, in_a_room

_SOUNDS, _AT_ONCE = 40, 8


def learning(corrections: int = 1000) -> Figures:
    rng, model = np.random.default_rng(0), load(base_model(), "cpu")
    gadgets = [gadget(rng) for _ in range(_SOUNDS)]
    with (
        tempfile.TemporaryDirectory() as folder,
        Store(Path(folder)) as store,
        LearnerProcess(store, model.base) as learner,
    ):

        def teach(turn: int, takes: int = 1) -> float:
            recordings = [in_a_room(rng, gadgets[turn % _SOUNDS]) for _ in range(takes)]
            Control(store, model.base).teach(Teach(sound=f"gadget {turn % _SOUNDS}"), recordings)
            return timed(learner.catch_up)

        def command(*words: str) -> float:
            line = [*STREAMSED, *words, "--data-dir", folder]
            return timed(partial(subprocess.run, line, cwd=folder, capture_output=True, check=True))

        early = [teach(turn % 5) for turn in range(13)]
        for turn in range(corrections // _AT_ONCE):
            teach(turn, _AT_ONCE)
        late = [teach(turn) for turn in range(5)]
        version, hearing = (
            store.versions.live(),
            Hearing(model, store.versions.live(), captions=False),
        )
        hops = real_audio(2).reshape(-1, HOP_SAMPLES)
        write_wav(Path(folder, "take.wav"), in_a_room(rng, gadgets[0]))
        return {
            "the 10th correction (s)": median(early[-5:]),
            f"the {corrections}th correction (s)": median(late),
            "corrections that are live": len(version.corrections),
            "sounds taught": len(version.lessons),
            "one hop with them (ms)": 1e3 * median(timed(partial(hearing.step, x)) for x in hops),
            "`detect`, one short file (s)": command("detect", "take.wav"),
            "`teach`, one recording (s)": command("teach", "gadget 0", "take.wav"),
            "`model export` (s)": command("model", "export", "all.zip"),
            "`teach --forget`, which rebuilds (s)": command("teach", "gadget 0", "--forget"),
        }
