"""The multi-scale Transformer with the paper's own parts. It needs the whole clip at once."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from streamsed.nets.detector import Pyramid, centred

WIDTH = 128
FRAME_STEPS = 8

# The paper gives neither the channels of the first six blocks nor the dropout.
_CHANNELS = (1, 16, 32, 64, 128, 128, 128, WIDTH)
_POOLS = ((2, 2), (2, 2), (2, 2), (1, 2), (1, 2), (1, 2), (1, 1))
_DROPOUT = 0.1


def positions(length: int, width: int) -> Tensor:
    """The sinusoidal encoding, `[length, width]`."""
    angles = torch.arange(length)[:, None] / 10_000 ** (torch.arange(0, width, 2) / width)
    return torch.stack((angles.sin(), angles.cos()), 2).flatten(1)


class _GatedBlock(nn.Module):
    """Signal and gate have a convolution each: halves of one are slow to split channels-last."""

    def __init__(self, inputs: int, outputs: int, pool: tuple[int, int]) -> None:
        super().__init__()
        self.signal, self.gate = (
            nn.Sequential(
                nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs)
            )
            for _ in range(2)
        )
        self.thin = nn.Sequential(nn.Dropout(_DROPOUT), nn.AvgPool2d(pool, ceil_mode=True))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, x: Tensor) -> Tensor:
        thinned: Tensor = self.thin(self.signal(x) * self.gate(x).sigmoid())
        return thinned


def _encoder(blocks: int) -> nn.Module:
    layers = (
        nn.TransformerEncoderLayer(WIDTH, 16, 512, _DROPOUT, batch_first=True)
        for _ in range(blocks)
    )
    return nn.Sequential(*layers)


class PaperNet(Pyramid):
    def __init__(self, sounds: int, levels: int, blocks: int) -> None:
        """One level is the single-scale baseline, and three the multi-scale model."""
        super().__init__(WIDTH, levels, WIDTH, sounds)
        channels = zip(pairwise(_CHANNELS), _POOLS, strict=True)
        self.cnn = nn.Sequential(*(_GatedBlock(*pair, pool) for pair, pool in channels))
        self.halve = nn.ModuleList(_GatedBlock(WIDTH, WIDTH, (2, 1)) for _ in range(levels - 1))
        self.encoders = nn.ModuleList(_encoder(blocks) for _ in range(levels))

    def forward(self, mel: Tensor) -> tuple[Tensor, Tensor]:
        """`[batch, 496, 64]` to scores for frames, `[batch, 62, sounds]`, and for the clip."""
        maps = [self.cnn(centred(mel)[:, None].contiguous(memory_format=torch.channels_last))]
        for halve in self.halve:
            maps.append(halve(maps[-1]))
        encoded = []
        for level, (encode, x) in enumerate(zip(self.encoders, maps, strict=True)):
            x = x[..., 0].transpose(1, 2)
            x = encode(x + positions(*x.shape[1:]).to(x))
            # 62 frames halve to 31 and 16, which double to 32 and 64.
            missing = (maps[-1].shape[2] << (len(maps) - 1 - level)) - x.shape[1]
            encoded.append(F.pad(x, (0, 0, 0, missing)))
        features = self.fused(encoded)[:, : maps[0].shape[2]]
        logits = self.frame_head(features)
        return logits.float().sigmoid(), self.pool(logits, features)
