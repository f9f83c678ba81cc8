"""What the scripts that need ONNX Runtime share: a text, its quantiser, and its answers."""

import argparse
import logging
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download
from layout import Arrays, Tolerance, is_complete, write_data
from onnx import numpy_helper
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from tokenizers import Tokenizer

# Their lengths differ, so that a batch of them has padding.
PASSAGES = [
    "The night train leaves the coast at ten, climbs through the pine forests while its passengers sleep, and reaches the "
    "capital a little after dawn, when the bakeries near the station are opening and the first trams are still nearly empty. "
    "Tickets cost less if you book them a month ahead.",
    "How long should bread dough rise before it is baked?",
    "A compiler turns a program into machine code in several passes: it parses the text, checks the types, simplifies what it "
    "can, and finally chooses instructions and registers for the processor that will run it.",
    "Bees find their way home by the angle of the sun, and tell one another where the flowers are by dancing on the comb.",
    "The parcel arrived two weeks late and the box was crushed, but the lamp inside still works, and the shop refunded the "
    "postage without any argument when I wrote to them.",
    "Heavy rain is expected in the north on Tuesday, with gales along the coast and snow on the highest passes by evening.",
    "Glaciers carve valleys with flat floors and steep walls. Rivers cut narrower ones, shaped like a V, so a geologist can "
    "often tell from a single photograph which of the two made a landscape, even thousands of years after the ice has melted.",
    "She tuned the cello, waited for the hall to fall silent, and began the slow movement a little faster than in rehearsal.",
]


def tokenize(repository: str) -> Arrays:
    """Returns the passages as the inputs of a BERT, padded to the longest."""
    tokenizer = Tokenizer.from_file(hf_hub_download(repository, "tokenizer.json"))
    tokenizer.enable_padding()
    batch = tokenizer.encode_batch(PASSAGES)
    return {
        "input_ids": np.array([text.ids for text in batch], np.int64),
        "attention_mask": np.array([text.attention_mask for text in batch], np.int64),
        "token_type_ids": np.array([text.type_ids for text in batch], np.int64),
    }


def quantise(model: onnx.ModelProto, **options: Any) -> onnx.ModelProto:
    """Turns each MatMul by weights into a MatMulNBits."""
    logging.disable(logging.INFO)
    quantiser = MatMulNBitsQuantizer(model, **options)
    quantiser.process()
    return quantiser.model.model


def round_scales(model: onnx.ModelProto) -> None:
    """Rounds the scales of each MatMulNBits to the 11 bits of f16, as Weft does when it loads them."""
    names = {node.input[2] for node in model.graph.node if node.op_type == "MatMulNBits"}
    for weight in model.graph.initializer:
        if weight.name in names:
            fractions, exponents = np.frexp(numpy_helper.to_array(weight))
            rounded = np.ldexp(fractions.astype(np.float16).astype(fractions.dtype), exponents)
            weight.CopyFrom(numpy_helper.from_array(rounded, weight.name))


def write_answers(
    folder: Path, inputs: Arrays, worst: float = 1e-4, typical: float = 1e-4, model: onnx.ModelProto | None = None
) -> None:
    """Runs a model with one output in ONNX Runtime: the folder's, unless another is given.

    An element may then be off by worst times the largest one, and the whole by typical times its root mean square.
    """
    source = folder / "model.onnx" if model is None else model.SerializeToString()
    session = onnxruntime.InferenceSession(source, providers=["CPUExecutionProvider"])
    [output] = session.run(None, dict(inputs))
    tolerance = Tolerance(atol=worst * float(np.abs(output).max()), rms=typical * float(np.sqrt(np.mean(output**2))))
    write_data(folder, inputs, {session.get_outputs()[0].name: output}, tolerance)


def make_chosen(description: str, makers: Mapping[str, Callable[[Path], None]]) -> None:
    """Makes the models that the command line names, or all of them, unless they are there already."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="any of " + ", ".join(makers))
    args = parser.parse_args()
    if unknown := [name for name in args.names if name not in makers]:
        parser.error("no such model: " + ", ".join(unknown))
    for name in args.names or makers:
        folder = args.folder / name
        if not is_complete(folder):
            folder.mkdir(parents=True, exist_ok=True)
            makers[name](folder)
            print("wrote", folder, flush=True)
