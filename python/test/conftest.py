import pytest
import torch
from references import REQUIRED_BACKENDS, skip_for_want_of

import vecact

BACKENDS = ["scalar", "avx2", "avx512", "neon", "cuda"]


def pytest_configure():
    torch.set_num_threads(1)  # On a busy machine, its threads spin for milliseconds in each op.
    for name in REQUIRED_BACKENDS:
        if name not in BACKENDS:
            raise pytest.UsageError(f"VECACT_REQUIRE lists {name}; the choices are {BACKENDS}")


def usable(backend):
    if backend not in vecact.backends():
        skip_for_want_of(backend, f"{backend} cannot run here")
    if backend == "cuda" and not torch.cuda.is_available():
        skip_for_want_of(backend, "PyTorch has no GPU")
    return backend


@pytest.fixture(params=BACKENDS)
def backend(request):
    return usable(request.param)


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    return "cpu" if request.param == "cpu" else usable("cuda")


@pytest.fixture
def cuda():
    return usable("cuda")


@pytest.fixture(autouse=True)
def patches_at_any_size(monkeypatch):
    monkeypatch.setattr("vecact.torch._plan.FEWEST_FOR_FEW_KERNELS", 1)
    monkeypatch.setattr("vecact.torch._plan.FEWEST_FOR_A_NORM", 1)


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(1)
