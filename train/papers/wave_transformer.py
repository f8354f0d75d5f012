"""WaveTransformer (Tran, Drossos and Virtanen, 2021), the captioner of the LwF paper."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from streamsed.nets.detector import centred
from streamsed.timing import MELS
from train.papers.sed_net import positions

_WIDTH = 128
_DROPOUT = 0.25


class _Gated(nn.Module):
    """A gated, dilated convolution over time, with a residual path."""

    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.convolve = nn.Conv1d(_WIDTH, 2 * _WIDTH, 3, padding=dilation, dilation=dilation)
        self.mix = nn.Conv1d(_WIDTH, _WIDTH, 1)

    def forward(self, x: Tensor) -> Tensor:
        signal, gate = self.convolve(x).chunk(2, 1)
        mixed: Tensor = x + self.mix(signal.tanh() * gate.sigmoid())
        return mixed


def _wave_block(inputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv1d(inputs, _WIDTH, 1), _Gated(1), _Gated(2), nn.BatchNorm1d(_WIDTH), nn.ReLU()
    )


def _separable_block(inputs: int, outputs: int) -> nn.Module:
    """It keeps time, and leaves a quarter of the bands."""
    return nn.Sequential(
        nn.Conv2d(inputs, inputs, 5, padding=2, groups=inputs),
        nn.LeakyReLU(),
        nn.BatchNorm2d(inputs),
        nn.Conv2d(inputs, outputs, 1),
        nn.MaxPool2d((1, 4)),
        nn.BatchNorm2d(outputs),
        nn.Dropout(_DROPOUT),
    )


class WaveTransformer(nn.Module):
    def __init__(self, words: int) -> None:
        super().__init__()
        self.encoder = nn.ModuleDict(
            {
                "temporal": nn.Sequential(*map(_wave_block, (MELS, _WIDTH, _WIDTH, _WIDTH))),
                "spectral": nn.Sequential(
                    *map(_separable_block, (1, _WIDTH, _WIDTH), [_WIDTH] * 3)
                ),
                "merge": nn.Conv2d(2, 1, 5, padding=2),
                "project": nn.Linear(_WIDTH, _WIDTH),
            }
        )
        self.embedding = nn.Embedding(words, _WIDTH)
        self.decoder = nn.ModuleList(
            nn.TransformerDecoderLayer(_WIDTH, 4, 512, _DROPOUT, batch_first=True) for _ in range(3)
        )
        self.words = nn.Linear(_WIDTH, words)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def encode(self, mel: Tensor) -> Tensor:
        """`[batch, steps, mels]` to `[batch, steps, width]`."""
        x = centred(mel)
        temporal = self.encoder["temporal"](x.transpose(1, 2))
        spectral = self.encoder["spectral"](
            x[:, None].contiguous(memory_format=torch.channels_last)
        )
        merged = self.encoder["merge"](torch.stack((temporal, spectral[..., 0]), 1))
        heard: Tensor = self.encoder["project"](merged[:, 0].transpose(1, 2))
        return heard + positions(*heard.shape[1:]).to(heard)

    def forward(self, heard: Tensor, padding: Tensor, written: Tensor) -> Tensor:
        """Logits for the word after each of `written`. `padding` marks steps past a clip's end."""
        x = self.embedding(written)
        x = F.dropout(x + positions(*x.shape[1:]).to(x), _DROPOUT, self.training)
        causal = nn.Transformer.generate_square_subsequent_mask(x.shape[1], x.device)
        for layer in self.decoder:
            x = layer(x, heard, causal, memory_key_padding_mask=padding, tgt_is_causal=True)
        logits: Tensor = self.words(x)
        return logits
