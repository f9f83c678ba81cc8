"""Exports four models with both of PyTorch's exporters, and stores ONNX Runtime's outputs beside them. See layout.py."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
import transformers
from layout import Arrays
from reference import make_chosen, tokenize, write_answers


@dataclass
class Export:
    model: torch.nn.Module
    inputs: Arrays
    output: str
    dynamic_axes: dict[int, str]


class OneOutput(torch.nn.Module):
    """Calls a model of transformers with its inputs by name, and returns one field of its result."""

    def __init__(self, export: Export) -> None:
        super().__init__()
        self.model, self.names, self.output = export.model, list(export.inputs), export.output

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.model(**dict(zip(self.names, inputs, strict=True)))[self.output]


def picture() -> Arrays:
    """Returns a normalised picture with detail at every scale, as photographs have."""
    torch.manual_seed(0)
    layers = [torch.nn.functional.interpolate(torch.randn(1, 3, n, n), 224, mode="bicubic") / n**0.3 for n in (3, 7, 28, 112)]
    return {"pixel_values": torch.stack(layers).sum(0).clamp(-2, 2).numpy()}


def resnet() -> Export:
    model = transformers.AutoModelForImageClassification.from_pretrained("microsoft/resnet-50")
    return Export(model, picture(), "logits", {0: "batch"})


def vit() -> Export:
    model = transformers.AutoModelForImageClassification.from_pretrained("google/vit-base-patch16-224")
    return Export(model, picture(), "logits", {0: "batch"})


def distilbert() -> Export:
    repository = "distilbert/distilbert-base-uncased"
    tokens = tokenize(repository)
    inputs = {name: tokens[name][:4] for name in ("input_ids", "attention_mask")}
    return Export(transformers.AutoModel.from_pretrained(repository), inputs, "last_hidden_state", {0: "batch", 1: "sequence"})


def whisper() -> Export:
    repository, rate = "openai/whisper-tiny", 16000
    # Ten seconds of a hum whose pitch and loudness waver. The extractor pads it to thirty.
    seconds = np.arange(10 * rate) / rate
    phase = 2 * np.pi * (140 * seconds + 8 * np.sin(3 * seconds))
    sound = 0.1 * np.sin(7 * seconds) ** 2 * sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 25))
    features = transformers.AutoFeatureExtractor.from_pretrained(repository)(sound, sampling_rate=rate, return_tensors="np")
    encoder = transformers.AutoModel.from_pretrained(repository).encoder
    return Export(encoder, {"input_features": features["input_features"]}, "last_hidden_state", {0: "batch"})


def write_export(describe: Callable[[], Export], dynamo: bool, folder: Path) -> None:
    export = describe()
    # The exporters see another batch size than the tests, and never 1, which torch.export takes for a constant.
    examples = tuple(torch.from_numpy(np.concatenate([array, array])) for array in export.inputs.values())
    if dynamo:
        axes: dict[str, object] = {"dynamic_shapes": (tuple(export.dynamic_axes for _ in examples),)}
    else:
        axes = {"dynamic_axes": {**dict.fromkeys(export.inputs, export.dynamic_axes), export.output: export.dynamic_axes}}
    torch.onnx.export(
        OneOutput(export).eval(),
        examples,
        folder / "model.onnx",
        input_names=list(export.inputs),
        output_names=[export.output],
        dynamo=dynamo,
        verbose=False,
        **axes,
    )
    write_answers(folder, export.inputs)


if __name__ == "__main__":
    models = {"resnet50": resnet, "vit": vit, "distilbert": distilbert, "whisper": whisper}
    exporters = {"torchscript": False, "dynamo": True}
    make_chosen(
        __doc__,
        {
            f"{name}-{exporter}": partial(write_export, describe, dynamo)
            for name, describe in models.items()
            for exporter, dynamo in exporters.items()
        },
    )
