"""Writes numpy.json: small matrices, and what NumPy and SciPy make of them.

Run it in this folder. The inputs are exact in float32, and the results are computed in float64.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import scipy.linalg
from numpy import linalg


def inputs() -> dict[str, np.ndarray]:
    """Returns the operands by name."""
    random = np.random.default_rng(7)

    def draw(*shape: int) -> np.ndarray:
        return random.integers(-16, 17, shape) / 8

    root = draw(2, 4, 6)
    steps = 2.0 ** (8 * np.arange(4))
    return {
        "square": draw(2, 4, 4),
        "tall": draw(2, 5, 3),
        "wide": draw(2, 3, 5),
        "deficient": draw(5, 2) @ draw(2, 4),
        "definite": root @ root.mT,
        "clustered": np.eye(4) + 2.0**-20 * (root @ root.mT)[0].round(),
        "pascal": scipy.linalg.pascal(5).astype(float),
        "scaled": draw(4, 4) * steps[:, None] / steps,
        "vector4": draw(4),
        "vector5": draw(5),
        "columns4": draw(3, 1, 4, 2),
        "columns3": draw(3, 2),
    }


def results(x: dict[str, np.ndarray]) -> dict[str, Any]:
    """Returns the results of each call, which stored_test.go finds by its text."""
    calls: dict[str, Any] = {}
    for name in ("square", "pascal", "scaled"):
        calls |= {f"Inv {name}": [linalg.inv(x[name])], f"Det {name}": [linalg.det(x[name])]}
    for name in ("square", "definite", "scaled"):
        calls[f"SlogDet {name}"] = linalg.slogdet(x[name])
    for name in ("definite", "clustered", "pascal"):
        calls |= {f"Cholesky {name}": [linalg.cholesky(x[name])], f"Eigvalsh {name}": [linalg.eigvalsh(x[name])]}
    for name in ("square", "tall", "wide"):
        order, lower, upper = scipy.linalg.lu(x[name], p_indices=True)
        u, values, vt = linalg.svd(x[name], full_matrices=False)
        calls |= {
            f"LU {name}": [np.argsort(order), lower, upper],
            f"QR {name}": linalg.qr(x[name]),
            f"SVD {name}": [abs(u), values, abs(vt)],
            f"Cond {name}": [linalg.cond(x[name])],
        }
    for name in ("square", "tall", "wide", "deficient"):
        calls |= {
            f"Pinv {name}": [linalg.pinv(x[name], rtol=1e-10)],
            f"MatrixRank {name}": [linalg.matrix_rank(x[name])],
            f"MatrixNorm {name}": [linalg.matrix_norm(x[name], ord=p) for p in ("fro", "nuc", 1, 2, np.inf)],
        }
    for name in ("deficient", "clustered", "pascal", "scaled"):
        calls[f"SVDVals {name}"] = [linalg.svdvals(x[name])]
    for a, b in (("square", "vector4"), ("square", "columns4"), ("pascal", "vector5")):
        calls[f"Solve {a} {b}"] = [linalg.solve(x[a], x[b])]
    for a, b in (("tall", "vector5"), ("wide", "columns3")):
        solved = [linalg.lstsq(matrix, x[b]) for matrix in x[a]]
        calls[f"Lstsq {a} {b}"] = [np.array([s[0] for s in solved]), np.array([s[2] for s in solved])]
    calls["Lstsq deficient vector5"] = linalg.lstsq(x["deficient"], x["vector5"])[::2]
    calls["SolveTriangular definite vector4"] = [[scipy.linalg.solve_triangular(a, x["vector4"]) for a in x["definite"]]]
    values, vectors = linalg.eigh(x["square"])
    calls["Eigh square"] = [values, abs(vectors)]
    calls["VectorNorm tall"] = [linalg.vector_norm(x["tall"], ord=p, axis=(0, 2)) for p in (0, 1, 2, 3, 0.5, np.inf, -np.inf)]
    return calls


def encode(array: Any) -> dict[str, Any]:
    """Returns an array as JSON."""
    return {"shape": np.shape(array), "values": np.ravel(array).astype(float).tolist()}


def main() -> None:
    """Writes the file, with a line for each operand and call."""
    x = inputs()
    entries = {name: [array] for name, array in x.items()} | results(x)
    lines = [f'"{name}": ' + json.dumps(list(map(encode, arrays)), separators=(",", ":")) for name, arrays in entries.items()]
    Path("numpy.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
