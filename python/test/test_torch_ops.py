import pickle
from operator import mul

import numpy as np
import pytest
import torch
from families import vecact_calls
from references import BINARY, GATED, UNARY, assert_close, doubles, grid, normal
from torch import distributed
from torch.autograd import forward_ad, gradcheck, gradgradcheck
from torch.distributed.tensor import Shard, distribute_tensor
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional
from torch.utils._python_dispatch import TorchDispatchMode

import vecact
import vecact.torch as vt
from vecact.torch._definitions import translate
from vecact.torch._formulas import from_definition

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit")

TAPS = [0.01 * k for k in range(12)]

# Each takes x, of [2, 3, 4], and two parameters, of [3].
COMPOSITES = {
    "softmax": lambda x, a, b: vt.softmax(x, 1) + vt.log_softmax(x),
    "packed": lambda x, a, b: vt.silu_and_mul(x) + vt.clamped_swiglu(x, interleaved=True),
    "broadcast": lambda x, a, b: vt.gelu_and_mul(a[:, None], x),
    "biased": lambda x, a, b: vt.clamp(vt.gelu(x.mT, bias=a), high=1.0),
    "snake": lambda x, a, b: vt.snake(x, a) + vt.snake(x, a, b) + vt.snake(x, 2.0, model="dac"),
    "affine": lambda x, a, b: vt.snake(x.mT, a, axis=-1, scale=b, shift=x[..., 0]),
    "antialiased": lambda x, a, b: vt.snake_antialiased(x, a, beta=b, model="log_beta", up=TAPS),
    "last": lambda x, a, b: vt.snake_antialiased(x.mT, a.view(1, 3, 1), b, axis=2, down=TAPS),
    "rms": lambda x, a, b: mul(*vt.rms_norm(x.mT, a, weight_offset=1, residual=x.mT * b)),
    "gated_rms": lambda x, a, b: vt.rms_norm(x, gate=x * a[:, None], activation="gelu"),
    "layer": lambda x, a, b: vt.layer_norm(x.mT, a, b, activation="gelu"),
    "group": lambda x, a, b: vt.group_norm(x, 1, a, b, activation="silu"),
    "adain": lambda x, a, b: vt.group_norm(x, 3, x[..., 0], b, activation="snake", alpha=a),
    "skip": lambda x, a, b: mul(*vt.snake(x, a, bias=b, residual=x * x)),
    "filtered_skip": lambda x, a, b: mul(*vt.snake_antialiased(x, a, bias=b, residual=x * x)),
    "snake_bias": lambda x, a, b: vt.snake(x, a, bias=b) * vt.snake_antialiased(x, a, bias=b),
    "gate_bias": lambda x, a, b: vt.silu_and_mul(x, bias=x[0, 0]),
}


def inputs(device, dtype=torch.float64):
    x, a, b = normal(2, 3, 4), torch.rand(3) + 0.5, torch.rand(3) + 0.5
    return [each.to(device, dtype).requires_grad_() for each in (x, a, b)]


@pytest.mark.parametrize("name", UNARY | GATED)
def test_listed_ops_and_their_gradients(device, name):
    scalars, reference = (UNARY | GATED)[name]
    op, arrays = getattr(vt, name), grid(name, device)
    expected = reference(*map(doubles, arrays))
    assert_close(op(*arrays, *scalars), expected)
    mapped = torch.vmap(lambda *arrays: op(*arrays, *scalars))(*arrays)
    assert_close(mapped.float() if mapped.is_cuda else mapped, expected)  # There 1/6 is a float.
    in_domain = [each[np.isfinite(expected).tolist()].requires_grad_() for each in arrays]
    assert gradcheck(lambda *arrays: op(*arrays, *scalars), in_domain, check_forward_ad=True)


@pytest.mark.parametrize("name", UNARY | BINARY | GATED)
def test_every_definition_can_be_translated(name):
    scalars, reference = (UNARY | BINARY | GATED)[name]
    arrays = grid(name)
    assert_close(from_definition(name)(*arrays, *scalars), reference(*map(doubles, arrays)))


def test_what_a_definition_may_say():
    def translated(definition):
        return translate(definition, {"x": None, "k": 4.0}, lambda name: getattr(torch, name))

    x = torch.tensor([-3.0, 5.0])
    assert translated("max(k, x) + min(x, -x) * min(k, 2)")(x).tolist() == [-2, -5]
    assert translated("where(k >= 4, x, 0) * sqrt(k)")(x, None).tolist() == [-6, 10]
    assert translated("sqrt(k) * x")(x[0].half(), 9.0).dtype == torch.float16
    for definition in ("x.real", "y", "sqrt(input=x)"):
        with pytest.raises(NotImplementedError, match="cannot read"):
            translated(definition)


def test_gradients_at_kinks_are_pytorchs():
    def swiglu(x):
        gate = x.clamp(max=3)
        return gate * torch.sigmoid(1.702 * gate) * (x.clamp(-3, 3) + 1)

    x = torch.tensor([-3.0, 0.0, 3.0], requires_grad=True)
    for ours, theirs in (
        (vt.relu(x), x.relu()),
        (vt.elu(x, 0.5), functional.elu(x, 0.5)),
        (vt.leaky_relu(x), functional.leaky_relu(x)),
        (vt.clamp(x, -3, 3), x.clamp(-3, 3)),
        (vt.hardsigmoid(x), functional.hardsigmoid(x)),
        (vt.relu_and_mul(x, x + 1), x.relu() * (x + 1)),
        (vt.clamped_swiglu(x, x, limit=3), swiglu(x)),
    ):
        torch.testing.assert_close(*(torch.autograd.grad(y.sum(), x) for y in (ours, theirs)))


@pytest.mark.parametrize("name", COMPOSITES)
def test_gradients(device, name):
    options = {"nondet_tol": 1e-9, "fast_mode": True}
    assert gradcheck(COMPOSITES[name], inputs(device), check_forward_ad=True, **options)
    assert gradgradcheck(COMPOSITES[name], inputs(device), **options)


@pytest.mark.parametrize("name", COMPOSITES)
def test_a_formula_computes_what_its_kernel_does(device, name):
    x, a, b = (each.detach() for each in inputs(device))
    mapped = torch.vmap(COMPOSITES[name], (0, None, None))(x[None], a, b)
    torch.testing.assert_close(mapped[0], COMPOSITES[name](x, a, b))


@pytest.mark.parametrize(
    "spec",
    [
        vecact.Quantize("int8"),
        vecact.Quantize(torch.float8_e4m3fn, 16, power_of_two=True),
        vecact.Quantize("float8_e4m3fn", scale=0.01),
    ],
)
def test_quantised_results_on_every_route(device, spec):
    def block(ops, x):
        (codes, _), h = ops.rms_norm(x, residual=x, quantize=spec)
        return codes, h, ops.silu_and_mul(x, quantize=spec)[0]

    torch.compiler.reset()
    x = normal(5, 40, device=device)
    for route in (block, torch.compile(block, fullgraph=True, backend="aot_eager")):
        torch.testing.assert_close(route(vt, x), block(vecact, x), rtol=0, atol=0)
    composed = torch.vmap(lambda x: vt.quantize(x, spec)[0].float())(x)
    assert torch.equal(composed, vecact.quantize(x, spec)[0].float())


@pytest.mark.parametrize("value", [0, 1e-30, 1e-20, -1e-5, 1e-3])
def test_the_gradient_at_the_pole(value):
    x, alpha = (torch.tensor([float(each)], requires_grad=True) for each in (2, value))
    vt.snake(x, alpha).backward()
    assert alpha.grad.item() == pytest.approx(4, rel=1e-5)
    assert x.grad.item() == pytest.approx(1 + 4 * value, rel=1e-6)


def test_taps_that_are_tensors_have_gradients(device):
    x, a, _ = inputs(device)
    taps = normal(1, 1, 12, dtype=torch.float64, device=device).requires_grad_()
    assert gradcheck(
        lambda taps: vt.snake_antialiased(x, a, up=taps / 8, down=TAPS), [taps], nondet_tol=1e-9
    )


def test_a_tensor_may_lie_at_any_address():
    x = normal(2, 3, 3)
    odd = torch.frombuffer(bytearray(b"." + x.numpy().tobytes()), dtype=x.dtype, offset=1)
    odd = odd.view(x.shape)
    for ops in (vt, vecact):
        assert torch.equal(ops.layer_norm(odd, odd[0, 0]), ops.layer_norm(x, x[0, 0]))
        assert torch.equal(ops.snake(odd, odd[0, 0]), ops.snake(x, x[0, 0]))
    with pytest.raises(ValueError, match="misaligned"):
        vecact.gelu(x, out=odd)


def test_a_parameter_on_the_meta_device_is_refused():
    x, absent = normal(1, 3, 4), torch.ones(3, device="meta")
    for call in (
        lambda: vt.snake(x, absent),
        lambda: vt.snake_antialiased(x, 1, up=absent.repeat(4)),
        lambda: vt.gelu(x.mT, bias=absent),
        lambda: vt.silu_and_mul(x, x.to("meta")),
        lambda: torch.vmap(vt.snake, (0, None))(x[None], absent),
    ):
        with pytest.raises(ValueError, match="meta"):
            call()


@pytest.mark.filterwarnings("ignore")
def test_tensors_that_only_pytorch_can_read():
    x = normal(4, 6)
    codes = torch.quantize_per_tensor(x, 0.1, 128, torch.quint8)
    assert torch.equal(vt.sigmoid(codes), torch.sigmoid(codes))
    assert torch.equal(vt.tanh(x.to_sparse()).to_dense(), x.tanh())
    distributed.init_process_group("gloo", store=distributed.HashStore(), rank=0, world_size=1)
    try:
        shards = distribute_tensor(x, distributed.init_device_mesh("cpu", (1,)), [Shard(0)])
        for op in (vt.gelu, vt.silu_and_mul, vt.softmax, lambda x: vt.snake(x, 2.0)):
            torch.testing.assert_close(op(shards).full_tensor(), op(x))
    finally:
        distributed.destroy_process_group()


def test_the_profiler_and_dispatch_modes_see_the_op():
    class Recorder(TorchDispatchMode):
        def __torch_dispatch__(self, op, types, args=(), kwargs=None):
            seen.append(op)
            return op(*args, **kwargs or {})

    x, seen = normal(4), []
    with vecact_calls() as calls:
        y = vt.gelu(x)
    assert calls == ["vecact::gelu_direct"]
    with Recorder():
        z = vt.gelu(x)
    assert (seen, torch.equal(y, z)) == ([torch.ops.vecact.gelu.default], True)


def test_pytorchs_own_ops_refuse_what_the_kernel_does():
    for message, call in {
        "even length": vt.silu_and_mul,
        "cannot go with one": lambda x: vt.snake(x, 1, 1, beta=1),
        "'precise', 'fast'": lambda x: vt.gelu(x, accuracy="exact"),
    }.items():
        with pytest.raises(ValueError, match=message):
            torch.vmap(call)(normal(2, 3))


def test_autocast_does_not_coarsen_a_gradient():
    x, a, _ = inputs("cpu", torch.float32)
    expected = torch.autograd.grad(vt.snake_antialiased(x, a).sum(), x)
    with torch.autocast("cpu"):
        torch.testing.assert_close(
            torch.autograd.grad(vt.snake_antialiased(x, a).sum(), x), expected
        )


def test_compiled_transforms_drop_no_gradient():
    x = normal(3, 4)
    slope = torch.sigmoid(x) * torch.sigmoid(-x)
    for transformed in (
        lambda x: torch.func.jvp(vt.sigmoid, (x,), (torch.ones_like(x),))[1],
        torch.func.grad(lambda x: torch.vmap(vt.sigmoid)(x).sum()),
    ):
        try:
            torch.testing.assert_close(torch.compile(transformed, backend="aot_eager")(x), slope)
        except RuntimeError as error:  # PyTorch 2.11 cannot take any custom op through this.
            assert "functorch transforms" in str(error) and torch.__version__ < "2.16"


def test_a_definition_compiles_under_a_transform():
    def both(x):
        return vt.clamped_swiglu(x, limit=1.5) * vt.softcap(x[:, :2], 2)

    def slope(x):
        return torch.func.jvp(both, (x,), (x,))[1]

    x, compiled = normal(3, 4), torch.compile(slope, backend="aot_eager", fullgraph=True)
    torch.testing.assert_close(compiled(x), slope(x))


def test_transforms():
    x = normal(3, 4)
    slope = torch.sigmoid(x) * torch.sigmoid(-x)
    torch.testing.assert_close(torch.vmap(torch.vmap(torch.func.grad(vt.sigmoid)))(x), slope)
    with forward_ad.dual_level():
        assert vt.sigmoid(x.clone().requires_grad_()).requires_grad
        dual = forward_ad.make_dual(x, torch.ones_like(x))
        with pytest.raises(RuntimeError, match="gradient"):
            torch.ops.vecact.sigmoid(dual)


@pytest.mark.filterwarnings("ignore:.*nested tensors.*prototype")
@pytest.mark.parametrize("is_grad_enabled", [False, True])
def test_what_a_kernel_refuses_goes_through_pytorch(is_grad_enabled):
    x, up = normal(3, 4), normal(3, 4)
    y = up * torch.sigmoid(x)
    with torch.set_grad_enabled(is_grad_enabled):
        torch.testing.assert_close(torch.vmap(vt.sigmoid_and_mul)(x, up), y)
        torch.testing.assert_close(torch.func.functionalize(vt.sigmoid_and_mul)(x, up), y)
        second_row = torch.func.functionalize(lambda x, up: vt.sigmoid_and_mul(x[1], up[1]))
        torch.testing.assert_close(second_row(x, up), y[1])
        _, tangent = torch.func.jvp(lambda u: vt.sigmoid_and_mul(x, u), (up,), (up,))
        torch.testing.assert_close(tangent, y)
        with forward_ad.dual_level():
            dual = vt.sigmoid_and_mul(x, forward_ad.make_dual(up, up))
            torch.testing.assert_close(forward_ad.unpack_dual(dual).tangent, y)
        nested = torch.nested.nested_tensor([x, x[:2]])
        assert torch.equal(vt.neg(nested).unbind()[1], -x[:2])
        assert vt.sigmoid_and_mul(x.to("meta"), up.to("meta")).is_meta
        with pytest.raises(TypeError, match="dtype"):
            vt.sigmoid_and_mul(x, up.double())


def test_no_route_drops_a_gradient():
    x, weight = normal(1, 2, 5).requires_grad_(), torch.tensor(0.5, requires_grad=True)
    for call in (
        lambda: vt.elu(x, weight),
        lambda: vt.elu(x.detach(), weight),
        lambda: vt.snake(x, [weight, weight]),
        lambda: vt.snake_antialiased(x, 1, up=[weight] * 12),
        lambda: torch.func.jvp(lambda x: 2 * torch.ops.vecact.gelu(x), (x,), (x,)),
    ):
        with pytest.raises(RuntimeError, match="gradient"):
            call()
    with torch.autograd.graph.save_on_cpu():
        vt.exp(x).sum().backward()
    torch.testing.assert_close(x.grad, x.exp())


def test_each_function_is_an_ordinary_one():
    torch.compiler.reset()
    x = normal(4).requires_grad_()
    assert pickle.loads(pickle.dumps(vt.gelu)) is vt.gelu
    with pytest.raises(TypeError, match="positional"):
        vt.gelu(x, x)
    for name, (scalars, _) in list(UNARY.items())[:10]:  # More than the limit on recompiling one.
        op = getattr(vt, name)
        assert torch.equal(
            torch.compile(op, fullgraph=True, backend="eager")(x, *scalars), op(x, *scalars)
        )
    nested = torch.nested.nested_tensor([torch.ones(2), torch.ones(3)], layout=torch.jagged)
    assert vt.neg(nested).values().tolist() == [-1] * 5


def test_opcheck(device):
    x, a, b = inputs(device, torch.float32)
    ops = torch.ops.vecact
    torch.library.opcheck(ops.elu, (x.detach().mT[:, 1:], 0.5))
    torch.library.opcheck(ops.silu_and_mul, (x,), {"interleaved": True})
    torch.library.opcheck(ops.snake_antialiased, (x, a, b))
    torch.library.opcheck(ops.layer_norm, (x.mT, a, b), {"residual": x.mT})
    torch.library.opcheck(ops.quantize, (x.detach(), "int8", 3))
    torch.library.opcheck(ops.group_norm, (x.mT.contiguous().mT, 1, a, b))


def everything(x, a, b):
    return [each(x, a, b) for each in COMPOSITES.values()]


@pytest.mark.parametrize("dynamic", [False, True])
def test_compile_with_gradients(device, dynamic):
    torch.compiler.reset()
    compiled = torch.compile(everything, fullgraph=True, dynamic=dynamic, backend="aot_eager")
    arguments = inputs(device)
    results = [each(*arguments) for each in (compiled, everything)]
    torch.testing.assert_close(*results)
    totals = (sum(y.square().sum() for y in each) for each in results)
    torch.testing.assert_close(*(torch.autograd.grad(total, arguments) for total in totals))


def test_inductor_and_cuda_graphs(device):
    torch.compiler.reset()
    # Probing for vector instructions and precompiling headers would take most of the test's time.
    brief = {"cpp.vec_isa_ok": False, "cpp_cache_precompile_headers": False}
    compiled = torch.compile(
        everything, fullgraph=True, options={"triton.cudagraphs": True} | brief
    )
    with torch.no_grad():
        for _ in range(3):
            arguments = [each.detach() for each in inputs(device, torch.float32)]
            torch.testing.assert_close(compiled(*arguments), everything(*arguments))


def test_tracers_see_the_op():
    x, other = normal(2, 5), normal(3, 5)
    module = vt.Activation("gelu")
    rows = ({0: torch.export.Dim("rows")},)
    for traced in (
        *([torch.jit.trace(module, x)] if hasattr(torch.jit, "trace") else []),
        torch.fx.symbolic_trace(module),
        make_fx(module)(x),
        torch.export.export(module, (x,), dynamic_shapes=rows).module(),
    ):
        assert "vecact" in traced.code
        assert torch.equal(traced(other), vecact.gelu(other))
    assert module(x.to("meta")).shape == x.shape
