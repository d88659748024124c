"""Any strides give the bits that a dense copy gives, and nothing beside `out` is written."""

import itertools
import random
import tracemalloc
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
import torch
from references import normal

import vecact


def alphas(x, axis):
    return np.linspace(0.5, 2, x.shape[axis])


def like_channels(x, axis):
    """A value for each batch item and channel."""
    shape = (*x.shape[: min(axis, x.ndim - 2) if x.ndim > 1 else 0], x.shape[axis])
    return np.linspace(-1, 1, int(np.prod(shape))).reshape(shape)


def first_row(x):
    return x[(0,) * (x.ndim - 1)] if all(x.shape) else x.reshape(-1)


# Each takes two arrays of one shape, and an axis.
OPS = {
    "gelu": lambda x, b, axis, **out: vecact.gelu(x, **out),
    "biased": lambda x, b, axis, **out: vecact.gelu(x, bias=b[(0,) * (x.ndim - 1)], **out),
    "add": lambda x, b, axis, **out: vecact.add(x, b, **out),
    "gated": lambda x, b, axis, **out: vecact.silu_and_mul(x, b, **out),
    "packed": lambda x, b, axis, **out: vecact.silu_and_mul(x[..., x.shape[-1] % 2 :], **out),
    "lerp": lambda x, b, axis, **out: vecact.lerp(x, b, x, **out),
    "cast": lambda x, b, axis, **out: vecact.cast(x, "float16", **out),
    "softmax": lambda x, b, axis, **out: vecact.softmax(x, axis, **out),
    "sum": lambda x, b, axis, **out: vecact.sum(x, axis, **out),
    "total": lambda x, b, axis, **out: vecact.sum(x, **out),
    "max": lambda x, b, axis, **out: vecact.max(x, axis, **out),
    "largest": lambda x, b, axis, **out: vecact.max(x, **out),
    "dot": lambda x, b, axis, **out: vecact.dot(first_row(x), first_row(b), **out),
    "two_axes": lambda x, b, axis, **out: vecact.sum(x, tuple({0, axis}), keepdims=True, **out),
    "snake": lambda x, b, axis, **out: vecact.snake(x, alphas(x, axis), axis=axis, **out),
    "affine_snake": lambda x, b, axis, **out: vecact.snake(
        x, 2, axis=axis, scale=alphas(x, axis), shift=like_channels(x, axis), **out
    ),
    "antialiased": lambda x, b, axis, **out: vecact.snake_antialiased(
        x, alphas(x, axis) if x.ndim > 1 else 2, axis=axis, **out
    ),
}


def awkward(shape, dtype, device, choose, *, is_input):
    """A transposed, sliced, reversed or broadcast view, and the tensor that it is a view of."""
    order = list(range(len(shape)))
    if choose.random() < 0.5:
        choose.shuffle(order)
    steps = [choose.choice([1, 1, 1, 1, 2]) for _ in shape]
    starts = [choose.choice([0, 0, 1]) for _ in shape]
    whole = normal(*(starts[i] + steps[i] * shape[i] for i in order), dtype=dtype, device=device)
    view = whole.permute(np.argsort(order).tolist())
    view = view[
        (*(slice(start, None, step) for start, step in zip(starts, steps, strict=True)), ...)
    ]
    if is_input and choose.random() < 0.2:
        view = view.narrow(choose.randrange(len(shape)), 0, 1).expand(shape)
    if device == "cpu" and choose.random() < 0.5:
        flips = (slice(None, None, choose.choice([1, 1, -1])) for _ in shape)
        return view.numpy()[(*flips, ...)], whole
    return view, whole


def dense(array):
    return torch.from_numpy(array.copy()) if isinstance(array, np.ndarray) else array.contiguous()


def small_shape(choose):
    return [choose.choice([1, 2, 3, 4, 18]) for _ in range(choose.randint(1, 4))]


def shape_of_many_tiles(choose):
    shape = [choose.choice([1, 2, 5, 37, 260]) for _ in range(choose.randint(0, 2))]
    shape.insert(choose.randint(0, len(shape)), 100_000 // int(np.prod(shape)) + 1)
    return shape


@pytest.mark.parametrize("name", OPS)
@pytest.mark.parametrize(("shapes", "count"), [(small_shape, 300), (shape_of_many_tiles, 30)])
def test_random_layouts(device, name, shapes, count):
    choose = random.Random(name)
    for _ in range(count):
        shape = shapes(choose)
        axis = choose.randrange(len(shape))
        dtype = choose.choice([torch.float32, torch.float32, torch.float16, torch.float64])
        x, b = (awkward(shape, dtype, device, choose, is_input=True)[0] for _ in range(2))
        expected = OPS[name](dense(x), dense(b), axis)
        y = OPS[name](x, b, axis)
        assert type(y) is type(x)
        assert torch.equal(dense(y), expected), (shape, axis)

        out, whole = awkward(expected.shape, expected.dtype, device, choose, is_input=False)
        out[...] = 0
        before = whole.clone()
        assert OPS[name](x, b, axis, out=out, threads=3) is out
        assert torch.equal(dense(out), expected), (shape, axis)
        out[...] = 0
        assert torch.equal(whole, before)


def grouped(x, b, axis, **out):
    channels = x.shape[axis]
    groups = next(n for n in (13, 5, 2, 1) if channels % n == 0)
    weight = like_channels(x, axis) if axis == 1 and x.ndim > 2 else alphas(x, axis)
    snake = {"activation": "snake", "alpha": alphas(x, axis)}
    return vecact.group_norm(x, groups, weight, axis=axis, residual=b, **snake, **out)


def biased(op):
    def run(x, b, axis, **out):
        bias = np.asarray(x).swapaxes(axis, -1)[(0,) * (x.ndim - 1)].copy()
        return op(x, alphas(x, axis), axis=axis, bias=bias, residual=b, **out)

    return run


def streamed(x, b, axis, **options):
    state = vecact.snake_antialiased_state(x, axis=axis)
    y = vecact.snake_antialiased_step(state, x, alphas(x, axis), axis=axis, **options)
    return y, state


INT8 = vecact.Quantize("int8", group=16)

# Each gives two results.
STAGES = {
    "layer_norm": lambda x, b, axis, **out: vecact.layer_norm(x, first_row(b), residual=b, **out),
    "gated_codes": lambda x, b, axis, **out: vecact.silu_and_mul(x, b, quantize=INT8, **out),
    "group_norm": grouped,
    "snake": biased(vecact.snake),
    "antialiased": biased(vecact.snake_antialiased),
    "stream": streamed,
}


@pytest.mark.parametrize("name", STAGES)
@pytest.mark.parametrize(("shapes", "count"), [(small_shape, 100), (shape_of_many_tiles, 60)])
def test_stages_in_tiles(name, shapes, count):
    choose = random.Random(name)
    for _ in range(count):
        shape = [choose.choice([1, 3]), *shapes(choose)]
        axis = choose.randrange(1, len(shape))
        dtype = choose.choice([torch.float32, torch.float16, torch.float64])
        x, b = (awkward(shape, dtype, "cpu", choose, is_input=True)[0] for _ in range(2))
        expected = STAGES[name](dense(x), dense(b), axis)
        options = {"threads": 2}
        if name != "stream" and choose.random() < 0.5:
            like = (awkward(y.shape, y.dtype, "cpu", choose, is_input=False) for y in expected)
            options["out"] = tuple(view for view, _ in like)
        for y, wanted in zip(STAGES[name](x, b, axis, **options), expected, strict=True):
            assert torch.equal(dense(y), wanted), (shape, axis)


@pytest.mark.parametrize("name", OPS)
def test_large_planes_with_gaps(device, name):
    x = normal(3, 515, 1030, device=device)[:, 1:-1, 2:-2]
    for axis in (1, 2):
        assert torch.equal(OPS[name](x, x, axis), OPS[name](dense(x), dense(x), axis))


@pytest.mark.parametrize("name", sorted(OPS.keys() - {"biased"}))
@pytest.mark.parametrize("shape", [(0,), (0, 3, 4), (2, 0, 4), (2, 3, 0)])
def test_empty(device, name, shape):
    x = torch.empty(shape, device=device)
    for axis in range(len(shape)):
        y = OPS[name](x, x, axis)
        expected = {"sum": x.sum(axis), "max": x.sum(axis), "total": x.sum(), "dot": x.sum()}
        expected["largest"] = x.sum()
        expected["two_axes"] = x.sum(tuple({0, axis}), keepdim=True)
        assert (
            y.shape == expected.get(name, x[..., : shape[-1] // 2] if name == "packed" else x).shape
        )
        if device == "cpu":
            assert OPS[name](x.numpy(), x.numpy(), axis).shape == y.shape


def test_no_axes(device):
    x = torch.tensor(0.5, device=device)
    for op in (
        vecact.gelu,
        lambda x: vecact.snake(x, 2, 3),
        lambda x: vecact.add(x, x),
        vecact.sum,
    ):
        assert op(x).shape == ()
        assert op(x).item() == op(x[None]).item()
        assert op(np.float32(0.5)).item() == pytest.approx(op(x).item())
    assert vecact.softmax(x).item() == 1


def test_in_place(device):
    for x in (normal(6, 8, device=device).T, normal(3, 40, 9, device=device)[:, 1:, ::2]):
        for op in (vecact.gelu, vecact.softmax, lambda x, **out: vecact.snake(x, 2, 3, **out)):
            expected = op(x)
            assert torch.equal(op(x, out=x), expected)


def test_an_overlap_never_gives_a_wrong_result(device):
    x = normal(4, 600, 1000, device=device)
    before = x.clone()
    with pytest.raises(ValueError, match="overlap"):
        vecact.gelu(x[:-1], out=x[1:])
    with pytest.raises(ValueError, match="in place"):
        vecact.snake_antialiased(x, 1, out=x)
    assert torch.equal(x, before)
    shifted = vecact.gelu(x[:-1, 1:, 1:], out=x[1:, 1:, 1:])
    assert torch.equal(shifted, vecact.gelu(before[:-1, 1:, 1:]))
    expected = vecact.gelu(x[:, 1:], bias=x[2, 1].clone())
    assert torch.equal(vecact.gelu(x[:, 1:], bias=x[2, 1], out=x[:, 1:]), expected)
    left = x[0, :, :500]
    assert torch.equal(vecact.gelu(left, out=x[0, :, 500:]), vecact.gelu(left))


@pytest.mark.parametrize(("for_y", "for_sum"), list(itertools.permutations(range(5), 2)))
@pytest.mark.parametrize("name", ["rms_norm", "antialiased"])
def test_outputs_over_reversed_inputs_are_right(name, for_y, for_sum):
    def run(x, residual, weight, gate, _spare, **out):
        if name == "rms_norm":
            return vecact.rms_norm(x, weight, residual=residual, gate=gate, **out)
        return vecact.snake_antialiased(x, np.ones(4), residual=residual, **out)

    shape = (3, 4096) if name == "rms_norm" else (3, 4, 1024)
    arrays = normal(5, *shape).numpy()[:, ::-1]
    expected = run(*arrays.copy())
    assert np.array_equal(run(*arrays, out=(arrays[for_y], arrays[for_sum])), expected)


def test_a_filter_in_place_on_reversed_channels():
    x = normal(1, 3, 4096).numpy()[:, ::-1]
    expected = vecact.snake_antialiased(x, np.ones(3))
    assert np.array_equal(vecact.snake_antialiased(x, np.ones(3), out=x), expected)


@pytest.mark.parametrize("op", [vecact.snake, vecact.snake_antialiased])
def test_a_parameter_may_lie_inside_out(device, op):
    x, out = (normal(3, 5, 1 << 17, device=device)[:, 1:] for _ in range(2))
    a = out[1, 0, :4]
    expected = op(x, a.clone(), a.clone())
    assert torch.equal(op(x, a, a, out=out), expected)


def test_a_state_inside_out_is_refused_before_anything_is_written():
    x, out = normal(2, 3, 200)[:, 1:], torch.zeros(2, 3, 200)
    with pytest.raises(ValueError, match="state overlaps"):
        vecact.snake_antialiased_step(out[1, 2, :44].view(2, 22), x, 1, out=out[:, 1:])
    assert not out.any()


@pytest.mark.parametrize(
    "op",
    [
        lambda x: vecact.gelu(x.T),
        lambda x: vecact.gelu(x[:, 1:, 3:]),
        lambda x: vecact.add(x, x[0, 0]),
        lambda x: vecact.silu_and_mul(x[..., :128], x[..., 128:]),
        lambda x: vecact.snake(x.swapaxes(1, 2), np.ones(256)),
        lambda x: vecact.snake_antialiased(x[:, 1:, 1:], np.ones(255)),
        lambda x: vecact.softmax(x.T, 0),
        lambda x: vecact.softmax(x, 1),
        lambda x: vecact.sum(x.T, 0),
        lambda x: vecact.group_norm(x.swapaxes(1, 2), 8),
        lambda x: vecact.sum(x[:, 1:], 1),
        lambda x: vecact.max(x.T, 1),
        lambda x: vecact.add(x, x.swapaxes(1, 2)),
        lambda x: vecact.add(x, x[:1, :, :1]),
        lambda x: vecact.gelu(x[..., ::-2]),
        lambda x: vecact.softmax(x[..., ::2]),
        lambda x: vecact.sum(x, (0, 2)),
        lambda x: vecact.sum(x.T),
        lambda x: vecact.sum(x.swapaxes(1, 2)),
        lambda x: vecact.sum(np.broadcast_to(x[0, 0, :3], (1_000_000, 3))),
        lambda x: vecact.max(x[:, 1:, ::2]),
        lambda x: vecact.dot(x.ravel()[::2], x.ravel()[::-2]),
        lambda x: vecact.snake(x[..., ::2], np.ones(256)),
        lambda x: vecact.snake_antialiased(x[..., ::-1], np.ones(256)),
        lambda x: vecact.rms_norm(x.swapaxes(1, 2)),
        lambda x: vecact.group_norm(x.reshape(1, 4, 256, 256)[..., 1:-1, 1:-1], 2),
    ],
)
def test_no_array_is_copied_whole(op):
    x = normal(4, 256, 256).numpy()
    tracemalloc.start()
    y = op(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert y.nbytes <= peak < y.nbytes + 20000


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.float16, torch.bfloat16])
@pytest.mark.parametrize(("op", "expected"), [(vecact.add, torch.add), (vecact.mul, torch.mul)])
def test_an_operand_with_a_number_for_each_row(device, dtype, op, expected):
    special = torch.tensor([0.0, -0.0, 1e-7, 3.3, -6e4, torch.inf, torch.nan], device=device)
    x = normal(9, 7, 300, device=device)
    x[..., :7] = special
    x, b = x.to(dtype), special.to(dtype)[:, None]
    for y in (op(x, b), op(b, x)):
        torch.testing.assert_close(y, expected(x, b), rtol=0, atol=0, equal_nan=True)
        assert torch.equal(y.nan_to_num().signbit(), expected(x, b).nan_to_num().signbit())


@pytest.mark.parametrize("shape", [(3_000_001,), (1_000_001, 3), (10_001, 300), (3, 5, 40_001)])
@pytest.mark.parametrize(("dtype", "bound"), [(np.float32, 2**-20), (np.float64, 2**-49)])
def test_a_sum_in_parts_keeps_its_bound(shape, dtype, bound):
    x = np.full(shape, 0.1, dtype)
    truth = Fraction(float(dtype(0.1))) * x.size
    assert abs(Fraction(float(vecact.sum(x))) - truth) <= bound * truth
    assert np.signbit(vecact.sum(x * -0.0))
    x.flat[[1, -1]] = np.inf, -np.inf
    assert np.isnan(vecact.sum(x))


@pytest.mark.parametrize(("dtype", "unit"), [(np.float16, 1), (np.float32, 2.0**112)])
def test_a_sum_may_pass_its_range_in_a_part(dtype, unit):
    x = np.full((400, 300), 1000 * unit, dtype)
    x[200:] *= -1
    x[0, 0] = 1004 * unit
    assert vecact.sum(x) == vecact.sum(x.T) == vecact.sum(x.ravel()) == 4 * unit


def test_a_dot_product_may_pass_its_range_in_a_part():
    a = np.full(1 << 17, 2.0**115, np.float32)
    b = np.ones_like(a)
    b[1 << 16 :] = -1
    b[0] = 2
    assert vecact.dot(a, b) == vecact.dot(a[::-1], b[::-1]) == 2.0**115


def test_threads_share_tiles_and_their_long_rows():
    x = normal(140_000, 70).numpy().T[:, ::-1]
    assert np.array_equal(vecact.softmax(x, threads=2), vecact.softmax(x.copy()))


def test_unusual_numpy_arrays():
    x = normal(50).numpy()
    expected = vecact.gelu(x)
    read_only = np.frombuffer(x.tobytes(), np.float32)
    misaligned = np.frombuffer(b"." + x.tobytes(), np.float32, offset=1)
    field = np.zeros(50, [("tag", "u1"), ("value", "f4")])["value"]
    field[:] = x
    for each in (read_only, misaligned, field, x.astype(">f4")):
        assert np.array_equal(vecact.gelu(each), expected)
    windows = np.lib.stride_tricks.sliding_window_view(x, 8)
    assert np.array_equal(vecact.softmax(windows), vecact.softmax(windows.copy()))

    brain = vecact.gelu(x.astype(ml_dtypes.bfloat16))
    assert brain.dtype == ml_dtypes.bfloat16
    assert brain.astype(float).tolist() == vecact.gelu(torch.from_numpy(x).bfloat16()).tolist()


def test_a_negation_that_pytorch_has_only_noted(device):
    x = torch.complex(normal(5, device=device), normal(5, device=device)).conj().imag
    assert torch.equal(vecact.identity(x), x)
