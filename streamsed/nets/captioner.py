"""The captioner: a small Transformer decoder over what the detector heard in the window."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from streamsed.caption.mentions import FACTS
from streamsed.caption.schedule import MOST_MENTIONS
from streamsed.caption.vocabulary import LONGEST_PIECES

WIDTH = 96
_HEADS = 4
_LAYERS = 2


class _Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.project = nn.Linear(WIDTH, 3 * WIDTH)
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, WIDTH)
        )

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        heads = self.project(self.norm(x)).unflatten(2, (3 * _HEADS, -1)).transpose(1, 2)
        query, key, value = heads.chunk(3, dim=1)
        weights = torch.softmax(query @ key.transpose(2, 3) * query.shape[3] ** -0.5 + mask, 3)
        x = x + self.merge((weights @ value).transpose(1, 2).flatten(2))
        fed: Tensor = x + self.feed_forward(x)
        return fed


class CaptionerNet(nn.Module):
    """The mentions come first in the sequence, and every piece attends to all of them.

    The table of rows is an input, so that a learned version needs no new export.
    """

    mask: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        length = MOST_MENTIONS + LONGEST_PIECES
        self.positions = nn.Parameter(torch.randn(length, WIDTH) * 0.5)
        self.facts = nn.Linear(FACTS, WIDTH)
        self.features = nn.Linear(features, WIDTH)
        self.layers = nn.ModuleList(_Layer() for _ in range(_LAYERS))
        self.norm = nn.LayerNorm(WIDTH)
        mask = torch.full((length, length), -1e4).triu(1)
        mask[:, :MOST_MENTIONS] = 0
        self.register_buffer("mask", mask, persistent=False)

    def forward(
        self, rows: Tensor, sounds: Tensor, facts: Tensor, features: Tensor, written: Tensor
    ) -> Tensor:
        """Logits for the piece after each of `written`, `[batch, pieces, rows]`.

        `rows` is `[rows, width]`, `sounds` `[batch, mentions]`, `facts` and `features`
        `[batch, mentions, n]`, and `written` `[batch, pieces]`.
        """
        heard = self.facts(facts) + self.features(F.dropout(features, 0.3, self.training))
        x = torch.cat((F.embedding(sounds, rows) + heard, F.embedding(written, rows)), 1)
        length = x.shape[1]
        x = x + self.positions[:length]
        for layer in self.layers:
            x = layer(x, self.mask[:length, :length])
        logits: Tensor = self.norm(x[:, MOST_MENTIONS:]) @ rows.T * 0.25
        return logits


def new_rows(count: int, generator: torch.Generator | None = None) -> Tensor:
    """Rows for the table, such as training showed the decoder for sounds that it did not know."""
    return torch.randn(count, WIDTH, generator=generator) * 0.5
