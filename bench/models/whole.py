"""Whole models, end to end: eager, patched, under torch.compile, and under vecact's backend."""

import copy
import ctypes
import os
import re
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean

import torch
from torch import Tensor, nn

import vecact.torch

from ..results import Case, Contender
from ..run import Groups, Run
from ..timing import host_timer
from . import learning
from .zoo import FOR_GPUS, MODELS

Step = Callable[[], Tensor]
ERROR_OVER_EAGER = 1.5  # Two orders of rounding the same sums differ by less.


def step(model: nn.Module, forward: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    """With a backward pass, if gradients are enabled."""
    y = forward(x)
    if torch.is_grad_enabled():
        y.square().mean().backward()
        model.zero_grad()
    if x.is_cuda:
        torch.cuda.synchronize()
    return y.detach()


def peak_megabytes(call: Step, is_on_gpu: bool) -> float:
    """Beyond what was in use before the call."""
    if is_on_gpu:
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        call()
        return (torch.cuda.max_memory_allocated() - before) / 2**20

    def high_water() -> int:
        return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])

    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # The peak starts again from the present.
    before = high_water()
    call()
    return (high_water() - before) / 1024


def make_steps(run: Run, case: Case, original: nn.Module, x: Tensor) -> dict[str, list[Step]]:
    """Copies of one model differ in speed by about 1%."""

    def note(report: vecact.torch.Report) -> None:
        case.note += f"{report}\n" if report.swapped or report.left else ""

    # Eager ones are copies too, since Python lays out a copied object differently.
    models: dict[str, list[nn.Module]] = {"eager": [], "patched": []}
    for _ in range(run.options.copies):
        for copies in models.values():
            copies.append(copy.deepcopy(original))
    *_, report = map(vecact.torch.patch, models["patched"])
    note(report)
    steps: dict[str, list[Step]] = {
        key: [partial(step, each, each, x) for each in copies] for key, copies in models.items()
    }
    # Ours comes first, so that it finds none of the others' kernels in the cache.
    compilers = {
        "vecact": ("backend", "eager", {"backend": "vecact", "options": {"report": note}}),
        "eager": ("compiled", "eager", {}),
        "patched": ("patched, compiled", "patched", {}),
    }
    for choice, (key, source, options) in compilers.items():
        if choice in run.options.compile:
            model = models[source][0]
            steps[key] = [partial(step, model, torch.compile(model, **options), x)]  # type: ignore[call-overload]
    return steps


def measure(name: str, run: Run) -> None:
    options, device = run.options, "cuda" if run.gpu else "cpu"
    threads = "" if run.gpu else f"{torch.get_num_threads()} threads"
    shape = f"{'training' if options.train else 'batch'} {options.batch}"
    case = Case(name, options.dtype, shape, threads, unit="ms")
    with run.measuring(case), torch.set_grad_enabled(options.train):
        torch.manual_seed(1)
        torch.compiler.reset()
        (model, x), dtype = (MODELS | FOR_GPUS)[name](), getattr(torch, options.dtype)
        x = torch.cat([x.to(device, dtype if x.is_floating_point() else None)] * options.batch)
        model.to(device, dtype).eval()
        with torch.no_grad():
            truth = copy.deepcopy(model).double()(
                x[:1].double() if x.is_floating_point() else x[:1]
            )
        steps, errors, waits = make_steps(run, case, model, x), {}, {}
        for key, (first, *_) in steps.items():
            start = time.perf_counter()
            first()
            waits[key] = time.perf_counter() - start
            item = first().reshape(options.batch, -1)[0]  # A model may squeeze a batch of one.
            errors[key] = float((item - truth.flatten()).norm() / truth.norm())
        timers = {
            f"{key} {index}": host_timer(each)
            for key, copies in steps.items()
            for index, each in enumerate(copies)
        }
        seconds = run.time(case, timers, 41 if run.gpu else 9)  # Launching has much more noise.
        case.note += "From float64: " + ", ".join(f"{k} {v:.1e}" for k, v in errors.items())
        for key, copies in steps.items():
            typical = mean(seconds[f"{key} {index}"] for index in range(len(copies)))
            # Inductor's own choices, such as a layout for convolutions, have errors of their own.
            usual = max(errors["eager"], 0 if key == "patched" else errors.get("compiled", 0))
            share = errors[key] / usual / ERROR_OVER_EAGER
            peak = peak_megabytes(copies[0], x.is_cuda)
            own = f"vecact {key}" if key in ("patched", "backend") else key
            case.contenders.append(Contender(own, typical * 1e3, None, share, peak, waits[key]))


def groups(run: Run) -> Groups:
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    run.gpu = torch.cuda.get_device_name() if run.options.backend == "cuda" else ""
    run.versions |= {"PyTorch": str(torch.__version__)}
    # A first call's time counts, so it starts with no kernels, but after the compiler's own start.
    caches = Path(os.environ["TORCHINDUCTOR_CACHE_DIR"])
    caches.mkdir(parents=True, exist_ok=True)
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = tempfile.mkdtemp(dir=caches)
    if run.options.compile:
        torch.compile(torch.cos)(torch.ones(2, device="cuda" if run.gpu else "cpu"))
    names = MODELS | (FOR_GPUS if run.gpu else {})
    return {**{name: partial(measure, name) for name in names}, "learning": learning.measure}
