"""The ops in NumPy's float64. The C++ tests hold the kernels to their bounds; these show that a
call reaches the right kernel with the right arguments."""

import math
import subprocess
import sys
import textwrap

import numpy as np
import pytest
import torch


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def gelu(x):
    return x * np.vectorize(math.erfc, otypes=[float])(-x / math.sqrt(2)) / 2


def gelu_tanh(x):
    return x * sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3))


def clamped_swiglu(gate, up):
    gate = np.minimum(gate, 2)
    return gate * sigmoid(1.5 * gate) * (np.clip(up, -2, 2) + 0.5)


# Each op's scalars, and its reference.
UNARY = {
    "sigmoid": ((), sigmoid),
    "gelu": ((), gelu),
    "gelu_tanh": ((), gelu_tanh),
    "gelu_quick": ((), lambda x: x * sigmoid(1.702 * x)),
    "silu": ((), lambda x: x * sigmoid(x)),
    "tanh": ((), np.tanh),
    "softcap": ((3.0,), lambda x: 3 * np.tanh(x / 3)),
    "softplus": ((), lambda x: np.logaddexp(0, x)),
    "log_sigmoid": ((), lambda x: -np.logaddexp(0, -x)),
    "mish": ((), lambda x: x * np.tanh(np.logaddexp(0, x))),
    "elu": ((0.5,), lambda x: np.where(x > 0, x, np.expm1(x) / 2)),
    "relu": ((), lambda x: np.maximum(x, 0)),
    "relu2": ((), lambda x: np.maximum(x, 0) ** 2),
    "leaky_relu": ((0.25,), lambda x: np.where(x > 0, x, x / 4)),
    "clamp": ((-1.0, 2.0), lambda x: np.clip(x, -1, 2)),
    "hardsigmoid": ((), lambda x: np.clip((x + 3) / 6, 0, 1)),
    "hardswish": ((), lambda x: x * np.clip((x + 3) / 6, 0, 1)),
    "identity": ((), lambda x: x),
    "exp": ((), np.exp),
    "expm1": ((), np.expm1),
    "log": ((), np.log),
    "log1p": ((), np.log1p),
    "abs": ((), np.abs),
    "neg": ((), np.negative),
    "affine": ((2.0, -3.0), lambda x: 2 * x - 3),
}
BINARY = {
    "add": ((), np.add),
    "mul": ((), np.multiply),
    "lerp": ((0.25,), lambda a, b: 0.75 * a + 0.25 * b),
}
GATED = {
    "silu_and_mul": ((), lambda gate, up: gate * sigmoid(gate) * up),
    "gelu_and_mul": ((), lambda gate, up: gelu(gate) * up),
    "gelu_tanh_and_mul": ((), lambda gate, up: gelu_tanh(gate) * up),
    "relu_and_mul": ((), lambda gate, up: np.maximum(gate, 0) * up),
    "sigmoid_and_mul": ((), lambda gate, up: sigmoid(gate) * up),
    "clamped_swiglu": ((1.5, 2.0, 0.5), clamped_swiglu),
}
KAISER = [0.0020289664, 0.0093894639, -0.0255434641, -0.0576573755, 0.1285726091, 0.4432098001]
KAISER += KAISER[::-1]
DTYPES = [torch.float32, torch.float64, torch.float16, torch.bfloat16]

needs_torchscript = pytest.mark.skipif(not hasattr(torch.jit, "trace"), reason="no TorchScript")


def snake(x, a, g):
    return x + g * np.sin(a * x) ** 2


def snake_antialiased(x, a, g, up=KAISER, down=KAISER):
    """Time is the last axis."""
    t = np.arange(x.shape[-1])
    u = np.empty((*x.shape[:-1], 2 * len(t)))
    u[..., 0::2] = 2 * sum(up[2 * j + 1] * x.take(t + 2 - j, -1, mode="clip") for j in range(6))
    u[..., 1::2] = 2 * sum(up[2 * j] * x.take(t + 3 - j, -1, mode="clip") for j in range(6))
    return sum(down[k] * snake(u, a, g).take(2 * t + k - 5, -1, mode="clip") for k in range(12))


def normal(*shape, dtype=torch.float32, device="cpu"):
    return (2 * torch.randn(shape, dtype=torch.float64)).to(device, dtype)


def doubles(tensor):
    return tensor.detach().cpu().double().numpy()


def assert_close(y, expected, like=None):
    if like is not None:
        assert (y.dtype, y.device) == (like.dtype, like.device)
    assert tuple(y.shape) == np.shape(expected)
    tolerance = {torch.float64: 1e-13, torch.float32: 1e-5}.get(y.dtype, torch.finfo(y.dtype).eps)
    np.testing.assert_allclose(doubles(y), expected, rtol=tolerance, atol=tolerance)


def run_python(program):
    """In a process of its own, which must end."""
    subprocess.run([sys.executable, "-c", textwrap.dedent(program)], check=True, timeout=100)
