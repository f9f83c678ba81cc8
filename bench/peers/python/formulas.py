"""Evaluates the formulas of the sweep, whose rows are in internal/apps/bench/sweep."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

SAMPLES = 1024


def assign(a: np.ndarray, where: Any, values: np.ndarray) -> np.ndarray:
    """Writes into a, and returns it."""
    a[where] = values
    return a


def scatter(a: np.ndarray, index: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Returns a with values put along its last axis."""
    result = a.copy()
    np.put_along_axis(result, index, values, -1)
    return result


def scatter_add(a: np.ndarray, index: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Returns the vector a with values added at some positions."""
    result = a.copy()
    np.add.at(result, index, values)
    return result


def torch_rope(x: Any, positions: Any) -> Any:
    """Returns x with feature i and feature i + D/2 rotated as a pair."""
    import torch

    half = x.shape[-1] // 2
    angles = positions[:, None] * 10000 ** (-torch.arange(half, dtype=x.dtype) / half)
    cos, sin, first, second = angles.cos(), angles.sin(), x[..., :half], x[..., half:]
    return torch.cat([first * cos - second * sin, second * cos + first * sin], -1)


def bind(formula: str, operands: list[Any], modules: dict[str, Any]) -> Callable[[], Any]:
    """Returns a function that evaluates a formula, in which the operands are a, b, c and so on."""
    helpers = {f.__name__: f for f in (assign, scatter, scatter_add, torch_rope)}
    names = {"np": np, "rng": np.random.default_rng(1), **helpers, **modules}
    parameters = ", ".join("abcdef"[: len(operands)])
    return functools.partial(eval(f"lambda {parameters}: {formula}", names), *operands)


def positions(size: int) -> np.ndarray:
    """Returns where to sample a result: at both ends, which go wrong most often, and at random."""
    return np.concatenate([[0, size - 1], np.random.default_rng(1).integers(size, size=SAMPLES - 2)])
