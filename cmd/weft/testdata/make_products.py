"""Stores pairs of arrays with NumPy's products, as NAME/a, NAME/b and NAME/c, and its table of promotions."""

from itertools import combinations_with_replacement
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

RANDOM = np.random.default_rng(0)


def array(code: str, *shape: int) -> NDArray[Any]:
    """Returns small whole numbers, whose products are exact in every dtype."""
    low = 0 if np.dtype(code).kind in "ub" else -3
    return RANDOM.integers(low, 2 if code == "?" else 4, shape).astype(code)


def main() -> None:
    pairs = {
        "f32": (array("f4", 5, 7), array("f4", 7, 3)),
        "f32 fortran big-endian": (np.asfortranarray(array("f4", 5, 7)), array(">f4", 7, 3)),
        "f32 batches": (array("f4", 2, 1, 3, 4), array("f4", 3, 4, 2)),
        "f32 vectors": (array("f4", 6), array("f4", 6)),
        "f32 empty": (array("f4", 2, 0), array("f4", 0, 3)),
        "f16": (array("f2", 3, 5), array("f2", 5, 3)),
        "f16 by f32": (array("f2", 3, 5), array("f4", 5)),
        "f16 by i8": (array("f2", 3, 5), array("i1", 5, 2)),
        "i32": (array("i4", 3, 5), array("i4", 5, 2)),
        "u32 by u8": (array("u4", 3, 5), array("u1", 5, 2)),
        "bool": (array("?", 4, 2), array("?", 2, 4)),
        "bool by f32": (array("?", 4, 2), array("f4", 2, 4)),
        "wide f64": (array("f8", 3, 5) + 2**-30, array("f8", 5, 2)),
        "wide f32 by i32": (array("f4", 3, 5), array("i4", 5, 2)),
        "wide i64": (array("i8", 3, 5) << 55, array("i8", 5, 2) + 1),
        "wide u32 by i8": (array("u4", 3, 5), array("i1", 5, 2)),
        "f32 by i16": (array("f4", 3, 5), array("i2", 5, 2)),
        "u16 by f16": (array("u2", 3, 5), array("f2", 5, 2)),
        "i32 by u16": (array("i4", 3, 5), array("u2", 5, 2)),
        "wide u64 by i8": (array("u8", 3, 5), array("i1", 5, 2)),
    }
    arrays: dict[str, NDArray[Any]] = {}
    for name, (a, b) in pairs.items():
        arrays |= {f"{name}/a": a, f"{name}/b": b, f"{name}/c": np.asarray(a @ b, order="C")}
    np.savez_compressed(Path(__file__).with_name("products.npz"), allow_pickle=False, **arrays)
    types = [np.dtype(code) for code in "? u1 u2 u4 u8 i1 i2 i4 i8 f2 f4 f8".split()]
    lines = [f"{a} {b} {np.result_type(a, b)}\n" for a, b in combinations_with_replacement(types, 2)]
    Path(__file__).with_name("promotions.txt").write_text("".join(lines))


if __name__ == "__main__":
    main()
