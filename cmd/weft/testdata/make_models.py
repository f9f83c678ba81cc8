"""Writes the small ONNX models, and their inputs, that the tests of "weft run" and "weft inspect" use."""

from pathlib import Path

import numpy as np
import onnx

HERE = Path(__file__).parent

HEADER = '<ir_version: 10, opset_import: ["": 18, "example": 1], producer_name: "tests", metadata_props: ["author": "Weft"]>'

GRAPHS = {
    "layer": """
        layer (float[batch, 2] x, int64[picks] at) => (float[batch, 3] y, float[picks, 3] picked)
        <float[2, 3] w = {1, 2, 3, -4, 5, 6}> {
            [product] xw = MatMul(x, w)
            [negation] y = Neg(xw)
            [choice] picked = Gather(y, at)
        }""",
    "double": """
        double_precision (double[2] x) => (double[2] y) {
            y = Mul(x, x)
        }""",
    "optional": """
        optional_output () => (optional(float) none, float y, float y) {
            none = Optional<type: type_proto = float>()
            y = Constant<value_float = 1.0>()
        }""",
    "unsupported": """
        unsupported (float[2] x) => (float[2] z) {
            y = example.Twist(x)
            z = example.Shout(y)
        }""",
}

for name, graph in GRAPHS.items():
    onnx.save(onnx.parser.parse_model(HEADER + graph), HERE / f"{name}.onnx")

x = np.array([[1, 0], [1, 1]], np.float32)
np.savez(HERE / "layer.npz", x=x, at=np.array([1]))
np.savez(HERE / "layer_bad_index.npz", x=x, at=np.array([7]))
np.savez(HERE / "layer_bad_dtype.npz", x=x.astype(np.float64), at=np.array([1]))
np.savez(HERE / "double.npz", x=np.array([2.0, 3.0]))
