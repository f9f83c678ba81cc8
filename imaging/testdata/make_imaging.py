"""Stores checksums of what Pillow and torchvision make of some noise, and JPEGs with Pillow's reading of them."""

import json
import random
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps
from torchvision.transforms import functional

HERE = Path(__file__).parent
FILTERS = ["BICUBIC", "BILINEAR", "NEAREST", "BOX", "HAMMING", "LANCZOS"]  # in the order of imaging.Filter
PIXEL_BYTES = {"L": 1, "I;16B": 2, "RGB": 4, "RGBA": 4, "CMYK": 4}


def noise(mode: str, size: tuple[int, int]) -> Image.Image:
    """Returns the image that the tests' function of the same name does."""
    i = np.arange(size[0] * size[1] * PIXEL_BYTES[mode], dtype=np.uint32) * np.uint32(2654435761)
    data = (((i ^ (i >> 15)) * np.uint32(2246822519)) >> 24).astype(np.uint8)
    if mode == "I;16B":  # Pillow does not saturate the low byte of a result that overshoots
        data[::2] >>= 1
    if mode == "RGB":
        data = data.reshape(-1, 4)[:, :3]
    return Image.frombytes(mode, size, data.tobytes())


def checksum(picture: Image.Image) -> int:
    if picture.mode == "I;16":
        return zlib.crc32(np.asarray(picture).astype(">u2").tobytes())
    return zlib.crc32((picture.convert("RGBA") if picture.mode == "RGB" else picture).tobytes())


def resizes(rng: random.Random) -> list[dict[str, Any]]:
    cases = []
    for mode in ["L", "I;16B", "RGB", "RGBA"]:
        for number, name in enumerate(FILTERS):
            sides = [[rng.randint(1, 70) for _ in range(4)] for _ in range(3)]
            for width, height, *to in [*sides, [12, 30, 12, 9], [30, 10, 42, 10], [5, 600, 9, 1]]:
                picture = noise(mode, (width, height))
                if mode == "I;16B":
                    picture = Image.fromarray(np.asarray(picture).astype("<u2"))
                resized = picture.resize((to[0], to[1]), Image.Resampling[name])
                cases.append({"mode": mode, "from": [width, height], "to": to, "filter": number, "sum": checksum(resized)})
    return cases


def flatten(picture: Image.Image) -> Image.Image:
    return Image.alpha_composite(Image.new("RGBA", picture.size, (10, 200, 255)), picture.convert("RGBA")).convert("RGB")


def preparations(rng: random.Random) -> list[dict[str, Any]]:
    cases = []
    for mode in ["L", "RGB", "RGBA", "CMYK"] * 6:
        width, height, short, crop_width, crop_height = (rng.randint(8, 60) for _ in range(5))
        number = rng.randrange(len(FILTERS))
        picture = functional.resize(flatten(noise(mode, (width, height))), short, Image.Resampling[FILTERS[number]])
        picture = functional.center_crop(picture, [crop_height, crop_width])
        x = functional.normalize(functional.to_tensor(picture), [0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
        case = {"mode": mode, "from": [width, height], "short": short, "to": [crop_width, crop_height], "filter": number}
        cases.append(case | {"sum": zlib.crc32(x.contiguous().numpy().tobytes())})
    return cases


def save_pictures() -> None:
    picture = noise("RGB", (5, 4)).resize((19, 13))
    for name, subsampling in [("444", 0), ("422", 1), ("420", 2)]:
        picture.save(HERE / f"{name}.jpg", quality=90, subsampling=subsampling, optimize=True)
        Image.open(HERE / f"{name}.jpg").save(HERE / f"{name}.png")
    noise("RGB", (4, 9)).save(HERE / "narrow.jpg", quality=90, subsampling=2, optimize=True)
    Image.open(HERE / "narrow.jpg").save(HERE / "narrow.png")
    picture.resize((48, 36)).save(HERE / "restarts.jpg", progressive=True, restart_marker_rows=1)


def orientations() -> list[int]:
    sums = []
    for value in range(1, 9):
        picture = noise("RGBA", (5, 3))
        picture.getexif()[0x0112] = value
        sums.append(checksum(ImageOps.exif_transpose(picture)))
    return sums


def main() -> None:
    save_pictures()
    rng = random.Random(1)
    stored = {
        "resizes": resizes(rng),
        "preparations": preparations(rng),
        "orientations": orientations(),
        "gray": checksum(flatten(noise("RGBA", (200, 200))).convert("L")),
        "crop": checksum(noise("RGBA", (9, 7)).crop((-2, 3, 6, 11))),
    }
    (HERE / "pillow.json").write_text(json.dumps(stored, separators=(",", ":")).replace("},", "},\n") + "\n")


if __name__ == "__main__":
    main()
