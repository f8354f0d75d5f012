import numpy as np
import pytest
import torch
from torch.nn import functional as F

from streamsed.detect.signature import unit
from streamsed.learn.anchors import Anchors
from streamsed.learn.heads import fit_head
from streamsed.learn.lwf import Recipe, caption_loss, divergence
from streamsed.learn.phrasing import Phrasing
from streamsed.model.version import Lesson
from streamsed.nets.caption_batch import PADDING
from streamsed.nets.captioner import new_rows
from streamsed.taught import head_scores


@pytest.fixture
def batch():
    torch.manual_seed(0)
    return torch.randn(3, 5, 11), torch.randn(3, 5, 11), torch.randint(11, (3, 5))


def loss(student, teacher, targets, distil=0.8):
    return caption_loss(student, targets, student, teacher, targets, distil).item()


def test_the_divergence_is_zero_for_equal_models(batch):
    student, _, _ = batch
    assert divergence(student, student).abs().max() < 1e-6


def test_the_loss_is_the_papers_at_temperature_two(batch):
    student, teacher, targets = (x.flatten(0, 1) for x in batch)
    kl = F.kl_div((student / 2).log_softmax(1), (teacher / 2).softmax(1), reduction="batchmean")
    assert loss(*batch) == pytest.approx(0.2 * F.cross_entropy(student, targets) + 0.8 * kl)


def test_the_loss_does_not_change_when_a_batch_is_duplicated_or_padded(batch):
    student, teacher, targets = batch
    padded = (torch.cat((x, torch.randn(3, 4, 11)), 1) for x in (student, teacher))
    assert loss(*(torch.cat((x, x)) for x in batch)) == pytest.approx(loss(*batch))
    assert loss(*padded, F.pad(targets, (0, 4), value=PADDING)) == pytest.approx(loss(*batch))


def test_the_teacher_gets_no_gradient(batch):
    student, teacher, targets = batch
    student.requires_grad_(), teacher.requires_grad_()
    caption_loss(student, targets, student, teacher, targets, 0.8).backward()
    assert teacher.grad is None
    assert student.grad.any()


def test_learning_a_phrase_leaves_the_teachers_weights_alone(model):
    lessons = [Lesson("1", phrase="old"), Lesson("2", phrase="new")]
    teacher, base = new_rows(2).numpy(), model.captioner.rows.copy()
    before = teacher.copy()
    phrasing = Phrasing(model, Anchors(model.base).captions)
    student = phrasing.fit(lessons, teacher, lessons[1:], Recipe(), np.random.default_rng(0))
    assert np.array_equal(teacher, before)
    assert np.array_equal(model.captioner.rows, base)
    assert not np.allclose(student[1], teacher[1])


def test_a_head_does_not_turn_to_face_negatives_that_were_far_from_its_examples():
    rng = np.random.default_rng(0)

    def around(direction, count):
        return unit((np.array(direction) + rng.normal(0, 0.05, (count, 3))).astype(np.float32))

    # Turning away from the near ones would face the far ones.
    positives, near, far = (
        around([1, 0, 0], 20),
        around([1, 0.5, 0], 3000),
        around([0, -1, 0], 3000),
    )
    head = fit_head(positives, [(np.vstack((near, far)), 0.001)], None, near, 0.8, "cpu")
    assert (head_scores(positives, head[None]) > 0.5).mean() > 0.5
    assert (head_scores(far, head[None]) > 0.5).mean() < 0.01
