import numpy as np
import pytest
import torch

from streamsed.caption.decoder import CaptionWriter
from streamsed.caption.mentions import Mention, counts, facts
from streamsed.caption.vocabulary import COUNTS, split_at_joiners
from streamsed.learn.anchors import Anchors
from streamsed.model.version import Version
from streamsed.nets.caption_batch import CaptionBatch, Captioned
from streamsed.nets.captioner import CaptionerNet
from streamsed.nets.weights import with_arrays


@pytest.fixture
def writer(model):
    return CaptionWriter(model.captioner, Version())


def test_the_onnx_captioner_writes_what_the_torch_one_would(model, writer):
    net = with_arrays(CaptionerNet(512), model.base.packed("captioner.npz")[1])
    for anchor in Anchors(model.base).captions[:20]:
        rows = writer.decode(anchor.labels, anchor.facts, anchor.features)
        written = Captioned(anchor.labels, anchor.facts, anchor.features, rows)
        batch = CaptionBatch.of([written], writer.vocabulary)
        for i, logits in enumerate(batch.logits(net, torch.from_numpy(writer.rows))[0]):
            choices = writer.vocabulary.following(rows[:i], anchor.labels, counts(anchor.facts))
            assert choices[logits[choices].argmax()] == batch.targets[0, i]


def test_no_features_can_make_a_caption_name_a_sound_that_was_not_detected(model, writer):
    rng = np.random.default_rng(0)
    for anchor in Anchors(model.base).captions[:30]:
        features = rng.normal(0, 3, anchor.features.shape).astype(np.float32)
        text = writer.vocabulary.text(writer.decode(["cat"], anchor.facts, features))
        assert text in model.captioner.phrases["cat"]
        assert not {"dog", "alarm", "glass", "baby", "doorbell", "someone"} & set(text.split())


def test_no_features_can_make_a_caption_name_one_sound_twice(model, writer):
    rng = np.random.default_rng(0)
    for anchor in [x for x in Anchors(model.base).captions if len(x.labels) == 2][:30]:
        features = rng.normal(0, 3, anchor.features.shape).astype(np.float32)
        rows = writer.decode(["vacuum_cleaner", "cat"], anchor.facts, features)
        clauses = [writer.vocabulary.text(x) for x in split_at_joiners(rows)[::2]]
        assert clauses.count("a vacuum cleaner runs") <= 1
        assert len(clauses) <= 2


def test_a_caption_gives_no_count_but_the_one_that_was_heard(writer):
    rng, said = np.random.default_rng(0), set()
    table = facts(
        [Mention("knock", 0, 12, False, 0.95, 0, 3), Mention("dog", 20, 30, False, 0.95, 0, 2)]
    )
    for _ in range(400):
        features = rng.normal(0, 0.3, (3, 512)).astype(np.float32)
        rows = writer.decode(["knock", "dog"], table, features)
        said |= {x for x in writer.vocabulary.clauses(rows, ["knock", "dog"]) if x.endswith(COUNTS)}
    assert said == {"someone knocks three times", "a dog barks twice"}
