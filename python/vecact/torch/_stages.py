"""Ops that may also add a residual and quantise, and so have several results."""

import inspect
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from .. import _core
from .._quantize import Quantize
from ._definitions import Formula
from ._ops import Argument, Op, like_x, optional, refuse_gradient

_LARGEST_CODES = {"float8_e4m3fn": 448, "int8": 127}

# A Quantize, in a schema's types.
_SPEC = (
    *(optional("codes", "str"), optional("group", "int"), optional("static_scale")),
    *(Argument("float", "floor", 1e-10), Argument("bool", "power_of_two", False)),
)


def _fields(spec: Quantize, x: Tensor) -> dict[str, Any]:
    if not isinstance(spec, Quantize):
        raise TypeError(f"quantize must be a vecact.Quantize, not {type(spec).__name__}")
    codes = str(getattr(spec.dtype, "__name__", spec.dtype)).rpartition(".")[2]
    if codes not in _LARGEST_CODES:
        raise TypeError(f"dtype must be float8_e4m3fn or int8, not {spec.dtype!r}")
    if spec.group is not None and spec.group < 1:
        raise ValueError(f"group must be at least 1, not {spec.group!r}")
    scale = spec.scale
    if isinstance(scale, (int, float)):
        if not 2.0**-126 <= scale <= 2.0**126:
            raise ValueError(f"scale must be from 2**-126 to 2**126, not {scale!r}")
        scale = x.new_full((), scale, dtype=torch.float32)
    values = (codes, spec.group, scale, spec.floor, spec.power_of_two)
    return {each.name: value for each, value in zip(_SPEC, values, strict=True)}


def _pop_spec(arguments: dict[str, Any]) -> Quantize | None:
    codes, group, scale, floor, power_of_two = (arguments.pop(each.name, None) for each in _SPEC)
    if codes is None:
        return None
    return Quantize(codes, group, scale=scale, floor=floor, power_of_two=power_of_two)


def _quantized(y: Tensor, spec: Quantize) -> list[Tensor]:
    """The codes, and any scales that were not given."""
    cols, largest = y.size(-1), _LARGEST_CODES[spec.dtype]
    group = min(spec.group or cols, cols)
    groups = functional.pad(y.float(), (0, -cols % group)).unflatten(-1, (-1, group))
    scales = spec.scale
    if scales is None:
        sizes = groups.abs().amax(-1).clamp(min=spec.floor)
        scales = sizes.where(sizes.isfinite(), torch.nan) / torch.full_like(sizes, largest)
        if spec.power_of_two:
            scales = scales.double().log2().ceil().exp2().float()
    codes = (groups * scales.reciprocal()[..., None]).flatten(-2)[..., :cols]
    if spec.dtype == "int8":
        codes = codes.nan_to_num(0).round().clamp(-128, 127).to(torch.int8)
    else:
        codes = codes.clamp(-largest, largest).to(torch.float8_e4m3fn)
    return [codes, scales] if spec.scale is None else [codes]


def _nested(results: Sequence[Tensor], spec: Quantize | None, has_sum: bool, scale: Any) -> Any:
    """As vecact's own functions have them. `scale` stands for a static one."""
    y: Any = results[0]
    if spec is not None:
        y = (y, results[1] if spec.scale is None else scale)
    return (y, results[-1]) if has_sum else y


class StagedOp(Op):
    """Its result is a list: y, or the codes and any scales that it finds; and then any sum.

    `formula` and `allocate` know nothing of quantising. With a residual, `formula` gives (y, h).
    """

    returns = "Tensor[]"

    def __init__(
        self,
        name: str,
        arguments: Sequence[Argument],
        formula: Callable[..., Any],
        allocate: Formula,
        kernel: str | None = None,
        **options: Any,
    ) -> None:
        taken = inspect.signature(getattr(_core, kernel or name)).parameters
        self._spec_name = next((key for key in ("quantize", "spec") if key in taken), None)
        # The first arguments, which the kernel takes in the same places and which give one result.
        own = inspect.signature(_core._for_pytorch[kernel or name]).parameters.values()
        by_position = [each.name for each in own if each.kind is not each.KEYWORD_ONLY][:-1]
        pairs = zip((each.name for each in arguments), by_position, strict=False)
        self._plain = len([*takewhile(lambda pair: pair[0] == pair[1] != "residual", pairs)])

        def compose(**given: Any) -> Any:
            spec, result = _pop_spec(given), formula(**given)
            y, *rest = result if isinstance(result, tuple) else (result,)
            return [*([y] if spec is None else _quantized(y, spec)), *rest]

        def allocate_all(**given: Any) -> Any:
            spec, y = _pop_spec(given), allocate(**given)
            rest = [] if given.get("residual") is None else [torch.empty_like(y)]
            if spec is None:
                return [y, *rest]
            codes = torch.empty_like(y, dtype=getattr(torch, spec.dtype))
            if spec.scale is not None:
                return [codes, *rest]
            groups = -(-y.size(-1) // spec.group) if spec.group else min(y.size(-1), 1)
            return [codes, y.new_empty((*y.shape[:-1], groups), dtype=torch.float32), *rest]

        spec = _SPEC if self._spec_name else ()
        super().__init__(name, [*arguments, *spec], compose, allocate_all, kernel, **options)
        self.follows_x = allocate is like_x

    def run(self, *args: Any, quantize: Quantize | None = None, **kwargs: Any) -> Any:
        """Returns what the kernel does."""
        given = self._by_name(args) | kwargs
        if quantize is not None:
            given |= _fields(quantize, given["x"])
        for key in self.names:
            if key not in self.tensors:
                refuse_gradient(key, given[key])
        results: Any = self.call(*given.values())
        scale = None if quantize is None else quantize.scale
        return _nested(results, quantize, given.get("residual") is not None, scale)

    def _own_memory(self, args: Sequence[Any]) -> Any:
        return [each for each in (args[0], self._by_name(args).get("residual")) if each is not None]

    def _adapt(self, kernel: Formula) -> Formula:
        def launch(*args: Any, out: Sequence[Tensor] | None = None) -> Any:
            if out is None and len(args) <= self._plain:
                return [kernel(*args)]
            given = self._by_name(args)
            spec, has_sum = _pop_spec(given), given.get("residual") is not None
            if self._spec_name:
                given[self._spec_name] = spec
            if out is not None:
                kernel(**given, out=_nested(out, spec, has_sum, None))
                return out
            result: Any = kernel(**given)
            y, *rest = result if has_sum else (result,)
            return [*([y] if spec is None else y if spec.scale is None else y[:1]), *rest]

        return launch
