"""The networks as ONNX graphs and as plain arrays."""

import logging
import warnings
from typing import Any

import torch
from torch import Tensor, nn
from torch.export import Dim

from streamsed.caption.mentions import FACTS
from streamsed.caption.schedule import MOST_MENTIONS
from streamsed.caption.vocabulary import LONGEST_PIECES
from streamsed.nets.captioner import WIDTH, CaptionerNet
from streamsed.nets.detector import DetectorNet, Past
from streamsed.packing import Arrays
from streamsed.timing import HOP_FRAMES, MELS, STEPS_PER_FRAME


class _Streaming(nn.Module):
    def __init__(self, net: DetectorNet) -> None:
        super().__init__()
        self.net = net

    def forward(self, mel: Tensor, state: list[Tensor]) -> tuple[Tensor, ...]:
        """`mel` is `[batch, hops, steps of a hop, mels]`."""
        past = Past(state)
        logits, features = self.net(mel.flatten(1, 2), past)
        return logits.sigmoid(), features, *past.joined


class _Batched(nn.Module):
    def __init__(self, net: DetectorNet) -> None:
        super().__init__()
        self.streaming = _Streaming(net)

    def forward(
        self, mel: Tensor, read: Tensor, write: Tensor, tables: list[Tensor]
    ) -> tuple[Tensor, ...]:
        """Each stream's state is taken from the row `read` of `tables`, and put in `write`."""
        scores, features, *joined = self.streaming(mel, [x.index_select(0, read) for x in tables])
        pairs = zip(tables, joined, strict=True)
        return scores, features, *(x.index_put((write,), y[:, -x.shape[1] :]) for x, y in pairs)


class _NextPiece(nn.Module):
    def __init__(self, net: CaptionerNet) -> None:
        super().__init__()
        self.net = net

    def forward(
        self, rows: Tensor, sounds: Tensor, facts: Tensor, features: Tensor, written: Tensor
    ) -> Tensor:
        logits: Tensor = self.net(rows, sounds, facts, features, written)
        return logits[:, -1]


def export_detector(net: DetectorNet) -> tuple[bytes, bytes, Arrays]:
    """The graph for one stream, the graph for batches, and the state with which a stream starts."""
    mel = torch.zeros(2, 3, HOP_FRAMES * STEPS_PER_FRAME, MELS)
    past = Past()
    with torch.no_grad():
        net.eval()(mel.flatten(1, 2), past)
    state = {f"state_{i}": tensor.contiguous() for i, tensor in enumerate(past.read)}
    batch, hops, rows = Dim("batch"), Dim("hops"), Dim("rows")
    single = export(
        _Streaming(net),
        (mel, list(state.values())),
        ["mel", *state],
        ({0: batch, 1: hops}, [{0: batch}] * len(state)),
    )
    batched = export(
        _Batched(net),
        (mel, torch.arange(2), torch.arange(2), [torch.cat((x, x)) for x in state.values()]),
        ["mel", "read", "write", *state],
        ({0: batch, 1: hops}, {0: batch}, {0: batch}, [{0: rows}] * len(state)),
    )
    return single, batched, {name: tensor[:1].numpy() for name, tensor in state.items()}


def export_captioner(net: CaptionerNet) -> bytes:
    batch = Dim("batch")
    inputs = {
        "rows": (torch.zeros(50, WIDTH), {0: Dim("table")}),
        "sounds": (torch.zeros(2, MOST_MENTIONS, dtype=torch.int64), {0: batch}),
        "facts": (torch.zeros(2, MOST_MENTIONS, FACTS), {0: batch}),
        "features": (torch.zeros(2, MOST_MENTIONS, net.features.in_features), {0: batch}),
        "written": (
            torch.zeros(2, 5, dtype=torch.int64),
            {0: batch, 1: Dim("pieces", max=LONGEST_PIECES - 1)},
        ),
    }
    examples, shapes = zip(*inputs.values(), strict=True)
    return export(_NextPiece(net), examples, list(inputs), shapes)


def export(module: nn.Module, examples: Any, names: list[str], shapes: Any = None) -> bytes:
    """`names` and `shapes` are those of the inputs, of which `examples` are given."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module.eval(), examples, input_names=names, dynamic_shapes=shapes, verbose=False
        )
    assert program is not None
    model = program.model_proto
    # The exporter notes each node's stack trace, with the paths of the machine that ran it.
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info):
        del part.metadata_props[:]
    for tensor in graph.initializer:
        del tensor.metadata_props[:]
    return bytes(model.SerializeToString())
