"""Downloads models that are published as ONNX files, and stores ONNX Runtime's outputs beside them. See layout.py."""

import json
import shutil
from pathlib import Path

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from reference import make_chosen, quantise, round_scales, tokenize, write_answers

MINILM = "Xenova/all-MiniLM-L6-v2"
VOICES = "rhasspy/piper-voices"
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"

# "The night train reaches the capital a little after dawn."
PHONEMES = "ðə nˈaɪt tɹˈeɪn ɹˈiːtʃᵻz ðə kˈæpɪɾəl ɐ lˈɪɾəl ˈæftɚ dˈɔːn."


def download(repository: str, file: str, folder: Path) -> None:
    shutil.copyfile(hf_hub_download(repository, file), folder / "model.onnx")


def minilm(folder: Path) -> None:
    download(MINILM, "onnx/model.onnx", folder)
    write_answers(folder, tokenize(MINILM))


def minilm_quantised(folder: Path) -> None:
    download(MINILM, "onnx/model_quantized.onnx", folder)
    # A last bit can move an activation to the next of its 256 levels, and each later layer amplifies that. ONNX Runtime
    # differs from itself by up to 0.099 and 0.073 if the norms' weights change in their last bits, and by 1.0 and 0.53
    # from the model that is not quantised.
    write_answers(folder, tokenize(MINILM), worst=0.2, typical=0.12)


def minilm_quantised_first_layer(folder: Path) -> None:
    """The same file, with the output of its first layer, which can be held far more tightly."""
    model = onnx.load(hf_hub_download(MINILM, "onnx/model_quantized.onnx"))
    model.graph.output[0].name = "/encoder/layer.0/output/LayerNorm/Add_1_output_0"
    onnx.save(model, folder / "model.onnx")
    write_answers(folder, tokenize(MINILM), worst=0.02, typical=0.002)


def minilm_4bit(folder: Path) -> None:
    model = quantise(onnx.load(hf_hub_download(MINILM, "onnx/model.onnx")), bits=4, block_size=32, is_symmetric=True)
    onnx.save(model, folder / "model.onnx")
    # The file keeps its f32 scales, and the answers are for the rounded ones, so the tolerance need not cover that rounding.
    # It moves ONNX Runtime's output by 3.4e-3 and 6.2e-4. What is left is the CPU's rounding of activations, which is a
    # tenth as large in each product. The tolerance is three times that tenth.
    round_scales(model)
    write_answers(folder, tokenize(MINILM), worst=1e-3, typical=2e-4, model=model)


def piper(folder: Path) -> None:
    download(VOICES, VOICE, folder)
    config = json.loads(Path(hf_hub_download(VOICES, VOICE + ".json")).read_text(encoding="utf-8"))
    # Piper marks the start with ^ and the end with $, and puts _ between the symbols.
    ids = [number for symbol in "_".join(f"^{PHONEMES}$") for number in config["phoneme_id_map"][symbol]]
    noise, length, noise_of_durations = 0, 1, 0
    inputs = {
        "input": np.array([ids], np.int64),
        "input_lengths": np.array([len(ids)], np.int64),
        "scales": np.array([noise, length, noise_of_durations], np.float32),
    }
    # ONNX Runtime differs from itself by 9e-5 and 2.5e-5 when its optimisations are turned off.
    write_answers(folder, inputs, worst=1e-3, typical=2e-4)


if __name__ == "__main__":
    make_chosen(
        __doc__,
        {
            "minilm": minilm,
            "minilm-quantised": minilm_quantised,
            "minilm-quantised-first-layer": minilm_quantised_first_layer,
            "minilm-4bit": minilm_4bit,
            "piper": piper,
        },
    )
