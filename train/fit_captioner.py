"""The captioner's training loop."""

import logging
from collections.abc import Mapping, Sequence

import torch
from numpy.random import Generator
from torch import nn
from torch.nn import functional as F

from streamsed.arrays import Floats
from streamsed.caption.vocabulary import Vocabulary
from streamsed.model.version import Lesson
from streamsed.nets.caption_batch import CaptionBatch, Captioned
from streamsed.nets.captioner import WIDTH, CaptionerNet, new_rows
from train.caption_data import CaptionExample
from train.optimise import Optimiser

log = logging.getLogger(__name__)

_BATCH = 64
_MADE_UP = [Lesson(f"made up {i}", phrase="?") for i in range(24)]


def captioned(
    example: CaptionExample, vocabulary: Vocabulary, taught: Mapping[int, str]
) -> Captioned:
    """`taught` gives a lesson's label for the mentions that it should stand for."""
    rows = []
    for i, (joiner, words) in enumerate(zip(example.joiners, example.clauses, strict=True)):
        rows += [vocabulary.word_rows[joiner]] if joiner else []
        own = [vocabulary.word_rows[word] for word in words]
        rows += [vocabulary.sound_rows[taught[i]]] if i in taught else own
    labels = [taught.get(i, label) for i, label in enumerate(example.labels)]
    return Captioned(labels, example.facts, example.features, rows)


def fit(
    examples: Sequence[CaptionExample],
    phrases: Mapping[str, Sequence[str]],
    sounds: Sequence[str],
    steps: int,
    rng: Generator,
) -> tuple[CaptionerNet, Floats]:
    """The network and its table. Made-up sounds teach it to take up rows that it has never seen."""
    torch.manual_seed(int(rng.integers(2**31)))
    vocabulary = Vocabulary(phrases, sounds, _MADE_UP)
    net = CaptionerNet(examples[0].features.shape[1])
    table = nn.Embedding(len(vocabulary.pieces) - len(_MADE_UP), WIDTH)
    table.weight.data = new_rows(len(table.weight))
    optimiser = Optimiser(nn.ModuleList([net, table]), net.layers)
    for step in range(steps):
        captions = []
        for example in (examples[i] for i in rng.integers(len(examples), size=_BATCH)):
            names = rng.permutation(len(_MADE_UP))
            said = [i for i, clause in enumerate(example.clauses) if clause]
            taught = {i: _MADE_UP[names[i]].label for i in said if rng.random() < 0.15}
            captions.append(captioned(example, vocabulary, taught))
        batch = CaptionBatch.of(captions, vocabulary)
        logits = batch.logits(net, torch.cat((table.weight, new_rows(len(_MADE_UP)))))
        loss = F.cross_entropy(logits.flatten(0, 1), batch.targets.flatten())
        optimiser.backward(loss)
        optimiser.step(5e-3 * min((step + 1) / 30, 1 - step / steps))
        if step % 250 == 0 or step == steps - 1:
            log.info("captioner step %d  loss %.3f", step, loss.item())
    return net.eval(), table.weight.detach().numpy()
