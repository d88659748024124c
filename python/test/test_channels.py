"""Fused stages that know of channels: group norm, and what comes before a Snake."""

from functools import partial

import numpy as np
import pytest
import references
import torch
from torch.nn import functional

import vecact

LAYOUTS = {
    "dense": lambda x: x.clone(),
    "channels last": lambda x: x.movedim(1, -1).contiguous().movedim(-1, 1),
    "gaps": lambda x: functional.pad(x, [0, 1] * x.dim())[(slice(-1),) * x.dim()],
    "batch last": lambda x: x.movedim(0, -1).contiguous().movedim(-1, 0),
}
each_layout = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)


@pytest.fixture
def normal(device):
    return partial(references.normal, device=device)


@each_layout
@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("groups", [1, 3, 6])
def test_group_norm_is_pytorchs(normal, layout, dtype, groups):
    x, w, b = (normal(*shape).to(dtype) for shape in [(2, 6, 5, 7), (6,), (6,)])
    expected = functional.group_norm(x.double(), groups, w.double(), b.double(), 0.1).to(dtype)
    torch.testing.assert_close(vecact.group_norm(layout(x), groups, w, b, eps=0.1), expected)
    last = vecact.group_norm(layout(x).movedim(1, -1), groups, w, b, eps=0.1, axis=-1)
    torch.testing.assert_close(last.movedim(-1, 1), expected)


def test_group_norm_without_time_or_batch(normal):
    x = normal(4, 6)
    torch.testing.assert_close(vecact.group_norm(x, 2), functional.group_norm(x, 2))
    assert torch.equal(vecact.group_norm(x, 2, axis=0), vecact.group_norm(x[None], 2)[0])
    assert vecact.group_norm(x[:0], 2).shape == (0, 6)


@each_layout
@pytest.mark.parametrize("items", [(2, 4), (2, 4, 1)])
def test_adain_and_snake_with_a_large_mean(normal, layout, items):
    x, w, b, alpha = layout(normal(2, 4, 301) + 1e5), normal(*items), normal(*items), normal(4)
    z = functional.instance_norm(x.double())
    n = vecact.group_norm(x, 4, w, b)
    torch.testing.assert_close(n, (z * w.view(2, 4, 1) + b.view(2, 4, 1)).float())
    fused = vecact.group_norm(x, 4, w, b, activation="snake", alpha=alpha)
    assert torch.equal(fused, vecact.snake(n, alpha))


@each_layout
def test_group_norm_in_place_with_a_residual(normal, layout):
    x, residual = (layout(normal(2, 6, 33).bfloat16()) for _ in range(2))
    h = x + residual
    expected = vecact.silu(vecact.group_norm(layout(h), 3))
    vecact.group_norm(x, 3, residual=residual, activation="silu", out=(x, residual))
    assert torch.equal(x, expected) and torch.equal(residual, h)


@each_layout
@pytest.mark.parametrize("snake", [vecact.snake, vecact.snake_antialiased])
def test_a_snake_takes_a_bias_and_a_residual(normal, layout, snake):
    x, residual, bias, alpha = normal(2, 5, 700), normal(2, 5, 700), normal(5), normal(5)
    biased = x + bias[:, None]
    assert torch.equal(snake(layout(x), alpha, bias=bias), snake(biased, alpha))
    y, h = snake(layout(x), alpha, bias=bias, residual=residual)
    assert torch.equal(h, biased + residual) and torch.equal(y, snake(h, alpha))


X = np.ones((2, 6, 4), np.float32)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: vecact.group_norm(X, 4), "does not divide the 6 channels"),
        (lambda: vecact.group_norm(X, 0), "does not divide"),
        (lambda: vecact.group_norm(X, 2, axis=3), "axis"),
        (lambda: vecact.group_norm(X, 2, X[0, 0]), "weight"),
        (lambda: vecact.group_norm(X, 2, X), "weight"),
        (lambda: vecact.group_norm(X, 2, alpha=1), "need activation='snake'"),
        (lambda: vecact.group_norm(X, 2, residual=X[..., :3]), "residual has shape"),
        (lambda: vecact.snake(X, 1, bias=X[0, 0]), "bias"),
        (lambda: vecact.snake(X, 1, scale=2, residual=X), "scale and shift"),
        (lambda: vecact.snake_antialiased(X, 1, bias=X[0, :, 0], out=X), "overlap"),
    ],
)
def test_bad_arguments_are_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()
    assert (X == 1).all()
