"""PyTorch's side of the entries that generate.py and gradients.py have in common."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional as nn

Array = NDArray[Any]
Call = tuple[str, Callable[..., Any], list[Array]]

activations: dict[str, Callable[..., Any]] = {
    "LeakyReLU": partial(nn.leaky_relu, negative_slope=0.125), "ELU": partial(nn.elu, alpha=1.5),
    "CELU": partial(nn.celu, alpha=2), "SELU": nn.selu, "Softplus": nn.softplus, "Softsign": nn.softsign, "Mish": nn.mish,
    "HardSigmoid": nn.hardsigmoid, "HardSwish": nn.hardswish, "LogSigmoid": nn.logsigmoid, "Asinh": torch.asinh,
}  # fmt: skip


def resizing(reals: Callable[..., Array]) -> Iterator[Call]:
    modes: dict[str, dict[str, Any]] = {
        "nearest": {"mode": "nearest"}, "nearest-exact": {"mode": "nearest-exact"}, "bilinear": {"mode": "bilinear"},
        "bicubic": {"mode": "bicubic"}, "area": {"mode": "area"},
        "bilinear corners": {"mode": "bilinear", "align_corners": True},
        "bicubic corners": {"mode": "bicubic", "align_corners": True},
        "bilinear antialiased": {"mode": "bilinear", "antialias": True},
        "bicubic antialiased": {"mode": "bicubic", "antialias": True},
    }  # fmt: skip
    for name, options in modes.items():
        yield f"Resize/{name}", partial(nn.interpolate, size=(3, 7), **options), [reals(1, 1, 7, 4)]
    yield "Resize/trilinear", partial(nn.interpolate, scale_factor=(1.5, 0.7, 2), mode="trilinear"), [reals(1, 1, 3, 4, 2)]


def volumes(reals: Callable[..., Array]) -> Iterator[Call]:
    window: dict[str, Any] = {"stride": (2, 1, 2), "padding": (1, 0, 1), "dilation": (2, 1, 1), "groups": 2}
    yield "Conv3D", partial(nn.conv3d, **window), [reals(2, 2, 4, 3, 3), reals(2, 1, 2, 2, 3), reals(2)]
    up = partial(nn.conv_transpose3d, output_padding=(1, 0, 0), **window)
    yield "ConvTranspose3D", up, [reals(1, 4, 2, 2, 2), reals(4, 1, 3, 1, 3), reals(2)]
    pool: dict[str, Any] = {"kernel_size": (3, 2, 3), "stride": 2, "padding": (1, 0, 1), "ceil_mode": True}
    yield "MaxPool3D", partial(nn.max_pool3d, **pool), [reals(1, 4, 3, 5)]
    yield "AvgPool3D", partial(nn.avg_pool3d, **pool), [reals(1, 4, 3, 5)]
    yield "GroupNorm", lambda x, w, b: nn.group_norm(x, 2, w, b), [reals(2, 4, 3), reals(4), reals(4)]
    yield "InstanceNorm", lambda x, w, b: nn.instance_norm(x, weight=w, bias=b), [reals(2, 3, 2, 3), reals(3), reals(3)]


def moving(reals: Callable[..., Array]) -> Iterator[Call]:
    x, rows, columns = reals(3, 4, 2), np.array([[0], [-1]]), np.array([3, 0, -2])
    for mode in "replicate", "reflect", "circular":
        yield f"PadWith/{mode}", partial(nn.pad, pad=(1, 0, 2, 3), mode=mode), [x]
    yield "Roll", lambda x: x.roll(-5, 1), [x]
    yield "Diagonal", lambda x: x.diagonal(-1, 1, 0).contiguous(), [x]
    yield "Index", lambda x, i, j: x[i, j], [x, rows, columns]
    yield "IndexPut", lambda x, src, i, j: x.index_put((i, j), src), [x, reals(3, 1), rows, columns]
    yield "IndexAdd", lambda x, src, i, j: x.index_put((i, j), src, accumulate=True), [x, reals(3, 2), rows, columns % 3]
    yield "MaskSelect", lambda x, mask: x[mask], [x, reals(3, 4) > 0]
    yield "SortDescending", lambda x: x.sort(1, descending=True).values, [x]
    zeros = reals(4, 7, lo=0.5, hi=1.5)
    zeros[1, 2] = zeros[2, 0] = zeros[2, 4] = zeros[3, 6] = 0
    yield "CumProd", lambda x: x.cumprod(1), [zeros]


def calls(reals: Callable[..., Array]) -> Iterator[Call]:
    """Yield each entry's name, op and inputs, whose floats come from reals."""
    for family in resizing, volumes, moving:
        yield from family(reals)
