"""Write gradients.txt: PyTorch's gradient of each op, for each of its float inputs.

    python internal/testing/cases/stored/gradients.py

An entry stands for the same call as in generate.py, or for its own in ../gradient.go.
What is differentiated is the sum of the float results, each element with its own weight.
The inputs keep away from kinks and ties, so that central differences can check them too.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import differentiable
import numpy as np
import quantized
import tables
import torch
from generate import Array, Entry, line, steps
from torch import Tensor
from torch.nn import functional as nn

rng = np.random.default_rng(0)


def reals(*shape: int, lo: float = -2, hi: float = 2) -> Array:
    """Odd multiples of 1/128, all different if there are enough."""
    grid, n = np.arange(int(lo * 128) + 1, int(hi * 128), 2) / 128, int(np.prod(shape))
    return rng.choice(grid, n, replace=n > len(grid)).reshape(shape)


def entry(name: str, op: Callable[..., Any], *inputs: Array) -> Entry:
    tensors = [torch.tensor(x, requires_grad=x.dtype.kind == "f") for x in inputs]
    result = op(*tensors)
    outputs = [y for y in (result if isinstance(result, tuple | list) else [result]) if y.is_floating_point()]
    total = torch.stack([(y * torch.from_numpy(steps(y.numel()) + 0.125).view(y.shape)).sum() for y in outputs]).sum()
    grads = torch.autograd.grad(total, [x for x in tensors if x.requires_grad], materialize_grads=True)
    return name, list(inputs), [grad.numpy() for grad in grads]


def element_wise() -> Iterator[Entry]:
    anywhere: dict[str, Callable[..., Any]] = {
        "Neg": torch.neg, "Abs": torch.abs, "Sign": torch.sign, "Floor": torch.floor, "Ceil": torch.ceil,
        "Round": torch.round, "Trunc": torch.trunc, "Exp": torch.exp, "Expm1": torch.expm1, "Sin": torch.sin,
        "Cos": torch.cos, "Atan": torch.atan, "Sinh": torch.sinh, "Cosh": torch.cosh, "Tanh": torch.tanh,
        "Erf": torch.erf, "ReLU": nn.relu, "GELU": nn.gelu, "GELUTanh": partial(nn.gelu, approximate="tanh"),
        "SiLU": nn.silu, "Sigmoid": torch.sigmoid, "Scalar": lambda x: 1.5 - x,
    }  # fmt: skip
    for name, op in anywhere.items():
        yield entry(name, op, reals(9, lo=-4, hi=4))
    for name, op in {"Sqrt": torch.sqrt, "Rsqrt": torch.rsqrt, "Log": torch.log, "Log1p": torch.log1p}.items():
        yield entry(name, op, reals(9, lo=0, hi=4))
    for name, op in {"Tan": torch.tan, "Asin": torch.asin, "Acos": torch.acos}.items():
        yield entry(name, op, reals(9, lo=-1, hi=1))
    a, b = reals(3, 1), reals(4, lo=0.5) * [1, -1, 1, -1] + 1 / 128
    binary: dict[str, Callable[..., Any]] = {
        "Add": torch.add, "Sub": torch.sub, "Mul": torch.mul, "Div": torch.div, "Rem": torch.fmod, "Mod": torch.remainder,
        "FloorDiv": partial(torch.div, rounding_mode="floor"), "Atan2": torch.atan2, "Minimum": torch.minimum,
        "Maximum": torch.maximum,
    }  # fmt: skip
    for name, op in binary.items():
        yield entry(name, op, a, b)
    yield entry("Pow", torch.pow, reals(3, 1, lo=0.25), b)
    yield entry("Clamp", torch.clamp, reals(3, 4), reals(4, lo=-1, hi=0) + 1 / 256, reals(3, 1, lo=0, hi=1) + 1 / 256)
    yield entry("Where", torch.where, reals(3, 4) > 0, reals(4), reals(3, 1))
    for name in "Add", "Sub", "Mul", "Div":
        yield entry(f"{name}Assign", binary[name], reals(2, 3), reals(3, lo=0.5))
    yield entry("Assign", lambda dst, src: dst.clone().copy_(src), reals(2, 3), reals(3))
    yield entry("Cast/floats", lambda x: x.clone(), reals(5))
    yield entry("Detach", lambda x: x * x.detach(), reals(5))


def reductions() -> Iterator[Entry]:
    x = reals(2, 3, 4)
    over_axes: dict[str, Callable[..., Any]] = {
        "Sum": torch.sum, "Prod": lambda x, dim: x.prod(-1).prod(0), "Max": torch.amax, "Min": torch.amin, "Mean": torch.mean,
        "SquaredNorm": lambda x, dim: (x * x).sum(dim), "Var": partial(torch.var, correction=0), "SampleVar": torch.var,
        "Norm": torch.linalg.vector_norm, "Std": partial(torch.std, correction=0), "SampleStd": torch.std,
        "LogSumExp": torch.logsumexp,
    }  # fmt: skip
    for name, op in over_axes.items():
        yield entry(name, partial(op, dim=(0, -1)), x)
    zeros = reals(1, 3, 7, lo=0.5)
    zeros[0, 1, 2] = zeros[0, 2, 0] = zeros[0, 2, 6] = 0
    yield entry("Prod/zeros", lambda x: x.prod(-1).prod(0), zeros)
    yield entry("Sum/keepdims", lambda x: x.sum((0, -1), keepdim=True), x)
    yield entry("Normalize", partial(nn.normalize, dim=-1), x)
    yield entry("CumSum", lambda x: x.cumsum(1), x)
    yield entry("Sort", lambda x: x.sort(-1).values, x)
    yield entry("TopK", partial(torch.topk, k=2, dim=0), reals(4, 3))


def rearranging() -> Iterator[Entry]:
    x, y = reals(3, 4), reals(3, 4)
    yield entry("Contiguous", lambda x: x.T.flip(0)[::2, 1:].contiguous(), x)
    yield entry("Reshape", lambda x: x.T.reshape(2, -1), x)
    yield entry("Flatten", lambda x: x.mT.flatten(1), np.stack([x, y]))
    yield entry("Repeat", lambda x: x.repeat(2, 1, 2), x)
    yield entry("RepeatInterleave", lambda x: x.repeat_interleave(2, 0), x)
    yield entry("Concat", lambda *xs: torch.cat(xs, -1), x, y, reals(3, 1))
    yield entry("Stack", lambda *xs: torch.stack(xs, 1), x, y)
    yield entry("Split", lambda x: x.split([1, 3], 1), x)
    yield entry("Pad", lambda x: nn.pad(x, (2, 0, 0, 1), value=9), x)
    yield entry("Flip", lambda x: x.flip(1), x)
    yield entry("Tril", lambda x: x.tril(-1), x)
    yield entry("Triu", lambda x: x.triu(1), x)


def indexing() -> Iterator[Entry]:
    x, src, index = reals(3, 4), reals(3, 2), rng.integers(-4, 4, (3, 5))
    yield entry("Gather", lambda x, i: x.gather(1, i % 4), x, index)
    yield entry("Gather/broadcast", lambda x, i: x.expand(3, 4).gather(1, i % 4), reals(1, 4), index)
    yield entry("IndexSelect", lambda x, i: x[:, i], x, index)
    yield entry("Scatter", lambda x, i, s: x.scatter(1, i % 4, s), x, np.array([[0, 2], [-1, 1], [3, 0]]), src)
    yield entry("ScatterAdd", lambda x, i, s: x.scatter_add(1, i, s), x, np.array([[0, 0], [3, 1], [2, 2]]), src)
    yield entry("IndexAssign", lambda x, i, s: x.index_copy(1, i, s), x, np.array([3, 1]), src)


def products() -> Iterator[Entry]:
    yield entry("MatMul", torch.matmul, reals(2, 1, 2, 5), reals(3, 5, 2))
    yield entry("MatMul/vector by batch", torch.matmul, reals(5), reals(2, 5, 3))
    yield entry("MatMul/matrix by vector", torch.matmul, reals(3, 5), reals(5))
    operands = reals(3, 5), reals(5, 4), reals(3, 4), reals(4)
    for name in "Gemm", "GemmPlan":
        yield entry(name, lambda a, b, c, bias: nn.gelu(torch.addmm(c, a, b, alpha=0.5, beta=-2) + bias), *operands)
    yield entry("Gemm/scales", lambda a, b, p, q: nn.silu(a @ b * p * q), reals(3, 5), reals(5, 4), reals(3, 1), reals())
    yield entry("Linear", nn.linear, reals(2, 2, 3), reals(4, 3), reals(4))
    weights = torch.from_numpy(quantized.weights())
    yield entry("QuantizedLinear", lambda x, bias: nn.linear(x, weights, bias), quantized.activations(), steps(5))
    for name in "MatVecs", "MatVecsPlan":
        yield entry(name, lambda x, *ws: [w @ x for w in ws], reals(5), reals(3, 5), reals(2, 5))
    yield entry("Einsum", lambda *xs: torch.einsum("...ij,kj,k", *xs), reals(2, 3, 4), reals(2, 4), reals(2))
    yield entry("Einsum/diagonal", lambda *xs: torch.einsum("bii,bi->b", *xs), reals(2, 3, 3), reals(2, 3))


def windows() -> Iterator[Entry]:
    x, square = reals(2, 4, 5, 6, lo=-1, hi=1), reals(1, 2, 6, 7)
    for name in "Conv2D", "ConvPlan":
        yield entry(name, partial(nn.conv2d, padding=1), reals(2, 2, 4, 5), reals(3, 2, 3, 3), reals(3))
    grouped = partial(nn.conv2d, stride=(2, 1), padding=(1, 2), dilation=(1, 2), groups=2)
    yield entry("Conv2D/grouped", grouped, x, reals(2, 2, 2, 3), reals(2))
    depthwise = partial(nn.conv2d, stride=2, groups=4)
    operands = x, reals(8, 1, 3, 3), reals(8)
    yield entry("Conv2D/depthwise", lambda x, w, b: nn.relu(depthwise(nn.pad(x, (1, 0, 0, 1)), w, b)), *operands)
    yield entry("Conv1D", partial(nn.conv1d, stride=2, padding=3, dilation=2), reals(2, 2, 9), reals(3, 2, 3), reals(3))
    up = partial(nn.conv_transpose2d, stride=(2, 3), padding=(1, 2), output_padding=(1, 0), dilation=(1, 2), groups=2)
    yield entry("ConvTranspose2D", up, reals(1, 4, 3, 2), reals(4, 2, 3, 2), reals(4))
    pool: dict[str, Any] = {"kernel_size": 3, "stride": 2, "padding": 1, "ceil_mode": True}
    yield entry("MaxPool2D", partial(nn.max_pool2d, **pool), square)
    yield entry("MaxPool2D/wide windows", partial(nn.max_pool2d, kernel_size=(6, 3), stride=1, dilation=(1, 2)), square)
    yield entry("AvgPool2D", partial(nn.avg_pool2d, **pool), square)
    yield entry("AvgPool2D/padding left out", partial(nn.avg_pool2d, count_include_pad=False, **pool), square)
    yield entry("AvgPool2D/whole image", lambda x: x.mean((-2, -1), keepdim=True), square)


def rope(x: Tensor, positions: Tensor) -> list[Tensor]:
    """RoPE with each way of pairing, as in generate.py."""
    half = x.shape[-1] // 2
    turns = torch.exp(1j * positions[:, None] * 10000.0 ** (-torch.arange(half, dtype=x.dtype) / half))
    apart = torch.complex(*x.chunk(2, -1)) * turns
    interleaved = torch.complex(x[..., ::2], x[..., 1::2]) * turns
    return [torch.cat([apart.real, apart.imag], -1), torch.view_as_real(interleaved).flatten(-2)]


def batch_norm_training(x: Tensor, weight: Tensor, bias: Tensor) -> list[Tensor]:
    return [nn.batch_norm(x, None, None, weight, bias, training=True), x.mean((0, 2)), x.var((0, 2), correction=0)]


def neural() -> Iterator[Entry]:
    x, weight, bias = reals(2, 3, 4), reals(4), reals(4)
    yield entry("Softmax", partial(nn.softmax, dim=1), x)
    yield entry("LogSoftmax", partial(nn.log_softmax, dim=1), x)
    yield entry("LayerNorm", lambda x, w, b: nn.layer_norm(x, [4], w, b), x, weight, bias)
    yield entry("RMSNorm", lambda x, w: nn.rms_norm(x, [4], w, eps=0.25), x, weight)
    statistics = reals(3), reals(3, lo=0.5), reals(3), reals(3)
    yield entry("BatchNorm", lambda x, m, v, w, b: ((x.mT - m) * torch.rsqrt(v + 1e-5) * w + b).mT.contiguous(), x, *statistics)
    yield entry("BatchNormTraining", batch_norm_training, x, reals(3), reals(3))
    yield entry("RoPE", rope, x, reals(3, lo=0, hi=4))
    attend = nn.scaled_dot_product_attention
    q, k, v = reals(1, 4, 3, 4), reals(1, 2, 3, 4), reals(1, 2, 3, 2)
    yield entry("Attention", partial(attend, is_causal=True, enable_gqa=True), q, k, v)
    mask = np.array([[1, 0, 1], [0, 0, 0], [0, 1, 1]], bool)
    yield entry("Attention/mask", partial(attend, scale=0.25), reals(1, 2, 3, 4), k, v, mask)
    yield entry("Attention/additive mask", attend, reals(1, 2, 3, 4), k, v, reals(3, 3))


def losses() -> Iterator[Entry]:
    logits, labels = reals(5, 4), np.array([3, 0, -100, 2, 2])
    yield entry("CrossEntropy", nn.cross_entropy, logits, labels)
    smoothed = partial(nn.cross_entropy, ignore_index=2, label_smoothing=0.25, reduction="none")
    yield entry("CrossEntropy/smoothed", smoothed, logits, abs(labels) % 4)
    soft = partial(nn.cross_entropy, label_smoothing=0.25, reduction="sum")
    yield entry("CrossEntropy/probabilities", soft, logits, reals(5, 4, lo=0, hi=1))
    logits[0, 0] = 0
    yield entry("BinaryCrossEntropy", nn.binary_cross_entropy_with_logits, logits, reals(5, 4, lo=0, hi=1))


def activations() -> Iterator[Entry]:
    for name, op in differentiable.activations.items():
        yield entry(name, op, reals(9, lo=-4, hi=4))
    yield entry("Acosh", torch.acosh, reals(9, lo=1.125, hi=4))
    yield entry("Atanh", torch.atanh, reals(9, lo=-0.875, hi=0.875))


def with_results() -> Iterator[Entry]:
    for name, op, inputs in *differentiable.calls(reals), *tables.gradients(reals):
        yield entry(name, op, *inputs)


def main() -> None:
    blocks = [f"Written by gradients.py with PyTorch {torch.__version__}."]
    for family in element_wise, reductions, rearranging, indexing, products, windows, neural, losses, activations, with_results:
        for name, inputs, grads in family():
            blocks.append("\n".join([name, *(line("in", a, 12) for a in inputs), *(line("out", a) for a in grads)]))
    Path(__file__).with_name("gradients.txt").write_text("\n\n".join(blocks) + "\n")


if __name__ == "__main__":
    main()
