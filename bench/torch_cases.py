"""Ops on PyTorch's tensors: how PyTorch spells each, and how vecact is called on them."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import torch
from binding import Layout, Library
from timing import Call
from torch.nn import functional

Function = Callable[[torch.Tensor], torch.Tensor]

TYPES = {torch.float32: (0, "f32"), torch.float16: (2, "f16"), torch.bfloat16: (3, "bf16")}
HALVES, INTERLEAVED = 0, 1
SWIGLU_SCALARS = (1.702, 7.0, 1.0)
HALF_KAISER = (0.0020289664, 0.0093894639, -0.0255434641, -0.0576573755, 0.1285726091, 0.4432098001)
BIGVGAN_SHAPES = ((768, 376), (384, 1504), (192, 3008), (96, 6016), (48, 12032), (24, 24064))

UNARY: dict[str, Function] = {
    "sigmoid": torch.sigmoid,
    "tanh": torch.tanh,
    "gelu": functional.gelu,
    "gelu_tanh": partial(functional.gelu, approximate="tanh"),
    "silu": functional.silu,
    "exp": torch.exp,
    "relu": torch.relu,
    "softmax": partial(torch.softmax, dim=-1),
    "log_softmax": partial(torch.log_softmax, dim=-1),
}


def clamped_swiglu(x: torch.Tensor) -> torch.Tensor:
    alpha, limit, beta = SWIGLU_SCALARS
    gate, up = x[:, ::2].clamp(max=limit), x[:, 1::2].clamp(-limit, limit)
    return gate * torch.sigmoid(alpha * gate) * (up + beta)


def antialiased(activation: Function, taps: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
    """x is [channels, time], and taps [channels, 1, 12]."""
    padded = functional.pad(x[None], (5, 5), mode="replicate")
    u = 2 * functional.conv_transpose1d(padded, taps, stride=2, groups=len(x))[..., 15:-15]
    padded = functional.pad(activation(u), (5, 6), mode="replicate")
    return functional.conv1d(padded, taps, stride=2, groups=len(x))[0]


def pointer(tensor: torch.Tensor) -> ctypes.c_void_p:
    return ctypes.c_void_p(tensor.data_ptr())


@dataclass(frozen=True)
class Case:
    """rows and cols are the output's. Snake has a channel for each row."""

    op: str
    dtype: torch.dtype
    rows: int
    cols: int

    def __str__(self) -> str:
        return f"{self.op:22} {TYPES[self.dtype][1]:5} {f'{self.rows}x{self.cols}':12}"

    @property
    def is_gated(self) -> bool:
        return self.op.endswith(("_and_mul", "swiglu"))

    @property
    def is_snake(self) -> bool:
        return self.op.startswith("snake")

    def tiny(self) -> "Case":
        """A call whose time is all overhead."""
        return replace(self, rows=1, cols=min(self.cols, 64))


class Problem:
    """A case's tensors, of normal(0, 2)."""

    def __init__(self, case: Case, device: str) -> None:
        torch.manual_seed(1)
        self.case = case
        width = case.cols * (2 if case.is_gated else 1)
        self.x = (2 * torch.randn(case.rows, width, device=device)).to(case.dtype)
        self.y = torch.empty(case.rows, case.cols, dtype=case.dtype, device=device)
        # Numbers of the tensors' type, so that PyTorch and vecact have the same ones.
        alpha = torch.exp(torch.randn(case.rows, 1, device=device) / 2)
        self._a, self._g = (p.to(case.dtype).float() for p in (alpha, 1 / alpha))
        self._state = torch.zeros(case.rows * 64, dtype=torch.uint8, device=device)  # Ample.

    def function(self, dtype: torch.dtype) -> Function:
        op, cols = self.case.op, self.case.cols
        if self.case.is_snake:
            return self._snake(dtype)
        if op == "clamped_swiglu":
            return clamped_swiglu
        activation = UNARY[op.removesuffix("_and_mul")]
        if self.case.is_gated:
            return lambda x: activation(x[:, :cols]) * x[:, cols:]
        return activation

    def _snake(self, dtype: torch.dtype) -> Function:
        a, g = self._a.to(dtype), self._g.to(dtype)

        def plain(x: torch.Tensor) -> torch.Tensor:
            return x + g * torch.sin(a * x) ** 2

        taps = torch.tensor(HALF_KAISER + HALF_KAISER[::-1], dtype=dtype, device=a.device)
        whole = partial(antialiased, plain, taps.repeat(self.case.rows, 1, 1))
        if self.case.op == "snake_antialiased_step":
            # A stream that gets the same chunk again and again.
            return lambda x: whole(torch.cat((x[:, -10:], x), dim=1))[:, 5:-5]
        return plain if self.case.op == "snake" else whole

    def _vecact_snake(self, bind: Callable[..., Call], context: object) -> Call:
        op, rows, cols = self.case.op, self.case.rows, self.case.cols
        layout = ctypes.pointer(Layout(ctypes.sizeof(Layout), 0, 1, rows, cols, cols, cols))
        head = (layout, pointer(self._a), pointer(self._g))
        tail = (pointer(self.x), pointer(self.y), context)
        if op == "snake":
            return bind("vecact_snake_channels", *head, *tail)
        if op == "snake_antialiased":
            return bind("vecact_snake_antialiased", *head, None, None, *tail)
        state = (pointer(self._state), ctypes.c_int64(self._state.numel()))
        step = bind("vecact_snake_antialiased_step", *head, None, None, *state, *tail)
        step()
        return step

    def pytorch(self, *, compiled: bool) -> Call:
        function = self.function(self.case.dtype)
        return partial(torch.compile(function, dynamic=False) if compiled else function, self.x)

    def vecact(self, library: Library, *, fast: bool = False, stream: int | None = None) -> Call:
        case = self.case
        bind = partial(library.bind, element=TYPES[case.dtype][0])
        context = library.context(fast=fast, stream=stream)
        rows, cols, width = map(ctypes.c_int64, (case.rows, case.cols, self.x.shape[1]))
        arrays = (pointer(self.x), width, pointer(self.y), cols, context)
        if case.is_snake:
            return self._vecact_snake(bind, context)
        if case.op == "clamped_swiglu":
            scalars = map(ctypes.c_double, SWIGLU_SCALARS)
            return bind("vecact_clamped_swiglu_packed", INTERLEAVED, rows, cols, *scalars, *arrays)
        if case.is_gated:
            return bind(f"vecact_{case.op}_packed", HALVES, rows, cols, *arrays)
        return bind(f"vecact_{case.op}_rows", rows, cols, *arrays)

    def worst_ulps(self, call: Call) -> float:
        """Against the same function in double, whose GELUs cancel: no result counts below 1e-8."""
        self.y.fill_(float("nan"))
        returned = call()
        result = returned if isinstance(returned, torch.Tensor) else self.y
        rows = self.case.rows if self.case.is_snake else 64
        truth = self.function(torch.float64)(self.x[:rows].double())
        info = torch.finfo(self.case.dtype)
        size = truth.abs().clamp(min=max(info.smallest_normal, 1e-8))
        ulp = torch.exp2(torch.floor(torch.log2(size))) * info.eps
        in_range = truth.abs() < info.max
        return float(((result[:rows].double() - truth).abs() / ulp)[in_range].max())
