import json
import os
import random
import subprocess
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest

from train.metrics.cider import cider_d, words
from train.metrics.events import error_rate, event_f1, macro, runs, segment_f1
from train.metrics.psds import SCENARIOS, psds
from train.papers.caption_sets import clotho_table
from train.papers.desed import Labels


@pytest.fixture
def reference_scores():
    if not (python := os.environ.get("SCORERS_PYTHON")):
        pytest.skip("needs SCORERS_PYTHON, an interpreter with the packages in .ci/scorers.txt")

    def ask(**job):
        script = Path(__file__).with_name("reference_scores.py")
        done = subprocess.run(
            [python, script], input=json.dumps(job), text=True, capture_output=True
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return ask


def apart(events):
    """Without those that overlap an earlier one of their sound, which psds_eval refuses."""
    kept = []
    for x in sorted(events):
        if x[1] < x[2] and not (kept and kept[-1][0] == x[0] and x[1] <= kept[-1][2]):
            kept.append(x)
    return kept


def perturbed(events, sounds, rng, share):
    """Moved, renamed and dropped, with a few added."""
    moved = [
        (rng.choice(sounds) if rng.random() < 0.1 else x, *(t + rng.gauss(0, 0.12) for t in times))
        for x, *times in events
        if rng.random() < share
    ]
    start = rng.uniform(0, 9)
    moved += [(rng.choice(sounds), start, start + 1)] * (rng.random() < share / 3)
    return apart((x, max(onset, 0), min(offset, 10)) for x, onset, offset in moved)


def test_a_sound_that_is_never_predicted_counts_as_zero_in_the_macro_average():
    compared = [([("dog", 1, 2), ("cat", 4, 5)], [("dog", 1.1, 2.1)])]
    assert event_f1(compared) == {"dog": 1, "cat": 0}
    assert macro(event_f1(compared)) == 0.5


def test_a_wrong_name_at_the_right_time_is_one_error_and_not_two():
    assert error_rate([([("dog", 1, 2)], [("cat", 1, 2)])]) == 1
    assert error_rate([([("dog", 1, 2)], [("cat", 5, 6)])]) == 2


def test_runs_reach_both_ends_of_a_clip():
    present = np.array([[1, 0], [1, 0], [0, 0], [1, 1]], bool)
    assert runs(present, "ab", 0.5) == [("a", 0, 1), ("a", 1.5, 2), ("b", 1.5, 2)]


def test_detection_scores_agree_with_sed_eval_and_psds_eval(shared, reference_scores):
    files = Labels().read("validation", shared / "text" / "desed_validation.tsv")
    references, rng = [apart(x) for x in files.values()], random.Random(0)
    sounds = sorted({x[0] for events in references for x in events})
    found = [[perturbed(x, sounds, rng, share) for x in references] for share in (0.95, 0.7, 0.4)]
    scenarios = {name: astuple(x) for name, x in SCENARIOS.items()}
    theirs = reference_scores(references=references, found=found, length_s=10, scenarios=scenarios)
    compared = list(zip(references, found[0], strict=True))
    assert len(references) == 1168
    assert event_f1(compared) == pytest.approx(theirs["event"], abs=1e-6)
    assert segment_f1(compared) == pytest.approx(theirs["segment"], abs=1e-6)
    assert error_rate(compared) == pytest.approx(theirs["error rate"], abs=1e-6)
    for name, scenario in SCENARIOS.items():
        assert theirs[name] > 0.1
        ours = psds(references, found, len(references) / 360, scenario)
        assert ours == pytest.approx(theirs[name], abs=1e-6)


def test_cider_d_agrees_with_pycocoevalcap(shared, reference_scores):
    table = clotho_table(shared / "text" / "clotho_captions_evaluation.csv")
    clips = [[" ".join(words(x)) for x in own] for own in list(table.values())[:200]]
    captions, references = ["", "rain", *(x[0] for x in clips[2:])], [x[1:] for x in clips]
    theirs = reference_scores(captions=captions, references=references)["cider"]
    assert theirs > 0.3
    assert cider_d(captions, references) == pytest.approx(theirs, abs=1e-6)
