"""vecact inside PyTorch models.

`patch(model)` swaps a model's activations. The modules load their originals' state dicts. The
functions are vecact's activations, Snakes and softmaxes, with support for autograd, torch.compile
and CUDA graphs; on a CPU they use as many threads as PyTorch is set to.
"""

import typing as _typing
from collections.abc import Callable as _Callable

try:
    from torch import Tensor as _Tensor
except ModuleNotFoundError as error:
    raise ImportError("vecact.torch needs PyTorch 2.5 or later: pip install torch") from error

from ._functions import ACTIVATIONS as _ACTIVATIONS
from ._functions import log_softmax, snake, snake_antialiased, softmax
from ._modules import Activation, AntialiasedSnake, GatedActivation, GatedMLP, Snake, SnakeBeta
from ._patch import Report, patch

__all__ = [
    "Activation",
    "AntialiasedSnake",
    "GatedActivation",
    "GatedMLP",
    "Report",
    "Snake",
    "SnakeBeta",
    "log_softmax",
    "patch",
    "snake",
    "snake_antialiased",
    "softmax",
]

if _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _Callable[..., _Tensor]: ...

else:
    globals().update(_ACTIVATIONS)
    __all__ += list(_ACTIVATIONS)
