"""Keeps a vocoder's tensors channels last on a GPU, from one convolution to the next.

cuDNN's quick kernels take no other order, so it transposes each input and each result. Inductor
knows channels last only for images, so a signal becomes an image of one row. Each result is then
asked to be contiguous again, as the model's was: that costs nothing where only Inductor's own
kernels and further convolutions read it.
"""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, fx
from torch.nn import functional

from ._functions import OPS
from ._fx import example, is_plain, name_of, now

FEWEST_ELEMENTS = 1 << 24  # In the largest signal. A smaller model waits for its launches.
_MOST_TAPS = 16

Length = int | Sequence[int]


def _with_channels_last(x: Tensor) -> Tensor:
    return x.mT.contiguous().mT


def _as_image(x: Tensor) -> Tensor:
    return x.unsqueeze(2).contiguous(memory_format=torch.channels_last)


def _along_time(length: Length) -> int:
    return length[0] if isinstance(length, Sequence) else length  # It may be symbolic.


def _depthwise(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Length,
    padding: Length | str,
    dilation: Length,
) -> Tensor:
    """As a sum of shifted copies, which Inductor joins with its neighbours.

    PyTorch's and cuDNN's kernels for it take ten times as long as a copy, or more.
    """
    step, gap = _along_time(stride), _along_time(dilation)
    reach = gap * (weight.size(2) - 1)
    if isinstance(padding, str):
        sides = (reach // 2, reach - reach // 2) if padding == "same" else (0, 0)
    else:
        sides = (_along_time(padding),) * 2
    # Inductor would otherwise compute x again for each tap. It stores what as_strided reads, but
    # may lose a view's offset there, so that must be a copy.
    if not x.mT.is_contiguous():
        x = _with_channels_last(x)
        x = x.as_strided(x.shape, x.stride())
    padded = functional.pad(x, sides).float()
    end = padded.size(2) - reach
    y = sum(
        padded[..., k * gap : k * gap + end : step] * weight[..., k] for k in range(weight.size(2))
    )
    total: Tensor = y if bias is None else y + bias[:, None]  # type: ignore[assignment]
    return total.to(x.dtype).contiguous()


def _conv1d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Length = 1,
    padding: Length | str = 0,
    dilation: Length = 1,
    groups: int = 1,
) -> Tensor:
    if groups == input.size(1) == weight.size(0) > 1 and weight.size(2) <= _MOST_TAPS:
        return _depthwise(input, weight, bias, stride, padding, dilation)
    sides: Any = padding if isinstance(padding, str) else (0, _along_time(padding))
    lengths = ((1, _along_time(stride)), sides, (1, _along_time(dilation)))
    y = torch.conv2d(_as_image(input), _as_image(weight), bias, *lengths, groups)
    return y.squeeze(2).contiguous()


def _conv_transpose1d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Length = 1,
    padding: Length = 0,
    output_padding: Length = 0,
    groups: int = 1,
    dilation: Length = 1,
) -> Tensor:
    step, gap = (1, _along_time(stride)), (1, _along_time(dilation))
    sides = ((0, _along_time(padding)), (0, _along_time(output_padding)))
    y = torch.conv_transpose2d(_as_image(input), _as_image(weight), bias, step, *sides, groups, gap)
    return y.squeeze(2).contiguous()


def _filtered(x: Tensor, *rest: Any, **named: Any) -> Tensor:
    y: Tensor = OPS["snake_filtered"].op(_with_channels_last(x), *rest, **named)
    return y.contiguous()


ON_IMAGES = {"conv1d": _conv1d, "conv_transpose1d": _conv_transpose1d}


def _suits(node: fx.Node) -> bool:
    y = example(node)
    if name_of(node) not in ON_IMAGES or not is_plain(node) or not y.is_cuda or y.dim() != 3:
        return False
    operands = filter(is_plain, node.all_input_nodes)
    is_narrow = y.itemsize == 2 and all(example(each).dtype is y.dtype for each in operands)
    return bool(is_narrow and y.is_contiguous() and not y.requires_grad)


def move_channels_last(graph: fx.Graph) -> list[fx.Node]:
    """Returns the convolutions that it has changed."""
    found = list(filter(_suits, graph.nodes))
    if all(math.prod(map(now, example(each).shape)) < FEWEST_ELEMENTS for each in found):
        return []
    for node in found:
        node.target = ON_IMAGES[name_of(node)]
    for node in graph.find_nodes(op="call_function", target=OPS["snake_filtered"].op):
        y = example(node)
        if y is not None and y.dim() == 3 and y.is_contiguous():
            node.target = _filtered
    return found
