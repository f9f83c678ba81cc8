"""Writes single nodes of MatMulNBits, as ONNX Runtime quantises them, with its outputs. See layout.py.

    python make_nbits.py FOLDER
"""

import itertools
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from reference import quantise, write_answers

rng = np.random.default_rng(0)
ROWS = 24


def product(depth: int, dtype: Any) -> onnx.ModelProto:
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    weights = numpy_helper.from_array(rng.normal(0.01, 0.05, (depth, ROWS)).astype(dtype), "w")
    x, y = helper.make_tensor_value_info("x", element, [2, 3, depth]), helper.make_tensor_value_info("y", element, None)
    graph = helper.make_graph([helper.make_node("MatMul", ["x", "w"], ["y"], "product")], "nbits", [x], [y], [weights])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)


def set_input(model: onnx.ModelProto, position: int, values: Any) -> None:
    """Gives the model's one node an input that the quantiser does not write."""
    [node] = model.graph.node
    node.input.extend([""] * (position + 1 - len(node.input)))
    node.input[position] = f"input{position}"
    model.graph.initializer.append(numpy_helper.from_array(values, node.input[position]))


def write_case(folder: Path, bits: int, block: int, depth: int, kind: str, dtype: Any = np.float32) -> None:
    model = quantise(product(depth, dtype), bits=bits, block_size=block, is_symmetric=kind != "packed")
    blocks = -(-depth // block)
    if kind == "float":
        set_input(model, 3, rng.uniform(0, 2**bits - 1, (ROWS, blocks)).astype(dtype))
    if kind == "grouped":  # with no zero points, which ONNX Runtime would ignore
        set_input(model, 4, rng.permutation(np.arange(depth, dtype=np.int32) // block))
    if kind != "symmetric":
        set_input(model, 5, rng.normal(0, 0.1, ROWS).astype(dtype))
    folder /= f"{bits}bits-block{block}-k{depth}-{kind}-{np.dtype(dtype).name}"
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(model, folder / "model.onnx")
    # What remains is the rounding to f16: of the scales in an f32 model, and of the results in an f16 one.
    write_answers(folder, {"x": rng.standard_normal((2, 3, depth)).astype(dtype)}, worst=1e-3, typical=4e-4)


def main() -> None:
    folder = Path(sys.argv[1])
    for bits, kind in itertools.product([2, 4, 8], ["symmetric", "packed"]):
        for block, depth in (16, 40), (32, 96), (64, 150), (128, 384), (256, 70):
            write_case(folder, bits, block, depth, kind)
        write_case(folder, bits, 32, 96, kind, np.float16)
    for dtype in np.float32, np.float16:
        write_case(folder, 4, 64, 150, "float", dtype)
        write_case(folder, 4, 32, 96, "grouped", dtype)


if __name__ == "__main__":
    main()
