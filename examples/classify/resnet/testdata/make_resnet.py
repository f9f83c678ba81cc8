"""Draws a clock, saves it in the ways that people do, and stores what timm makes of each."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
import timm
import timm.data
import torch
from PIL import Image, ImageDraw, ImageOps

HERE = Path(__file__).parent
ORIENTATION = 0x0112

# What a camera does to an upright picture before it writes each EXIF value.
STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def draw_clock() -> Image.Image:
    """Returns an off-centre clock on a transparent ground."""
    picture = Image.new("RGBA", (400, 300))
    pen = ImageDraw.Draw(picture)
    x, y = 180, 140

    def at(hour: float, radius: float) -> tuple[float, float]:
        angle = hour * math.pi / 6
        return x + radius * math.sin(angle), y - radius * math.cos(angle)

    pen.circle((x, y), 122, fill="ivory", outline="saddlebrown", width=12)
    for hour in range(12):
        pen.line([at(hour, 86), at(hour, 104)], fill="black", width=5)
    for hour, length, colour, width in [(10, 58, "black", 8), (2, 84, "black", 5), (7, 90, "red", 2)]:
        pen.line([(x, y), at(hour, length)], fill=colour, width=width)
    return picture


def over(picture: Image.Image, colour: str) -> Image.Image:
    ground = Image.new("RGBA", picture.size, colour)
    return Image.alpha_composite(ground, picture.convert("RGBA")).convert("RGB")


def save_pictures() -> None:
    clock = draw_clock()
    wall = over(clock, "steelblue")
    clock.save(HERE / "alpha.png")
    wall.save(HERE / "colour.png")
    wall.convert("L").save(HERE / "grey.png")
    wall.quantize(16).save(HERE / "palette.png")
    Image.fromarray(np.asarray(wall.convert("L")).astype(np.uint16) * 257).save(HERE / "grey16.png")
    wall.save(HERE / "colour.jpg", quality=85)
    small = wall.resize((160, 120))
    small.save(HERE / "progressive.jpg", progressive=True)
    small.convert("L").save(HERE / "grey.jpg")
    small.convert("CMYK").save(HERE / "cmyk.jpg")
    for value, change in STORED.items():
        exif = Image.Exif()
        exif[ORIENTATION] = value
        small.transpose(change).save(HERE / f"exif{value}.jpg", exif=exif, optimize=True)
        if value == 6:
            wall.transpose(change).save(HERE / "exif6.png", exif=exif)


def as_shown(path: Path) -> Image.Image:
    picture = ImageOps.exif_transpose(Image.open(path))
    if picture.mode == "I;16":  # convert() would clip these, not scale them
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    return over(picture, "white")


def main() -> None:
    save_pictures()
    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    prepare: Any = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    cases = []
    for path in sorted([*HERE.glob("*.png"), *HERE.glob("*.jpg")]):
        x = prepare(as_shown(path))[None]
        with torch.no_grad():
            logits, classes = model(x)[0].topk(5)
        patches = torch.nn.functional.avg_pool2d(x, 56).flatten()
        cases.append(
            {
                "file": path.name,
                "top": classes.tolist(),
                "logits": [round(v, 3) for v in logits.tolist()],
                "patches": [round(v, 3) for v in patches.tolist()],
            }
        )
    lines = ",\n".join(json.dumps(case, separators=(",", ":")) for case in cases)
    (HERE / "reference.json").write_text(f"[\n{lines}\n]\n")


if __name__ == "__main__":
    main()
