"""Trains a small BigVGAN as it is and patched, from one start on the same batches."""

import copy
import math
import time
from statistics import mean

import torch
from torch import Tensor, nn

import vecact.torch

from ..results import Case, Contender
from ..run import Run
from .zoo import bigvgan

STEPS, JUDGED_STEPS = 300, 50
HOP, FRAMES, BANDS = 64, 16, 100
LOSS_OVER_EAGER = 1.1  # Training amplifies rounding, so the runs part ways.


def spectra(waves: Tensor) -> Tensor:
    window = torch.hann_window(4 * HOP, device=waves.device)
    frames = torch.stft(waves, 4 * HOP, HOP, window=window, return_complex=True)
    return (frames[:, :BANDS, :FRAMES].abs() + 0.01).log()


def chords(device: str) -> Tensor:
    """A batch of three random tones each."""
    pitches, phases = torch.rand(2, 8, 3, 1, device=device) * math.tau
    times = torch.arange(HOP * FRAMES, device=device)
    return torch.sin(pitches / 4 * times + phases).mean(1)


def losses_of(model: nn.Module, device: str) -> list[float]:
    torch.manual_seed(2)
    optimizer, losses = torch.optim.AdamW(model.parameters(), 1e-3, (0.8, 0.99)), []
    for _ in range(STEPS):
        wanted = spectra(chords(device))
        loss = (spectra(model(wanted)[:, 0]) - wanted).abs().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


def measure(run: Run) -> None:
    device = "cuda" if run.gpu else "cpu"
    with run.measuring(Case("bigvgan", "float32", f"{STEPS} steps", unit="ms")) as case:
        torch.manual_seed(1)
        plain = bigvgan(channels=128, rates=(4, 4, 4), kernels=(3,))[0].to(device)
        patched = copy.deepcopy(plain)
        vecact.torch.patch(patched)
        ends = []
        for name, model in (("eager", plain), ("vecact patched", patched)):
            start = time.perf_counter()
            losses = losses_of(model, device)
            millis = (time.perf_counter() - start) * 1e3 / STEPS
            ends.append(mean(losses[-JUDGED_STEPS:]))
            case.note += f"{name}: the loss goes from {losses[0]:.4f} to {ends[-1]:.4f}\n"
            case.contenders.append(
                Contender(name, millis, None, ends[-1] / ends[0] / LOSS_OVER_EAGER)
            )
