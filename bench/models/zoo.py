"""Models, and an input for each. Whisper and the language models have trained weights."""

import importlib.util
import sys
import warnings
from collections.abc import Callable
from functools import partial

import torch
import transformers
from torch import Tensor, nn

Model = tuple[nn.Module, Tensor]


def _vocoder(module: nn.Module, x: Tensor) -> Model:
    """Folds the weight norms, as a deployment does. Fresh Snakes are all alike, so vary them."""
    for part in module.modules():
        if hasattr(part, "weight_g"):
            nn.utils.remove_weight_norm(part)
        elif nn.utils.parametrize.is_parametrized(part, "weight"):
            nn.utils.parametrize.remove_parametrizations(part, "weight")
    for name, parameter in module.named_parameters():
        if name.endswith(("alpha", "beta")) or ".alpha" in name:
            parameter.detach().add_(torch.rand_like(parameter) - 0.5)
    return module, x


def dac() -> Model:
    model = transformers.DacModel(transformers.DacConfig())
    return _vocoder(model.decoder, torch.randn(1, 1024, 86))


def snac() -> Model:
    if not hasattr(torch.jit, "script"):  # snac decorates its Snake with it.
        vars(torch.jit)["script"] = lambda function: function
    from snac import SNAC  # noqa: PLC0415

    model = SNAC(
        sampling_rate=24000,
        encoder_dim=48,
        encoder_rates=[2, 4, 8, 8],
        decoder_dim=1024,
        decoder_rates=[8, 8, 4, 2],
        attn_window_size=None,
        vq_strides=[4, 2, 1],
    )
    decoder, x = _vocoder(model.decoder, torch.randn(1, 768, 48))
    for name, weight in decoder.state_dict().items():
        if name.endswith(".linear.weight"):  # Its noise is still drawn, but outputs then compare.
            weight.zero_()
    return decoder, x


def bigvgan(
    channels: int = 1536,
    rates: tuple[int, ...] = (4, 4, 2, 2, 2, 2),
    kernels: tuple[int, ...] = (3, 7, 11),
) -> Model:
    from bigvgan import AttrDict, BigVGAN  # noqa: PLC0415 - it takes seconds.

    settings = AttrDict(
        num_mels=100,
        upsample_initial_channel=channels,
        upsample_rates=rates,
        upsample_kernel_sizes=[2 * each for each in rates],
        resblock="1",
        resblock_kernel_sizes=kernels,
        resblock_dilation_sizes=[[1, 3, 5]] * len(kernels),
        activation="snakebeta",
        snake_logscale=True,
        use_tanh_at_final=False,
        use_bias_at_final=False,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        model = BigVGAN(settings)
    return _vocoder(model, torch.randn(1, 100, 94))


def omni() -> Model:
    qwen = transformers.models.qwen2_5_omni
    config = qwen.configuration_qwen2_5_omni.Qwen2_5OmniBigVGANConfig()
    model = qwen.modeling_qwen2_5_omni.Qwen2_5OmniToken2WavBigVGANModel(config)
    for part in model.modules():  # With the library's own weights, the signal dies out.
        if isinstance(part, (nn.Conv1d, nn.ConvTranspose1d)):
            part.reset_parameters()
    return _vocoder(model, torch.randn(1, 80, 100))


class _Kokoro(nn.Module):
    """Its generator, with a silent source of harmonics, so that no random number reaches y."""

    def __init__(self) -> None:
        super().__init__()
        package = importlib.util.find_spec("kokoro")
        assert package is not None, "pip install --no-deps kokoro"
        # Its __init__ would load a phonemiser.
        sys.modules.setdefault("kokoro", importlib.util.module_from_spec(package))
        generator = importlib.import_module("kokoro.istftnet").Generator
        self.model = generator(
            128, [3, 7, 11], [10, 6], 512, [[1, 3, 5]] * 3, [20, 12], 20, 5, True
        )
        for parameter in self.model.m_source.parameters():
            parameter.detach().zero_()
        self.model.m_source.l_sin_gen.register_forward_hook(self._in_dtype)
        self.style = nn.Parameter(torch.randn(1, 128))

    def _in_dtype(self, _: nn.Module, __: object, waves: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        return tuple(each.to(self.style.dtype) for each in waves)

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.model(x, self.style.expand(len(x), -1), 200 + x[:, 0])
        return y


def kokoro() -> Model:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        return _vocoder(_Kokoro(), torch.randn(1, 512, 80))


def vae() -> Model:
    """Stable Diffusion's decoder, for an image of 128 by 128."""
    import diffusers  # noqa: PLC0415

    model = diffusers.AutoencoderKL(
        down_block_types=("DownEncoderBlock2D",) * 4,
        up_block_types=("UpDecoderBlock2D",) * 4,
        block_out_channels=(128, 256, 512, 512),
        layers_per_block=2,
    )
    return model.decoder, torch.randn(1, 4, 16, 16)


class _FirstOutput(nn.Module):
    def __init__(self, model: nn.Module, **options: object) -> None:
        super().__init__()
        self.model, self.options = model, options

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.model(x, **self.options)[0]
        return y


def whisper() -> Model:
    """Its encoder, on 30 seconds."""
    model = transformers.WhisperModel.from_pretrained("openai/whisper-tiny")
    return _FirstOutput(model.encoder), torch.randn(1, 80, 3000) / 2


def _language_model(name: str) -> Model:
    model = transformers.AutoModelForCausalLM.from_pretrained(name)
    return _FirstOutput(model, use_cache=False, logits_to_keep=1), torch.randint(1000, (1, 128))


def llama() -> Model:
    """Four seeded layers of an 8B model, on 512 tokens."""
    config = transformers.LlamaConfig(
        num_hidden_layers=4, hidden_size=4096, intermediate_size=14336, num_key_value_heads=8
    )
    with torch.device("cuda"):
        model = transformers.LlamaForCausalLM(config)
    return _FirstOutput(model, use_cache=False, logits_to_keep=1), torch.randint(1000, (1, 512))


def whisper_seeded() -> Model:
    """Four layers of the large model's encoder."""
    config = transformers.WhisperConfig(
        d_model=1280, encoder_layers=4, encoder_attention_heads=20, encoder_ffn_dim=5120
    )
    encoder = transformers.models.whisper.modeling_whisper.WhisperEncoder(config)
    return _FirstOutput(encoder), torch.randn(1, 80, 3000) / 2


FOR_GPUS = {"llama": llama, "whisper_seeded": whisper_seeded}
MODELS: dict[str, Callable[[], Model]] = {
    "dac": dac,
    "snac": snac,
    "bigvgan": bigvgan,
    "omni": omni,
    "kokoro": kokoro,
    "vae": vae,
    "whisper": whisper,
    "gpt2": partial(_language_model, "openai-community/gpt2"),
    "smollm2": partial(_language_model, "HuggingFaceTB/SmolLM2-135M-Instruct"),
}
