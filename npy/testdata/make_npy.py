"""Writes the test files with NumPy. Unless its name says otherwise, each counts up from 0."""

import pickle
from pathlib import Path

import ml_dtypes
import numpy as np
import torch

HERE = Path(__file__).parent
NUMBERS = ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]


def main() -> None:
    cube = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    for major in (1, 2, 3):
        with (HERE / f"version{major}.npy").open("wb") as f:
            np.lib.format.write_array(f, cube, version=(major, 0))
    np.save(HERE / "scalar.npy", np.float32(0))
    np.save(HERE / "vector.npy", np.arange(5, dtype=np.int8))
    np.save(HERE / "empty.npy", np.zeros((2, 0, 3), np.float32))
    np.save(HERE / "negative_int16.npy", np.array([-32768, -1, 32767], ">i2"))

    arrays = {}
    for code in NUMBERS:
        arrays[f"{code}/little"] = cube.astype("<" + code)
        arrays[f"{code}/big"] = cube.astype(">" + code)
        arrays[f"{code}/fortran"] = np.asfortranarray(cube.astype(code))
    np.savez_compressed(HERE / "compressed.npz", allow_pickle=False, **arrays)
    np.savez(HERE / "plain.npz", cube, größe=np.arange(2).astype(bool))

    np.save(HERE / "bad_object.npy", np.array([{}], object))
    np.save(HERE / "bad_complex.npy", np.zeros(1, np.complex64))
    np.save(HERE / "bad_text.npy", np.array(["a"]))
    np.save(HERE / "bad_structured.npy", np.zeros(1, [("x", "f4", (2,)), ("it's", "i4")]))
    np.save(HERE / "bad_bfloat16.npy", np.zeros(1, ml_dtypes.bfloat16))
    np.save(HERE / "bad_uint64.npy", np.array([1, 2**63], np.uint64))
    (HERE / "bad_pickle.pkl").write_bytes(pickle.dumps([1.0]))
    torch.save({}, HERE / "bad_torch.pt")


if __name__ == "__main__":
    main()
