"""The published models in PyTorch and ONNX Runtime, on the inputs of internal/apps/bench/model.

    models.py outputs       prints that package's outputs.json, against which all libraries are checked
    models.py export FILE   writes MiniLM in ONNX, for the browser
"""

import io
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import embedding
import numpy as np
import torch
from torch.nn import functional

Step = Callable[[], Any]

GPT2 = "openai-community/gpt2"
RESNET = "hf_hub:timm/resnet18.a1_in1k"
FIRST_TOKEN = 464
BROWSER_BATCH = [4, 128]


def token_ids(shape: list[int]) -> np.ndarray:
    """Returns a batch of made-up texts."""
    return (1000 + np.arange(np.prod(shape)) * 7 % 20000).reshape(shape)


def images(shape: list[int]) -> np.ndarray:
    """Returns a batch of made-up pictures."""
    return np.sin(np.arange(np.prod(shape)) / 100).astype(np.float32).reshape(shape)


class Embedder(torch.nn.Module):
    """MiniLM with mean pooling and scaling to unit length."""

    def __init__(self) -> None:
        super().__init__()
        import transformers

        self.bert = transformers.AutoModel.from_pretrained(embedding.MINILM).eval()

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        """Returns the embeddings of texts with no padding."""
        return functional.normalize(self.bert(input_ids=ids).last_hidden_state.mean(1))


def resnet() -> torch.nn.Module:
    """Returns ResNet-18."""
    import timm

    return timm.create_model(RESNET, pretrained=True).eval()


def gpt2() -> torch.nn.Module:
    """Returns GPT-2."""
    import transformers

    return transformers.AutoModelForCausalLM.from_pretrained(GPT2).eval()


def torch_forward(model: torch.nn.Module, x: np.ndarray) -> Step:
    """Returns one pass of a model."""
    tensor = torch.from_numpy(x)
    return torch.inference_mode()(lambda: model(tensor))


def torch_decode(shape: list[int]) -> Step:
    """Returns greedy decoding of some tokens with a KV cache, which gives the last logits."""
    model = gpt2()

    @torch.inference_mode()
    def decode() -> torch.Tensor:
        token, cache = torch.tensor([[FIRST_TOKEN]]), None
        for _ in range(shape[0]):
            out = model(input_ids=token, past_key_values=cache, use_cache=True)
            token, cache = out.logits.argmax(-1), out.past_key_values
        return out.logits

    return decode


def export(model: torch.nn.Module, inputs: dict[str, np.ndarray], growing: list[str]) -> bytes:
    """Returns a model in ONNX. Axis 1 of the growing inputs may vary."""
    exported = io.BytesIO()
    arguments = tuple(torch.from_numpy(x) for x in inputs.values())
    axes = {name: {1: "past"} for name in growing}
    torch.onnx.export(model, arguments, exported, input_names=list(inputs), dynamic_axes=axes, opset_version=20, dynamo=False)
    return exported.getvalue()


def onnx_session(model: torch.nn.Module, inputs: dict[str, np.ndarray], threads: int, growing: list[str]) -> Any:
    """Exports a model and loads it with every optimisation."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(export(model, inputs, growing), options, providers=["CPUExecutionProvider"])


def onnx_forward(model: torch.nn.Module, x: np.ndarray, threads: int) -> Step:
    """Returns one pass of a model."""
    session = onnx_session(model, {"x": x}, threads, [])
    return lambda: session.run(None, {"x": x})[0]


class DecoderStep(torch.nn.Module):
    """One token of GPT-2, with the cache as plain tensors so that it exports."""

    def __init__(self) -> None:
        super().__init__()
        self.model = gpt2()

    def forward(self, token: torch.Tensor, position: torch.Tensor, *cache: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Returns the logits and the longer cache: keys, then values, [heads, tokens, 64] for each layer."""
        body, longer = self.model.transformer, []
        x = body.wte(token) + body.wpe(position)
        for i, block in enumerate(body.h):
            q, k, v = block.attn.c_attn(block.ln_1(x)).view(3, -1, 1, 64).unbind(0)
            k, v = torch.cat([cache[2 * i], k], 1), torch.cat([cache[2 * i + 1], v], 1)
            longer += [k, v]
            x = x + block.attn.c_proj((torch.softmax(q @ k.transpose(1, 2) / 8, -1) @ v).view(1, -1))
            x = x + block.mlp(block.ln_2(x))
        return (self.model.lm_head(body.ln_f(x)), *longer)


def onnx_decode(shape: list[int], threads: int) -> Step:
    """Returns what torch_decode does."""
    model = DecoderStep()
    config = model.model.config
    names = [f"cache{i}" for i in range(2 * config.n_layer)]

    def start(past: int) -> dict[str, np.ndarray]:
        cache = {name: np.zeros((config.n_head, past, 64), np.float32) for name in names}
        return {"token": np.array([FIRST_TOKEN]), "position": np.array([past]), **cache}

    session = onnx_session(model, start(2), threads, names)

    def decode() -> np.ndarray:
        inputs = start(0)
        for _ in range(shape[0]):
            logits, *cache = session.run(None, inputs)
            inputs = {"token": logits.argmax(-1), "position": inputs["position"] + 1, **dict(zip(names, cache, strict=True))}
        return logits

    return decode


TORCH: dict[str, Callable[[list[int]], Step]] = {
    "minilm": lambda shape: torch_forward(Embedder(), token_ids(shape)),
    "gpt2": torch_decode,
    "resnet18": lambda shape: torch_forward(resnet(), images(shape)),
}

SENTENCE_TRANSFORMERS: dict[str, Callable[[list[int]], Step]] = {"embed": embedding.with_sentence_transformers}

ONNX: dict[str, Callable[[list[int], int], Step]] = {
    "minilm": lambda shape, threads: onnx_forward(Embedder(), token_ids(shape), threads),
    "embed": embedding.with_onnx_runtime,
    "gpt2": onnx_decode,
    "resnet18": lambda shape, threads: onnx_forward(resnet(), images(shape), threads),
}


def print_outputs() -> None:
    """Prints evenly spaced outputs of each model in PyTorch, a line for each."""
    lines = []
    works = [("minilm", [32, 128]), ("minilm", BROWSER_BATCH), ("embed", [1000]), ("gpt2", [32]), ("resnet18", [1, 3, 224, 224])]
    for name, shape in works:
        values = np.asarray((TORCH | SENTENCE_TRANSFORMERS)[name](shape)()).reshape(-1)
        at = np.linspace(0, values.size - 1, 128).astype(int)
        sample = {"op": name, "shape": shape, "at": at.tolist(), "values": [float(str(v)) for v in values[at]]}
        lines.append(json.dumps(sample, separators=(",", ":")))
    print("[\n" + ",\n".join(lines) + "\n]")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["outputs"]:
            print_outputs()
        case ["export", path]:
            Path(path).write_bytes(export(Embedder(), {"x": token_ids(BROWSER_BATCH)}, []))
        case _:
            sys.exit(__doc__)
