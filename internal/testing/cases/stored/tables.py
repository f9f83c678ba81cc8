"""The calls of the ops for table work, for generate.py and gradients.py. ../statistics.go has Weft's side of each."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from torch import Tensor

Array = NDArray[Any]
Call = tuple[str, Callable[..., Any], list[Array]]

# In the order of ops.QuantileMethod.
METHODS: list[Any] = [
    "linear", "lower", "higher", "nearest", "midpoint", "inverted_cdf", "averaged_inverted_cdf", "closest_observation",
    "interpolated_inverted_cdf", "hazen", "weibull", "median_unbiased", "normal_unbiased",
]  # fmt: skip
LABELS = np.array([4, 0, 1, 4, 4, 1])


def results(reals: Callable[..., Array]) -> Iterator[Call]:
    x = reals(2, 3, 4)
    x[1, 2, 0] = np.nan
    yield "Median", lambda x: [np.median(x, -1), np.median(x, (0, 1), keepdims=True)], [x]
    yield "Quantile", lambda x: np.quantile(x, [0.8, 0.1], 1, keepdims=True), [x]
    gaps = np.where(np.arange(10) < [[10], [5], [4], [1]], np.array([7, 2, 9, 0, 4, 1, 8, 3, 6, 5]) ** 2, np.nan)
    q = [0, 0.05, 0.25, 0.3, 0.5, 0.625, 0.7, 0.75, 1]
    yield "Quantile/methods", lambda x: [np.nanquantile(x, q, 1, method=method) for method in METHODS], [gaps]
    yield "Bincount", lambda x: [np.bincount(x, minlength=3), np.bincount(x, minlength=8)], [LABELS]
    yield "Bincount/weights", partial(np.bincount, minlength=6), [LABELS, reals(6)]
    repeats = np.array([[2, np.nan, -1, 2], [np.inf, 0.5, np.nan, 2]])
    yield "Unique", np.unique, [repeats]
    yield "UniqueCounts", partial(np.unique, return_counts=True), [repeats]
    yield "UniqueAll", partial(np.unique, return_index=True, return_inverse=True, return_counts=True), [repeats]
    ordered = np.array([-1, 2, 2, np.inf, np.nan, np.nan])
    yield "SearchSorted", lambda a, v: [np.searchsorted(a, v), np.searchsorted(a, v, "right")], [ordered, repeats]
    for metric in "euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine":
        yield f"PairwiseDistances/{metric}", partial(cdist, metric=metric), [reals(3, 4), reals(2, 4)]


def medians(x: Tensor) -> list[Tensor]:
    return [x.quantile(0.5, -1), x.flatten(0, 1).quantile(0.5, 0)]


def cosine_distances(a: Tensor, b: Tensor) -> Tensor:
    return 1 - torch.cosine_similarity(a[..., None, :], b[..., None, :, :], -1)


def gradients(reals: Callable[..., Array]) -> Iterator[Call]:
    yield "Median", medians, [reals(2, 3, 4)]
    yield "Quantile", lambda x: x.quantile(torch.tensor([0.8, 0.1], dtype=x.dtype), 1), [reals(2, 5)]
    yield "Bincount/weights", lambda x, w: w.new_zeros(6).index_add(0, x, w), [LABELS, reals(6)]
    for name in "Unique", "UniqueCounts", "UniqueAll":  # of distinct values, since PyTorch's unique has no gradient
        yield name, lambda x: x.flatten().sort().values, [reals(2, 3)]
    metrics: dict[str, Callable[..., Any]] = {
        "euclidean": torch.cdist, "sqeuclidean": lambda a, b: torch.cdist(a, b) ** 2, "cityblock": partial(torch.cdist, p=1),
        "chebyshev": partial(torch.cdist, p=np.inf), "cosine": cosine_distances,
    }  # fmt: skip
    for metric, op in metrics.items():
        points = reals(8, 4)
        yield f"PairwiseDistances/{metric}", op, [points[:6].reshape(2, 3, 4), points[6:]]
