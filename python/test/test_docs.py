import re
from pathlib import Path

import numpy as np
import pytest
import torch

import vecact

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/pytorch.md"])
def test_the_manuals_samples_run(page):
    x = np.ones((1, 2, 9), np.float32)
    model = torch.nn.Sequential(torch.nn.GELU())
    names = {"vecact": vecact, "model": model, "x": x, "alpha": 1, "chunks": [x, x]}
    samples = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    assert samples
    for sample in samples:
        exec(sample, dict(names))
