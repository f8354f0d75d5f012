from types import SimpleNamespace

import numpy as np
import pytest
import torch

from streamsed.nets.detector import DetectorShape
from streamsed.timing import FRAME_SAMPLES, MELS, WINDOW_FRAMES
from train.augment import Beds, started_late
from train.corpus import Clip, _reviewed
from train.families import FAMILIES
from train.heads import head_weights
from train.recipe import Recipe
from train.scenes import Part, _by_recording, _laid
from train.sounds import COLUMN, OUTPUTS, SOUNDS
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


def test_a_late_start_keeps_audio_labels_and_teacher_in_step():
    torch.manual_seed(0)
    whole = {name: torch.from_numpy(x) for name, x in batch().items()}
    lengths = set()
    for late in (started_late(whole) for _ in range(30)):
        frames = late["present"].shape[1]
        lengths.add(frames)
        loud = late["mel"][:, ::8, 30] > -6
        known = late["known"][:, :, DOG]
        assert torch.equal(late["present"][:, :, DOG][known], loud[known])
        assert torch.equal(late["logits"], whole["logits"][:, (32 - frames) // 8 :])
    assert lengths == {16, 24, 32}


def test_the_last_moment_of_a_sound_that_was_cut_is_neither_there_nor_absent():
    torch.manual_seed(0)
    whole = {name: torch.from_numpy(x) for name, x in batch().items()}
    cuts = (started_late(whole) for _ in range(30))
    late = next(x for x in cuts if x["present"].shape[1] == 24)
    assert (~late["known"]).nonzero().tolist() == [[1, frame, DOG] for frame in range(6)]
    assert late["present"].sum((1, 2)).tolist() == [0, 0, 8, 8, 0, 0, 0, 0]


def test_a_hundred_cuts_of_one_recording_are_drawn_as_often_as_ten_recordings():
    groups = ["one"] * 100 + [str(i) for i in range(10)]
    odds = _by_recording([Clip("a", "b", "train", x, "", (), True, length=400) for x in groups])
    assert sum(odds[:100]) == pytest.approx(sum(odds[100:]))


def test_the_teacher_counts_for_less_where_it_is_poor_but_never_for_an_alert():
    teacher = SimpleNamespace(classes=[[0]] * (OUTPUTS - 1))
    weights = head_weights(teacher, {"dog": 0.9, "door": 1 / 3, "glass_break": 0.1})
    sounds = [COLUMN[sound] for sound in ("dog", "door", "glass_break", "cat")]
    assert weights[1, sounds].tolist() == pytest.approx([0.8, 0.4, 0.8, 0.8])
    assert weights[0, COLUMN["door"]] > weights[0, DOG]
    assert weights[:, -1].tolist() == [1, 0, 0]


@pytest.mark.parametrize("recipe", [{}, {"mean_teacher": True}, {"distil": False}])
def test_each_recipe_learns_when_a_sound_is_on(recipe):
    learning, scenes = trainer(**recipe), batch()
    for step in range(80):
        learning.find_gradients(scenes)
        learning.step(0.05 * (1 - step / 80))
    logits, _ = learning.student.net.eval()(torch.from_numpy(scenes["mel"]))
    dog, present = logits[:, 2:, DOG], torch.from_numpy(scenes["present"][:, :-2, DOG])
    assert dog[present].median() > dog[~present].quantile(0.95)


def test_the_teacher_is_overruled_only_on_an_alert_that_is_known_to_be_absent():
    def loss(sound, logit, labelled=True):
        scenes = batch(labelled)
        scenes["sound_logits"][..., COLUMN[sound]] = logit
        return trainer().losses(scenes)["teacher"].item()

    assert loss("glass_break", 4) == loss("glass_break", -2)
    assert loss("glass_break", 4, labelled=False) > loss("glass_break", -2, labelled=False)
    assert loss("cat", 4) > loss("cat", -2)


def test_the_mean_of_two_networks_has_statistics_of_its_own():
    mean, other = trainer(), Student(TINY, 12, 5)
    norm, expected = mean.student.net.cnn[0].norm, other.net.project.weight.clone()
    expected += mean.student.net.project.weight
    norm.running_var.fill_(1000)
    mean.move_halfway_to(other, [batch()])
    assert torch.allclose(mean.student.net.project.weight, expected / 2, atol=1e-6)
    assert norm.running_var.max() < 10


@pytest.mark.parametrize("sound", FAMILIES)
def test_a_family_makes_audible_sounds_that_differ(sound):
    rng = np.random.default_rng(0)
    made = [FAMILIES[sound][0](rng) for _ in range(12)]
    assert all(x.dtype == np.float32 and np.isfinite(x).all() and x.std() > 1e-4 for x in made)
    assert len({len(x) for x in made}) > 6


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


@pytest.mark.parametrize(("label", "sounds"), [("bathroom", ("hair_dryer",)), ("clean_dishes", ())])
def test_the_teacher_cannot_make_a_hair_dryer_of_washing_up(label, sounds):
    teacher = SimpleNamespace(
        classes=[[int(sound == "hair_dryer")] for sound in SOUNDS],
        hear=lambda *_: (None, np.array([[-9.0, 9.0]])),
    )
    clip = Clip("a", "b", "train", "c", label, (), complete=False)
    _, piece = _reviewed(clip, np.ones(64_000, "f4"), teacher)
    assert (piece.sounds, piece.doubtful) == (sounds, ())
