"""Runs llama.cpp for the benchmark, and for the tests that compare with it.

llama.py install FOLDER         builds llama.cpp in FOLDER, and writes FOLDER/models: SmolLM2 as four GGUF files, and
                                reference.json, with their perplexities. It skips the steps that are done.
llama.py serve FOLDER THREADS   answers the benchmark's requests, which ../../remote.go describes

The source is that in the package llama-cpp-python, whose bindings call the library. If LLAMA_CPP_LIB_PATH names a folder
with shared libraries that were built from the same source, nothing is built.
"""

import ctypes
import importlib
import itertools
import json
import os
import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
import types
from pathlib import Path
from typing import Any

import numpy as np

HERE = Path(__file__).parent

# About 2,000 tokens of prose and Markdown, whose meaning does not matter. A shorter text will not do: rounding
# the activations is noise, which moves the perplexity of 400 tokens by about 1%.
PASSAGE = (HERE / "perplexity.txt").read_text(encoding="utf-8")

REPO = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUANTISED = ["q8_0", "q4_0", "q4_k_m"]
PROMPT = 128  # the tokens before those that are decoded
CHECKED_SINGLY = 256  # the last tokens of the passage, which the check of decoding reads one at a time
CONTEXT = 4096


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=sys.stderr)


def download(source: Path) -> None:
    with tempfile.TemporaryDirectory(dir=source.parent) as scratch:
        only_source = ["--no-deps", "--no-binary", "llama-cpp-python"]
        run(sys.executable, "-m", "pip", "download", "--quiet", *only_source, "-r", HERE / "llama-source.txt", "-d", scratch)
        (archive,) = Path(scratch).iterdir()
        with tarfile.open(archive) as tar:  # which pip has checked against the pinned hash
            tar.extractall(scratch, [member for member in tar if member.isfile()])
        Path(str(archive).removesuffix(".tar.gz")).rename(source)


def build(source: Path, target: Path) -> None:
    """Builds the library alone: on x86 for AVX2, and elsewhere for this processor."""
    if not shutil.which("cmake"):
        sys.exit("building llama.cpp needs cmake and a C++ compiler")
    off = ["LLAMA_OPENSSL", *(f"LLAMA_BUILD_{p}" for p in ("APP", "COMMON", "EXAMPLES", "SERVER", "TESTS", "TOOLS", "UI"))]
    off, on = [*off, "GGML_METAL", "GGML_BLAS"], ["BUILD_SHARED_LIBS"]
    if platform.machine().lower() in ("x86_64", "amd64"):
        off, on = [*off, "GGML_NATIVE"], [*on, "GGML_SSE42", "GGML_AVX", "GGML_AVX2", "GGML_BMI2", "GGML_F16C", "GGML_FMA"]
    flags = [f"-D{name}=OFF" for name in off] + [f"-D{name}=ON" for name in on]
    run("cmake", "-S", source, "-B", target, "-DCMAKE_BUILD_TYPE=Release", *flags)
    run("cmake", "--build", target, "--config", "Release", "--target", "llama", "--parallel", str(os.cpu_count() or 1))
    (target / "done").touch()


def bindings(folder: Path) -> Any:
    """Imports the bindings without the rest of their package, which needs more to be installed."""
    os.environ.setdefault("LLAMA_CPP_LIB_PATH", str(folder / "build/bin"))
    sys.modules["llama_cpp"] = package = types.ModuleType("llama_cpp")
    package.__path__ = [str(folder / "source/llama_cpp")]
    library = importlib.import_module("llama_cpp.llama_cpp")
    library.llama_backend_init()
    return library


class Model:
    """One sequence of a model, with llama.cpp's default settings but for the threads and the context's length."""

    def __init__(self, library: Any, path: Path, threads: int) -> None:
        self.library = library
        self.model = library.llama_model_load_from_file(bytes(path), library.llama_model_default_params())
        if not self.model:
            raise ValueError(f"llama.cpp cannot load {path}")
        settings = library.llama_context_default_params()
        settings.n_ctx, settings.n_threads, settings.n_threads_batch = CONTEXT, threads, threads
        self.context = library.llama_init_from_model(self.model, settings)
        self.vocabulary = library.llama_model_get_vocab(self.model)
        self.batch = library.llama_batch_init(PROMPT, 0, 1)
        text, ids = PASSAGE.encode(), (ctypes.c_int32 * CONTEXT)()
        self.passage: list[int] = ids[: library.llama_tokenize(self.vocabulary, text, len(text), ids, CONTEXT, True, False)]

    def close(self) -> None:
        self.library.llama_batch_free(self.batch)
        self.library.llama_free(self.context)
        self.library.llama_model_free(self.model)

    def read(self, start: int, end: int, wanted: int = 1) -> Any:
        """Reads the passage's tokens from start to end in place of any after start, and returns the last few logits."""
        self.library.llama_memory_seq_rm(self.library.llama_get_memory(self.context), 0, start, -1)
        b = self.batch
        b.n_tokens = end - start
        for i, position in enumerate(range(start, end)):
            b.token[i], b.pos[i], b.logits[i] = self.passage[position], position, position >= end - wanted
            b.n_seq_id[i], b.seq_id[i][0] = 1, 0
        if self.library.llama_decode(self.context, b) != 0:
            raise ValueError("llama_decode failed")
        return self.library.llama_get_logits(self.context)

    def perplexity(self, singly: int) -> float:
        """Returns the passage's perplexity. It is read a prompt's length at a time, but for so many tokens at its end."""
        scores, count = [], len(self.passage) - 1
        for start, end in itertools.pairwise([*range(0, count - singly, PROMPT), *range(count - singly, count + 1)]):
            targets = self.passage[start + 1 : end + 1]
            shape = (len(targets), self.library.llama_vocab_n_tokens(self.vocabulary))
            logits = np.ctypeslib.as_array(self.read(start, end, len(targets)), shape).astype(np.float64)
            scores += [-np.log(np.exp(row - row[target]).sum()) for row, target in zip(logits, targets, strict=True)]
        return float(np.exp(-np.mean(scores)))


def write_models(folder: Path, library: Any) -> None:
    models = folder / "models"
    models.mkdir(exist_ok=True)
    hub = importlib.import_module("huggingface_hub")
    for name in ("config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"):
        snapshot = Path(hub.hf_hub_download(REPO, name)).parent
    converter, original = folder / "source/vendor/llama.cpp/convert_hf_to_gguf.py", models / "bf16.gguf"
    run(sys.executable, "-B", converter, snapshot, "--outtype", "bf16", "--outfile", original)
    for name in QUANTISED:
        settings = library.llama_model_quantize_default_params()
        settings.ftype = getattr(library, f"LLAMA_FTYPE_MOSTLY_{name.upper()}")
        if library.llama_model_quantize(bytes(original), bytes(models / f"{name}.gguf"), ctypes.byref(settings)) != 0:
            sys.exit(f"llama.cpp could not quantise to {name}")


def write_reference(models: Path, library: Any) -> None:
    files = []
    for name in [*QUANTISED, "bf16"]:
        model = Model(library, models / f"{name}.gguf", os.cpu_count() or 1)
        files.append({"Name": name, "Perplexity": model.perplexity(0)})
        model.close()
    (models / "reference.json").write_text(json.dumps({"Text": PASSAGE, "IDs": model.passage, "Files": files}))


def install(folder: Path) -> None:
    pins, stamp = (HERE / "llama-source.txt").read_text(), folder / "source/pins"
    if not stamp.exists() or stamp.read_text() != pins:
        for made in ("source", "build", "models"):
            shutil.rmtree(folder / made, ignore_errors=True)
        folder.mkdir(parents=True, exist_ok=True)
        download(folder / "source")
        stamp.write_text(pins)
    if "LLAMA_CPP_LIB_PATH" not in os.environ and not (folder / "build/done").exists():
        build(folder / "source/vendor/llama.cpp", folder / "build")
    reference, library = folder / "models/reference.json", bindings(folder)
    if not reference.exists():
        write_models(folder, library)
    if not reference.exists() or json.loads(reference.read_text())["Text"] != PASSAGE:
        write_reference(folder / "models", library)


class Server:
    """Holds the work in hand."""

    def __init__(self, folder: Path, threads: int) -> None:
        self.folder, self.threads, self.library = folder, threads, bindings(folder)
        self.model: Any = None
        self.steps: list[tuple[int, int]] = []  # of one run

    def prepare(self, work: dict[str, Any]) -> None:
        self.model = Model(self.library, self.folder / f"models/{work['variant']}.gguf", self.threads)
        (count,) = work["shape"]
        self.steps = [(0, count)] if work["op"] == "llm-prompt" else [(i, i + 1) for i in range(PROMPT, PROMPT + count)]

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        """Carries out one request."""
        match request["do"]:
            case "hello":
                return {"library": "llama.cpp " + (HERE / "llama-source.txt").read_text().split()[0].split("==")[1]}
            case "prepare":
                self.prepare(request["work"])
            case "sample":  # which also leaves the prompt in the cache
                return {"values": [self.model.perplexity(CHECKED_SINGLY if len(self.steps) > 1 else 0)]}
            case "run":
                start = time.perf_counter()
                for step in self.steps * request["runs"]:
                    self.model.read(*step)
                return {"seconds": time.perf_counter() - start}
            case "close":
                self.model.close()
        return {}


def main() -> None:
    folder = Path(sys.argv[2]).absolute()
    if sys.argv[1] == "install":
        install(folder)
        return
    server = Server(folder, int(sys.argv[3]))
    for line in sys.stdin:
        print(json.dumps(server.answer(json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
