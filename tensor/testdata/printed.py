"""Writes printed.json: arrays, and how NumPy prints them."""

import json
from pathlib import Path

import numpy as np


def arrays() -> list[np.ndarray]:
    """Returns arrays that reach each rule of NumPy's printing."""
    rng = np.random.default_rng(1)
    special = [np.nan, 1.5, -np.inf, np.inf]
    samples = [0.1, 2.0, 1e-5, 1e7, 1e16, np.nan, [0.0], [1.0, 2.0], [0.1, -2.25, 30], special, [np.nan]]
    samples += [[1e-5, 1], [1, 1001], [1.5e9, 2e9], [2e6, 3e6], [1e-4, 1e-3], [1e-5, *special], [], [[1 / 3]]]
    floats = [np.array(s, dtype=t) for s in samples for t in (np.float32, np.float64)]
    return [
        *floats,
        np.array([0.1, 3.14159, 50], dtype=np.float16),
        rng.normal(size=(2, 9)).astype(np.float32),
        rng.normal(size=20),
        np.array(True),
        np.array([[True], [True]]),
        np.array([True, False]),
        np.array([-(2**62), 2**62 + 1]),
        np.arange(-5, 55, dtype=np.int8).reshape(2, 30),
        np.arange(12, dtype=np.int32).reshape(2, 1, 2, 3),
        np.arange(1001, dtype=np.uint32),
        np.arange(7 * 2 * 80, dtype=np.int32).reshape(7, 2, 80),
    ]


def main() -> None:
    """Writes the file beside this script."""
    lines = []
    for a in arrays():
        counts = a.size > 1000  # the test makes these itself
        data = "" if counts else a.tobytes().hex()
        lines.append(json.dumps({"dtype": a.dtype.name, "shape": a.shape, "hex": data, "text": str(a)}))
    Path(__file__).with_suffix(".json").write_text("[\n" + ",\n".join(lines) + "\n]\n")


if __name__ == "__main__":
    main()
