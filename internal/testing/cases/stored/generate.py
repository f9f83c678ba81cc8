"""Write results.txt: what NumPy, PyTorch, ml_dtypes, gguf and ONNX's reference give for each op.

    pip install numpy torch ml_dtypes onnx gguf scipy
    python internal/testing/cases/stored/generate.py

Inputs are multiples of 1/16, so every float type holds them exactly, and
results are computed in float64. ../stored.go has Weft's side of each entry.
"""

import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import differentiable
import ml_dtypes
import numpy as np
import onnx
import quantized
import tables
import torch
from numpy.typing import NDArray
from onnx.reference import ReferenceEvaluator
from torch.nn import functional as nn
from torch.utils.checkpoint import checkpoint

Array = NDArray[Any]
Entry = tuple[str, list[Array], list[Array]]

rng = np.random.default_rng(0)


def reals(*shape: int, lo: float = -2, hi: float = 2) -> Array:
    return rng.integers(int(lo * 16), int(hi * 16), shape, endpoint=True) / 16


def ints(*shape: int, lo: int = -9, hi: int = 9) -> Array:
    return rng.integers(lo, hi, shape, endpoint=True)


def steps(*shape: int) -> Array:
    return (np.arange(np.prod(shape)) * 7 % 11 - 5).reshape(shape) / 4


def entry(name: str, op: Callable[..., Any], *inputs: Array) -> Entry:
    result = op(*inputs)
    outputs = result if isinstance(result, tuple | list) else [result]
    return name, list(inputs), [np.asarray(output) for output in outputs]


def on_torch(op: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    return lambda *arrays: op(*map(torch.from_numpy, arrays), **options)


def creation() -> Iterator[Entry]:
    yield entry("Zeros", lambda: np.zeros((2, 3)))
    yield entry("Ones", lambda: np.ones((2, 3), int))
    yield entry("Full", lambda: np.full(3, -2.5))
    yield entry("Arange", lambda: [np.arange(0.5, 3, 0.75), np.arange(7, -4, -3), np.arange(3, 1)])
    yield entry("Linspace", lambda: [np.linspace(-1, 2, 8), np.linspace(3, 5, 1)])
    yield entry("ZerosLike", np.zeros_like, np.array([[1, 2, 3]]))
    yield entry("OnesLike", np.ones_like, np.array([True, False]))
    yield entry("FullLike", lambda x: np.full_like(x, -2.5), np.array([[0.5], [1.5]]))
    yield entry("Eye", lambda: np.eye(2, 4))
    yield entry("Scalar", lambda x: 1.5 - x, reals(4))
    yield entry("Cast", lambda x: [x.astype(int), x.astype(bool)], np.array([-2.75, -0.5, 0, 0.5, 1.5]))


def unary() -> Iterator[Entry]:
    x = np.array([-3.25, -2.5, -1, -0.5, -0.0625, 0, 0.5, 1, 1.5, 4.75, np.inf, -np.inf, np.nan])
    ops: dict[str, Callable[..., Any]] = {
        "Neg": np.negative, "Abs": np.abs, "Sign": np.sign, "Floor": np.floor, "Ceil": np.ceil, "Round": np.rint,
        "Trunc": np.trunc, "Sqrt": np.sqrt, "Rsqrt": on_torch(torch.rsqrt), "Exp": np.exp, "Expm1": np.expm1,
        "Log": np.log, "Log1p": np.log1p, "Sin": np.sin, "Cos": np.cos, "Tan": np.tan, "Asin": np.arcsin,
        "Acos": np.arccos, "Atan": np.arctan, "Sinh": np.sinh, "Cosh": np.cosh, "Tanh": np.tanh,
        "Erf": on_torch(torch.erf), "IsNaN": np.isnan, "IsInf": np.isinf, "ReLU": on_torch(nn.relu),
        "GELU": on_torch(nn.gelu), "GELUTanh": on_torch(nn.gelu, approximate="tanh"),
        "SiLU": on_torch(nn.silu), "Sigmoid": on_torch(torch.sigmoid),
    }  # fmt: skip
    ops |= {name: on_torch(op) for name, op in differentiable.activations.items()} | {"Acosh": np.arccosh, "Atanh": np.arctanh}
    for name, op in ops.items():
        yield entry(name, op, x)
    yield entry("Not", np.invert, ints(6))


def binary() -> Iterator[Entry]:
    a, b = np.array([[-3.5], [0], [2], [np.inf], [np.nan]]), np.array([-1.5, 0, 2, np.inf])
    i, j = np.array([[-7], [0], [6]]), np.array([-2, 0, 3])
    both: dict[str, Callable[..., Any]] = {
        "Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Rem": np.fmod, "Mod": np.mod,
        "FloorDiv": np.floor_divide, "Minimum": np.minimum, "Maximum": np.maximum, "Equal": np.equal,
        "NotEqual": np.not_equal, "Less": np.less, "LessEqual": np.less_equal, "Greater": np.greater,
        "GreaterEqual": np.greater_equal,
    }  # fmt: skip
    for name, op in (both | {"Div": np.divide, "Pow": np.power, "Atan2": np.arctan2}).items():
        yield entry(name, op, a, b)
    for name, op in (both | {"And": np.bitwise_and, "Or": np.bitwise_or, "Xor": np.bitwise_xor}).items():
        yield entry(f"{name}/integers", op, i, j)
    for name, op in {"Pow": np.power, "ShiftLeft": np.left_shift, "ShiftRight": np.right_shift}.items():
        yield entry(f"{name}/integers", op, i, abs(j))
    yield entry("Div/integers", on_torch(torch.div, rounding_mode="trunc"), i, j[::2].copy())
    yield entry("Clamp", np.clip, reals(3, 4), reals(4, hi=0.5), reals(3, 1, lo=0))
    yield entry("Where", np.where, reals(3, 4) > 0, reals(4), reals(3, 1))
    for name, op in {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide}.items():
        yield entry(f"{name}Assign", op, reals(2, 3), reals(3, lo=0.5))
    yield entry("Assign", lambda dst, src: np.broadcast_to(src, dst.shape), reals(2, 3), reals(3))


def reductions() -> Iterator[Entry]:
    x = reals(2, 3, 4)
    over_axes: dict[str, Callable[..., Any]] = {
        "Sum": np.sum, "Prod": np.prod, "Max": np.max, "Min": np.min, "Mean": np.mean,
        "SquaredNorm": lambda x, axis: np.sum(x * x, axis), "Var": np.var, "SampleVar": lambda x, axis: np.var(x, axis, ddof=1),
        "Norm": lambda x, axis: np.linalg.norm(x, axis=axis), "Std": np.std,
        "SampleStd": lambda x, axis: on_torch(torch.std, dim=axis)(x),
        "LogSumExp": lambda x, axis: torch.logsumexp(torch.from_numpy(x), axis),
    }  # fmt: skip
    for name, op in over_axes.items():
        yield entry(name, lambda x, op=op: op(x, (0, -1)), x)
    yield entry("Sum/keepdims", lambda x: np.sum(x, (0, -1), keepdims=True), x)
    yield entry("Sum/keepdims with no axes", lambda x: np.sum(x, keepdims=True), x)
    yield entry("Normalize", on_torch(nn.normalize, dim=-1), np.array([[1, -2, 0.5], [0, 0, 0], [2.0**-42, 0, 0]]))
    yield entry("AllClose", np.allclose, np.array([0, 1024, np.inf]), np.array([2.0**-27, 1024 + 2**-7, np.inf]))
    close = partial(np.allclose, rtol=0.5, atol=0, equal_nan=True)
    one, two = np.array([1, np.nan]), np.array([2, np.nan])
    yield entry("AllClose/options", lambda a, b: np.array([close(a, b), close(b, a)]), one, two)
    yield entry("Any", lambda x: np.any(x, (0, -1)), x < -1.75)
    yield entry("All", lambda x: np.all(x, (0, -1)), x > -1.75)
    ties = np.array([[1, 3, 3, -2, -2], [0, np.nan, 5, np.nan, -5]])
    yield entry("ArgMax", lambda x: np.argmax(x, -1), ties)
    yield entry("ArgMin", lambda x: np.argmin(x, -1), ties)
    yield entry("CumSum", lambda x: np.cumsum(x, 1), x)
    yield entry("Sort", lambda x: np.sort(x, -1), ties)
    yield entry("ArgSort", lambda x: np.argsort(x, -1, kind="stable"), ties)
    yield entry("ArgSortDescending", on_torch(torch.argsort, descending=True, stable=True), ties)
    yield entry("TopK", on_torch(torch.topk, k=2, dim=0), rng.permutation(12).reshape(4, 3) / 2)


def rearranging() -> Iterator[Entry]:
    x, y = reals(3, 4), reals(3, 4)
    yield entry("Contiguous", lambda x: x.T[::-2, 1:], x)
    yield entry("Reshape", lambda x: x.T.reshape(2, -1), x)
    yield entry("Flatten", on_torch(lambda x: x.mT.flatten(1)), np.stack([x, y]))
    yield entry("Repeat", lambda x: np.tile(x, (2, 1, 2)), x)
    yield entry("RepeatInterleave", lambda x: np.repeat(x, 2, 0), x)
    yield entry("Concat", lambda *xs: np.concatenate(xs, -1), x, y)
    yield entry("Stack", lambda *xs: np.stack(xs, 1), x, y)
    yield entry("Split", on_torch(torch.split, split_size_or_sections=[1, 3], dim=1), x)
    yield entry("Pad", lambda x: np.pad(x, [(0, 1), (2, 0)], constant_values=9), x)
    padded = partial(np.pad, pad_width=[(0, 2), (8, 7)])
    yield entry("PadWith/wide", lambda x: np.stack([padded(x, mode=mode) for mode in ("edge", "reflect", "wrap")]), x[:1])
    yield entry("Bitcast", lambda x: [x.astype("<f4").view("<i4"), x.astype("<f4").view("u1")], x[:2])
    yield entry("Flip", lambda x: np.flip(x, 1), x)
    yield entry("Tril", lambda x: np.tril(x, -1), x)
    yield entry("Triu", lambda x: np.triu(x, 1), x)


def indexing() -> Iterator[Entry]:
    def put(x: Array, index: Array, src: Array) -> Array:
        x = x.copy()
        np.put_along_axis(x, index, src, 1)
        return x

    x, src = reals(3, 4), reals(3, 2)
    yield entry("Gather", lambda x, i: np.take_along_axis(x, i, 1), x, ints(3, 5, lo=-4, hi=3))
    yield entry("IndexSelect", lambda x, i: np.take(x, i, 1), x, ints(2, 2, lo=-4, hi=3))
    yield entry("Scatter", put, x, np.array([[0, 2], [-1, 1], [3, 0]]), src)
    yield entry("ScatterAdd", on_torch(lambda x, i, s: x.scatter_add(1, i, s)), x, np.array([[0, 0], [3, 1], [2, 2]]), src)
    yield entry("NonZero", on_torch(torch.nonzero), np.array([[[0, 1.5], [np.nan, -0.0]], [[0, 0], [-2, np.inf]]]))
    yield entry("IndexAssign", on_torch(lambda x, i, s: x.index_copy(1, i, s)), x, np.array([3, 1]), src)


def products() -> Iterator[Entry]:
    yield entry("MatMul", np.matmul, reals(2, 1, 2, 5), reals(3, 5, 2))
    yield entry("MatMul/vector by batch", np.matmul, reals(5), reals(2, 5, 3))
    yield entry("MatMul/matrix by vector", np.matmul, reals(3, 5), reals(5))
    gemm = on_torch(lambda a, b, c, bias: nn.gelu(torch.addmm(c, a, b, alpha=0.5, beta=-2) + bias))
    yield entry("Gemm", gemm, reals(3, 5), reals(5, 4), reals(3, 4), reals(4))
    yield entry("Linear", on_torch(nn.linear), steps(2, 2, 3), steps(4, 3), steps(4))
    yield entry("MatVecs", lambda x, *ws: [w @ x for w in ws], reals(5), reals(3, 5), reals(2, 5))
    yield entry("Einsum", lambda *xs: np.einsum("...ij,kj,k", *xs), reals(2, 3, 4), reals(2, 4), reals(2))


def windows() -> Iterator[Entry]:
    x, square = reals(1, 4, 5, 6), reals(1, 1, 6, 7)
    yield entry("Conv2D", on_torch(nn.conv2d, padding=1), reals(2, 2, 4, 5), reals(3, 2, 3, 3), reals(3))
    grouped = on_torch(nn.conv2d, stride=(2, 1), padding=(1, 2), dilation=(1, 2), groups=2)
    yield entry("Conv2D/grouped", grouped, x, reals(2, 2, 2, 3), reals(2))
    depthwise = on_torch(lambda x, w, b: nn.relu(nn.conv2d(nn.pad(x, (1, 0, 0, 1)), w, b, stride=2, groups=4)))
    yield entry("Conv2D/depthwise", depthwise, x, reals(8, 1, 3, 3), reals(8))
    yield entry("Conv1D", on_torch(nn.conv1d, stride=2, padding=3, dilation=2), reals(2, 2, 9), reals(3, 2, 3), reals(3))
    up = on_torch(nn.conv_transpose2d, stride=(2, 3), padding=(1, 2), output_padding=(1, 0), dilation=(1, 2), groups=2)
    yield entry("ConvTranspose2D", up, reals(1, 4, 3, 2), reals(4, 2, 3, 2), reals(4))
    pool = {"kernel_size": 3, "stride": 2, "padding": 1, "ceil_mode": True}
    yield entry("MaxPool2D", on_torch(nn.max_pool2d, **pool), square)
    yield entry("AvgPool2D", on_torch(nn.avg_pool2d, **pool), square)
    yield entry("AvgPool2D/padding left out", on_torch(nn.avg_pool2d, count_include_pad=False, **pool), square)


def rope(x: Array, positions: Array) -> list[Array]:
    """PyTorch has no RoPE, so this is its definition: pairs turn as complex numbers."""
    half = x.shape[-1] // 2
    turns = np.exp(1j * positions[:, None] * 10000.0 ** (-np.arange(half) / half))
    apart = (x[..., :half] + 1j * x[..., half:]) * turns
    return [np.concatenate([apart.real, apart.imag], -1), (x.view(complex) * turns).view(float)]


def neural() -> Iterator[Entry]:
    x, weight, bias = reals(2, 3, 4), reals(4), reals(4)
    yield entry("Softmax", on_torch(nn.softmax, dim=1), x)
    yield entry("LogSoftmax", on_torch(nn.log_softmax, dim=1), x)
    yield entry("LayerNorm", on_torch(lambda x, w, b: nn.layer_norm(x, [4], w, b)), x, weight, bias)
    yield entry("RMSNorm", on_torch(lambda x, w: nn.rms_norm(x, [4], w, eps=0.25)), x, weight)
    yield entry("BatchNorm", on_torch(nn.batch_norm), x, reals(3), reals(3, lo=0.5), reals(3), reals(3))
    yield entry("RoPE", rope, x, np.array([0, 1, 7]))
    attend = nn.scaled_dot_product_attention
    q, k, v = reals(1, 4, 3, 4), reals(1, 2, 3, 4), reals(1, 2, 3, 2)
    yield entry("Attention", on_torch(attend, is_causal=True, enable_gqa=True), q, k, v)
    yield entry("Attention/mask", on_torch(attend, scale=0.25), k, k, v, np.array([[1, 0, 1], [0, 0, 0], [0, 1, 1]], bool))
    yield entry("Attention/additive mask", on_torch(attend), k, k, v, reals(3, 3))


def training() -> Iterator[Entry]:
    def grad(x: torch.Tensor, y: torch.Tensor) -> list[torch.Tensor]:
        grads, value = torch.func.grad_and_value(lambda x, y: (x.sin() * y).sum(), (0, 1))(x, y)
        return [value, *grads]

    def batch_norm(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> list[torch.Tensor]:
        return [nn.batch_norm(x, None, None, weight, bias, training=True), x.mean((0, 2)), x.var((0, 2), correction=0)]

    logits, labels, shares = reals(5, 4), np.array([3, 0, -100, 2, 2]), reals(5, 4, lo=0, hi=1)
    yield entry("OneHot", on_torch(nn.one_hot, num_classes=4), ints(2, 3, lo=0, hi=3))
    yield entry("CrossEntropy", on_torch(nn.cross_entropy), logits, labels)
    smoothed = on_torch(nn.cross_entropy, ignore_index=2, label_smoothing=0.25, reduction="none")
    yield entry("CrossEntropy/smoothed", smoothed, logits, abs(labels) % 4)
    yield entry("CrossEntropy/probabilities", on_torch(nn.cross_entropy, label_smoothing=0.25, reduction="sum"), logits, shares)
    yield entry("BinaryCrossEntropy", on_torch(nn.binary_cross_entropy_with_logits), logits, shares)
    yield entry("BatchNormTraining", on_torch(batch_norm), reals(2, 3, 4), reals(3), reals(3))
    yield entry("Grad", on_torch(grad), reals(2, 3), reals(3))
    yield entry("VJP", on_torch(partial(torch.autograd.functional.vjp, torch.sin)), reals(4), reals(4))
    yield entry("Detach", on_torch(lambda x: x * x.detach()), reals(4))
    yield entry("Recompute", on_torch(partial(checkpoint, torch.sin, use_reentrant=False)), reals(4))


def with_gradients() -> Iterator[Entry]:
    for name, op, inputs in differentiable.calls(reals):
        yield entry(name, on_torch(op), *inputs)


def onnx_resizes() -> Iterator[Entry]:
    """What PyTorch's interpolate has no option for."""

    def resize(name: str, operands: dict[str, list[float]], coordinates: str, **attributes: Any) -> Entry:
        names = [operand if operand in operands else "" for operand in ("roi", "scales", "sizes")]
        node = onnx.helper.make_node("Resize", ["x", *names], ["y"], coordinate_transformation_mode=coordinates, **attributes)
        feeds = {operand: np.array(values) for operand, values in operands.items()}
        return entry(f"Resize/ONNX {name}", lambda x: ReferenceEvaluator(node).run(None, feeds | {"x": x}), reals(8, 4))

    sizes: dict[str, list[float]] = {"sizes": [3, 7]}
    yield resize("half down", {"scales": [0.5, 2]}, "half_pixel", nearest_mode="round_prefer_floor")
    yield resize("ceiling", sizes, "align_corners", nearest_mode="ceil")
    yield resize("symmetric", {"scales": [0.625, 1.375]}, "half_pixel_symmetric", mode="linear")
    yield resize("one row", {"sizes": [1, 3]}, "pytorch_half_pixel", mode="linear")
    yield resize("antialiased", {"scales": [0.375, 0.75]}, "half_pixel", mode="cubic", antialias=1)
    yield resize("exclude outside", sizes, "half_pixel", mode="cubic", exclude_outside=1, cubic_coeff_a=-0.5)
    region = sizes | {"roi": [0.25, 0.75, 1.25, -0.25]}
    yield resize("crop", region, "tf_crop_and_resize", mode="linear", extrapolation_value=10.0)


def table_work() -> Iterator[Entry]:
    for name, op, inputs in tables.results(reals):
        yield entry(name, op, *inputs)


def checksum(values: Array) -> int:
    """CRC-32 of the values as little-endian float32, with one pattern for every NaN."""
    wide = values.astype("<f4")
    return zlib.crc32(np.where(np.isnan(wide), 0x7FC00000, wide.view("<u4")).astype("<u4").tobytes())


def narrow_floats() -> Iterator[Entry]:
    """Checksums of every value widened, and of 327,680 float32 narrowed."""
    low = np.array([0, 1, 0x1000, 0x8000, 0xFFFF], np.uint32)
    probes = (np.arange(1 << 16, dtype=np.uint32)[:, None] << 16 | low).view(np.float32)
    for name, scalar in {
        "f16": np.float16, "bf16": ml_dtypes.bfloat16,
        "f8e4m3fn": ml_dtypes.float8_e4m3fn, "f8e5m2": ml_dtypes.float8_e5m2,
    }.items():  # fmt: skip
        size = np.dtype(scalar).itemsize
        every = np.arange(1 << 8 * size).astype(f"u{size}").view(scalar)
        yield f"Cast/{name} checksums", [], [np.array([checksum(every), checksum(probes.astype(scalar))], np.uint32)]


def block_formats() -> Iterator[Entry]:
    weights = quantized.weights()
    yield entry("QuantizedLinear", lambda x, bias: x @ weights.T + bias, quantized.activations(), steps(5))
    yield entry("QuantizedRows", lambda index: weights[index], np.array([[3], [-1]]))
    for name, values in quantized.dequantized():
        yield f"Dequantize/{name} checksum", [], [np.array([checksum(values)], np.uint32)]
    for name, blocks in quantized.quantized():
        yield f"Dequantize/checksum of quantising to {name}", [], [np.array([zlib.crc32(blocks.tobytes())], np.uint32)]


def line(role: str, array: Array, digits: int = 8) -> str:
    dtype = {"f": "f32", "i": "i32", "u": "u32", "b": "bool"}[array.dtype.kind]
    values = [f"{v:.{digits}g}" if dtype == "f32" else str(int(v)) for v in array.flat]
    return " ".join([role, dtype, "[" + ",".join(map(str, array.shape)) + "]", *values])


def main() -> None:
    np.seterr(all="ignore")
    versions = f"NumPy {np.__version__}, PyTorch {torch.__version__}, ml_dtypes {ml_dtypes.__version__}"
    blocks = [f"Written by generate.py with {versions} and ONNX {onnx.__version__}."]
    families = creation, unary, binary, reductions, rearranging, indexing, products, windows, neural, narrow_floats, training
    for family in *families, with_gradients, onnx_resizes, block_formats, table_work:
        for name, inputs, outputs in family():
            blocks.append("\n".join([name, *(line("in", a) for a in inputs), *(line("out", a) for a in outputs)]))
    Path(__file__).with_name("results.txt").write_text("\n\n".join(blocks) + "\n")


if __name__ == "__main__":
    main()
