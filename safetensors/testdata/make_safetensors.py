"""Writes the test files with the reference library. Each tensor counts up from 0."""

import json
from pathlib import Path

import torch
from safetensors.torch import save_file

HERE = Path(__file__).parent
DTYPES = {
    "f64": torch.float64,
    "f32": torch.float32,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f8e4m3fn": torch.float8_e4m3fn,
    "f8e5m2": torch.float8_e5m2,
    "i64": torch.int64,
    "i32": torch.int32,
    "i8": torch.int8,
    "u32": torch.uint32,
    "u8": torch.uint8,
    "i32 from I16": torch.int16,
    "u32 from U16": torch.uint16,
    "i64 from U64": torch.uint64,
}


def count(dtype: torch.dtype) -> torch.Tensor:
    return torch.arange(6.0).reshape(2, 3).to(dtype)


def main() -> None:
    tensors = {name: count(dtype) for name, dtype in DTYPES.items()}
    tensors["bool"] = torch.tensor([False, True])
    tensors["f32 scalar"] = torch.tensor(0.0)
    tensors["f32 empty"] = torch.zeros(2, 0)
    save_file(tensors, HERE / "dtypes.safetensors", {"note": "größe"})
    save_file({"real": count(torch.float32), "z": count(torch.complex64)}, HERE / "complex.safetensors")

    folder = HERE / "sharded"
    folder.mkdir(exist_ok=True)
    weight_map: dict[str, str] = {}
    for i, names in enumerate([["f32", "i32"], ["f16"]], start=1):
        shard = f"model-{i:05}-of-00002.safetensors"
        save_file({name: tensors[name] for name in names}, folder / shard, {"format": "pt"})
        weight_map |= dict.fromkeys(names, shard)
    index = {"metadata": {"total_size": 60}, "weight_map": weight_map}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index, indent=2) + "\n")


if __name__ == "__main__":
    main()
