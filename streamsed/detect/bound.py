"""Calls on the CPU: each stream has its own, with its state at fixed addresses."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray
from onnxruntime import InferenceSession

from streamsed.arrays import Floats
from streamsed.packing import Arrays


class _BoundHop:
    """One call with its inputs and outputs bound beforehand, which saves a sixth of a hop."""

    def __init__(self, session: InferenceSession, mel: Floats, like: list[NDArray[Any]]) -> None:
        self.mel = mel.copy()
        self.outputs = [output.copy() for output in like]
        self.binding = session.io_binding()
        for output, x in zip(session.get_outputs(), self.outputs, strict=True):
            self.binding.bind_output(output.name, "cpu", 0, x.dtype, x.shape, x.ctypes.data)

    def read_from(self, state: Arrays) -> None:
        self.state = state
        for name, x in (state | {"mel": self.mel}).items():
            self.binding.bind_input(name, "cpu", 0, x.dtype, x.shape, x.ctypes.data)


class BoundCalls:
    """Takes turns between two bound calls, each of which reads its state where the other wrote."""

    def __init__(self, session: Callable[[bool], InferenceSession], start_state: Arrays) -> None:
        """`session(True)` takes one hop, and `session(False)` any number."""
        self._session, self._start_state = session, start_state
        self._state: Arrays = {}
        self._bound: list[_BoundHop] = []

    def __call__(self, mel: Floats) -> tuple[Floats, Floats]:
        """`[hops, steps of a hop, mels]` to the scores and features of their frames."""
        if len(mel) > 1 or not self._bound:
            return self._run_unbound(mel[None], one_hop=len(mel) == 1)
        call = self._bound[0]
        call.mel[0] = mel
        self._session(True).run_with_iobinding(call.binding)
        self._bound.reverse()
        self._state = self._bound[0].state
        return call.outputs[0][0].copy(), call.outputs[1][0].copy()

    def _run_unbound(self, mel: Floats, *, one_hop: bool) -> tuple[Floats, Floats]:
        session = self._session(one_hop)
        self._state = self._state or {
            x.name: self._start_state[x.name].astype("u1" if "uint8" in x.type else "f4")
            for x in session.get_inputs()[1:]
        }
        outputs = session.run(None, self._state | {"mel": mel})
        self._state, self._bound = self._state_in(outputs), []
        if one_hop:
            self._bound = [_BoundHop(session, mel, outputs) for _ in range(2)]
            for call, other in (self._bound, self._bound[::-1]):
                call.read_from(self._state_in(other.outputs))
        return outputs[0][0], outputs[1][0]

    def _state_in(self, outputs: list[NDArray[Any]]) -> Arrays:
        states = zip(self._state.items(), outputs[2:], strict=True)
        return {name: joined[:, -old.shape[1] :] for (name, old), joined in states}
