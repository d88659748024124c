"""Models as both of PyTorch's exporters write them."""

import onnx
import pytest
import torch
from onnx_models import ops_of, rewritten
from torch import nn
from torch.nn import functional

pytestmark = pytest.mark.filterwarnings("ignore")


class Blocks(nn.Module):
    """Each output is the chain that its key names."""

    def __init__(self):
        super().__init__()
        self.alpha, self.beta = (nn.Parameter(torch.rand(1, 6, 1) + 0.5) for _ in range(2))
        self.weight, self.bias = (nn.Parameter(torch.rand(6) + 0.5) for _ in range(2))
        self.register_buffer("taps", torch.rand(1, 1, 12) / 6)
        self.convs = nn.ModuleList(nn.Conv1d(6, 6, 1) for _ in range(8))
        self.linears = nn.ModuleList(nn.Linear(6, 6) for _ in range(9))
        self.instance_norm = nn.InstanceNorm1d(6, affine=True)

    def dac(self, x):
        shape = x.shape
        x = x.reshape(shape[0], shape[1], -1)
        x = x + (self.alpha + 1e-9).reciprocal() * torch.sin(self.alpha * x).pow(2)
        return x.reshape(shape)

    def bigvgan(self, x):
        taps = self.taps.expand(6, -1, -1)
        u = 2 * functional.conv_transpose1d(
            functional.pad(x, (5, 5), "replicate"), taps, stride=2, groups=6
        )
        u = u[..., 15:-15]
        u = u + 1.0 / (self.beta.exp() + 1e-9) * torch.pow(torch.sin(u * self.alpha.exp()), 2)
        return functional.conv1d(functional.pad(u, (5, 6), "replicate"), taps, stride=2, groups=6)

    def kokoro(self, x, style):
        gamma, beta = style.unsqueeze(-1).chunk(2, 1)
        n = (1 + gamma) * self.instance_norm(x) + beta
        return n + (1 / self.alpha) * torch.sin(self.alpha * n) ** 2

    def llama(self, x):
        h = x.to(torch.float32)
        return self.weight * (h * torch.rsqrt(h.pow(2).mean(-1, keepdim=True) + 1e-6)).to(x.dtype)

    def forward(self, x, style):
        c, rows = (conv(x) for conv in self.convs), x.transpose(1, 2)
        r = (linear(rows) for linear in self.linears)
        w, b = self.weight, self.bias
        v, t = next(c), next(r)
        variance, mean = v.var(-1, keepdim=True, unbiased=False), v.mean(-1, keepdim=True)
        if x.dtype == torch.float16:  # There torch.var casts between its nodes.
            variance = (v - mean).square().mean(-1, keepdim=True)
        return (
            self.dac(x + next(c)),
            self.bigvgan(x + next(c)),
            self.kokoro(next(c), style),
            functional.leaky_relu((v - mean) / (variance + 1e-5).sqrt() * self.alpha, 0.2),
            functional.silu(functional.group_norm(next(c).unsqueeze(-1), 3, w, b)),
            functional.mish(functional.group_norm(next(c), 2, w, b)),
            torch.tanh(next(c)) * torch.sigmoid(next(c)),
            functional.layer_norm(rows + next(r), (6,), w, b),
            self.llama(rows.exp() + rows),
            functional.gelu(next(r)),
            functional.gelu(next(r), approximate="tanh"),
            0.5 * t * (1 + torch.tanh(0.7978845608028654 * (t + 0.044715 * t.pow(3)))),
            functional.silu(next(r)) * next(r).cos(),
            functional.gelu(next(r)) * next(r).cos(),
        )


EXPECTED = [
    *("AddSnake", "AddAntialiasedSnake", "InstanceNormSnake", "InstanceNormLeakyRelu"),
    *("GroupNormSilu", "GroupNormMish", "SigmoidAndMul", "BiasAddLayerNorm", "AddRmsNorm"),
    *("BiasGelu", "BiasGeluTanh", "BiasGeluTanh", "SiluAndMul", "GeluAndMul"),
]


@pytest.mark.parametrize(
    ("is_dynamo", "opset", "dtype"),
    [
        *((False, opset, torch.float32) for opset in (13, 17, 20)),
        (False, 17, torch.float16),
        (True, 18, torch.float32),
        (True, 21, torch.float16),
        (True, 23, torch.float32),
    ],
)
def test_both_exporters_give_the_same_fusions(tmp_path, is_dynamo, opset, dtype):
    if is_dynamo and dtype == torch.float16 and torch.__version__ < "2.12":
        pytest.skip("this exporter fails on a 16-bit parameter plus a number")
    torch.manual_seed(1)
    path, inputs = (
        tmp_path / "model.onnx",
        (torch.randn(2, 6, 20, dtype=dtype), torch.randn(2, 12, dtype=dtype)),
    )
    axes = {"x": {0: "batch", 2: "time"}, "style": {0: "batch"}}
    options = {"dynamic_shapes": axes, "verbose": False} if is_dynamo else {"dynamic_axes": axes}
    model = Blocks().to(dtype).eval()
    torch.onnx.export(
        model, inputs, path, input_names=[*axes], opset_version=opset, dynamo=is_dynamo, **options
    )
    feeds = {
        "x": torch.randn(3, 6, 33, dtype=dtype).numpy(),
        "style": torch.randn(3, 12, dtype=dtype).numpy(),
    }
    report = rewritten(onnx.load(path), **feeds)
    # In 16 bits, Llama's sum and its norm have different types.
    expected = [op.replace("AddRms", "Rms") if dtype == torch.float16 else op for op in EXPECTED]
    assert (sorted(ops_of(report)), report.left) == (sorted(expected), [])
