"""Backward passes: which kernels they run, and that a patched model trains as it did."""

import copy

import pytest
import torch
from families import FAMILIES, SnakeBeta, build, randomised, vecact_calls
from references import normal
from torch import nn
from torch.autograd import forward_ad, gradcheck
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

import vecact.torch as vt

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit", "error:vecact")


def ops_of_backward(y):
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        y.backward(torch.ones_like(y))
    return {each.name for each in profile.events()}


@pytest.mark.parametrize("name", ["gelu", "silu", "sigmoid", "tanh", "mish", "elu", "softmax"])
def test_pytorchs_own_kernel_runs_and_no_forward_pass(device, name):
    x = normal(3, 4, device=device).requires_grad_()
    ops = ops_of_backward(getattr(vt, name)(x))
    assert {f"aten::{name}_backward", "aten::_softmax_backward_data"} & ops
    assert f"aten::{name}" not in ops


@pytest.mark.parametrize("op", [vt.snake, vt.snake_antialiased])
@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        ((2, 3, 7), 1),
        ((2, 7, 3), -1),
        ((3, 5), 0),
        ((5, 3), 1),
        ((2, 3, 2, 4), 1),
        ((2, 2, 4, 3), 3),
    ],
)
def test_snakes_kernel_in_any_layout(device, op, shape, axis):
    x, alpha, beta = (
        (torch.rand(size, dtype=torch.float64, device=device) + 0.5).requires_grad_()
        for size in (shape, 3, 3)
    )
    ops = ops_of_backward(op(x, alpha, axis=axis))
    assert "vecact::snake_backward" in ops and "aten::sin" not in ops

    def every_model(x, alpha, beta):
        return (
            op(x, alpha, axis=axis) * op(x.mT.contiguous().mT, alpha, beta, axis=axis),
            op(x, alpha, beta=beta[0], axis=axis) * op(x, alpha[:1], model="dac", axis=axis),
            op(x, alpha, model="log_beta", axis=axis).sum(),
            op(x.flatten()[::2], alpha[0], beta=beta[1], model="log_beta"),
        )

    assert gradcheck(every_model, (x, alpha, beta), fast_mode=True, check_batched_grad=True)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_snakes_kernel_in_16_bits(device, dtype):
    x, alpha = normal(2, 3, 50).to(device, dtype), (torch.rand(1, 3, 1) + 0.5).to(device, dtype)
    found = []
    for given in ([x, alpha], [x.double(), alpha.double()]):
        y = vt.snake_antialiased(*(each.requires_grad_() for each in given))
        found.append([each.to(dtype) for each in torch.autograd.grad(y.sum(), given)])
        x, alpha = x.detach(), alpha.detach()
    torch.testing.assert_close(*found)


@pytest.mark.parametrize("op", [vt.snake, vt.gelu_and_mul, lambda x, _: vt.tanh(x)])
def test_a_gradient_may_have_a_tangent(op):
    x, seed = normal(3, 3).requires_grad_(), normal(3, 3)
    y = op(x, torch.ones(3))
    (expected,) = torch.autograd.grad(y, x, seed, retain_graph=True)
    with forward_ad.dual_level():
        (found,) = torch.autograd.grad(y, x, forward_ad.make_dual(seed, seed))
        torch.testing.assert_close(forward_ad.unpack_dual(found).tangent, expected)


def test_a_norm_alone(device):
    def norms(x, w, b):
        return (
            vt.rms_norm(x.mT, w, weight_offset=1) * vt.rms_norm(x.mT),
            vt.layer_norm(x.mT, w, b) * vt.layer_norm(x.mT, bias=b),
            vt.group_norm(x, 2, w, b) * vt.group_norm(x, 4) * vt.group_norm(x, 1, bias=b),
        )

    given = [
        normal(*size, dtype=torch.float64, device=device).requires_grad_()
        for size in ((2, 4, 3), [4], [4])
    ]
    assert gradcheck(norms, given, fast_mode=True)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_patched_model_trains_on_the_bits_of_inference(device, family):
    model, x = build(family, device)
    report = vt.patch(model)
    with vecact_calls() as calls:
        y = model(x)
    assert len(calls) == len(report.swapped)
    with torch.no_grad():
        assert torch.equal(y, model(x))


@pytest.mark.parametrize("family", ["dac", "bigvgan", "llama"])
def test_the_losses_stay_together(device, family):
    plain, x = build(family, device)
    patched, histories = copy.deepcopy(plain), []
    vt.patch(patched)
    target = torch.rand_like(plain(x)) - 0.5
    for model in (plain, patched):
        optimizer, losses = torch.optim.SGD(model.parameters(), 0.02, momentum=0.9), []
        for _ in range(100):
            optimizer.zero_grad()
            loss = functional.mse_loss(model(x), target)
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        histories.append(losses)
    assert histories[1] == pytest.approx(histories[0], rel=1e-3)
    assert histories[1][-1] < 0.9 * histories[1][0]


class Widened(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x.float()).type_as(x)


def test_what_could_be_overwritten_still_can():
    def slope(module, x):
        h = x * 2
        y = module(h)
        for each in (h, y, *module.parameters()):
            each.detach().add_(1)
        return torch.autograd.grad(y.sum(), x)

    frozen = randomised(SnakeBeta(3)).requires_grad_(False)
    for plain in (frozen, Widened(torch.tanh), Widened(functional.silu)):
        x = normal(2, 3, 4).to(torch.float32 if plain is frozen else torch.bfloat16)
        patched = copy.deepcopy(plain)
        assert vt.patch(patched).swapped
        with vecact_calls() as calls:
            ours = slope(patched, x.requires_grad_())
        assert calls
        torch.testing.assert_close(ours, slope(plain, x), rtol=0.05, atol=0.02)


def test_a_checkpoint_saves_the_same_twice():
    module, x = randomised(SnakeBeta(3)), normal(2, 3, 4).requires_grad_()
    expected = torch.autograd.grad(module(x).sum(), x)
    vt.patch(module)
    with torch.device("cpu"):  # A mode, which the second pass lacks.
        y = checkpoint(module, x, use_reentrant=False)
    torch.testing.assert_close(torch.autograd.grad(y.sum(), x), expected)
