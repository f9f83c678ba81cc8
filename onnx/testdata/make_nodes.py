"""Writes ONNX's own tests of single operators, one folder each. See layout.py.

    python make_nodes.py [--expanded] FOLDER

It keeps the plain tests: those in the default domain that take and give only tensors of Weft's dtypes. An "expanded"
test has the body of an operator's function in place of the operator.
"""

import argparse
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from layout import Arrays, Tolerance, write_data
from onnx import TensorProto, numpy_helper
from onnx.backend.test.case.test_case import TestCase
from onnx.backend.test.loader import load_model_tests

PLAIN_TYPES = {
    TensorProto.BOOL,
    TensorProto.INT8,
    TensorProto.UINT8,
    TensorProto.INT32,
    TensorProto.UINT32,
    TensorProto.INT64,
    TensorProto.FLOAT16,
    TensorProto.FLOAT,
    TensorProto.DOUBLE,
}

# An expanded test expects the outputs of the whole operator, which these bodies do not give.
UNMATCHABLE_EXPANSIONS = (
    "test_bernoulli.*_expanded",  # It draws random numbers.
    "test_logsoftmax_small_log_probability.*_expanded(_ver18)?",  # Its sum rounds to 1 before opset 29.
    "test_attention_4d_causal_fp16_expanded",  # It rounds to f16 at each step, and the tolerance is one such rounding.
)


def is_plain(graph: onnx.GraphProto) -> bool:
    in_default_domain = all(node.domain in ("", "ai.onnx") for node in graph.node)
    return in_default_domain and all(value.type.tensor_type.elem_type in PLAIN_TYPES for value in [*graph.input, *graph.output])


def by_name(values: Sequence[onnx.ValueInfoProto], data: Sequence[Any]) -> Arrays:
    arrays = [numpy_helper.to_array(item) if isinstance(item, TensorProto) else np.asarray(item) for item in data]
    return {value.name: array for value, array in zip(values, arrays, strict=True)}


def write_test(folder: Path, test: TestCase) -> None:
    [(inputs, outputs)] = test.data_sets
    graph = test.model.graph
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(test.model, folder / "model.onnx")
    write_data(folder, by_name(graph.input, inputs), by_name(graph.output, outputs), Tolerance(test.rtol, test.atol))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--expanded", action="store_true", help="write the expanded tests instead of the others")
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The tests overflow and divide by zero on purpose.
        tests = load_model_tests(kind="node")
    tests = [test for test in tests if ("_expanded" in test.name) == args.expanded and is_plain(test.model.graph)]
    tests = [test for test in tests if not re.fullmatch("|".join(UNMATCHABLE_EXPANSIONS), test.name)]
    for test in tests:
        write_test(args.folder / test.name.removeprefix("test_"), test)
    print(f"wrote {len(tests)} tests to {args.folder}")


if __name__ == "__main__":
    main()
