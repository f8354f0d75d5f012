"""A network's weights as the arrays that are shipped."""

from typing import TypeVar

import torch
from torch import nn

from streamsed.packing import Arrays

Net = TypeVar("Net", bound=nn.Module)


def to_arrays(net: nn.Module) -> Arrays:
    """Matrices are kept in half precision."""
    state = net.state_dict()
    return {k: (v.half() if v.ndim > 1 else v).contiguous().numpy() for k, v in state.items()}


def with_arrays(net: Net, arrays: Arrays) -> Net:
    net.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
    return net.eval()
