"""patch and the modules, on models that others wrote and on ones that only look like them."""

import copy

import pytest
import references
import torch
import transformers
from references import assert_close, doubles, needs_torchscript, normal
from torch import nn
from torch.nn import functional

import vecact.torch as vt

pytestmark = pytest.mark.filterwarnings("ignore:.*(torch.jit|weight_norm)")

LANGUAGE = {
    "vocab_size": 50,
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "pad_token_id": 0,
    "bos_token_id": 0,
    "eos_token_id": 0,
}


class SnakeBeta(nn.Module):
    def __init__(self, channels, power=2):
        super().__init__()
        self.power = power
        self.alpha, self.beta = (nn.Parameter(torch.zeros(channels)) for _ in range(2))

    def forward(self, x):
        a, b = (each.exp()[:, None] for each in (self.alpha, self.beta))
        return x + torch.sin(a * x) ** self.power / (b + 1e-9)


class Activation1d(nn.Module):
    """With the parts and the state dict of BigVGAN's, and taps that are not symmetric."""

    def __init__(self, channels, padding="replicate"):
        super().__init__()
        self.padding = padding
        self.act, self.upsample, self.downsample = SnakeBeta(channels), nn.Module(), nn.Module()
        self.downsample.lowpass = nn.Module()
        for holder in (self.upsample, self.downsample.lowpass):
            holder.register_buffer("filter", torch.rand(1, 1, 12) / 6)

    def spread(self, taps, count):
        return taps.expand(count, 1, 12)

    def forward(self, x):
        count = x.shape[1]
        up, down = (self.spread(taps, count) for taps in self.buffers())
        u = functional.pad(x, (5, 5), self.padding)
        u = self.act(2 * functional.conv_transpose1d(u, up, stride=2, groups=count)[..., 15:-15])
        u = functional.pad(u, (5, 6), self.padding)
        return functional.conv1d(u, down, stride=2, groups=count)


class LastChannelReversed(Activation1d):
    def spread(self, taps, count):
        return torch.cat((taps.expand(count - 1, 1, 12), taps.flip(-1)))


def language_model(kind, **options):
    config = transformers.AutoConfig.for_model(kind, **LANGUAGE, **options)
    return transformers.AutoModel.from_config(config), torch.randint(50, (2, 9))


def dac():
    sizes = {"encoder_hidden_size": 4, "decoder_hidden_size": 16, "downsampling_ratios": [2, 4]}
    model = transformers.DacModel(transformers.DacConfig(**sizes)).decoder
    return model, normal(1, model.conv1.in_channels, 20)


MODELS = {
    "gpt2": (lambda: language_model("gpt2"), {"Activation(gelu_tanh)"}),
    "bert": (lambda: language_model("bert"), {"Activation(gelu)", "Activation(tanh)"}),
    "llama": (lambda: language_model("llama"), {"GatedMLP(silu_and_mul)"}),
    "phi3": (lambda: language_model("phi3"), {"GatedMLP(silu_and_mul)"}),
    "gemma": (lambda: language_model("gemma"), {"GatedMLP(gelu_tanh_and_mul)"}),
    "dac": (dac, {"Snake", "Activation(tanh)"}),
    "bigvgan": (lambda: (nn.Sequential(Activation1d(3)), normal(2, 3, 30)), {"AntialiasedSnake"}),
}


def randomise(model):
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            if name.endswith(("alpha", "beta")):
                parameter.uniform_(0.3, 1.5)


def output_and_gradients(model, x):
    model.zero_grad()
    y = model(x)
    y = y if isinstance(y, torch.Tensor) else y.last_hidden_state
    y.sin().sum().backward()
    return y, {name: each.grad for name, each in model.named_parameters()}


@pytest.mark.parametrize("name", MODELS)
def test_a_patched_model_keeps_its_state_results_and_gradients(device, name):
    build, replacements = MODELS[name]
    model, x = build()
    randomise(model)
    model, x = model.to(device).double().eval(), (x.double() if x.is_floating_point() else x)
    before, state = output_and_gradients(model, x.to(device)), model.state_dict(keep_vars=True)

    report = vt.patch(model)
    assert {each.replacement for each in report.swapped} == replacements
    assert not report.left
    assert model.state_dict().keys() == state.keys()
    assert all(each is state[key] for key, each in model.state_dict(keep_vars=True).items())
    assert not any(each.training for each in model.modules())
    torch.testing.assert_close(
        output_and_gradients(model, x.to(device)), before, atol=1e-6, rtol=1e-5
    )
    assert not vt.patch(model).swapped


def test_a_patched_model_compiles_whole(device):
    model = nn.Sequential(Activation1d(3), SnakeBeta(3), nn.GELU(), nn.ELU(0.5)).to(device)
    x = normal(2, 3, 30, device=device)
    with torch.no_grad():
        assert len(vt.patch(model).swapped) == 4
        torch.testing.assert_close(torch.compile(model, fullgraph=True)(x), model(x))


def test_later_changes_to_the_weights_count(device):
    original = nn.Sequential(Activation1d(3)).to(device)
    patched, x = copy.deepcopy(original), normal(2, 3, 30, device=device)
    vt.patch(patched)
    patched(x)
    original[0] = Activation1d(3).to(device)
    patched.load_state_dict(original.state_dict())
    for model in (original, patched):
        model[0].act.alpha.data += 0.5
    torch.testing.assert_close(copy.deepcopy(patched)(x), original(x), atol=1e-2, rtol=0)


def test_modules_load_the_originals_state_dicts():
    x = normal(2, 3, 30)
    llama, phi = (language_model(kind)[0].layers[0].mlp for kind in ("llama", "phi3"))
    for original, own, given in [
        (transformers.models.dac.modeling_dac.Snake1d(3), vt.Snake(3), x),
        (SnakeBeta(3), vt.SnakeBeta(3), x),
        (Activation1d(3), vt.AntialiasedSnake(vt.SnakeBeta(3)), x),
        (llama, vt.GatedMLP(32, 48), normal(5, 32)),
        (phi, vt.GatedMLP(32, 48, packed=True), normal(5, 32)),
    ]:
        randomise(original)
        own.load_state_dict(original.state_dict())
        torch.testing.assert_close(own(given), original(given), atol=1e-4, rtol=0)
    with pytest.raises(RuntimeError, match="size mismatch"):
        vt.Snake(4).load_state_dict({"alpha": torch.ones(3)})
    with pytest.raises(ValueError, match="batch, channels, time"):
        vt.Snake(3)(normal(3, 3))
    with pytest.raises(TypeError, match="alpah"):
        vt.Activation("elu", alpah=1)
    fresh = vt.AntialiasedSnake(vt.Snake(3, log_scale=True))
    assert_close(fresh(x), references.snake_antialiased(doubles(x), 1, 1))


def test_a_projection_may_be_any_attribute():
    class Tied(vt.GatedMLP):
        up_proj = property(lambda self: self.gate_proj)

    replaced = vt.GatedMLP(4, 6)
    del replaced.up_proj
    replaced.up_proj = replaced.gate_proj.forward
    x = normal(3, 4)
    for mlp in (Tied(4, 6), replaced):
        gate = mlp.gate_proj(x)
        torch.testing.assert_close(mlp(x), mlp.down_proj(nn.functional.silu(gate) * gate))


def named(name, forward, **attributes):
    return type(name, (nn.Module,), {"forward": forward, **attributes})()


def hooked():
    module = nn.GELU()
    module.register_forward_hook(lambda *_: None)
    return module


def clamped_mlp():
    def forward(self, x):
        return self.down_proj(functional.silu(self.gate_proj(x).clamp(max=100)) * self.up_proj(x))

    module = named("MLP", forward)
    module.gate_proj, module.up_proj, module.down_proj = (nn.Linear(2, 2) for _ in range(3))
    return module


@pytest.mark.parametrize(
    ("build", "reason"),
    [
        (lambda: named("GELU", lambda _, x: functional.gelu(x).clamp(max=50)), "match none"),
        (lambda: named("SiLU", lambda _, x: functional.silu(x, inplace=True)), "match none"),
        (lambda: named("Tanh", lambda m, x: functional.dropout(x.tanh(), 0.1, m.training)), "none"),
        (lambda: named("SwiGELU", lambda _, x: x[..., ::2] * x[..., 1::2]), "match none"),
        (lambda: named("Mish", lambda _, x, scale=1: functional.mish(x)), "further arguments"),
        (lambda: named("Sigmoid", lambda _, x: x.nonsense()), "could not be checked"),
        (lambda: named("Tanh", lambda _, x: x + (x.tanh() - x).detach()), "match none"),
        (lambda: named("GELU", lambda _, x: functional.gelu(x.double())), "match none"),
        (lambda: SnakeBeta(3, power=4), "match none"),
        (lambda: Activation1d(3, padding="constant"), "match none"),
        (lambda: LastChannelReversed(3), "match none"),
        (lambda: nn.Softplus(beta=2), "match none"),
        (lambda: nn.SiLU(inplace=True), "in place"),
        pytest.param(lambda: torch.jit.script(nn.GELU()), "TorchScript", marks=needs_torchscript),
        (nn.PReLU, "state"),
        (nn.ReLU, "as fast"),
        (hooked, "hooks"),
        (clamped_mlp, "match none"),
    ],
)
def test_what_only_looks_right_is_left(build, reason):
    module = build()
    model = nn.Sequential(module)
    report = vt.patch(model)
    assert model[0] is module
    assert (report.left[0].name, reason in report.left[0].reason) == ("0", True)
    assert reason in str(report)


def test_patch_disturbs_nothing_else():
    shared = nn.GELU()
    model = nn.Sequential(shared, nn.Sequential(shared), shared, SnakeBeta(2).to("meta"))
    random = torch.get_rng_state()
    assert str(vt.patch(model, accuracy="fast")).startswith("1 x swapped GELU for Activation(gelu)")
    assert torch.equal(torch.get_rng_state(), random)
    assert model[0] is model[1][0] is model[2]
    assert model[0].options == {"accuracy": "fast"}
    assert isinstance(model[3], vt.SnakeBeta)
    with torch.inference_mode():
        assert vt.patch(nn.Sequential(SnakeBeta(2))).swapped
    assert "the model itself" in str(vt.patch(shared))
