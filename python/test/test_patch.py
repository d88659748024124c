"""What patch recognises, what it leaves, and what it does to a module."""

import copy
import functools
import gc
import inspect
import math
import time
import weakref

import accelerate
import pytest
import torch
import transformers.activations
from families import Activation1d, GuardedMLP, SnakeBeta, build, randomised, vecact_calls
from references import needs_torchscript, normal
from torch import nn
from torch.nn import functional
from torch.utils._python_dispatch import TorchDispatchMode

import vecact
import vecact.torch as vt

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit", "error:vecact")

SLOPE = 1.702
LOG = []


@pytest.fixture(autouse=True)
def no_grad():
    with torch.no_grad():
        yield


def named(name, forward, **attributes):
    module = type(name, (nn.Module,), {"forward": forward})()
    for key, value in attributes.items():
        setattr(module, key, value)
    return module


def snake(forward, *shape):
    return named("Wave", forward, alpha=nn.Parameter(torch.rand(shape) + 0.5))


def mlp(forward):
    layers = {key: nn.Linear(6, 6) for key in ("gate_proj", "up_proj", "down_proj")}
    return named("MLP", forward, **layers, drop=nn.Dropout(0.5), act=nn.SiLU())


def halves(self, x):
    up, gate = self.gate_proj(x).chunk(2, dim=-1)
    return up * functional.gelu(gate)


def rms(x):
    return x.square().mean(-1, keepdim=True).sqrt()


def run(module, x):
    """The result, and whether vecact computed it."""
    with vecact_calls() as calls:
        y = module(x)
    return y, bool(calls)


def of_transformers(name):
    return transformers.activations.ACT2FN[name]


RECOGNISED = [
    *((functools.partial(of_transformers, key), "gelu") for key in ("gelu", "gelu_python")),
    *(
        (functools.partial(of_transformers, key), "gelu_tanh")
        for key in ("gelu_new", "gelu_fast", "gelu_accurate", "gelu_pytorch_tanh")
    ),
    (lambda: of_transformers("quick_gelu"), "gelu_quick"),
    (lambda: of_transformers("relu2"), "relu2"),
    (nn.Softplus, "softplus"),
    (nn.LogSigmoid, "log_sigmoid"),
    (nn.Sigmoid, "sigmoid"),
    (lambda: named("F", lambda _, x: 3 * torch.tanh(x / 3)), "softcap"),
    (lambda: nn.ELU(0.3), "elu"),
    (lambda: named("F", lambda _, x: x.sigmoid() * x), "silu"),
    (lambda: named("F", lambda _, x: functional.silu(x.float()).type_as(x)), "silu"),
    (lambda: named("F", lambda _, x, k=1: x * torch.tanh(functional.softplus(k * x))), "mish"),
    (lambda: snake(lambda m, x: x + torch.sin(m.alpha * x) ** 2 / m.alpha, 4, 1), "Snake"),
    (lambda: snake(lambda m, x: (x * m.alpha).sin().square() * (1 / m.alpha) + x, 6), "Snake"),
    (lambda: snake(lambda m, x: x + torch.sin(m.alpha * x) ** 2 / m.alpha), "Snake"),
    (lambda: mlp(lambda m, x: m.drop(m.up_proj(x) * m.gate_proj(x).relu())).eval(), "relu_and_mul"),
    (lambda: mlp(halves), "gelu_and_mul"),
]


@pytest.mark.parametrize(("make", "op"), RECOGNISED)
def test_an_op_is_known_by_what_it_computes(device, make, op):
    module, x = make().to(device), 4 * normal(2, 4, 6, device=device)
    expected = module(x)
    swapped = vt.patch(module).swapped[0]
    assert swapped.replacement in (op, f"Activation({op})", f"GatedMLP({op})")
    assert 0 <= swapped.difference < 1e-6
    y, is_ours = run(module, x)
    assert is_ours
    torch.testing.assert_close(y, expected)
    transposed = x.mT.contiguous().mT
    assert module(transposed).stride() == type(module).forward(module, transposed).stride()


def spelled_layer_norm(self, x):
    mean = x.mean(-1, keepdim=True)
    return (x - mean) * torch.rsqrt((x - mean).pow(2).mean(-1, True) + 0.1) * self.alpha


@pytest.mark.parametrize(
    ("make", "op"),
    [
        (lambda: nn.RMSNorm(6), "rms_norm"),
        (lambda: named("F", lambda _, x: x / rms(x)), "rms_norm"),
        (lambda: nn.LayerNorm(6).half(), "layer_norm"),
        (lambda: snake(spelled_layer_norm, 6), "layer_norm"),
        (lambda: nn.GroupNorm(2, 4, 0.1), "group_norm"),
        (lambda: nn.InstanceNorm2d(4), "group_norm"),
    ],
)
def test_a_norm_is_known_by_what_it_computes(make, op):
    module = make()
    x = normal(2, 4, 3, 6).to(next(module.parameters(), torch.ones(1)).dtype)
    for each in module.parameters():
        each.normal_()
    assert vt.patch(module).swapped[0].replacement == f"Norm({op})"
    assert run(module, x)[1]
    last = x.contiguous(memory_format=torch.channels_last)
    for each in (x, x.mT.contiguous().mT, last, last.as_strided((1, 4, 3, 6), (4, 1, 24, 4))):
        expected = type(module).forward(module, each)
        torch.testing.assert_close(module(each), expected, check_stride=True)


def test_a_small_norm_runs_its_own_code(monkeypatch):
    monkeypatch.undo()
    module = nn.RMSNorm(1024)
    vt.patch(module)
    assert [run(module, normal(rows, 1024))[1] for rows in (511, 512)] == [False, True]


def test_on_a_gpu_a_small_call_is_taken_only_from_many_kernels(cuda, monkeypatch):
    monkeypatch.undo()
    few, many = nn.SiLU(), transformers.activations.NewGELUActivation()
    vt.patch(nn.Sequential(few, many))
    small, large = (normal(rows, 4096, device=cuda) for rows in (4095, 4096))
    assert [run(few, small)[1], run(few, large)[1], run(many, small[0])[1]] == [False, True, True]


def test_a_norm_takes_and_refuses_what_it_did():
    model, x = build("gemma", "cpu")
    norm = model.model.norm
    vt.patch(norm)
    norm.to(torch.float8_e4m3fn)
    assert torch.equal(norm(x), type(norm).forward(norm, x))
    for module, shape in ((nn.InstanceNorm1d(8), (2, 8, 1)), (nn.GroupNorm(8, 8), (1, 8))):
        assert vt.patch(module).swapped
        with pytest.raises(ValueError, match="more than 1"):
            module(normal(*shape))


def test_a_layer_that_wants_another_dtype_gets_it():
    model, x = build("t5", "cpu")
    mlp, x = model.DenseReluDense.bfloat16(), x.bfloat16()
    mlp.wo.float()
    expected = mlp(x)
    vt.patch(mlp)
    y, is_ours = run(mlp, x)
    assert is_ours
    torch.testing.assert_close(y, expected, rtol=0, atol=0.02)


def iterated(_, x):
    for _ in range(40):
        x = x - x.tanh() * (1 + x.sin())
    return x


def counting(self, x):
    self.calls += 1
    return x.tanh()


def scaled_in_place(_, x):
    x *= 1
    return x.tanh()


def forgiving(_, x):
    try:
        return x.clamp(-1, 1)
    except Exception:
        return x.tanh()


def with_a_hooked_part():
    module = Activation1d(3)
    module.act.register_forward_hook(lambda *_: None)
    return module


def with_a_forward_of_its_own():
    module = nn.GELU()
    module.forward = torch.tanh
    return module


def with_a_spare_call(self, x):
    y = self.down_proj(self.act(self.gate_proj(x)) * self.up_proj(x))
    self.up_proj(x)
    return y


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: named("GELU", lambda _, x: functional.gelu(x).clamp(max=50)), "match none"),
        (lambda: named("GELU", lambda _, x: functional.gelu(x).round()), "uses round"),
        (lambda: nn.LayerNorm((5, 3)), "more than the last axis"),
        (lambda: named("RMSNorm", lambda _, x: x * x.square().mean(0, True).rsqrt()), "last axis"),
        (lambda: named("RMSNorm", lambda _, x: x / (rms(x) + 1e-6)), "match none"),
        (lambda: named("RMSNorm", lambda _, x: (x / rms(x)).to(torch.half).float()), "match none"),
        (lambda: named("GELU", lambda _, x: x * torch.sigmoid(1.7 * x)), "match none"),
        (lambda: named("GELU", lambda _, x: functional.gelu(x.to(torch.half)).float()), "none"),
        (lambda: named("Tanh", lambda _, x: x.tanh() + 1e6 - 1e6), "match none"),
        (lambda: named("Tanh", lambda _, x: x + (x.tanh() - x).detach()), "uses detach"),
        (lambda: named("Tanh", lambda m, x: functional.dropout(x.tanh(), 0.1)), "random"),
        (lambda: named("Tanh", lambda _, x: x.tanh() if x.max() > 0 else x), "uses max"),
        (lambda: named("Tanh", lambda _, x: x.tanh() if x else x), "can change unnoticed"),
        (lambda: named("Tanh", lambda _, x: x.tanh() if time.time() else x), "calls time"),
        (lambda: named("Tanh", lambda _, x: LOG.append(1) or x.tanh()), "append"),
        (lambda: named("Tanh", lambda _, x, y: x.tanh()), "could not be traced"),
        (lambda: named("Tanh", counting, calls=0), "assigns to calls"),
        (lambda: named("Tanh", scaled_in_place), "in place"),
        (lambda: named("Tanh", forgiving), "a try"),
        (lambda: named("Tanh", iterated), "match none"),
        (lambda: named("SwiGELU", lambda _, x: x[..., ::2] * x[..., 1::2]), "indexes"),
        (lambda: SnakeBeta(3, power=4), "match none"),
        (lambda: Activation1d(3, padding="constant"), "match none"),
        (lambda: nn.Softplus(beta=2), "match none"),
        (lambda: nn.Softplus(threshold=5), "match none"),
        (lambda: nn.SiLU(inplace=True), "in place"),
        (lambda: nn.ELU(inplace=True), "in place"),
        pytest.param(lambda: torch.jit.script(nn.GELU()), "TorchScript", marks=needs_torchscript),
        (nn.PReLU, "uses prelu"),
        (nn.ReLU, "as fast"),
        (lambda: nn.LayerNorm(3, elementwise_affine=False), "as fast"),
        (with_a_hooked_part, "its act has hooks"),
        (with_a_forward_of_its_own, "replaced its forward"),
        (lambda: GuardedMLP(2), "the dtype of what a layer returns"),
        (lambda: mlp(with_a_spare_call), "match none"),
        (lambda: mlp(lambda m, x: x.sigmoid() * m.up_proj(x)), "match none"),
        (lambda: named("Tanh", lambda _, x: (1e200 * x.tanh()) ** 3), "match none"),
    ],
)
def test_what_only_looks_right_is_left_untouched(make, reason):
    module = make()
    attributes = dict(vars(module))
    report = vt.patch(nn.Sequential(module))
    assert vars(module) == attributes
    assert not LOG
    assert report.left[0].name == "0"
    assert reason in report.left[0].reason
    assert reason in str(report)


def test_a_guard_of_one_dtype_stays():
    module = GuardedMLP(1).half()
    for parameter in module.parameters():
        parameter.fill_(1 if parameter.dim() == 2 else 0)
    vt.patch(module)
    assert module(torch.tensor([400.0]).half()) == 5e4


def test_each_dtype_mode_and_size_has_its_own_trace():
    def forward(self, x):
        is_odd = x.dtype == torch.float16 or self.training or x.shape[0] > 4
        return x.cos() if is_odd else x.tanh()

    module, x = named("F", forward).eval(), normal(3, 4)
    vt.patch(module)
    for _ in range(2):
        assert run(module, x)[1]
        assert torch.equal(module(x.half()), x.half().cos())
        assert torch.equal(module(x.repeat(2, 1))[:3], x.cos())
        assert torch.equal(module.train()(x), x.cos())
        module.eval()


def test_float64_needs_constants_of_its_precision():
    module, x = of_transformers("gelu_fast"), normal(5)
    vt.patch(module)
    assert [run(module, each)[1] for each in (x, x.double())] == [True, False]


def test_globals_and_closures_are_watched(monkeypatch):
    shift = 0
    module = named("F", lambda _, x: x + shift if shift else x * torch.sigmoid(SLOPE * x))
    x = normal(5)
    vt.patch(module)
    assert run(module, x)[1]
    monkeypatch.setitem(globals(), "SLOPE", 2)
    assert torch.equal(module(x), x * torch.sigmoid(2 * x))
    monkeypatch.undo()
    assert run(module, x)[1]
    shift = 1
    assert torch.equal(module(x), x + 1)


def test_every_way_to_reach_a_value_is_watched():
    class Settings(dict):
        shift = None

    def forward(self, x):
        if self.settings.shift:
            return x + self.settings.shift
        return x + (self.alpha * x).sin() ** 2 / self.alpha

    module, x = snake(forward), normal(5)
    module.settings = Settings()
    vt.patch(module)
    assert run(module, x)[1]
    vars(module)["alpha"] = torch.tensor(2.0)  # In front of the parameter.
    torch.testing.assert_close(module(x), x + (2 * x).sin() ** 2 / 2)
    module.settings.shift = 1
    assert torch.equal(module(x), x + 1)


def test_a_changed_module_is_fast_again():
    module, x = nn.ELU(), normal(5)
    vt.patch(module)
    module(x)
    module.alpha = 0.1
    y, is_ours = run(module, x)
    assert is_ours
    assert torch.equal(y, vecact.elu(x, 0.1))


def test_one_trace_serves_every_length_and_batch():
    module = randomised(Activation1d(3))
    vt.patch(module)
    assert all(run(module, normal(n, 3, n))[1] for n in range(1, 30))


def test_the_result_has_the_dtype_that_pytorch_gives(device):
    module, x = randomised(SnakeBeta(3)).to(device), normal(2, 3, 9, device=device).bfloat16()
    expected = module(x)
    vt.patch(module)
    y, is_ours = run(module, x)
    assert is_ours
    torch.testing.assert_close(y, expected)


def test_unusual_calls_run_the_modules_own_code():
    module, x = nn.GELU(), normal(3, 4)
    vt.patch(module)
    assert torch.equal(module(input=x), functional.gelu(x))
    assert torch.equal(module(x.to_mkldnn()).to_dense(), functional.gelu(x.to_mkldnn()).to_dense())
    codes = torch.quantize_per_tensor(x, 0.1, 128, torch.quint8)
    assert torch.equal(module(codes), functional.gelu(codes))
    reshaping = named("F", lambda _, x: (x if x.dim() else x.reshape(1)).tanh())
    assert vt.patch(reshaping).swapped
    assert reshaping(x[0, 0]).shape == (1,)
    with pytest.raises(RuntimeError, match="not implemented"):
        module(x.long())


@pytest.mark.parametrize("family", ["llama", "gpt2", "bigvgan", "dac"])
@pytest.mark.parametrize("autocast", [False, True])
def test_a_dispatch_mode_sees_the_modules_own_ops(family, autocast):
    class Recorder(TorchDispatchMode):
        def __torch_dispatch__(self, op, types, args=(), kwargs=None):
            seen.append(str(op))
            return op(*args, **kwargs or {})

    plain, x = build(family, "cpu")
    patched, recordings = copy.deepcopy(plain), []
    vt.patch(patched)
    for model in (plain, patched, patched):
        seen = []
        with torch.autocast("cpu", enabled=autocast, cache_enabled=False):
            with Recorder():
                model(x)
            model(x)
        recordings.append(sorted(seen))
    assert recordings[0] == recordings[1] == recordings[2]


def test_layers_that_are_alike_compile_once():
    class Block(nn.Module):
        def __init__(self):
            super().__init__()
            self.first, self.second = nn.GELU(), SnakeBeta(2)

        def forward(self, x):
            return self.second.forward(self.first(x))

    def backend(graph, _):
        graphs.append(graph)
        return graph

    graphs, x = [], normal(1, 2, 3)
    blocks = nn.Sequential(*(randomised(Block()) for _ in range(3)))
    expected = blocks(x)
    vt.patch(blocks)
    torch.compiler.reset()
    for block in blocks:
        block.compile(fullgraph=True, backend=backend)
    torch.testing.assert_close(blocks(x), expected)
    assert len(graphs) == 1


def test_layers_run_once_whatever_they_return():
    module = mlp(lambda m, x: m.act(m.gate_proj(x)) * m.up_proj(x))
    x, calls = normal(2, 6), []
    vt.patch(module)
    module.up_proj.register_forward_hook(lambda _, args, y: calls.append(1) or y.double())
    y = module(x)
    assert calls == [1]
    assert torch.equal(y, functional.silu(module.gate_proj(x)) * module.up_proj(x))


def test_layers_may_share_a_buffer():
    module = mlp(lambda m, x: m.act(m.gate_proj(x)) * m.up_proj(x))
    x, buffer = normal(2, 6), torch.empty(4, 6)
    for layer in (module.gate_proj, module.up_proj):
        layer.register_forward_hook(lambda _, args, y: buffer[:2].copy_(y))
    expected = module(x)
    vt.patch(module)
    for _ in range(2):
        torch.testing.assert_close(module(x), expected)


def test_a_second_patch_and_unpatch():
    module, x = nn.Sequential(nn.GELU()), normal(100)
    attributes, signature = dict(vars(module[0])), inspect.signature(module[0].forward)
    for accuracy in ("precise", "fast", "precise"):
        assert len(vt.patch(module, accuracy=accuracy).swapped) == 1
        assert torch.equal(module(x), vecact.gelu(x, accuracy=accuracy))
    assert inspect.signature(module[0].forward) == signature
    del module[0].forward
    vt.patch(module)
    assert run(module, x)[1]
    vt.unpatch(module)
    assert vars(module[0]) == attributes
    assert not run(module, x)[1]


def test_patch_and_unpatch_reach_under_a_wrapper():
    module, x = nn.Sequential(randomised(SnakeBeta(3))), normal(1, 3, 5)
    vt.patch(module)
    accelerate.cpu_offload(module, torch.device("cpu"))
    assert run(module, x)[1]
    vt.unpatch(module)
    assert not run(module, x)[1]
    accelerate.hooks.remove_hook_from_submodules(module)
    vt.patch(module)
    assert run(module, x)[1]


def test_memory_is_free_as_soon_as_it_was():
    module = mlp(lambda m, x: m.down_proj(m.act(m.gate_proj(x)) * m.up_proj(x)))
    vt.patch(module)
    module(normal(2, 6))
    gc.disable()
    try:
        replaced, weight = weakref.ref(module.up_proj), weakref.ref(module.gate_proj.weight)
        module.up_proj = nn.Identity()
        assert replaced() is None
        del module
        assert weight() is None
    finally:
        gc.enable()


def test_patch_disturbs_nothing_else():
    shared = nn.GELU()
    model = nn.Sequential(shared, nn.Sequential(shared), SnakeBeta(2).to("meta"), nn.LazyLinear(2))
    random = torch.get_rng_state()
    report = vt.patch(model)
    assert (
        str(report) == "1 x swapped GELU for Activation(gelu)\n1 x swapped SnakeBeta for SnakeBeta"
    )
    assert torch.equal(torch.get_rng_state(), random)
    with torch.inference_mode():
        assert vt.patch(SnakeBeta(2)).swapped
    with pytest.raises(TypeError, match=r"torch\.nn\.Module"):
        vt.unpatch(math.tanh)


def test_a_graph_follows_the_weights_and_the_filters(cuda):
    plain, x = build("bigvgan", cuda)
    patched = copy.deepcopy(plain)
    vt.patch(patched)
    plain(x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = patched(x)
    for model in (plain, patched):
        for each in (*model.parameters(), *model.buffers()):
            each.data *= 0.8
    graph.replay()
    torch.testing.assert_close(y, plain(x), atol=1e-2, rtol=0)
