import pytest
import torch

import vecact


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda" and not ("cuda" in vecact.backends() and torch.cuda.is_available()):
        pytest.skip("there is no GPU")
    return request.param


@pytest.fixture
def cuda():
    if not ("cuda" in vecact.backends() and torch.cuda.is_available()):
        pytest.skip("there is no GPU")
    return "cuda"


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(1)
