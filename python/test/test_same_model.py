"""Whatever a user does to a patched model, it behaves as an unpatched copy does."""

import copy
import io
import pickle
import types
from contextlib import nullcontext
from functools import partial
from unittest import mock

import accelerate
import onnxruntime
import pytest
import torch
from families import FAMILIES, build, vecact_calls
from references import needs_torchscript
from torch import distributed, nn
from torch.autograd import forward_ad
from torch.distributed import fsdp, tensor
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn.utils import parametrize, prune
from torch.utils.checkpoint import checkpoint, set_checkpoint_early_stop
from torch.utils.flop_counter import FlopCounterMode

import vecact.torch as vt

pytestmark = pytest.mark.filterwarnings("ignore", "error:vecact")

ACTIONS = {}
EXPECTED = {}


def action(function):
    """Takes a model that has run once, and its input. Gives what must be the same."""
    ACTIONS[function.__name__] = function
    return function


def gives(expected):
    """For a slow action whose result is known: the unpatched model runs `expected` instead."""

    def note(function):
        EXPECTED[function.__name__] = expected
        return function

    return note


def outcome(call):
    """For what some models refuse, patched or not."""
    try:
        return call()
    except Exception as error:
        return type(error).__name__


def is_activation(module):
    name = type(module).__name__.lower()
    return any(word in name for word in ("elu", "silu", "tanh", "snake", "mish"))


def places_of_activations(model):
    children = ((m, *each) for m in list(model.modules()) for each in m.named_children())
    return [(parent, name) for parent, name, child in children if is_activation(child)]


@action
def other_shapes(model, x):
    shapes = (
        x[:1],
        x.mT.contiguous().mT,
        x[:1].expand_as(x),
        x[:0],
        x[0],
        x[None],
        x.tile(1, 1, 2),
    )
    return [outcome(lambda each=each: model(each)) for each in shapes]


@action
def inference_mode(model, x):
    with torch.inference_mode():
        return model(x), copy.deepcopy(model)(x)


@action
def load(model, x):
    state = {key: value * 1.1 for key, value in model.state_dict().items()}
    model.load_state_dict(state)
    loaded = model(x)
    model.load_state_dict({key: value * 0.8 for key, value in state.items()}, assign=True)
    return loaded, model(x), list(model.state_dict())


@action
def write_in_place(model, x):
    for each in (*model.parameters(), *model.buffers()):
        if each.is_floating_point():
            each.data *= 0.8
    return model(x)


@action
def cast(model, x):
    dtypes = (torch.float64, torch.float16, torch.bfloat16, torch.float32)
    return [model.to(each)(x.to(each)) for each in dtypes]


@action
def keep_activations_in_float32(model, x):
    model.bfloat16()
    for parent, name in places_of_activations(model):
        getattr(parent, name).float()
    return outcome(lambda: model(x.bfloat16()))


@action
def autocast(model, x):
    with torch.autocast(x.device.type, torch.bfloat16):
        return model(x)


@action
def move(model, x):
    state = dict(model.named_parameters()) | dict(model.named_buffers())
    results = [copy.deepcopy(model).cpu()(x.cpu())]
    results.append(outcome(lambda: model.to("meta")(x.to("meta")).shape))
    for key, value in model.to_empty(device=x.device).state_dict(keep_vars=True).items():
        value.copy_(state[key])
    for key, value in model.named_buffers():
        value.copy_(state[key])
    return *results, model(x)


@action
def hook(model, x):
    results = []
    for parent, name in places_of_activations(model):
        module = getattr(parent, name)
        with module.register_forward_hook(lambda _, args, y: y / 2):
            results.append(model(x))
        with module.register_forward_pre_hook(lambda _, args: -args[0]):
            results.append(model(x))
    return *results, model(x)


@action
def hook_everything(model, x):
    calls = []
    with nn.modules.module.register_module_forward_hook(lambda m, *_: calls.append(type(m))):
        everywhere = model(x)
    for each in model.modules():
        each.register_forward_hook(lambda m, *_: calls.append(type(m)))
    return everywhere, model(x), calls


@action
def replace_activations(model, x):
    places, results = places_of_activations(model), []
    for replacement in (nn.ReLU(), nn.Softsign(), nn.GELU()):
        for parent, name in places:
            setattr(parent, name, replacement)
        results.append(model(x))
    return results


@action
def replace_forwards(model, x):
    modules = [getattr(*each) for each in places_of_activations(model)]
    with mock.patch.object(type(modules[0]), "forward", lambda _, x: x.cos()):
        of_class = model(x)
    for each in modules:
        each.forward = lambda x, inner=each.forward: inner(x) / 2
    return of_class, model(x)


@action
def replace_functions(model, x):
    functions = dict.fromkeys(("elu", "gelu", "silu"), lambda x, *_, **__: x.cos())
    with (
        mock.patch.multiple(nn.functional, **functions),
        mock.patch.multiple(torch, sin=torch.cos, tanh=torch.cos),
    ):
        return model(x)


@action
def set_attributes(model, x):
    changes = {"alpha": 0.1, "epsilon": 0.5, "no_div_by_zero": 0.5, "padding": "reflect"}
    for module in model.modules():
        for key in changes.keys() & vars(module).keys():
            if type(getattr(module, key)) is type(changes[key]):
                setattr(module, key, changes[key])
    return model(x)


@action
def reparametrize(model, x):
    for index, (name, _) in enumerate(list(model.named_parameters())):
        path, _, key = name.rpartition(".")
        if index % 2:
            prune.l1_unstructured(model.get_submodule(path), key, 0.2)
        else:
            parametrize.register_parametrization(model.get_submodule(path), key, nn.Softsign())
    return model(x)


@action
def quantize(model, x):
    return torch.ao.quantization.quantize_dynamic(model.cpu(), {nn.Linear})(x.cpu())


@action
def copies(model, x):
    deep = copy.deepcopy(model)
    write_in_place(deep, x)
    return deep(x), model(x)


@action
def shallow_copies(model, x):
    """As DataParallel makes them."""

    def replicate(module):
        replica = module._replicate_for_data_parallel()
        for name, child in module.named_children():
            setattr(replica, name, replicate(child))
        for name, parameter in module._parameters.items():
            setattr(replica, name, None if parameter is None else parameter * 0.8)
        return replica

    replicated = replicate(model)(x)
    for parent, name in places_of_activations(model):
        setattr(parent, name, copy.copy(getattr(parent, name)))
    return replicated, set_attributes(model, x), nn.DataParallel(model)(x).cpu()


@action
def rebind_and_copy_wrapped(model, x):
    """As libraries wrap a forward: they bind its function anew, or keep it under another name."""
    for index, each in enumerate(m for m in model.modules() if not isinstance(m, nn.ModuleList)):
        if index % 2:
            each.forward = types.MethodType(each.forward.__func__, each)
        else:
            each.inner = each.forward
    twins = copy.deepcopy(model), pickle.loads(pickle.dumps(model))
    return model(x), [write_in_place(each, x) for each in twins], twins[0].inner(x), model(x)


@action
def transplant(model, x):
    def halved(self, x):
        return super(type(self), self).forward(x) / 2

    for parent, name in places_of_activations(model):
        old = getattr(parent, name)
        new = object.__new__(type("Halved", (type(old),), {"forward": halved}))
        vars(new).update(vars(old))
        setattr(parent, name, new)
    return model(x), copy.deepcopy(model)(x)


@action
def intercept_calls(model, x):
    def call(self, *args, real=nn.Module.__call__, **kwargs):
        calls.append(type(self))
        return real(self, *args, **kwargs)

    calls = []
    with mock.patch.object(nn.Module, "__call__", call):
        return model(x), calls


@action
def pickles(model, x):
    data = pickle.dumps(model)
    assert b"vecact" not in data
    return pickle.loads(data)(x), model(x)


@action
def offload(model, x):
    accelerate.cpu_offload(model, x.device, offload_buffers=True)
    offloaded = model(x), model(-x)
    accelerate.hooks.remove_hook_from_submodules(model)
    return offloaded, model.to(x.device)(x)


@action
def train(model, x):
    optimizer = torch.optim.SGD(model.train().parameters(), 0.01)
    # Stopping early raises an exception, which a TorchScript function does not let through.
    with torch.enable_grad(), set_checkpoint_early_stop(False):
        for run in (model, *(partial(checkpoint, model, use_reentrant=r) for r in (True, False))):
            optimizer.zero_grad()
            run(x.clone().requires_grad_()).sin().mean().backward()
            optimizer.step()
        optimizer.zero_grad()
        model(x).sin().mean().backward()
    return [each.grad for each in model.parameters()], model(x), model.eval()(x)


@action
def penalise_gradients(model, x):
    with torch.enable_grad():
        x = x.clone().requires_grad_()
        (slope,) = torch.autograd.grad(model(x).sin().mean(), x, create_graph=True)
        return slope.detach(), torch.autograd.grad(slope.square().sum(), x)[0].contiguous()


@action
def transform(model, x):
    def call(parameters):
        return torch.func.functional_call(model, parameters, x)

    ensemble = {key: torch.stack((each, each * 0.8)) for key, each in model.named_parameters()}
    with forward_ad.dual_level():
        dual = outcome(lambda: forward_ad.unpack_dual(model(forward_ad.make_dual(x, x))).tangent)
    return (
        call({key: each[1] for key, each in ensemble.items()}),
        outcome(lambda: torch.vmap(call)(ensemble)),
        outcome(lambda: torch.func.jvp(model, (x,), (x,))),
        outcome(lambda: torch.func.grad(lambda x: model(x).sin().sum())(x)),
        dual,
    )


@action
def count_flops(model, x):
    with FlopCounterMode(display=False) as counter:
        return model(x), counter.get_total_flops()


@action
def shard(model, x):
    backend = "nccl" if x.is_cuda else "gloo"
    distributed.init_process_group(backend, store=distributed.HashStore(), rank=0, world_size=1)
    try:
        mesh = distributed.init_device_mesh(x.device.type, (1,))
        spread = tensor.distribute_module(copy.deepcopy(model), mesh)
        whole = outcome(lambda: spread(tensor.distribute_tensor(x, mesh)).full_tensor())
        for each in (*(getattr(*each) for each in places_of_activations(model)), model):
            fsdp.fully_shard(each, mesh=mesh)
        return whole, model(x), model(-x)
    finally:
        distributed.destroy_process_group()


@action
@gives(lambda model, x: (model(x), model(x)))
def compile_whole(model, x):
    torch.compiler.reset()
    return torch.compile(model, backend="eager", fullgraph=True)(x), model(x)


@action
def export(model, x):
    exported = torch.export.export(model, (x,)).module()
    traced = outcome(lambda: make_fx(model)(x)(-x))
    return exported(-x), traced, outcome(lambda: torch.fx.symbolic_trace(model)(-x))


def _through_onnx(model, x, **options):
    file = io.BytesIO()
    torch.onnx.export(model.cpu(), (x.cpu(),), file, input_names=["x"], verbose=False, **options)
    session = onnxruntime.InferenceSession(file.getvalue())
    return torch.from_numpy(session.run(None, {"x": -x.cpu().numpy()})[0])


@action
def onnx_by_tracing(model, x):
    return outcome(lambda: _through_onnx(model, x, dynamo=False))


@action
@gives(lambda model, x: model.cpu()(-x.cpu()).contiguous())
def onnx_by_default(model, x):
    return _through_onnx(model, x)


@action
def torchscript(model, x):
    return outcome(lambda: torch.jit.trace(model, x)(-x)), outcome(
        lambda: torch.jit.script(model)(x)
    )


def assert_same(actual, expected, tolerance):
    if isinstance(expected, (tuple, list)):
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair, tolerance)
    elif isinstance(expected, torch.Tensor):
        assert isinstance(actual, torch.Tensor), actual
        assert actual.stride() == expected.stride()
        share = max(tolerance, 10 * torch.finfo(expected.dtype).eps)
        size = float(expected.abs().max()) if expected.numel() else 0
        torch.testing.assert_close(actual, expected, rtol=0, atol=share * size + 1e-8)
    else:
        assert actual == expected


@pytest.fixture(autouse=True)
def exact_products():
    with torch.no_grad(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield


@pytest.fixture(autouse=True)
def unfused_scripts():
    """After a few calls on a GPU, TorchScript fuses SNAC's Snake into a kernel that breaks on
    DTensors and under vmap. Two copies of a model would differ by which of them had called it."""
    with torch.jit.optimized_execution(False) if hasattr(torch.jit, "trace") else nullcontext():
        yield


@pytest.mark.parametrize("family", FAMILIES)
def test_vecact_runs(device, family):
    model, x = build(family, device)
    modules, expected = list(model.modules()), model(x)
    classes = [type(each) for each in modules]
    report = vt.patch(model)
    assert ({each.replacement for each in report.swapped}) == FAMILIES[family][2]
    assert list(model.modules()) == modules
    assert [type(each) for each in modules] == classes
    for each in (model, copy.deepcopy(model)):
        with vecact_calls() as calls:
            assert_same(each(x), expected, 2e-5)
        assert len(calls) == len(report.swapped)


@pytest.mark.parametrize(
    "name",
    [pytest.param(each, marks=needs_torchscript) if "script" in each else each for each in ACTIONS],
)
@pytest.mark.parametrize("family", FAMILIES)
def test_the_same(device, family, name):
    plain, x = build(family, device)
    patched = copy.deepcopy(plain)
    vt.patch(patched)
    results = []
    for model, run in ((patched, ACTIONS[name]), (plain, EXPECTED.get(name, ACTIONS[name]))):
        model(x)
        torch.manual_seed(2)
        results.append(run(model, x))
    is_coarse = name in ("autocast", "keep_activations_in_float32", "quantize")
    assert_same(*results, 0.05 if is_coarse else 2e-5)
