"""The backend takes a quantisation to fp8, with the norm or the gated op before it."""

import pytest
import torch
from references import normal
from test_backend import BRIEF, compiled, fresh, fused, rms  # noqa: F401
from torch.nn import functional

FP8 = torch.float8_e4m3fn


def by_row(y, largest=448, floor=1e-10):
    scales = y.abs().amax(dim=-1, keepdim=True).float().clamp(min=floor) / largest
    return (y / scales).clamp(-448, 448).to(FP8), scales


def by_group(y):
    groups = y.float().view(-1, 32)
    scales = torch.amax(torch.abs(groups), 1, True).clamp_min(1e-4) / 448.0
    return (groups / scales).to(dtype=FP8).view(y.shape), scales.view(*y.shape[:-1], -1)


def read_elsewhere(x, y, w):
    n = rms(x, w)
    return *by_group(n), n


SPELLINGS = {
    "quantize": lambda x, y, w: by_row(x),
    "silu_and_mul + quantize": lambda x, y, w: by_group(functional.silu(x) * y),
    "add + rms_norm + quantize": lambda x, y, w: (*by_row(rms(h := x + y, w)), h),
    "layer_norm + quantize": lambda x, y, w: by_group(functional.layer_norm(x, w.shape, w, -w)),
    "rms_norm,quantize": read_elsewhere,
}


def assert_alike(found, expected):
    """A norm that is rounded once may be a step from the model's, and so may its code."""
    step = {FP8: 2**-3, torch.float32: 2**-6, torch.bfloat16: 2**-6}
    for ours, theirs in zip(found, expected, strict=True):
        assert (ours.dtype, ours.stride()) == (theirs.dtype, theirs.stride())
        torch.testing.assert_close(ours.float(), theirs.float(), rtol=step[ours.dtype], atol=2**-9)
    assert (found[0].float() != expected[0].float()).float().mean() < 0.05


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("name", SPELLINGS)
def test_one_graph_serves_any_number_of_rows(device, name, dtype):
    function, reports = compiled(SPELLINGS[name])
    for rows in (300, 70, 90):
        given = [normal(*size).to(device, dtype) for size in ((2, rows, 96), (2, rows, 96), [96])]
        given[0][0, 0] = given[1][0, 0] = 0
        assert_alike(function(*given), SPELLINGS[name](*given))
    assert fused(reports) == name.split(",") * 2


@pytest.mark.parametrize(
    "view",
    [
        lambda y: y.view(torch.float32),
        lambda y: y.view(dtype=torch.float32),
        lambda y: torch.reshape(input=y, shape=(-1, 32)),
        lambda y: y.reshape(shape=(-1, 32)),
        lambda y: torch.unflatten(y, dim=-1, sizes=(2, 32)),
    ],
)
def test_any_spelling_of_a_view(view):
    function, reports = compiled(lambda x: by_row(view(x)))
    x = normal(300, 64)
    assert_alike(function(x), by_row(view(x)))
    assert fused(reports) == ["quantize"]


def test_with_inductor(device, monkeypatch):
    monkeypatch.setattr("vecact.torch._backend._CODES_REPAY_FROM", {device: 1000})
    name = "silu_and_mul + quantize"
    function, reports = compiled(SPELLINGS[name], dynamic=False, rest="inductor", **BRIEF)
    given = [normal(20, 64, device=device) for _ in range(3)]
    assert_alike(function(*given), SPELLINGS[name](*given))
    assert fused(reports) == [name]


def overwritten(x):
    x = x.clone()
    scales = x.abs().amax(-1, keepdim=True).clamp(min=1e-10) / 448
    x.mul_(0.5)
    return (x / scales).to(FP8), scales


def with_its_maxima(x):
    sizes = x.abs().amax(-1, keepdim=True)
    scales = sizes.clamp(min=1e-10) / 448
    return (x / scales).to(FP8), scales, sizes


def down_columns(x):
    scales = x.abs().amax(0, keepdim=True).clamp(min=1e-10) / 448
    return (x / scales).to(FP8), scales


def in_16_bits(x):
    x = x.bfloat16()
    scales = x.abs().amax(-1, keepdim=True).clamp(min=1e-10) / 448
    return (x / scales).to(FP8), scales


@pytest.mark.parametrize(
    "model",
    [
        overwritten,
        with_its_maxima,
        down_columns,
        in_16_bits,
        lambda x: by_row(x, largest=240),
        lambda x: by_row(x, floor=0.0),
        lambda x: by_row(x.T),
        lambda x: by_row(x.double()),
    ],
)
def test_anything_else_stays_as_it_is(model):
    function, reports = compiled(model)
    x = normal(8, 64)
    for ours, theirs in zip(function(x), model(x), strict=True):
        assert torch.equal(ours.float(), theirs.float())
    assert not fused(reports)
