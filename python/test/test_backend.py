"""torch.compile(model, backend="vecact") gives what the model does, and says what it fused."""

import copy

import pytest
import torch
from families import FAMILIES, AdaIN, Vae, build, randomised, vecact_calls
from references import normal
from torch import nn
from torch.nn import functional

import vecact.torch as vt
from vecact.torch import _backend, _channels_last
from vecact.torch._channels_last import ON_IMAGES
from vecact.torch._fx import name_of

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit")

# Probing for vector instructions and precompiling headers would take most of a test's time.
BRIEF = {"cpp.vec_isa_ok": False, "cpp_cache_precompile_headers": False}
LARGE = (2, 8, 2050)


@pytest.fixture(autouse=True)
def fresh():
    torch.compiler.reset()


def compiled(function, dynamic=None, **options):
    """Also a list that gets a report for each graph."""
    reports = []
    options = {"rest": "eager", "report": reports.append} | options
    return torch.compile(function, backend="vecact", dynamic=dynamic, options=options), reports


def fused(reports):
    return [each.replacement for report in reports for each in report.swapped]


def reasons(reports):
    return " ".join(each.reason for report in reports for each in report.left)


def assert_same(actual, expected):
    pairs = zip(*(y if isinstance(y, tuple) else (y,) for y in (actual, expected)), strict=True)
    for ours, theirs in pairs:
        share = max(2e-5, 4 * torch.finfo(theirs.dtype).eps)
        size = float(theirs.detach().abs().max())
        torch.testing.assert_close(ours, theirs, rtol=0, atol=share * size, check_stride=True)


def snake(x, a):
    return x + (1 / a) * (torch.sin(a * x) ** 2)


def rms(x, w):
    h = x.float()
    return w * (h * torch.rsqrt(h.pow(2).mean(-1, keepdim=True) + 1e-6)).to(x.dtype)


def gpt_oss(x, *_):
    both = x.repeat(1, 1, 2)
    gate, up = both[..., ::2].clamp(min=None, max=3.0), both[..., 1::2].clamp(min=-3.0, max=3.0)
    return (up + 1) * (gate * torch.sigmoid(gate * 1.702))


def with_a_skip(x, y, a, w):
    h = x + y
    return rms(h, w), h * 2


# Each takes x and y, a value for each channel, and one for each column.
CHAINS = {
    "snake": lambda x, y, a, w: snake(x, a),
    "add + snake": lambda x, y, a, w: snake(x + y, a),
    "gelu": lambda x, y, a, w: functional.gelu(x * y),
    "softcap": lambda x, y, a, w: torch.tanh(x * y / 30.0) * 30.0,
    "silu_and_mul": lambda x, y, a, w: functional.silu(x) * y,
    "clamped_swiglu": gpt_oss,
    "add + rms_norm": with_a_skip,
    "rms_norm + silu_and_mul": lambda x, y, a, w: rms(x, w) * functional.silu(y),
    "layer_norm + gelu": lambda x, y, a, w: functional.gelu(
        functional.layer_norm(x, w.shape, w, w * 2)
    ),
    "add + group_norm + silu": lambda x, y, a, w: functional.silu(
        functional.group_norm(x + y, 2, a.flatten())
    ),
    "group_norm + snake": lambda x, y, a, w: snake(
        (1 + y[..., :1]) * functional.instance_norm(x, weight=a.flatten(), bias=a.flatten())
        + y[..., 1:2],
        a,
    ),
}


@pytest.fixture(autouse=True)
def small_tensors_repay_on_a_gpu(monkeypatch):
    monkeypatch.setitem(_backend._NODES_IN_A_CALL, "cuda", 0)


def operands(dtype=torch.float32, shape=LARGE, device="cpu"):
    given = (normal(*shape), normal(*shape), torch.rand(1, shape[1], 1) + 0.5, normal(shape[2]))
    return [each.to(device, dtype) for each in given]


@pytest.mark.parametrize("name", CHAINS)
def test_a_chain_becomes_one_call(device, name):
    function, reports = compiled(CHAINS[name], dynamic=False)
    for dtype, shape in ((torch.float32, LARGE), (torch.bfloat16, (1, 16, 2050))):
        given = operands(dtype, shape, device)
        function(*given)
        with vecact_calls() as calls:
            y = function(*given)
        assert_same(y, CHAINS[name](*given))
        assert len(calls) == 1
    assert fused(reports) == [name, name]


@pytest.mark.parametrize("name", CHAINS)
def test_any_strides_devices_and_mixed_dtypes(device, name):
    function, _ = compiled(CHAINS[name])
    x, y, a, w = operands(device=device)
    for given in ((x.mT.contiguous().mT, y, a, w), (x, y.mT.contiguous().mT, a, w)):
        assert_same(function(*given), CHAINS[name](*given))
    if "layer" not in name and "group" not in name:
        given = (x.bfloat16(), y.bfloat16(), a, w)
        torch.testing.assert_close(function(*given), CHAINS[name](*given), rtol=0.03, atol=0.03)


@pytest.mark.parametrize("name", CHAINS)
def test_gradients(device, name):
    function, reports = compiled(CHAINS[name])
    given = [each.requires_grad_() for each in operands(device=device)]
    found = []
    for run in (function, CHAINS[name]):
        y = run(*given)
        loss = (sum(y) if isinstance(y, tuple) else y).sin().sum()
        found.append(torch.autograd.grad(loss, given, materialize_grads=True))
    assert fused(reports)
    for ours, theirs in zip(*found, strict=True):
        torch.testing.assert_close(ours, theirs, rtol=0, atol=2e-4 * float(theirs.abs().max()))


@pytest.mark.parametrize("family", FAMILIES)
def test_one_graph_serves_every_size(device, family):
    model, x = build(family, device)
    vt.patch(model)
    function, reports = compiled(model, dynamic=True)
    with torch.no_grad(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        for batch in (x.repeat(301, 1, 1), x.repeat(50, 1, 1)):
            assert_same(function(batch), model(batch))
    assert len(reports) == 1
    assert fused(reports)
    is_filtered = "AntialiasedSnake" in FAMILIES[family][2]
    assert is_filtered == any("snake_antialiased" in each for each in fused(reports))


def overwritten(x, a):
    wave = torch.sin(a * x) ** 2 / a
    x.mul_(2)
    return x + wave


def overwritten_through_a_view(x, a):
    wave = torch.sin(a * x) ** 2 / a
    x[0] = 1
    return x + wave


def also_read(x, a):
    angle = a * x
    return x + torch.sin(angle) ** 2 / a, angle


def reshaped_later(x, a):
    y = snake(x, a)
    return y.unsqueeze_(0)


def sum_read_first(x, a):
    h = x + x.flip(0)
    other = h.cos()
    return snake(h, a), other


def overwritten_by_a_sort(x, a):
    gate = torch.sigmoid(x)
    torch.sort(x * 2, out=(x, torch.empty_like(x, dtype=torch.long)))
    return gate * x


def with_a_pause(x, a):
    wave = torch.sin(a * x) ** 2 / a
    with torch.enable_grad():
        return x + wave


@pytest.mark.parametrize(
    ("function", "expected", "reason"),
    [
        (overwritten, [], ""),
        (overwritten_through_a_view, [], "may write"),
        (with_a_pause, [], "change a mode"),
        (overwritten_by_a_sort, ["sigmoid"], "may write"),
        (also_read, [], ""),
        (lambda x, a: (functional.silu(x) * x.flip(0)).view(-1), ["silu_and_mul"], ""),
        (lambda x, a: x * torch.rsqrt(x.view(-1).pow(2).mean(-1, keepdim=True) + 1e-6), [], ""),
        (lambda x, a: functional.logsigmoid(x.mT), [], "other strides"),
        (lambda x, a: torch.tanh(x[()] * torch.mul(2.0, 3.0)), ["tanh"], ""),
        (reshaped_later, [], ""),
        (sum_read_first, ["snake"], ""),
        (lambda x, a: functional.silu(x, inplace=True), [], ""),
        (lambda x, a: functional.gelu(x[..., :9]), [], "too small"),
        (lambda x, a: functional.gelu(x.half()).float().relu().half(), ["gelu"], "as fast"),
        (lambda x, a: rms(x.double(), 1), ["rms_norm"], ""),
        (lambda x, a: torch.vmap(functional.gelu)(x), [], ""),
        (lambda x, a: torch.func.jvp(functional.gelu, (x,), (x,))[1], [], ""),
    ],
)
def test_what_would_differ_is_left(function, expected, reason):
    ours, reports = compiled(function)
    x, _, a, _ = operands()
    mine, theirs = x.clone(), x.clone()
    with torch.no_grad():
        assert_same((ours(mine, a)), function(theirs, a))
    assert torch.equal(mine, theirs)
    assert set(fused(reports)) <= set(expected)
    assert reason in reasons(reports)


def test_a_later_write_spoils_no_gradient():
    def function(x, a):
        for _ in range(2):
            h = x * 2
            y = snake(h, a)
            h += y
            x = torch.tanh(h / 30) * 30
        return h, x

    x, _, a, _ = operands()
    ours, reports = compiled(function)
    found = []
    for run in (ours, function):
        h, y = run(x.requires_grad_(), a)
        found.append(torch.autograd.grad(h.add_(y).sum(), x))
    assert_same(*found)
    assert fused(reports) == ["snake", "softcap"] * 2


def test_numbers_that_vary_and_sizes_that_depend_on_data():
    def function(x, scale):
        return torch.tanh(x / scale) * scale, functional.gelu(
            x[x[:, 0, 0] > -9].mT * x.max().item()
        )

    x, reports = normal(*LARGE), []
    options = {"rest": "eager", "report": reports.append}
    ours = torch.compile(function, backend="vecact", fullgraph=True, options=options)
    for scale in (1.5, 2.5, 3.5, 4.5):
        assert_same(ours(x, scale), function(x, scale))
    assert len(reports) == 2


def test_random_numbers_are_still_drawn():
    def function(x):
        return functional.gelu(x.type_as(torch.rand(3))) + torch.rand(1)

    x, found = normal(*LARGE), []
    for run in (compiled(function)[0], function):
        torch.manual_seed(2)
        found.append(run(x))
    assert_same(*found)


@pytest.mark.parametrize("is_training", [False, True])
def test_inductor_takes_the_rest(device, is_training):
    model = nn.Sequential(AdaIN(8), build("bigvgan", "cpu")[0], nn.SiLU(), Vae(8))
    model, x = randomised(model).to(device), normal(*LARGE, device=device)
    plain = copy.deepcopy(model)
    function, reports = compiled(model, rest="inductor", **BRIEF, **{"triton.cudagraphs": True})
    with torch.set_grad_enabled(is_training), torch.backends.cudnn.flags(True, allow_tf32=False):
        ours, theirs = function(x), plain(x)
        assert_same(ours, theirs)
        if is_training:
            (ours.sin().sum() + theirs.sin().sum()).backward()
            for mine, other in zip(model.parameters(), plain.parameters(), strict=True):
                torch.testing.assert_close(mine.grad, other.grad, rtol=1e-3, atol=0.02)
    assert "snake_antialiased" in fused(reports)
    assert "x left SiLU (silu): " in str(reports[0])


@pytest.mark.parametrize("groups", [1, 2, 6])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"stride": 3, "padding": [4], "dilation": (2,)},
        {"padding": "same", "dilation": 3},
        {"padding": "valid", "stride": [2]},
    ],
)
@pytest.mark.filterwarnings("ignore:Using padding='same'")
def test_a_convolution_with_channels_last_is_the_same(groups, options):
    x, w, b = normal(2, 6, 31), normal(6, 6 // groups, 4), normal(6)
    for bias in (b, None):
        given = (x, w, bias)
        for name, ours in ON_IMAGES.items():
            if name == "conv1d" or not isinstance(options.get("padding"), str):
                expected = getattr(torch, name)(*given, **options, groups=groups)
                assert_same(ours(*given, **options, groups=groups), expected)


@pytest.mark.parametrize("groups", [1, 6])
def test_channels_last_takes_symbolic_lengths_and_keywords(groups, monkeypatch):
    monkeypatch.setattr(_channels_last, "FEWEST_ELEMENTS", 0)
    monkeypatch.setattr(_channels_last, "_suits", lambda node: name_of(node) in ON_IMAGES)
    w, a, taps = normal(6, 6 // groups, 4), normal(6), normal(12)

    def model(x, stride):
        h = functional.conv1d(x, w, stride=stride, padding=x.size(-1) % 2 + 1, groups=groups)
        h = functional.conv_transpose1d(h, w, stride=stride, groups=groups)
        return torch.ops.vecact.snake_filtered.default(h, alpha=a, up=taps, down=taps)

    function, reports = compiled(model, dynamic=True, rest="inductor", **BRIEF)
    x = normal(2, 6, 43)
    assert_same(function(x, 2), model(x, 2))
    assert fused(reports) == ["one with channels last"] * 2


def test_a_depthwise_convolution_reads_a_view_where_it_is(device, monkeypatch):
    monkeypatch.setattr(_channels_last, "FEWEST_ELEMENTS", 0)
    monkeypatch.setattr(_channels_last, "_suits", lambda node: name_of(node) in ON_IMAGES)
    w = normal(8, 1, 3, device=device)

    def model(h, g):
        views = (h[:, 5:].mT, (h * 2)[:, 5:].mT, h[:, 5:].mT.contiguous(), g[1:], g[..., 3:])
        return [functional.conv1d(each, w, groups=8) for each in views]

    function, _ = compiled(model, rest="inductor", **BRIEF)
    given = normal(1, 40, 8, device=device), normal(3, 8, 40, device=device)
    torch.testing.assert_close(function(*given), model(*given), rtol=0.01, atol=0.01)


@pytest.mark.parametrize("dynamic", [False, True])
def test_convolutions_keep_channels_last_and_the_model_sees_nothing(cuda, dynamic, monkeypatch):
    monkeypatch.setattr(_channels_last, "FEWEST_ELEMENTS", 0)
    vocoder = build("bigvgan", cuda)[0].half()
    w, b = (normal(*size, device=cuda).half() / 4 for size in ((8, 4, 3), (8,)))

    def model(x):
        h = functional.conv1d(x, w, b, padding="same", dilation=2, groups=2)
        h = functional.conv_transpose1d(h.tanh(), w, b, 3, [1], 2, groups=2, dilation=[2])
        h = functional.conv1d(h, w[:, :1], b, 2, 3, 3, groups=8)
        return vocoder(h).view(len(x), -1), h

    function, reports = compiled(model, dynamic=dynamic, rest="inductor", **BRIEF)
    x = normal(3, 8, 50, device=cuda).half()
    with torch.no_grad():
        for ours, theirs in zip(function(x), model(x), strict=True):
            torch.testing.assert_close(ours, theirs, rtol=0.02, atol=0.02, check_stride=True)
    assert fused(reports).count("one with channels last") >= 2


def test_inductor_lets_ops_work_in_place_only_on_what_is_spent():
    def function(x, y, a, w):
        kept, spent = x @ torch.eye(x.size(-1)), y @ torch.eye(x.size(-1))
        view, h = kept[0], spent + y.view_as(x)
        return snake(kept, a), snake(h, a), view + 1, h

    ours, reports = compiled(function, rest="inductor", **BRIEF)
    given = operands(shape=(4096, 8, 16))
    before = [each.clone() for each in given]
    assert_same(ours(*given), function(*before))
    assert all(map(torch.equal, given, before))
    with vecact_calls() as calls:
        ours(*given)
    assert (fused(reports), calls) == (
        ["snake", "add + snake"],
        ["vecact::snake_", "vecact::snake_staged_"],
    )


def test_options():
    x = normal(*LARGE)
    fast, _ = compiled(nn.GELU(), accuracy="fast")
    assert torch.equal(fast(x), vt.gelu(x, accuracy="fast"))
    for options, message in (
        ({"rest": "none"}, "'inductor', 'eager'"),
        ({"accuracy": "exact"}, "'precise', 'fast'"),
        ({"max_autotune": True}, "unknown without Inductor"),
    ):
        with pytest.raises(RuntimeError, match=message):
            compiled(nn.GELU(), **options)[0](x)
    assert torch.equal(
        torch.compile(vt.gelu, backend="vecact", mode="reduce-overhead")(x), vt.gelu(x)
    )
