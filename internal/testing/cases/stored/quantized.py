"""Python's gguf on the inputs that ../stored_quantized.go makes up too."""

from collections.abc import Iterator
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

ROWS, COLUMNS = 63, 768


def made_up_bytes(rows: int, columns: int) -> Array:
    spread = np.arange(rows * columns, dtype=np.uint32) * np.uint32(2654435761)
    return np.array(spread * (spread >> 7) >> 24, np.uint8).reshape(rows, columns)


def weights() -> Array:
    """The values of a Q4_0 matrix [5, 32] whose scales are about 1/4."""
    blocks = made_up_bytes(5, 18)
    blocks[:, 1] = 0x34
    return np.array(gguf.dequantize(blocks, gguf.GGMLQuantizationType.Q4_0), float)


def activations() -> Array:
    """Rows that rounding to eight bits leaves as they are."""
    codes = made_up_bytes(2, 32) % 255 - 127.0
    codes[:, 0] = 127
    return np.array(codes / 128)


def dequantized() -> Iterator[tuple[str, Array]]:
    for name in "Q8_0", "Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q4_K", "Q5_K", "Q6_K":
        kind = gguf.GGMLQuantizationType[name]
        length, size = gguf.GGML_QUANT_SIZES[kind]
        masks = np.resize(np.array([0xFF, 0x83, 0x80], np.uint8), (ROWS, 1))
        yield name, gguf.dequantize(made_up_bytes(ROWS, COLUMNS // length * size) & masks, kind)


def quantized() -> Iterator[tuple[str, Array]]:
    middles = np.resize(np.array([128, 100, 77, 0]), (ROWS, 1))
    factors = np.resize(np.array([1, 0.37, 1e-6, 0], np.float32), (ROWS, 1))
    values = (made_up_bytes(ROWS, COLUMNS) - middles).astype(np.float32) * factors
    for name in "Q8_0", "Q4_0":
        yield name, gguf.quantize(values, gguf.GGMLQuantizationType[name])
