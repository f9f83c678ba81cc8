"""Writes one test of package onnx as a folder, which the Go tests and the benchmark read.

model.onnx       the model
inputs.npz       its inputs, named as in the graph
outputs.npz      the outputs to expect, named likewise
tolerance.json   how far an output may be from them
"""

import dataclasses
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = Mapping[str, NDArray[Any]]


@dataclasses.dataclass
class Tolerance:
    """An element may be off by atol + rtol * |expected|, and a whole output by a root mean square of rms, unless that is 0."""

    rtol: float = 0
    atol: float = 0
    rms: float = 0


def write_npz(path: Path, arrays: Arrays) -> None:
    """Unlike numpy.savez, which takes the names as keywords, this takes any name."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in arrays.items():
            with archive.open(name + ".npy", "w") as entry:
                np.save(entry, array, allow_pickle=False)


def write_data(folder: Path, inputs: Arrays, outputs: Arrays, tolerance: Tolerance) -> None:
    """Writes all but the model. The tolerance comes last, so a folder that has it is complete."""
    write_npz(folder / "inputs.npz", inputs)
    write_npz(folder / "outputs.npz", outputs)
    (folder / "tolerance.json").write_text(json.dumps(dataclasses.asdict(tolerance)) + "\n")


def is_complete(folder: Path) -> bool:
    return (folder / "tolerance.json").exists()
