"""Answers the benchmark's requests with NumPy, SciPy, PyTorch, ONNX Runtime or sentence-transformers.

Usage: peer.py LIBRARY THREADS. The protocol is described in ../../remote.go.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import formulas
import numpy as np

Work = dict[str, Any]
Operand = dict[str, Any]
Step = Callable[[], Any]

# Weft's dtypes, by the names that NumPy and PyTorch share.
DTYPES = {
    "f64": "float64",
    "f32": "float32",
    "f16": "float16",
    "bf16": "bfloat16",
    "i64": "int64",
    "i32": "int32",
    "i8": "int8",
    "u8": "uint8",
    "bool": "bool",
}


def load_array(operand: Operand, widen: bool = False) -> np.ndarray:
    """Returns an operand as the op sees it. If widen is set, floats become float64."""
    x = np.fromfile(operand["path"], DTYPES[operand["dtype"]]).reshape(operand["shape"])
    x = x.astype(np.float64) if widen and x.dtype.kind == "f" else x
    return x.swapaxes(-1, -2) if operand["transposed"] else x


def flatten_array(result: Any) -> np.ndarray:
    """Returns the elements of a result in row-major order, with a complex one as two."""
    if np.iscomplexobj(result):
        return np.ascontiguousarray(result, np.complex128).view(np.float64).reshape(-1)
    return np.asarray(result, np.float64).reshape(-1)


@dataclass
class Library:
    """A library on a device."""

    name: str
    prepare: Callable[[Work, list[Any]], Step | None]
    load: Callable[[Operand, bool], Any] = load_array
    flatten: Callable[[Any], np.ndarray] = flatten_array
    modules: dict[str, Any] = field(default_factory=dict)  # that formulas may name
    wait: Callable[[], None] = lambda: None
    device: str = ""
    more_dtypes: tuple[str, ...] = ()  # that it is run on, besides f32 and f64
    open_onnx: Callable[[str], Step | None] = lambda folder: None


def numpy_library(threads: int) -> Library:
    """Returns NumPy, whose products are those of the BLAS that it was built with."""
    import threadpoolctl

    threadpoolctl.threadpool_limits(threads)
    blas = next(pool for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas")
    functions: dict[str, Any] = {
        "gemm": np.matmul,
        "gemv": np.matmul,
        "add": np.add,
        "mul": np.multiply,
        "exp": np.exp,
        "tanh": np.tanh,
        "sum": np.sum,
    }

    def prepare(work: Work, operands: list[np.ndarray]) -> Step | None:
        function = functions.get(work["op"])
        if function is None:
            return None
        out = np.asarray(function(*operands))  # so that no run pays for fresh pages
        return lambda: function(*operands, out=out)

    kernels = f", {blas['architecture']} kernels" if "architecture" in blas else ""
    return Library(f"NumPy {np.__version__} ({blas['internal_api']} {blas['version']}{kernels})", prepare)


def scipy_library(threads: int) -> Library:
    """Returns SciPy, for its Fourier transforms."""
    import scipy

    def prepare(work: Work, operands: list[np.ndarray]) -> Step | None:
        axes = tuple(range(1, len(work["shape"])))
        if work["op"] == "rfft":
            return lambda: scipy.fft.rfftn(operands[0], axes=axes, workers=threads)
        if work["op"] == "fft":
            signal = operands[0].view(np.result_type(operands[0], 1j))[..., 0]
            return lambda: scipy.fft.fftn(signal, axes=axes, workers=threads)
        return None

    return Library(f"SciPy {scipy.__version__}", prepare)


def torch_fourier(op: str, x: Any, rank: int) -> Step | None:
    """Returns PyTorch's transform along all axes but the first, with complex results as pairs."""
    import torch

    if x.dtype not in (torch.float32, torch.float64):
        return None
    transform, signal = (torch.fft.rfftn, x) if op == "rfft" else (torch.fft.fftn, torch.view_as_complex(x))
    axes = tuple(range(1, rank))
    return lambda: torch.view_as_real(transform(signal, dim=axes))


def torch_attention(q: Any, k: Any, v: Any, causal: bool) -> Step:
    """Returns PyTorch's attention, with the last causal query at the last key as in Weft."""
    import torch
    from torch.nn.attention.bias import causal_lower_right

    attend = torch.nn.functional.scaled_dot_product_attention
    (batch, heads, queries, depth), (_, key_heads, keys, _) = q.shape, k.shape
    if queries == 1:  # the heads that share keys become queries, so that the keys are read once
        grouped = q.view(batch, key_heads, -1, depth)
        return lambda: attend(grouped, k, v)
    if q.is_cuda and q.dtype == torch.float32:  # its fused kernel for those takes no shared heads
        k, v = (x.repeat_interleave(heads // key_heads, 1) for x in (k, v))
    options: dict[str, Any] = {"enable_gqa": heads != k.shape[1]}
    if causal and queries == keys:
        options["is_causal"] = True
    elif causal:  # is_causal would align the first query with the first key
        options["attn_mask"] = causal_lower_right(queries, keys)
    return lambda: attend(q, k, v, **options)


def torch_library(threads: int, device: str) -> Library:
    """Returns eager PyTorch, which on an NVIDIA GPU multiplies with cuBLAS."""
    import models
    import torch
    import training
    from torch.nn import functional

    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False

    def load(operand: Operand, widen: bool) -> torch.Tensor:
        raw = torch.from_numpy(np.fromfile(operand["path"], np.uint8))
        x = raw.view(getattr(torch, DTYPES[operand["dtype"]])).reshape(operand["shape"]).to(device, copy=True)  # which aligns it
        x = x.double() if widen and x.is_floating_point() else x
        return x.mT if operand["transposed"] else x

    def flatten(result: torch.Tensor) -> np.ndarray:
        return flatten_array(result.cpu().double())

    def prepare(work: Work, tensors: list[torch.Tensor]) -> Step | None:
        op, shape = work["op"], work["shape"]
        if op in models.TORCH:
            return models.TORCH[op](shape) if device == "cpu" else None
        if op in models.SENTENCE_TRANSFORMERS:
            return None
        if op in training.JOBS:
            return training.Run(training.JOBS[op], shape[0]) if device == "cpu" else None
        if op in ("fft", "rfft"):
            return torch_fourier(op, tensors[0], len(shape))
        if op in ("attention", "causal"):
            q, k, v = tensors
            return torch_attention(q, k, v, op == "causal")
        functions: dict[str, Any] = {
            "gemm": torch.matmul,
            "gemv": torch.mv,
            "conv": lambda x, w: functional.conv2d(x, w, stride=shape[6], padding=shape[5] // 2),
            "gelu": functional.gelu,
            "rowsum": lambda x: x.sum(-1),
            "colsum": lambda x: x.sum(0),
            "argmax": lambda x: x.argmax(-1),
            "logsoftmax": lambda x: torch.log_softmax(x, -1),
            "rmsnorm": lambda x: functional.rms_norm(x, x.shape[-1:], eps=1e-5),
            "softmax": lambda x: torch.softmax(x, -1),
            "layernorm": lambda x: functional.layer_norm(x, x.shape[-1:]),
        }
        function = functions.get(op) or getattr(torch, op)
        if op in ("gemm", "gemv", "add", "mul", "exp", "tanh"):
            out = function(*tensors)
            return lambda: function(*tensors, out=out)
        return lambda: function(*tensors)

    name = "PyTorch " + torch.__version__.split("+")[0]
    library = Library(name, prepare, load, flatten, modules={"torch": torch, "F": functional}, more_dtypes=("f16", "bf16"))
    if device == "cpu":
        return library
    return replace(library, name=f"{name} (cuBLAS)", wait=torch.cuda.synchronize, device=torch.cuda.get_device_name())


def onnx_library(threads: int) -> Library:
    """Returns ONNX Runtime, for whole models only."""
    import onnxruntime

    def prepare(work: Work, _: list[np.ndarray]) -> Step | None:
        import models  # and with it PyTorch, which files that are ready do not need

        load = models.ONNX.get(work["op"])
        return load(work["shape"], threads) if load else None

    def open_onnx(folder: str) -> Step:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(os.path.join(folder, "model.onnx"), options, providers=["CPUExecutionProvider"])
        inputs = dict(np.load(os.path.join(folder, "inputs.npz")))
        return lambda: session.run(None, inputs)[0]

    return Library(f"ONNX Runtime {onnxruntime.__version__}", prepare, open_onnx=open_onnx)


def sentence_transformers_library(threads: int) -> Library:
    """Returns sentence-transformers, for the way from texts to vectors only."""
    import models
    import sentence_transformers
    import torch

    torch.set_num_threads(threads)

    def prepare(work: Work, _: list[np.ndarray]) -> Step | None:
        load = models.SENTENCE_TRANSFORMERS.get(work["op"])
        return load(work["shape"]) if load else None

    return Library(f"sentence-transformers {sentence_transformers.__version__}", prepare)


class Server:
    """Holds the work in hand."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self.step: Any = None

    def bind(self, request: dict[str, Any], widen: bool) -> Any:
        """Returns the step that a request describes, or None if the library has none."""
        if "folder" in request:
            return self.library.open_onnx(request["folder"])
        operands = [self.library.load(operand, widen) for operand in request.get("operands", [])]
        if "formula" in request:
            return formulas.bind(request["formula"], operands, self.library.modules)
        return self.library.prepare(request["work"], operands)

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        """Carries out one request."""
        if request["do"] == "hello":
            return {"library": self.library.name, "device": self.library.device, "dtypes": self.library.more_dtypes}
        if request["do"] == "reference":
            values = self.library.flatten(self.bind(request, widen=True)())
            at = formulas.positions(values.size)
            return {"size": values.size, "at": at.tolist(), "values": values[at].tolist()}
        if request["do"] == "prepare":
            self.step = self.bind(request, widen=False)
            return {"unavailable": self.step is None, "weighs": hasattr(self.step, "peak_memory")}
        if request["do"] == "close" or self.step is None:
            self.step = None
            return {}
        if request["do"] == "weigh":
            return {"bytes": self.step.peak_memory()}
        if request["do"] == "sample" and hasattr(self.step, "peak_memory"):  # training, whose samples are its losses
            return {"values": [self.step() for _ in request["at"]]}
        if request["do"] == "sample":
            return {"values": self.library.flatten(self.step())[request["at"]].tolist()}
        start = time.perf_counter()
        for _ in range(request["runs"]):
            self.step()
        self.library.wait()
        return {"seconds": time.perf_counter() - start}


def main() -> None:
    """Serves requests until standard input ends."""
    # Libraries print; the replies get the real standard output to themselves.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    threads = int(sys.argv[2])
    libraries: dict[str, Callable[[], Library]] = {
        "openblas": lambda: numpy_library(threads),
        "scipy": lambda: scipy_library(threads),
        "pytorch": lambda: torch_library(threads, "cpu"),
        "cublas": lambda: torch_library(threads, "cuda"),
        "onnxruntime": lambda: onnx_library(threads),
        "sentence-transformers": lambda: sentence_transformers_library(threads),
    }
    server = Server(libraries[sys.argv[1]]())
    for line in sys.stdin:
        try:
            reply = json.dumps(server.answer(json.loads(line)), allow_nan=False)
        except Exception as error:
            reply = json.dumps({"error": f"{type(error).__name__}: {error}"})
        print(reply, file=replies, flush=True)


if __name__ == "__main__":
    main()
