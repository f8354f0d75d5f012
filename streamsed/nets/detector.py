"""The multi-scale Transformer detector.

A CNN feeds Transformer encoders at 1, 1/2 and 1/4 of the frame rate, whose outputs are fused from
the coarsest down. Nothing looks past the end of the current hop, so the same `forward` takes a
whole recording (no `Past`) or the next hops of a stream (with one).
"""

from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from streamsed.timing import HOP_FRAMES, MELS, WINDOW_HOPS

_HIDDEN = -1e4  # an attention bias that removes a key


@dataclass(frozen=True, slots=True)
class DetectorShape:
    sounds: int
    # (channels, stride in time, stride in frequency) of each convolution
    convolutions: tuple[tuple[int, int, int], ...] = (
        (32, 2, 2),
        (64, 2, 2),
        (96, 2, 2),
        (128, 1, 1),
        (160, 1, 2),
        (160, 1, 1),
    )
    width: int = 192
    levels: int = 3
    heads: int = 4
    head_width: int = 64
    feed_forward: int = 384
    features: int = 512


class Past:
    """What a stream carries from one call to the next, in the order that the layers ask for it.

    Time is each tensor's second dimension. The next call needs the end of each of `joined`, as
    long as the one in `read`; a caller can take that as a view, with no copy.
    """

    def __init__(self, tensors: Iterable[Tensor] = ()) -> None:
        self._tensors = iter(tensors)
        self.read: list[Tensor] = []
        self.joined: list[Tensor] = []

    def extend(self, new: Tensor, length: int, start_value: float = 0.0) -> Tensor:
        """Put the `length` steps that came before in front of `new`."""
        old = next(self._tensors, None)
        if old is None:
            old = new.new_full((new.shape[0], length, *new.shape[2:]), start_value)
        self.read.append(old)
        self.joined.append(torch.cat((old, new), 1))
        return self.joined[-1]


class ConvBlock(nn.Module):
    """A convolution that is causal in time, on `[batch, time, frequency, channels]`."""

    def __init__(self, inputs: int, outputs: int, time_stride: int, mel_stride: int) -> None:
        super().__init__()
        kernel = 4 if inputs == 1 else 3
        self.history = kernel - time_stride
        self.stride = (time_stride, mel_stride)
        self.conv = nn.Conv2d(inputs, outputs, kernel, self.stride[::-1], (1, 0), bias=False)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor, past: Past | None) -> Tensor:
        # The CPU's kernels run fastest along the longer axis: time in training, else frequency.
        if past is None:
            x = F.pad(x.transpose(1, 2), (0, 0, self.history, 0)).permute(0, 3, 1, 2)
            return F.relu(self.norm(self.conv(x)), inplace=True).permute(0, 3, 2, 1)
        x = past.extend(x, self.history).permute(0, 3, 1, 2)
        x = F.conv2d(x, self.conv.weight.transpose(2, 3), None, self.stride, (0, 1))
        return F.relu(self.norm(x)).permute(0, 2, 3, 1)


class Halve(nn.Module):
    """A causal convolution of width 4 and stride 2 on `[batch, frames, width]`."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mix = nn.Linear(4 * width, width)

    def forward(self, x: Tensor, past: Past | None) -> Tensor:
        pairs = x.reshape(x.shape[0], -1, 2 * x.shape[2])
        joined = F.pad(pairs, (0, 0, 1, 0)) if past is None else past.extend(pairs, 1)
        return F.relu(self.mix(torch.cat((joined[:, :-1], pairs), 2)))


class Encoder(nn.Module):
    """A Transformer block over the window. The heads share keys and values, so little is kept."""

    def __init__(self, shape: DetectorShape, hop_frames: int) -> None:
        super().__init__()
        self.hop_frames = hop_frames
        self.head_width = shape.head_width
        inner = shape.heads * shape.head_width
        self.attention_norm = nn.LayerNorm(shape.width)
        self.query = nn.Linear(shape.width, inner)
        self.key_value = nn.Linear(shape.width, 2 * shape.head_width)
        self.merge = nn.Linear(inner, shape.width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(shape.width),
            nn.Linear(shape.width, shape.feed_forward),
            nn.ReLU(),
            nn.Linear(shape.feed_forward, shape.width),
        )
        # In place of positions: a bias for each distance, starting as one slope for each head.
        hops_back = torch.arange(1 - hop_frames, WINDOW_HOPS * hop_frames).abs() / hop_frames
        slopes = torch.logspace(0, -1.3, shape.heads)
        self.distance_bias = nn.Parameter(-hops_back[:, None] * slopes)

    def forward(self, x: Tensor, past: Past | None) -> Tensor:
        batch, frames, _ = x.shape
        normed = self.attention_norm(x)
        keys, values = self.key_value(normed).chunk(2, dim=2)
        if past is None:
            bias = self._bias(frames, 0, x.device)
        else:
            kept = (WINDOW_HOPS - 1) * self.hop_frames
            keys, values = past.extend(keys, kept), past.extend(values, kept)
            unheard = past.extend(x.new_zeros(batch, frames), kept, _HIDDEN)[:, None]
            bias = self._bias(frames, kept, x.device) + unheard
        queries = self.query(normed).reshape(batch, -1, self.head_width)
        weights = torch.softmax(queries @ keys.transpose(1, 2) * self.head_width**-0.5 + bias, 2)
        x = x + self.merge((weights @ values).reshape(batch, frames, -1))
        fed: Tensor = x + self.feed_forward(x)
        return fed

    def _bias(self, frames: int, kept: int, device: torch.device) -> Tensor:
        """`[frames * heads, kept + frames]`: a frame sees its hop and the window before it."""
        query = torch.arange(kept, kept + frames, device=device)[:, None]
        key = torch.arange(kept + frames, device=device)
        hops_back = query // self.hop_frames - key // self.hop_frames
        distance = (query - key + self.hop_frames - 1).clamp(0, len(self.distance_bias) - 1)
        outside = (hops_back < 0) | (hops_back >= WINDOW_HOPS)
        bias = F.embedding(distance, self.distance_bias).masked_fill(outside[:, :, None], _HIDDEN)
        return bias.transpose(1, 2).reshape(-1, kept + frames)


def centred(mel: Tensor) -> Tensor:
    return (mel + 7.0) * 0.2


class Pyramid(nn.Module):
    """The top-down fusion and the heads, which the paper's preset in `train/` shares."""

    def __init__(self, width: int, levels: int, features: int, sounds: int) -> None:
        super().__init__()
        self.fuse = nn.ModuleList(nn.Linear(2 * width, width) for _ in range(levels - 1))
        self.frame_head = nn.Linear(features, sounds)
        self.attention_head = nn.Linear(features, sounds)

    def fused(self, levels: list[Tensor]) -> Tensor:
        """Each of `levels` is `[batch, frames, width]`, with half the frames of the one before."""
        *finer, fused = levels
        for fuse in self.fuse:
            doubled = torch.cat((fused, fused), 2).reshape(fused.shape[0], -1, fused.shape[2])
            fused = fuse(torch.cat((finer.pop(), doubled), 2))
        return fused

    def pool(self, logits: Tensor, features: Tensor) -> Tensor:
        """The paper's attention pooling: a score for each clip, `[batch, sounds]`."""
        attention = torch.softmax(self.attention_head(features).float(), 1)
        return (attention * logits.float().sigmoid()).sum(1)


class DetectorNet(Pyramid):
    def __init__(self, shape: DetectorShape) -> None:
        super().__init__(shape.width, shape.levels, shape.features, shape.sounds)
        self.shape = shape
        self.cnn = nn.ModuleList()
        channels, bands = 1, MELS
        for outputs, time_stride, mel_stride in shape.convolutions:
            self.cnn.append(ConvBlock(channels, outputs, time_stride, mel_stride))
            channels, bands = outputs, bands // mel_stride
        self.project = nn.Linear(channels * bands, shape.width)
        self.halve = nn.ModuleList(Halve(shape.width) for _ in range(shape.levels - 1))
        self.encoders = nn.ModuleList(Encoder(shape, HOP_FRAMES >> i) for i in range(shape.levels))
        self.widen = nn.Sequential(
            nn.LayerNorm(shape.width), nn.Linear(shape.width, shape.features), nn.ReLU()
        )

    def forward(self, mel: Tensor, past: Past | None = None) -> tuple[Tensor, Tensor]:
        """`[batch, mel steps, mels]` to logits `[batch, frames, sounds]` and their features."""
        x = centred(mel)[..., None]
        for block in self.cnn:
            x = block(x, past)
        levels = [self.project(x.flatten(2))]
        for halve in self.halve:
            levels.append(halve(levels[-1], past))
        encoded = [encode(level, past) for encode, level in zip(self.encoders, levels, strict=True)]
        features = self.widen(self.fused(encoded))
        return self.frame_head(features), features
