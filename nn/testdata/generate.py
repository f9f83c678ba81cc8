"""Write what PyTorch makes of each layer and optimiser, for the tests of nn and nn/optim.

    pip install torch safetensors
    python nn/testdata/generate.py
"""

from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn

HERE = Path(__file__).parent


def layers() -> None:
    """Saves the model of layers_test.go, and apart from it its inputs and results."""
    model = nn.ModuleDict({
        "embed": nn.Embedding(7, 8), "head": nn.Linear(8, 7, bias=False), "ln_f": nn.LayerNorm(8),
        "rms_norm": nn.RMSNorm(8, eps=1e-5), "self_attn": nn.MultiheadAttention(8, 2, batch_first=True),
        "convs": nn.ModuleList([nn.Conv2d(4, 6, (3, 2), stride=2, padding=1, groups=2), nn.Conv2d(6, 4, 1)]),
        "conv1": nn.Conv1d(5, 3, 3, dilation=2), "up": nn.ConvTranspose2d(4, 2, 2, stride=2), "bn1": nn.BatchNorm2d(4),
        "conv3": nn.Conv3d(1, 4, (2, 3, 2), stride=(2, 1, 1)), "gn": nn.GroupNorm(2, 4),
    })  # fmt: skip
    model["head"].weight = model["embed"].weight
    for p in model.parameters():
        p.uniform_(-1, 1)
    save_file({name: t.clone() for name, t in model.state_dict().items()}, HERE / "layers.safetensors")

    ids, images, memory = torch.randint(7, (2, 5)), torch.randn(2, 4, 5, 6), torch.randn(2, 3, 8)
    x, later = model["embed"](ids), torch.ones(5, 5, dtype=torch.bool).triu(1)
    results = {
        "ids": ids, "images": images, "memory": memory,
        "head": model["head"](model["ln_f"](x)), "rms_norm": model["rms_norm"](x), "conv1": model["conv1"](x),
        "causal": model["self_attn"](x, x, x, attn_mask=later)[0], "cross": model["self_attn"](x, memory, memory * 2)[0],
        "convs": model["up"](model["convs"][1](model["convs"][0](images))),
        "volumes": model["gn"](model["conv3"](images[:, None])),
        "training": model["bn1"](images), "inference": model["bn1"].eval()(images),
    }  # fmt: skip
    save_file({name: t.contiguous() for name, t in results.items()}, HERE / "results.safetensors")


def optimizers() -> None:
    """Saves the weights after six steps of each optimiser on the loss Σ sin(w)·x, with a cosine schedule."""
    builders: dict[str, Callable[[list[Tensor]], torch.optim.Optimizer]] = {
        "sgd": lambda p: torch.optim.SGD(p, 0.1),
        "momentum": lambda p: torch.optim.SGD(p, 0.1, momentum=0.9, weight_decay=0.05),
        "nesterov": lambda p: torch.optim.SGD(p, 0.1, momentum=0.9, nesterov=True),
        "adamw": lambda p: torch.optim.AdamW(p, 0.1),
        "options": lambda p: torch.optim.AdamW(
            [{"params": p[:1]}, {"params": p[1:], "weight_decay": 0}], 0.1, betas=(0.0, 0.9), eps=1e-2, weight_decay=0.5
        ),
        "clipped": lambda p: torch.optim.SGD(p, 0.1),
    }
    results = {"weight": torch.randn(3, 4), "bias": torch.randn(3), "x": torch.linspace(-2, 3, 6)}
    for name, build in builders.items():
        params = [results[key].clone().requires_grad_() for key in ("weight", "bias")]
        optimizer = build(params)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 6, 0.01)
        for x in results["x"]:
            for p in params:
                p.grad = p.cos() * x
            if name == "clipped":
                nn.utils.clip_grad_norm_(params, 3)
            optimizer.step()
            schedule.step()
        results[name] = torch.cat([p.flatten() for p in params])
    save_file(results, HERE.parent / "optim/testdata/steps.safetensors")


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    layers()
    optimizers()
