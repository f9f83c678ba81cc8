"""Writes the test files with the reference library. Each plain tensor counts up from 0."""

from pathlib import Path

import gguf
import numpy as np

HERE = Path(__file__).parent
Type = gguf.GGMLQuantizationType
QUANTISED = [Type.Q8_0, Type.Q4_0, Type.Q4_1, Type.Q5_0, Type.Q5_1, Type.Q4_K, Type.Q5_K, Type.Q6_K]
COUNT = np.arange(6).reshape(2, 3)


def finish(writer: gguf.GGUFWriter) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def plain() -> None:
    w = gguf.GGUFWriter(HERE / "plain.gguf", "test")
    w.add_uint8("u8", 255)
    w.add_int8("i8", -128)
    w.add_uint16("u16", 65535)
    w.add_int16("i16", -32768)
    w.add_uint32("u32", 2**32 - 1)
    w.add_int32("i32", -(2**31))
    w.add_uint64("u64", 2**64 - 1)
    w.add_int64("i64", -(2**63))
    w.add_float32("f32", 0.5)
    w.add_float64("f64", 0.1)
    w.add_bool("bool", True)
    w.add_array("strings", ["größe", "", "a\nb"])
    w.add_array("floats", [1.5, -2.0])
    w.add_array("nested", [[1, 2], [3]])
    for name, dtype in {
        "f64": "f8",
        "f32": "f4",
        "f16": "f2",
        "i64": "i8",
        "i32": "i4",
        "i8": "i1",
        "i32 from I16": "i2",
    }.items():
        w.add_tensor(name, COUNT.astype(dtype))
    w.add_tensor("bf16", gguf.quantize(COUNT.astype("f4"), Type.BF16), raw_dtype=Type.BF16)
    finish(w)


def quantised() -> None:
    """Random blocks of each type, beside their values, and one type that Weft lacks."""
    random = np.random.default_rng(0)
    w = gguf.GGUFWriter(HERE / "quantised.gguf", "test")
    w.add_custom_alignment(64)
    for kind in [*QUANTISED, Type.IQ4_NL]:
        size = gguf.GGML_QUANT_SIZES[kind][1]
        while True:
            blocks = random.integers(0, 256, (2, 1, size), dtype=np.uint8)
            with np.errstate(invalid="ignore"):
                values = gguf.dequantize(blocks, kind)
            if np.isfinite(values).all():
                break
        w.add_tensor(kind.name, blocks, raw_dtype=kind)
        if kind in QUANTISED:
            w.add_tensor(kind.name + " values", values)
    finish(w)


def split() -> None:
    w = gguf.GGUFWriter(HERE / "split.gguf", "test", split_max_tensors=2)
    for name, dtype in {"f32": "f4", "f16": "f2", "i32": "i4"}.items():
        w.add_tensor(name, COUNT.astype(dtype))
    finish(w)


plain()
quantised()
split()
