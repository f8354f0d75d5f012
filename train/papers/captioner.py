"""WaveTransformer with its words: clips and captions in, logits or captions out."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from streamsed.caption.vocabulary import EDGE
from streamsed.detect.mel import POWER_FLOOR
from streamsed.nets.caption_batch import padded, written_before
from train.metrics.cider import words
from train.papers.caption_sets import Described
from train.papers.wave_transformer import WaveTransformer
from train.precision import device, mixed_precision

_LONGEST_WORDS = 22

Sample = tuple[Described, str]  # a clip, and one of its captions


def samples(clips: Iterable[Described]) -> list[Sample]:
    return [(clip, caption) for clip in clips for caption in clip.captions]


class Captioner(nn.Module):
    def __init__(self, clips: Iterable[Described], pool: int) -> None:
        """It knows the words of `clips`. It hears the mean of each `pool` mel steps."""
        super().__init__()
        self._words = ["", *sorted({x for _, caption in samples(clips) for x in words(caption)})]
        self._rows = {word: row for row, word in enumerate(self._words)}
        self._pool = pool
        self.net = WaveTransformer(len(self._words))

    def forward(self, batch: Sequence[Sample]) -> tuple[Tensor, Tensor]:
        """Logits and targets. As in the paper, words that it does not know are left out."""
        rows = ([self._rows[x] for x in words(caption) if x in self._rows] for _, caption in batch)
        targets = padded(rows).to(device())
        with mixed_precision(device()):
            logits = self.net(*self._heard([clip for clip, _ in batch]), written_before(targets))
        return logits.float(), targets

    @torch.no_grad()
    def describe(self, clips: Sequence[Described]) -> list[str]:
        """By greedy decoding."""
        captions = []
        for start in range(0, len(clips), 32):
            with mixed_precision(device()):
                heard = self._heard(clips[start : start + 32])
                written = torch.full((len(heard[0]), 1), EDGE, device=device())
                while (
                    written.shape[1] <= _LONGEST_WORDS and not (written[:, 1:] == EDGE).any(1).all()
                ):
                    written = torch.cat((written, self.net(*heard, written)[:, -1:].argmax(2)), 1)
            for rows in F.pad(written[:, 1:], (0, 1), value=EDGE).tolist():
                captions.append(" ".join(self._words[row] for row in rows[: rows.index(EDGE)]))
        return captions

    def _heard(self, clips: Sequence[Described]) -> tuple[Tensor, Tensor]:
        mels = [torch.from_numpy(clip.mel).float() for clip in clips]
        mel = pad_sequence(mels, True, float(np.log(POWER_FLOOR))).to(device())
        mel = F.avg_pool2d(mel, (self._pool, 1), ceil_mode=True)
        lengths = torch.tensor([len(x) / self._pool for x in mels])
        return self.net.encode(mel), (torch.arange(mel.shape[1]) >= lengths[:, None]).to(device())
