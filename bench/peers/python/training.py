"""The three training jobs of internal/apps/bench/training, in eager PyTorch.

Run by itself, it prints that package's losses.json, against which all libraries are checked.
"""

import json
import zlib
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

BATCHES = 4
CLASSES = 10
VOCABULARY, CONTEXT, WIDTH = 256, 128, 128
STORED_STEPS = 20


def mix(salt: int, n: int) -> np.ndarray:
    """Returns the hashes of the first n positions."""
    x = np.arange(n, dtype=np.uint32) + np.uint32(salt * 0x9E3779B9 % 2**32)
    for _ in range(3):
        x = (x ^ x >> 15) * np.uint32(0x2C1B3C6D)
    return x ^ x >> 15


def noise(salt: int, shape: tuple[int, ...], bound: float) -> Tensor:
    """Returns values spread evenly over ±bound."""
    return torch.tensor((mix(salt, int(np.prod(shape))) / 2**31 - 1) * bound, dtype=torch.float32).view(shape)


def ids(salt: int, shape: tuple[int, ...], count: int) -> Tensor:
    """Returns integers below count."""
    return torch.tensor((mix(salt, int(np.prod(shape))) % count).astype(np.int64)).view(shape)


class MLP(nn.Module):
    """Has the sizes that are usual for MNIST."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList([nn.Linear(784, 512), nn.Linear(512, 512), nn.Linear(512, CLASSES)])

    def forward(self, x: Tensor) -> Tensor:
        """Returns the logits."""
        for i, layer in enumerate(self.layers):
            x = layer(x.relu_() if i else x)
        return x


def normed_conv(inputs: int, outputs: int, size: int, stride: int) -> nn.Module:
    """Returns a convolution and its batch norm."""
    conv = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(OrderedDict(conv=conv, norm=nn.BatchNorm2d(outputs)))


class ResidualBlock(nn.Module):
    """Two convolutions, added to their input."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.first, self.second = normed_conv(inputs, outputs, 3, outputs // inputs), normed_conv(outputs, outputs, 3, 1)
        self.shortcut = nn.Identity() if inputs == outputs else normed_conv(inputs, outputs, 1, 2)

    def forward(self, x: Tensor) -> Tensor:
        """Works in place where it can, as torchvision's block does."""
        return self.second(self.first(x).relu_()).add_(self.shortcut(x)).relu_()


class ResNet(nn.Module):
    """ResNet-20, for CIFAR-10."""

    def __init__(self) -> None:
        super().__init__()
        widths = [16] * 4 + [32] * 3 + [64] * 3
        self.stem, self.head = normed_conv(3, 16, 3, 1), nn.Linear(64, CLASSES)
        self.blocks = nn.Sequential(*map(ResidualBlock, widths, widths[1:]))

    def forward(self, x: Tensor) -> Tensor:
        """Returns the logits."""
        return self.head(self.blocks(self.stem(x).relu_()).mean((-2, -1)))


class TransformerBlock(nn.Module):
    """Causal attention and a perceptron, each after a norm and added to its input."""

    def __init__(self) -> None:
        super().__init__()
        self.attention_norm, self.attention = nn.LayerNorm(WIDTH), nn.MultiheadAttention(WIDTH, 4)
        self.mlp_norm, self.up, self.down = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        """Calls the fused attention itself, which spares the copies that the module's forward makes."""
        projected = functional.linear(self.attention_norm(x), self.attention.in_proj_weight, self.attention.in_proj_bias)
        q, k, v = (part.unflatten(-1, (self.attention.num_heads, -1)).transpose(1, 2) for part in projected.chunk(3, -1))
        attended = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.attention.out_proj(attended.transpose(1, 2).flatten(2))
        return x + self.down(functional.gelu(self.up(self.mlp_norm(x))))


class GPT(nn.Module):
    """Has four layers, and a head that is tied to its tokens."""

    def __init__(self) -> None:
        super().__init__()
        self.tokens, self.positions = nn.Embedding(VOCABULARY, WIDTH), nn.Embedding(CONTEXT, WIDTH)
        self.blocks, self.norm = nn.Sequential(*(TransformerBlock() for _ in range(4))), nn.LayerNorm(WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        """Returns the logits."""
        return functional.linear(self.norm(self.blocks(self.tokens(x) + self.positions.weight)), self.tokens.weight)


@dataclass
class Job:
    """A network, with the way that it is trained."""

    build: Callable[[], nn.Module]
    example: tuple[int, ...]
    optimizer: Callable[..., torch.optim.Optimizer]
    batches: tuple[int, int]  # of the benchmark, and of the tests
    clip: float = 0


JOBS = {
    "train-mlp": Job(MLP, (784,), lambda p: torch.optim.AdamW(p, 1e-3, weight_decay=0), (128, 16)),
    "train-resnet": Job(ResNet, (3, 32, 32), lambda p: torch.optim.SGD(p, 1e-4, momentum=0.9, weight_decay=5e-4), (64, 4)),
    "train-gpt": Job(GPT, (CONTEXT,), lambda p: torch.optim.AdamW(p, 1e-3), (16, 1), clip=1),
}


class Run:
    """A job in progress. Each call takes a step, and returns the loss before it."""

    def __init__(self, job: Job, batch: int) -> None:
        self.job, self.batch, self.network, self.steps = job, batch, job.build(), 0
        for name, p in self.network.named_parameters():
            if p.dim() > 1:
                p.data.copy_(noise(zlib.crc32(name.encode()), p.shape, p[0].numel() ** -0.5))
            elif name.endswith("bias"):
                p.data.zero_()
        self.optimizer, shape = job.optimizer(self.network.parameters()), (batch, *job.example)
        if job.build is GPT:
            self.data = [(ids(i, shape, VOCABULARY), ids(BATCHES + i, shape, VOCABULARY)) for i in range(BATCHES)]
        else:
            self.data = [(noise(i, shape, 1), ids(BATCHES + i, (batch,), CLASSES)) for i in range(BATCHES)]

    @torch.enable_grad()
    def __call__(self) -> float:
        inputs, labels = self.data[self.steps % BATCHES]
        self.steps += 1
        loss = functional.cross_entropy(self.network(inputs).flatten(0, -2), labels.flatten())
        loss.backward()
        if self.job.clip:
            nn.utils.clip_grad_norm_(self.network.parameters(), self.job.clip)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return loss.item()

    def peak_memory(self) -> int:
        """Returns the most bytes that PyTorch's allocator holds in the first two steps of a new run."""
        with torch.profiler.profile(profile_memory=True) as profile:
            run = Run(self.job, self.batch)
            run()
            run()
        events = [e for e in profile.profiler.kineto_results.events() if e.name() == "[memory]"]
        return max(accumulate(e.nbytes() for e in sorted(events, key=lambda e: e.start_ns())))


def print_losses() -> None:
    """Prints the first losses of each job at each of its batch sizes, a line for each."""
    lines = []
    for name, job in JOBS.items():
        for batch in job.batches:
            run = Run(job, batch)
            lines.append(f'"{name} {batch}": {json.dumps([round(run(), 6) for _ in range(STORED_STEPS)])}')
    print("{\n" + ",\n".join(lines) + "\n}")


if __name__ == "__main__":
    print_losses()
