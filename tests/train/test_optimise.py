import copy

import pytest
import torch
from torch import nn

from train.optimise import Optimiser
from train.precision import mixed_precision


@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
def test_a_matrix_moves_as_under_torchs_muon(shape):
    torch.manual_seed(0)
    ours = nn.Sequential(nn.Linear(*shape))
    theirs, start = copy.deepcopy(ours), ours[0].weight.detach().clone()
    optimiser = Optimiser(ours, ours)
    muon = torch.optim.Muon(
        [theirs[0].weight], 0.01, 0.05, ns_steps=4, adjust_lr_fn="match_rms_adamw"
    )
    for x, slope in zip(torch.randn(3, 32, shape[0]), torch.randn(3, 32, shape[1]), strict=True):
        optimiser.backward((ours(x) * slope).mean())
        optimiser.step(0.01)
        muon.zero_grad()
        (theirs(x) * slope).mean().backward()
        muon.step()
    moved, wanted = (net[0].weight - start for net in (ours, theirs))
    assert (moved - wanted).norm() < 0.05 * wanted.norm()


@pytest.mark.parametrize(("native", "dtype"), [(False, torch.float32), (True, torch.bfloat16)])
def test_bfloat16_is_used_only_where_the_processor_has_it(native, dtype, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})
    with mixed_precision("cpu"):
        assert nn.Linear(2, 2)(torch.ones(2)).dtype == dtype
