import numpy as np
import pytest
import torch

from streamsed.nets.detector import DetectorShape
from streamsed.timing import FRAME_SAMPLES, MELS, WINDOW_FRAMES
from train.augment import Beds
from train.corpus import Clip
from train.recipe import Recipe
from train.scenes import Part, _laid
from train.sounds import COLUMN, OUTPUTS
from train.student import Student
from train.trainer import Trainer

TINY = DetectorShape(OUTPUTS, ((4, 2, 4), (8, 2, 2), (8, 2, 2)), 16, 3, 2, 8, 16, 16)
DOG = COLUMN["dog"]


def batch(labelled=True):
    """Eight scenes of 32 frames. A band is loud where a dog is, and the last scene is a bed."""
    rng = np.random.default_rng(0)
    present = np.zeros((8, 32, OUTPUTS), bool)
    mel = rng.normal(-10, 0.5, (8, 256, MELS)).astype("f4")
    for i in range(4):
        present[i, 6 * i : 6 * i + 8, DOG] = labelled
        mel[i, 48 * i : 48 * i + 64, 20:40] += 8
    taught = {"embedding": 12, "logits": 5, "sound_logits": OUTPUTS - 1}
    return {
        "mel": mel,
        "present": present,
        "known": np.full_like(present, labelled),
        "is_bed": np.arange(8) == 7,
        **{name: rng.normal(-3, 1, (8, 3, width)).astype("f4") for name, width in taught.items()},
    }


def trainer(**recipe):
    torch.manual_seed(0)
    return Trainer(Student(TINY, 12, 5), Recipe(**recipe))


def test_only_beds_are_laid_and_never_under_each_other():
    torch.manual_seed(0)
    is_bed = torch.arange(200) % 10 == 0
    rows = Beds.chosen(is_bed, 0.5).rows
    laid = rows != torch.arange(200)
    assert is_bed[rows[laid]].all() and not laid[is_bed].any() and 70 < laid.sum() < 110
    assert Beds.chosen(torch.zeros(5, dtype=torch.bool), 1).rows.tolist() == [0, 1, 2, 3, 4]


def test_a_bed_adds_its_power_and_leaves_other_scenes_alone():
    mel = torch.tensor([-9.0, -9.0, -2.0]).reshape(3, 1, 1)
    mixed = Beds(torch.tensor([2, 1, 2])).mixed(mel).flatten()
    assert -3.2 < mixed[0] < -0.6
    assert mixed[1:].tolist() == pytest.approx([-9, -2])


@pytest.mark.parametrize("recipe", [{}, {"mean_teacher": True}, {"distil": False}])
def test_each_recipe_learns_when_a_sound_is_on(recipe):
    learning, scenes = trainer(**recipe), batch()
    for step in range(80):
        learning.find_gradients(scenes)
        learning.step(0.05 * (1 - step / 80))
    logits, _ = learning.student.net.eval()(torch.from_numpy(scenes["mel"]))
    dog, present = logits[:, 2:, DOG], torch.from_numpy(scenes["present"][:, :-2, DOG])
    assert dog[present].median() > dog[~present].quantile(0.95)


@pytest.mark.parametrize("mean_teacher", [False, True])
def test_only_the_mean_teacher_learns_from_scenes_with_no_labels(mean_teacher):
    learning = trainer(distil=False, mean_teacher=mean_teacher)
    learning.find_gradients(batch(labelled=False))
    assert learning.student.net.project.weight.grad.any() == mean_teacher
    assert all(x.grad is None for x in learning.averaged.parameters())


@pytest.mark.parametrize(
    ("sounds", "timed"), [(("smoke_alarm",), True), (("smoke_alarm", "speech"), False)]
)
def test_energy_times_a_loosely_labelled_sound_only_when_it_is_alone(sounds, timed):
    clip = Clip("a", "b", "piece", "c", "", sounds, complete=False)
    part = Part(clip, 10, np.ones(5 * FRAME_SAMPLES, "f4"), np.ones(5, bool))
    _, present, known = (x[:, COLUMN["smoke_alarm"]] if x.ndim > 1 else x for x in _laid([part]))
    assert np.flatnonzero(present).tolist() == [10, 11, 12, 13, 14]
    assert known[10:15].tolist() == [timed] * 5
    assert known[:10].all() and known[17:WINDOW_FRAMES].all()
