"""Turns the detector's fp32 graph into an int8 one for the CPU.

Ranges are fixed by calibration, so a score does not depend on how many hops share a call. ONNX
Runtime's own quantiser gives a graph that is a fifth slower: it leaves each bias apart, and widens
the convolutions' state to floats between layers.
"""

import copy
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from streamsed.model.runtime import open_session
from streamsed.packing import Arrays

# Seven bits, because x86 processors without VNNI overflow on eight.
_LARGEST_WEIGHT = 63
_ONLY_MOVE_VALUES = ("Transpose", "Reshape", "Concat")


def quantise(graph: bytes, examples: Iterable[Arrays]) -> bytes:
    """`examples` are inputs for the graph, which should cover the loudest and quietest audio."""
    model = onnx.load_from_string(graph)
    return _Rewriter(model, _observed(graph, examples)).rewritten()


class _Values(NamedTuple):
    """What one tensor holds over the examples."""

    low: float
    high: float
    means: NDArray[Any]  # of each channel


def _observed(graph: bytes, examples: Iterable[Arrays]) -> dict[str, _Values]:
    model = onnx.load_from_string(graph)
    nodes = model.graph.node
    names = [x.input[0] for x in nodes if x.op_type in ("Conv", "MatMul")]
    names = list(dict.fromkeys(names + [x.output[0] for x in nodes if x.op_type == "Relu"]))
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session = open_session(model.SerializeToString())
    images = {x.input[0] for x in nodes if x.op_type == "Conv"}
    seen = defaultdict(list)
    for feed in examples:
        for name, x in zip(names, session.run(None, feed), strict=True):
            channels = np.moveaxis(x, 1 if name in images else -1, 0)
            seen[name].append((x.min(), x.max(), channels.reshape(len(channels), -1).mean(1)))
    observed = {}
    for name, rows in seen.items():
        lows, highs, means = zip(*rows, strict=True)
        # The very highest values are rare, and would coarsen all the others.
        low, high = float(np.percentile(lows, 3)), float(np.percentile(highs, 97))
        observed[name] = _Values(min(low, 0), high, np.mean(means, 0))
    return observed


class _Rewriter:
    def __init__(self, model: onnx.ModelProto, values: dict[str, _Values]) -> None:
        self._model, self._values = model, values
        self._constants = {x.name: numpy_helper.to_array(x) for x in model.graph.initializer}
        self._reader = {name: node for node in model.graph.node for name in node.input}
        self._nodes: list[NodeProto] = []
        self._grids: dict[str, tuple[float, int]] = {}  # the step and zero of each uint8 tensor
        self._absorbed: set[str] = set()

    def rewritten(self) -> bytes:
        graph = self._model.graph
        for node in graph.node:
            if node.op_type == "Conv":
                self._convolution(node)
            elif node.op_type == "MatMul" and node.input[1] in self._constants:
                self._linear(node)
            elif node.output[0] not in self._absorbed:
                grid = next((self._grids[x] for x in node.input if x in self._grids), None)
                if grid and node.op_type in _ONLY_MOVE_VALUES:
                    state = node.input if node.op_type == "Concat" else ()
                    self._grids |= dict.fromkeys((*state, node.output[0]), grid)
                self._nodes.append(copy.deepcopy(node))
        for value in (*graph.input, *graph.output):
            if value.name in self._grids:
                value.type.tensor_type.elem_type = TensorProto.UINT8
        used = {name for node in self._nodes for name in node.input}
        del graph.node[:], graph.initializer[:], graph.value_info[:]
        graph.node.extend(self._nodes)
        graph.initializer.extend(
            numpy_helper.from_array(x, k) for k, x in self._constants.items() if k in used
        )
        self._model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
        return bytes(self._model.SerializeToString())

    def _convolution(self, node: NodeProto) -> None:
        """With the ReLU after it, which an output grid that starts at zero performs."""
        source, output = self._as_uint8(node.input[0]), self._absorb(node, "Relu").output[0]
        self._grids[output] = self._grid(output)
        means = self._values[node.input[0]].means[:, None, None]
        weights, steps, lost = _int8(self._constants[node.input[1]], means, (1, 2, 3))
        bias = np.round((self._constants[node.input[2]] + lost) / (steps * self._grids[source][0]))
        inputs = [source, *self._grid_names(source)]
        inputs += map(self._constant, (weights, steps, np.zeros(len(steps), np.int8)))
        inputs += [*self._grid_names(output), self._constant(bias.astype(np.int32))]
        self._nodes.append(helper.make_node("QLinearConv", inputs, [output]))
        self._nodes[-1].attribute.extend(node.attribute)

    def _linear(self, node: NodeProto) -> None:
        source, add = self._as_uint8(node.input[0]), self._absorb(node, "Add")
        means = self._values[node.input[0]].means[:, None]
        exact = self._constants[node.input[1]]
        narrow, sizes, lost = _int8(exact, means, (0,))
        weights, steps = self._constant(narrow), self._constant(sizes)
        step, zero = self._grid_names(source)
        bias = self._constant(self._constants[add.input[1]] + lost)
        inputs = [source, weights, step, steps, zero, "", bias]
        self._nodes.append(
            helper.make_node("MatMulIntegerToFloat", inputs, add.output, domain="com.microsoft")
        )

    def _absorb(self, node: NodeProto, kind: str) -> NodeProto:
        follower: NodeProto = self._reader[node.output[0]]
        assert follower.op_type == kind
        self._absorbed.add(follower.output[0])
        return follower

    def _as_uint8(self, name: str) -> str:
        if name in self._grids:
            return name
        if (narrow := f"{name}_uint8") not in self._grids:
            self._grids[narrow] = self._grid(name)
            self._nodes.append(
                helper.make_node("QuantizeLinear", [name, *self._grid_names(narrow)], [narrow])
            )
        return narrow

    def _grid(self, name: str) -> tuple[float, int]:
        low, high, _ = self._values[name]
        step = (high - low) / 255
        return step, round(-low / step)

    def _grid_names(self, name: str) -> tuple[str, str]:
        step, zero = self._grids[name]
        return self._constant(np.array(step, np.float32)), self._constant(np.array(zero, np.uint8))

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"int8_{len(self._constants)}"
        self._constants[name] = value
        return name


def _int8(
    weights: NDArray[Any], input_means: NDArray[Any], axes: tuple[int, ...]
) -> tuple[NDArray[Any], ...]:
    """And for each output channel, its step and what rounding takes from its mean."""
    steps = np.abs(weights).max(axes, keepdims=True) / _LARGEST_WEIGHT + 1e-12
    rounded = np.round(weights / steps)
    lost = ((weights - rounded * steps) * input_means).sum(axes)
    return rounded.astype(np.int8), steps.ravel().astype(np.float32), lost.astype(np.float32)
